"""One row times a matrix, for networks so small that a call of BLAS costs more than its work."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from twelve.envs.jit.bits import loop_over_bits
from twelve.envs.jit.compiled import Array, compiled
from twelve.envs.jit.lowering import WORD, address, lowers

_LANES = 8
# Sums are kept for as many columns at once as fit the processor's registers.
_STRETCHES = (96, 64, 48, 32, 24, 16, 8, 1)


def _at(builder: Any, array: Any, start: Any, lanes: int) -> Any:
    return address(builder, array, start, ir.VectorType(ir.FloatType(), lanes))


def _nonzero_bits(builder: Any, values: Any, start: Any) -> Any:
    """A bit for each value that is not 0, among up to 64 from `start`."""
    left = builder.sub(values.nitems, start)
    count = builder.select(builder.icmp_signed("<", left, WORD(64)), left, WORD(64))
    bits, whole = cgutils.alloca_once_value(builder, WORD(0)), builder.and_(count, WORD(-_LANES))
    for first, stop, lanes in ((WORD(0), whole, _LANES), (whole, count, 1)):
        with cgutils.for_range_slice(builder, first, stop, WORD(lanes)) as (place, _):
            some = builder.load(_at(builder, values, builder.add(start, place), lanes), align=4)
            flags = builder.fcmp_unordered("!=", some, some.type(None))
            found = builder.zext(builder.bitcast(flags, ir.IntType(lanes)), WORD)
            builder.store(builder.or_(builder.load(bits), builder.shl(found, place)), bits)
    return builder.load(bits)


def _sum_stretch(builder: Any, values: Any, matrix: Any, out: Any, first: Any, size: int) -> None:
    """Fill `size` columns of `out` from `first`."""
    lanes = min(size, _LANES)
    floats = ir.VectorType(ir.FloatType(), lanes)
    multiply_add = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(floats, [floats] * 3), f"llvm.fmuladd.v{lanes}f32"
    )
    sums = {at: cgutils.alloca_once_value(builder, floats(None)) for at in range(0, size, lanes)}
    with (
        cgutils.for_range_slice(builder, WORD(0), values.nitems, WORD(64)) as (start, _),
        loop_over_bits(builder, _nonzero_bits(builder, values, start)) as place,
    ):
        row = builder.add(start, place)
        value = builder.load(_at(builder, values, row, 1), align=4)
        factor = builder.shuffle_vector(value, value, ir.VectorType(cgutils.int32_t, lanes)(None))
        origin = builder.add(builder.mul(row, out.nitems), first)
        for at, total in sums.items():
            weights = _at(builder, matrix, builder.add(origin, WORD(at)), lanes)
            terms = [factor, builder.load(weights, align=4), builder.load(total)]
            builder.store(builder.call(multiply_add, terms), total)
    for at, total in sums.items():
        target = _at(builder, out, builder.add(first, WORD(at)), lanes)
        builder.store(builder.load(total), target, align=4)


def _product(values: Array, matrix: Array, out: Array) -> None:
    np.matmul(values, matrix, out=out)


def _are_float32(values: Any, matrix: Any, out: Any) -> bool:
    return bool(values == out == types.float32[::1] and matrix == types.float32[:, ::1])


@lowers(_product, accepts=_are_float32)
def _(context: Any, builder: Any, kinds: Any, values: Any, matrix: Any, out: Any) -> None:
    done = WORD(0)
    for size in _STRETCHES:
        stop = builder.sub(out.nitems, builder.urem(builder.sub(out.nitems, done), WORD(size)))
        with cgutils.for_range_slice(builder, done, stop, WORD(size)) as (first, _):
            _sum_stretch(builder, values, matrix, out, first, size)
        done = stop


@compiled
def multiply(values: Array, matrix: Array, out: Array) -> None:
    """`out[:] = values @ matrix` in float32. It skips zeros, as most of a layer's inputs are."""
    _product(values, matrix, out)
