"""Questions about a Brothers sight that several players ask."""

from twelve.envs.brothers.cards import BROTHER_COUNT, FAVORITE_COPIES
from twelve.envs.brothers.sight import BrothersOpponent, BrothersSight
from twelve.envs.jit.compiled import compiled
from twelve.envs.jit.words import count_bits, nonzero_bits

# How much likelier a holder is than anyone else to have saved a brother, or only attacked him.
SAVED_ODDS, ATTACKED_ODDS, BOTH_ODDS = 25.0, 0.12, 5.0


@compiled
def living_bits(sight: BrothersSight) -> int:
    """A bit for each brother."""
    return ~nonzero_bits(sight.dead) & ((1 << BROTHER_COUNT) - 1)


@compiled
def living_counts(sight: BrothersSight) -> tuple[int, int]:
    """The living brothers who are Favorites of this seat, and those who are strangers."""
    living, favorites = living_bits(sight), nonzero_bits(sight.favorites)
    return count_bits(living & favorites), count_bits(living & ~favorites)


@compiled
def has_active_stranger(sight: BrothersSight) -> bool:
    return nonzero_bits(sight.active) & ~nonzero_bits(sight.favorites) != 0


@compiled
def has_dead_favorite(sight: BrothersSight) -> bool:
    return nonzero_bits(sight.dead) & nonzero_bits(sight.favorites) != 0


@compiled
def others_saves(sight: BrothersSight, players: int, brother: int) -> int:
    total = 0
    for index in range(players - 1):
        total += int(sight.opponents[index].saves[brother])
    return total


@compiled
def evidence(attacks: int, saves: int) -> float:
    """The likelihood ratio that a seat with these deeds toward a brother holds him."""
    if saves > 0:
        return BOTH_ODDS if attacks > 0 else SAVED_ODDS
    return ATTACKED_ODDS if attacks > 0 else 1.0


@compiled
def chance_held(
    sight: BrothersSight, opponent: BrothersOpponent, brother: int, favorites_each: int
) -> float:
    """A rough probability that an opponent holds a brother, if opponents play for their own."""
    if opponent.known_favorites[brother]:
        return 1.0
    copies = FAVORITE_COPIES - int(sight.favorites[brother]) - int(sight.abandoned[brother])
    odds = (
        copies * favorites_each / 26 * evidence(opponent.attacks[brother], opponent.saves[brother])
    )
    return odds / (1 + odds)
