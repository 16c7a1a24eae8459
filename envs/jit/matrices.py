"""A vector-matrix product for networks so small that calling BLAS costs more than the arithmetic.

The compiled body is written in LLVM IR with SIMD vectors. It works through the output in blocks of
columns. For each block it keeps the running sums in registers, and visits only the matrix rows
whose input is not zero.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from twelve.envs.jit.bits import MASK_BITS, loop_over_bits, mask_of
from twelve.envs.jit.compiled import Array, compiled
from twelve.envs.jit.lowering import WORD, address, lowers

_LANES = 8  # floats in a SIMD vector
# Tried in this order. The first is as many columns as the processor's registers can hold.
_BLOCK_WIDTHS = (96, 64, 48, 32, 24, 16, 8, 1)


def _floats_at(builder: Any, array: Any, start: Any, lanes: int) -> Any:
    """Emit a pointer to `array[start : start + lanes]` as one vector."""
    return address(builder, array, start, ir.VectorType(ir.FloatType(), lanes))


def _nonzero_mask(builder: Any, values: Any, start: Any) -> Any:
    """Emit a word in which bit i is set if `values[start + i]` exists and is not zero."""

    def is_nonzero(index: Any, lanes: int) -> Any:
        vector = builder.load(_floats_at(builder, values, index, lanes), align=4)
        return builder.fcmp_unordered("!=", vector, vector.type(None))

    return mask_of(builder, start, values.nitems, is_nonzero)


def _multiply_block(
    builder: Any, values: Any, matrix: Any, out: Any, first_column: Any, width: int
) -> None:
    """Emit code that fills `out[first_column : first_column + width]`."""
    lanes = min(width, _LANES)
    floats = ir.VectorType(ir.FloatType(), lanes)
    multiply_add = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(floats, [floats] * 3), f"llvm.fmuladd.v{lanes}f32"
    )
    zeros = floats(None)
    sums = {offset: cgutils.alloca_once_value(builder, zeros) for offset in range(0, width, lanes)}
    broadcast = ir.VectorType(cgutils.int32_t, lanes)(None)  # Every lane takes lane 0.
    stride = WORD(MASK_BITS)
    with (
        cgutils.for_range_slice(builder, WORD(0), values.nitems, stride) as (first_row, _),
        loop_over_bits(builder, _nonzero_mask(builder, values, first_row)) as bit,
    ):
        row = builder.add(first_row, bit)
        value = builder.load(_floats_at(builder, values, row, 1), align=4)
        factor = builder.shuffle_vector(value, value, broadcast)
        first_weight = builder.add(builder.mul(row, out.nitems), first_column)
        for offset, running_sum in sums.items():
            pointer = _floats_at(builder, matrix, builder.add(first_weight, WORD(offset)), lanes)
            weights = builder.load(pointer, align=4)
            new_sum = builder.call(multiply_add, [factor, weights, builder.load(running_sum)])
            builder.store(new_sum, running_sum)
    for offset, running_sum in sums.items():
        target = _floats_at(builder, out, builder.add(first_column, WORD(offset)), lanes)
        builder.store(builder.load(running_sum), target, align=4)


def _product(values: Array, matrix: Array, out: Array) -> None:
    """Compute the product with NumPy. This body runs only with the JIT off."""
    np.matmul(values, matrix, out=out)


def _are_contiguous_float32(values: Any, matrix: Any, out: Any) -> bool:
    return bool(values == out == types.float32[::1] and matrix == types.float32[:, ::1])


@lowers(_product, accepts=_are_contiguous_float32)
def _lower_product(
    context: Any, builder: Any, argument_types: Any, values: Any, matrix: Any, out: Any
) -> None:
    """Cover the columns with as many of the widest blocks as fit, then with narrower ones."""
    start = WORD(0)
    for width in _BLOCK_WIDTHS:
        left_over = builder.urem(builder.sub(out.nitems, start), WORD(width))
        stop = builder.sub(out.nitems, left_over)
        with cgutils.for_range_slice(builder, start, stop, WORD(width)) as (first_column, _):
            _multiply_block(builder, values, matrix, out, first_column, width)
        start = stop


@compiled
def multiply(values: Array, matrix: Array, out: Array) -> None:
    """Set `out[:] = values @ matrix`. It skips zeros, which most of a layer's inputs are.

    Args:
        values: Contiguous float32 of shape (inputs,).
        matrix: Contiguous float32 of shape (inputs, outputs).
        out: Contiguous float32 of shape (outputs,).
    """
    _product(values, matrix, out)
