"""Queries on a Labors sight (one seat's observation) that several agents and features share.

Labors and Adventures score points, and each is paid for with one card of every kind that it needs.
So a hand is usually passed as `held`, a bit set in which bit k says whether it has kind k.
"""

from twelve.envs.jit.compiled import Array, compiled
from twelve.envs.jit.words import count_bits
from twelve.envs.labors.cards import COPIES, NEED_BITS
from twelve.envs.labors.rules import kinds_held
from twelve.envs.labors.sight import LaborsSight

IS_RARE = COPIES == 4  # by kind; the printed deck has six or eight copies of each other kind


@compiled
def cards_lacking(held: int, labor: int) -> int:
    """Count the kinds that a Labor needs and that are not in `held`."""
    return count_bits(NEED_BITS[labor] & ~held)


@compiled
def adventure_points(sight: LaborsSight, held: int) -> int:
    """Return the points of the top Adventure if `held` can pay for it, and otherwise 0."""
    needs = kinds_held(sight.adventure)
    return count_bits(needs) if needs & ~held == 0 else 0  # it scores a point for each card


@compiled
def held_without(hand: Array, held: int, kind: int) -> int:
    """Return `held` after giving up one card of `kind`. `hand` has the count of each kind."""
    is_last_copy = int(hand[kind] == 1)
    return held & ~(is_last_copy << kind)


@compiled
def occupant(sight: LaborsSight, players: int, space: int) -> int:
    """Return the index in `sight.opponents` of whoever stands on `space`, or -1 if nobody does.

    If several do, it is the one with the most cards.
    """
    best_index = most_cards = -1
    for index in range(players - 1):
        opponent = sight.opponents[index]
        if opponent.space[space] and int(opponent.hand_size) > most_cards:
            best_index = index
            most_cards = int(opponent.hand_size)
    return best_index
