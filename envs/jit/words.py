"""Working on rows of bytes eight or sixteen at a time, without the branches of a loop.

A branch that follows the cards is mispredicted, which costs more than all else in a short loop.
Each function also works with the JIT off. Words are little-endian, as on every system Numba has.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from twelve.envs.jit.compiled import Array, compiled, inlined
from twelve.envs.jit.lowering import WORD, address, is_row, lowers

_LANES = 16
_ONES = 0x0101010101010101
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
# By byte: its bits as a byte each, the places of its set bits in order, and how many those are.
_FLAGS = _BITS.view(np.int64)[:, 0]
_PLACES = np.argsort(1 - _BITS, axis=1, kind="stable").astype(np.uint8).view(np.int64)[:, 0]
_PAIRS = (_BITS[:, ::2] + 2 * _BITS[:, 1::2]).view(np.uint32)[:, 0].astype(np.int64)
_COUNTS = _BITS.sum(axis=1, dtype=np.int8)


@compiled
def count_bits(bits: int) -> int:
    """Among the lowest sixteen."""
    return int(_COUNTS[bits & 255] + _COUNTS[bits >> 8 & 255])


def write_word(row: Array, start: int, word: int) -> None:
    row.view(np.uint8)[start : start + 8] = np.array([word], np.int64).view(np.uint8)


@lowers(write_word, accepts=lambda row, start, word: is_row(row, 8))
def _(context: Any, builder: Any, kinds: Any, row: Any, start: Any, word: Any) -> None:
    builder.store(word, address(builder, row, start, WORD), align=1)


def _nonzero_of_eight(row: Array, start: int) -> int:
    return int(np.packbits(row[start : start + 8] != 0, bitorder="little")[0])


@lowers(_nonzero_of_eight, types.int64, accepts=lambda row, start: is_row(row, 8))
def _(context: Any, builder: Any, kinds: Any, row: Any, start: Any) -> Any:
    word = builder.load(address(builder, row, start, WORD), align=1)
    # Adding 127 carries a count into its byte's top bit, and the product gathers those bits.
    tops = builder.and_(builder.add(word, WORD(127 * _ONES)), WORD(128 * _ONES))
    return builder.lshr(builder.mul(tops, WORD(0x0002040810204081)), WORD(56))


@inlined
def nonzero_bits(counts: Array) -> int:
    """A bit for each count that is not 0. Counts are from 0 to 127."""
    bits, size = 0, len(counts)
    if size < 8:
        for index in range(size):
            bits |= int(counts[index] != 0) << index
        return bits
    for start in range(0, size - 8, 8):
        bits |= _nonzero_of_eight(counts, start) << start
    return bits | _nonzero_of_eight(counts, size - 8) << (size - 8)


@inlined
def spread(bits: int, flags: Array) -> None:
    """Write up to 64 bits as a byte each."""
    size = len(flags)
    if size < 8:
        for index in range(size):
            flags[index] = bits >> index & 1
        return
    for start in range(0, size - 8, 8):
        write_word(flags, start, _FLAGS[bits >> start & 255])
    write_word(flags, size - 8, _FLAGS[bits >> (size - 8) & 255])


@inlined
def spread_pairs(bits: int, counts: Array) -> None:
    """Write 8 to 16 counts of two bits as a byte each."""
    last = len(counts) - 8
    write_word(counts, 0, _PAIRS[bits & 255] | _PAIRS[bits >> 8 & 255] << 32)
    bits >>= 2 * last
    write_word(counts, last, _PAIRS[bits & 255] | _PAIRS[bits >> 8 & 255] << 32)


@inlined
def list_bits(bits: int, width: int, first: int, places: Array, count: int) -> int:
    """Append `first` plus the place of each set bit, and return the new count.

    `places` needs eight spare bytes, which are left with no meaning.
    """
    for start in range(0, width, 8):
        byte = bits >> start & 255
        write_word(places, count, int(_PLACES[byte]) + (first + start) * _ONES)
        count += int(_COUNTS[byte])
    return count


def carriers_of(scales: Array) -> Array:
    """For scales that are powers of two: the floats whose lowest bit is worth that much.

    Adding a byte to such a float's bits and taking the float away again converts and scales the
    byte, exactly, in half the time of a conversion and a product. They are typed as integers, so
    that passing the scales themselves is an error.
    """
    return (scales * np.float32(2**23)).view(np.int32)


def write_scaled(facts: Array, carriers: Array, out: Array) -> None:
    """Fill `out` from the first bytes of `facts`: as they are, or as scaled floats."""
    counts = facts[: len(out)]
    out[:] = counts if out.dtype == np.uint8 else counts * (carriers.view(np.float32) / 2**23)


def _can_be_scaled(facts: Any, carriers: Any, out: Any) -> bool:
    fits = is_row(facts, 8) and is_row(carriers, 32) and carriers.dtype == types.int32
    return fits and out.dtype in (types.uint8, types.float32) and is_row(out, out.dtype.bitwidth)


@lowers(write_scaled, accepts=_can_be_scaled)
def _(context: Any, builder: Any, kinds: Any, facts: Any, carriers: Any, out: Any) -> None:
    if kinds[2].dtype == types.uint8:
        cgutils.raw_memcpy(builder, out.data, facts.data, out.nitems, 1)
        return

    def convert(start: Any, lanes: int) -> None:
        raw, floats = ir.VectorType(ir.IntType(8), lanes), ir.VectorType(ir.FloatType(), lanes)
        source = address(builder, facts, start, raw)
        base, target = (address(builder, row, start, floats) for row in (carriers, out))
        integers, carrier = ir.VectorType(ir.IntType(32), lanes), builder.load(base, align=4)
        # In one step, LLVM for Arm would widen them through tables that it reloads each time.
        zipped = [place for lane in range(lanes) for place in (lane, lanes + lane)]
        order = ir.VectorType(ir.IntType(32), 2 * lanes)(zipped)
        padded = builder.shuffle_vector(builder.load(source, align=1), raw([0] * lanes), order)
        halves = builder.bitcast(padded, ir.VectorType(ir.IntType(16), lanes))
        counts = builder.zext(halves, integers)
        loaded = builder.bitcast(builder.add(builder.bitcast(carrier, integers), counts), floats)
        builder.store(builder.fsub(loaded, carrier), target, align=4)

    # The last stretch overlaps the one before, in place of a tail that goes one by one.
    last = builder.sub(out.nitems, WORD(_LANES))
    with builder.if_else(builder.icmp_signed(">=", last, WORD(0)), likely=True) as (long, short):
        with long:
            with cgutils.for_range_slice(builder, WORD(0), last, WORD(_LANES)) as (at, _):
                convert(at, _LANES)
            convert(last, _LANES)
        with short, cgutils.for_range(builder, out.nitems) as loop:
            convert(loop.index, 1)
