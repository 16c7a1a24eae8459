"""Tallies of fixed width: integers that pack a small count for each kind of card.

Each count takes `bits` bits, and that of kind 0 is the lowest. Nothing checks that a count fits.
The tallies of hands, in `knowledge.py`, are different: there each kind has a width of its own.
"""

from twelve.envs.jit.compiled import Array, compiled, inlined


@compiled
def count_of(tally: int, kind: int, bits: int) -> int:
    """Return the count of `kind`."""
    return (int(tally) >> (int(kind) * bits)) & ((1 << bits) - 1)


@compiled
def with_one_more(tally: int, kind: int, bits: int) -> int:
    """Return the tally with the count of `kind` raised by one."""
    return int(tally) + (1 << (int(kind) * bits))


@compiled
def with_one_less(tally: int, kind: int, bits: int) -> int:
    """Return the tally with the count of `kind` lowered by one, unless it is zero."""
    return int(tally) - (min(count_of(tally, kind, bits), 1) << (int(kind) * bits))


@inlined
def pack(counts: Array, bits: int) -> int:
    """Return the tally of an array that has a count for each kind."""
    tally = 0
    for kind in range(len(counts)):
        tally += int(counts[kind]) << (kind * bits)
    return tally
