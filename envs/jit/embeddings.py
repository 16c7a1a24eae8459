"""The two steps of a small network over summed embeddings, written in LLVM IR with SIMD vectors.

A search evaluates such a network millions of times, on inputs that differ in few places. Numba's
own loops would store the sums after each embedding, and mispredict which inputs have changed. Each
function also has a Python body for when the JIT is off.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from twelve.envs.jit.bits import MASK_BITS, loop_over_bits, mask_of
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.lowering import WORD, address, lowers

LANES = 4  # The numbers in a SIMD vector. The width of an embedding must be a multiple of it.
# Tried in this order. The first is as many sums as the processor's registers can hold.
_BLOCK_WIDTHS = (64, 16, LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


def update_sums(
    sums: Array, embeddings: Array, first_rows: Array, old_cases: Array, new_cases: Array
) -> None:
    """For each input whose case has changed, swap its embedding in `sums`.

    Args:
        sums: Contiguous float32 of shape (width,).
        embeddings: Contiguous float32 of shape (rows, width).
        first_rows: For each input, the row of its case 0, as int64.
        old_cases: The int32 cases that are in `sums`, with -1 for none. It receives `new_cases`.
        new_cases: The int32 cases to put there.
    """
    for index in np.flatnonzero(old_cases != new_cases):
        rows = embeddings[first_rows[index] :]
        removed = rows[old_cases[index]] if old_cases[index] >= 0 else 0
        sums += rows[new_cases[index]] - removed
    old_cases[:] = new_cases


def _has_update_types(sums: Any, embeddings: Any, first_rows: Any, old: Any, new: Any) -> bool:
    are_floats = sums == types.float32[::1] and embeddings == types.float32[:, ::1]
    return bool(are_floats and first_rows == types.int64[::1] and old == new == types.int32[::1])


@lowers(update_sums, accepts=_has_update_types)
def _lower_update_sums(
    context: Any,
    builder: Any,
    argument_types: Any,
    sums: Any,
    embeddings: Any,
    first_rows: Any,
    old_cases: Any,
    new_cases: Any,
) -> None:
    zeros = ir.ArrayType(ir.FloatType(), _BLOCK_WIDTHS[0])(None)
    no_embedding = context.insert_unique_const(builder.module, "no_embedding", zeros)

    def embedding(index: Any, cases: Any, column: Any) -> Any:
        case = builder.sext(builder.load(builder.gep(cases.data, [index])), WORD)
        row = builder.add(builder.load(builder.gep(first_rows.data, [index])), case)
        start = builder.add(builder.mul(row, sums.nitems), column)
        pointer = address(builder, embeddings, start, _FLOATS)
        if cases is new_cases:
            return pointer
        is_none = builder.icmp_signed("<", case, WORD(0))
        return builder.select(is_none, builder.bitcast(no_embedding, pointer.type), pointer)

    def update_block(column: Any, width: int) -> None:
        def vector(pointer: Any, place: int) -> Any:
            return builder.load(builder.gep(pointer, [WORD(place)]), align=4)

        target = address(builder, sums, column, _FLOATS)
        places = range(width // LANES)
        running = [cgutils.alloca_once_value(builder, vector(target, place)) for place in places]
        stride = WORD(MASK_BITS)
        with (
            cgutils.for_range_slice(builder, WORD(0), new_cases.nitems, stride) as (first, _),
            loop_over_bits(builder, _changed_mask(builder, old_cases, new_cases, first)) as bit,
        ):
            added = embedding(builder.add(first, bit), new_cases, column)
            removed = embedding(builder.add(first, bit), old_cases, column)
            for place in places:
                change = builder.fsub(vector(added, place), vector(removed, place))
                builder.store(builder.fadd(builder.load(running[place]), change), running[place])
        for place in places:
            builder.store(builder.load(running[place]), builder.gep(target, [WORD(place)]), align=4)

    start = WORD(0)
    for width in _BLOCK_WIDTHS:
        left_over = builder.urem(builder.sub(sums.nitems, start), WORD(width))
        stop = builder.sub(sums.nitems, left_over)
        with cgutils.for_range_slice(builder, start, stop, WORD(width)) as (column, _):
            update_block(column, width)
        start = stop
    cgutils.raw_memcpy(builder, old_cases.data, new_cases.data, new_cases.nitems, 4)


def _changed_mask(builder: Any, old_cases: Any, new_cases: Any, start: Any) -> Any:
    """Emit a word in which bit i is set if input `start + i` exists and has changed."""

    def has_changed(index: Any, lanes: int) -> Any:
        integers = ir.VectorType(cgutils.int32_t, lanes)
        old = builder.load(address(builder, old_cases, index, integers), align=4)
        new = builder.load(address(builder, new_cases, index, integers), align=4)
        return builder.icmp_signed("!=", old, new)

    return mask_of(builder, start, new_cases.nitems, has_changed)


def relu_dot(sums: Array, weights: Array) -> float:
    """Return `relu(sums) @ weights[: len(sums)]` in float32, with one partial sum for each lane."""
    products = np.maximum(sums, 0) * weights[: len(sums)]
    first, second, third, fourth = products.reshape(-1, LANES).sum(axis=0)
    return first + second + third + fourth  # type: ignore[no-any-return]


@lowers(relu_dot, types.float32, lambda sums, weights: sums == weights == types.float32[::1])
def _lower_relu_dot(
    context: Any, builder: Any, argument_types: Any, sums: Any, weights: Any
) -> Any:
    zeros = _FLOATS(None)
    totals = cgutils.alloca_once_value(builder, zeros)
    with cgutils.for_range_slice(builder, WORD(0), sums.nitems, WORD(LANES)) as (unit, _):
        values = builder.load(address(builder, sums, unit, _FLOATS), align=4)
        factors = builder.load(address(builder, weights, unit, _FLOATS), align=4)
        active = builder.select(builder.fcmp_ordered("<", values, zeros), zeros, values)
        builder.store(builder.fadd(builder.load(totals), builder.fmul(active, factors)), totals)
    total, *others = (builder.extract_element(builder.load(totals), WORD(i)) for i in range(LANES))
    for other in others:
        total = builder.fadd(total, other)
    return total
