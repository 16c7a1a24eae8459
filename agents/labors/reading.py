"""Questions about a Labors sight that several players ask."""

from twelve.envs.jit.compiled import Array, compiled
from twelve.envs.jit.words import count_bits
from twelve.envs.labors.cards import NEED_BITS
from twelve.envs.labors.rules import kinds_held
from twelve.envs.labors.sight import LaborsSight


@compiled
def missing(held: int, quest: int) -> int:
    """How many of a quest's needs are not among the kinds held."""
    return count_bits(NEED_BITS[quest] & ~held)


@compiled
def adventure_points(sight: LaborsSight, held: int) -> int:
    """What the top Adventure would pay now: 0 if there is none or a card is lacking."""
    needs = kinds_held(sight.adventure)
    return count_bits(needs) if needs & ~held == 0 else 0


@compiled
def without(hand: Array, held: int, kind: int) -> int:
    """The kinds held after giving up one card."""
    return held & ~(int(hand[kind] == 1) << kind)


@compiled
def occupant(sight: LaborsSight, players: int, space: int) -> int:
    """The index of the opponent on `space` with the most cards, or -1."""
    found, most_cards = -1, -1
    for index in range(players - 1):
        opponent = sight.opponents[index]
        if opponent.space[space] and int(opponent.hand_size) > most_cards:
            found, most_cards = index, int(opponent.hand_size)
    return found
