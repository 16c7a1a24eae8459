"""Converts between bit sets and short arrays of bytes, 8 or 16 bytes at a time.

In a short loop, a branch that depends on the cards is often mispredicted, which costs more than
the rest of the loop. These functions use lookup tables and 64-bit words instead of such branches.
Where a length is no multiple of the step, the last step overlaps the one before it.

A function with a `@lowers` partner has two bodies: LLVM IR for compiled code, and Python for when
the JIT is off. Words are little-endian, as on every system that Numba supports.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from twelve.envs.jit.compiled import Array, compiled, inlined
from twelve.envs.jit.lowering import WORD, address, is_row, lowers

_LANES = 16  # bytes that `write_scaled` converts at once
_ONE_IN_EACH_BYTE = 0x0101010101010101
_GATHER_TOP_BITS = (
    0x0002040810204081  # Multiplying by this collects every byte's top bit in the top byte.
)
_MANTISSA_BITS = 23  # of a float32

# Lookup tables with an entry for each of the 256 values of a byte.
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
# A word whose byte i is bit i.
_BITS_AS_BYTES = _BITS.view(np.int64)[:, 0]
# A word whose first bytes are the indices of the set bits, in ascending order.
_SET_BIT_INDICES = (
    np.argsort(1 - _BITS, axis=1, kind="stable").astype(np.uint8).view(np.int64)[:, 0]
)
# A word whose first four bytes are the byte's four 2-bit numbers.
_PAIRS_AS_BYTES = (_BITS[:, ::2] + 2 * _BITS[:, 1::2]).view(np.uint32)[:, 0].astype(np.int64)
_SET_BIT_COUNTS = _BITS.sum(axis=1, dtype=np.int8)


@compiled
def count_bits(bits: int) -> int:
    """Return how many of the lowest 16 bits are set."""
    return int(_SET_BIT_COUNTS[bits & 0xFF] + _SET_BIT_COUNTS[bits >> 8 & 0xFF])


def write_word(row: Array, start: int, word: int) -> None:
    """Write the 8 bytes of `word` to `row[start : start + 8]`, in an array of bytes."""
    row.view(np.uint8)[start : start + 8] = np.array([word], np.int64).view(np.uint8)


@lowers(write_word, accepts=lambda row, start, word: is_row(row, 8))
def _lower_write_word(
    context: Any, builder: Any, argument_types: Any, row: Any, start: Any, word: Any
) -> None:
    builder.store(word, address(builder, row, start, WORD), align=1)


def _nonzero_of_eight(row: Array, start: int) -> int:
    """Return 8 bits, of which bit i is set if `row[start + i]` is not zero."""
    return int(np.packbits(row[start : start + 8] != 0, bitorder="little")[0])


@lowers(_nonzero_of_eight, types.int64, accepts=lambda row, start: is_row(row, 8))
def _lower_nonzero_of_eight(
    context: Any, builder: Any, argument_types: Any, row: Any, start: Any
) -> Any:
    word = builder.load(address(builder, row, start, WORD), align=1)
    # Adding 127 to a count from 0 to 127 sets its byte's top bit, unless the count is 0.
    raised = builder.add(word, WORD(127 * _ONE_IN_EACH_BYTE))
    top_bits = builder.and_(raised, WORD(128 * _ONE_IN_EACH_BYTE))
    gathered = builder.mul(top_bits, WORD(_GATHER_TOP_BITS))
    return builder.lshr(gathered, WORD(56))


@inlined
def nonzero_bits(counts: Array) -> int:
    """Return an integer whose bit i is set if `counts[i]`, a byte from 0 to 127, is not zero."""
    bits = 0
    size = len(counts)
    if size < 8:
        for index in range(size):
            bits |= int(counts[index] != 0) << index
        return bits
    for start in range(0, size - 8, 8):
        bits |= _nonzero_of_eight(counts, start) << start
    return bits | _nonzero_of_eight(counts, size - 8) << (size - 8)


@inlined
def spread(bits: int, flags: Array) -> None:
    """Set `flags[i]` to bit i of `bits`, in an array of up to 64 bytes."""
    size = len(flags)
    if size < 8:
        for index in range(size):
            flags[index] = bits >> index & 1
        return
    for start in range(0, size - 8, 8):
        write_word(flags, start, _BITS_AS_BYTES[bits >> start & 0xFF])
    write_word(flags, size - 8, _BITS_AS_BYTES[bits >> (size - 8) & 0xFF])


@inlined
def spread_pairs(bits: int, counts: Array) -> None:
    """Set `counts[i]` to the i-th 2-bit number in `bits`, in an array of 8 to 16 bytes."""
    # Two writes cover the array: its first 8 bytes, and its last 8.
    last_start = len(counts) - 8
    first_eight = _PAIRS_AS_BYTES[bits & 0xFF] | _PAIRS_AS_BYTES[bits >> 8 & 0xFF] << 32
    write_word(counts, 0, first_eight)
    bits >>= 2 * last_start
    last_eight = _PAIRS_AS_BYTES[bits & 0xFF] | _PAIRS_AS_BYTES[bits >> 8 & 0xFF] << 32
    write_word(counts, last_start, last_eight)


@inlined
def list_bits(bits: int, width: int, first: int, out: Array, count: int) -> int:
    """Append `first + i` to a list for each set bit i, in ascending order.

    Args:
        bits: The bit set.
        width: How many of the lowest bits can be set.
        first: The number that bit 0 stands for.
        out: The list, as an array of bytes. It needs room for 8 more than the final count, and
            those spare bytes are overwritten with garbage.
        count: The list's length so far.

    Returns:
        The list's new length.
    """
    for start in range(0, width, 8):
        byte = bits >> start & 0xFF
        write_word(out, count, int(_SET_BIT_INDICES[byte]) + (first + start) * _ONE_IN_EACH_BYTE)
        count += int(_SET_BIT_COUNTS[byte])
    return count


def carriers_of(scales: Array) -> Array:
    """Convert float32 scales, which must be powers of two, to the form that `write_scaled` takes.

    A scale in that form is called a carrier: the float32 whose lowest mantissa bit is worth exactly
    the scale. Add a byte to the carrier's bit pattern, and subtract the carrier as a float: what is
    left is `byte * scale`, exactly. That takes half the time of a conversion and a multiplication.

    Returns:
        The carriers' bit patterns as int32. With that type, passing the scales themselves to
        `write_scaled` by mistake fails to compile.
    """
    return (scales * np.float32(2**_MANTISSA_BITS)).view(np.int32)


def write_scaled(counts: Array, carriers: Array, out: Array) -> None:
    """Fill `out` from the first bytes of `counts`.

    Args:
        counts: A uint8 array, at least as long as `out`.
        carriers: A scale for each element of `out`, converted by `carriers_of`.
        out: A float32 array gets `counts * scales`. A uint8 array gets the counts unscaled.
    """
    if out.dtype == np.uint8:
        out[:] = counts[: len(out)]
    else:
        scales = carriers.view(np.float32) / 2**_MANTISSA_BITS
        out[:] = counts[: len(out)] * scales


def _can_be_scaled(counts: Any, carriers: Any, out: Any) -> bool:
    """Return whether these Numba array types are the ones that `write_scaled` documents."""
    return (
        is_row(counts, 8)
        and is_row(carriers, 32)
        and carriers.dtype == types.int32
        and out.dtype in (types.uint8, types.float32)
        and is_row(out, out.dtype.bitwidth)
    )


def _scale_vector(
    builder: Any, counts: Any, carriers: Any, out: Any, start: Any, lanes: int
) -> None:
    """Emit code that fills `out[start : start + lanes]`, as `carriers_of` explains."""
    uint8s = ir.VectorType(ir.IntType(8), lanes)
    uint16s = ir.VectorType(ir.IntType(16), lanes)
    uint32s = ir.VectorType(ir.IntType(32), lanes)
    floats = ir.VectorType(ir.FloatType(), lanes)
    carrier = builder.load(address(builder, carriers, start, floats), align=4)
    narrow = builder.load(address(builder, counts, start, uint8s), align=1)

    # Widen to 16 bits by interleaving with zeros, and then to 32. Asked to do it in one step, LLVM
    # for Arm would use lookup tables that it reloads each time.
    interleaving = []
    for lane in range(lanes):
        interleaving += [lane, lanes + lane]
    order = ir.VectorType(ir.IntType(32), 2 * lanes)(interleaving)
    padded = builder.shuffle_vector(narrow, uint8s([0] * lanes), order)
    wide = builder.zext(builder.bitcast(padded, uint16s), uint32s)

    carrier_plus_count = builder.add(builder.bitcast(carrier, uint32s), wide)
    scaled = builder.fsub(builder.bitcast(carrier_plus_count, floats), carrier)
    builder.store(scaled, address(builder, out, start, floats), align=4)


@lowers(write_scaled, accepts=_can_be_scaled)
def _lower_write_scaled(
    context: Any, builder: Any, argument_types: Any, counts: Any, carriers: Any, out: Any
) -> None:
    _, _, out_type = argument_types
    if out_type.dtype == types.uint8:
        cgutils.raw_memcpy(builder, out.data, counts.data, out.nitems, 1)
        return

    # The last vector overlaps the one before it, so no elements are left to convert one by one.
    last_start = builder.sub(out.nitems, WORD(_LANES))
    fills_a_vector = builder.icmp_signed(">=", last_start, WORD(0))
    with builder.if_else(fills_a_vector, likely=True) as (if_long, if_short):
        with if_long:
            with cgutils.for_range_slice(builder, WORD(0), last_start, WORD(_LANES)) as (start, _):
                _scale_vector(builder, counts, carriers, out, start, _LANES)
            _scale_vector(builder, counts, carriers, out, last_start, _LANES)
        with if_short, cgutils.for_range(builder, out.nitems) as loop:
            _scale_vector(builder, counts, carriers, out, loop.index, 1)
