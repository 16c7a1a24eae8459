"""Queries on a Brothers sight (one seat's observation) that several agents and features share.

A seat's Favorites are the hidden brothers it holds, and it wins if one of them is the last alive.
Every other brother is a stranger to it. Who attacked and who saved each brother is public.
"""

from twelve.envs.brothers.cards import BROTHER_COUNT, FAVORITE_COPIES
from twelve.envs.brothers.sight import BrothersOpponent, BrothersSight
from twelve.envs.jit.compiled import compiled
from twelve.envs.jit.words import count_bits, nonzero_bits

# How much likelier a seat is to have saved a brother, attacked him, or done both, if he is its
# Favorite than if not.
_RATIO_IF_SAVED = 25.0
_RATIO_IF_ATTACKED = 0.12
_RATIO_IF_SAVED_AND_ATTACKED = 5.0
# This divisor makes the prior in `chance_held` close to that of a uniform deal: 0.32 against the
# exact 0.34, for a stranger when each seat has four Favorites.
_PRIOR_ODDS_DIVISOR = 26


@compiled
def living_bits(sight: BrothersSight) -> int:
    """Return the living brothers as a bit set, with bit i for brother i."""
    return ~nonzero_bits(sight.dead) & ((1 << BROTHER_COUNT) - 1)


@compiled
def living_counts(sight: BrothersSight) -> tuple[int, int]:
    """Return the number of living Favorites and the number of living strangers."""
    living = living_bits(sight)
    favorites = nonzero_bits(sight.favorites)
    return count_bits(living & favorites), count_bits(living & ~favorites)


@compiled
def has_active_stranger(sight: BrothersSight) -> bool:
    """Return whether a stranger is among the Active Brothers, who can be attacked this turn."""
    return (nonzero_bits(sight.active) & ~nonzero_bits(sight.favorites)) != 0


@compiled
def has_dead_favorite(sight: BrothersSight) -> bool:
    """Return whether any of the seat's Favorites is dead."""
    return (nonzero_bits(sight.dead) & nonzero_bits(sight.favorites)) != 0


@compiled
def saves_by_opponents(sight: BrothersSight, players: int, brother: int) -> int:
    """Count the Save cards that all the opponents together have played for a brother."""
    total = 0
    for index in range(players - 1):
        total += int(sight.opponents[index].saves[brother])
    return total


@compiled
def likelihood_ratio(attacks: int, saves: int) -> float:
    """Return the factor by which a seat's attacks and saves change the odds that it holds him."""
    if saves > 0:
        return _RATIO_IF_SAVED_AND_ATTACKED if attacks > 0 else _RATIO_IF_SAVED
    return _RATIO_IF_ATTACKED if attacks > 0 else 1.0


@compiled
def chance_held(
    sight: BrothersSight, opponent: BrothersOpponent, brother: int, favorite_count: float
) -> float:
    """Estimate the probability that an opponent holds a brother, assuming that it does not bluff.

    Args:
        sight: What the observing seat knows.
        opponent: One of `sight.opponents`.
        brother: The brother's index.
        favorite_count: How many Favorite cards each seat holds. If only a share of the brothers
            have cards in the game, divide by that share, since each is then likelier to be held.
    """
    if opponent.known_favorites[brother]:
        return 1.0
    copies = FAVORITE_COPIES - int(sight.favorites[brother]) - int(sight.abandoned[brother])
    prior_odds = copies * favorite_count / _PRIOR_ODDS_DIVISOR
    odds = prior_odds * likelihood_ratio(opponent.attacks[brother], opponent.saves[brother])
    return odds / (1 + odds)
