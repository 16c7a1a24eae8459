"""A small count for each kind, packed into one integer with the same bits for all."""

import numpy as np

from twelve.envs.jit.compiled import Array, compiled, inlined
from twelve.envs.jit.records import copy

_FLAGS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")


@compiled
def count_of(tally: int, kind: int, bits: int) -> int:
    return (int(tally) >> (int(kind) * bits)) & ((1 << bits) - 1)


@compiled
def with_one_more(tally: int, kind: int, bits: int) -> int:
    return int(tally) + (1 << (int(kind) * bits))


@compiled
def with_one_less(tally: int, kind: int, bits: int) -> int:
    """Never below zero."""
    return int(tally) - (min(count_of(tally, kind, bits), 1) << (int(kind) * bits))


@inlined
def pack(counts: Array, bits: int) -> int:
    tally = 0
    for kind in range(len(counts)):
        tally += int(counts[kind]) << (kind * bits)
    return tally


@inlined
def unpack(tally: int, bits: int, counts: Array) -> None:
    """Write a tally into `counts`, which must start as zeros."""
    if tally != 0:
        for kind in range(len(counts)):
            counts[kind] = count_of(tally, kind, bits)


@inlined
def spread(bits: int, flags: Array) -> None:
    """Write 8 to 16 bits as a byte each, in two overlapping table lookups."""
    last = len(flags) - 8
    copy(_FLAGS[bits & 255], flags[:8])
    copy(_FLAGS[bits >> last & 255], flags[last:])
