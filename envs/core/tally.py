"""A small count for each kind, packed into one integer with the same bits for all."""

from twelve.envs.jit.compiled import Array, compiled, inlined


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
