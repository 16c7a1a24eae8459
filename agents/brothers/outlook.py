"""How search judges an unfinished game of Brothers, and guesses the others' Favorites."""

import numpy as np

from twelve.agents import hooks
from twelve.agents.brothers.reading import evidence
from twelve.envs.brothers.cards import BROTHER_COUNT, Card
from twelve.envs.brothers.favorites import copies_held, random_favorite
from twelve.envs.brothers.state import FAVORITE_BITS, STATE, BrothersState
from twelve.envs.core.chance import pick_counted, roll
from twelve.envs.core.state import left_of
from twelve.envs.core.tally import count_of, with_one_less, with_one_more
from twelve.envs.jit.compiled import Array, compiled, implements
from twelve.envs.jit.records import sum_of

_SWAPS_PER_OPPONENT = 30


@implements(hooks.outlook, STATE)
def outlook(world: BrothersState, seat: int) -> float:
    """Each living brother's odds grow with his holders, and with the Saves in their hands."""
    own = total = 0.0
    for brother in range(BROTHER_COUNT):
        if not world.dead[brother]:
            backing = 0.0
            for holder in range(world.players):
                if copies_held(world, holder, brother):
                    hand = world.hands[holder]
                    attacks = min(hand[Card.KILL], hand[Card.PLOT]) + hand[Card.ACCOMPLICE]
                    backing += 1.4 + 0.15 * hand[Card.SAVE] + 0.05 * attacks
            odds = np.exp(backing)
            total += odds
            own += odds * (copies_held(world, seat, brother) > 0)
    return own / total


@compiled
def _fit(world: BrothersState, seat: int, holder: int, favorites: int, priors: Array) -> float:
    """How well a set of Favorites explains a holder's attacks and saves."""
    fit, opponent = 1.0, (holder - seat - 1) % int(world.players)
    for brother in range(BROTHER_COUNT):
        if not count_of(favorites, brother, FAVORITE_BITS):
            continue
        if len(priors):
            fit *= priors[opponent, brother]
        else:
            fit *= evidence(world.attacks[holder, brother], world.saves[holder, brother])
    return fit


@compiled
def _swapped(favorites: int, given: int, taken: int) -> int:
    return with_one_more(with_one_less(favorites, given, FAVORITE_BITS), taken, FAVORITE_BITS)


@compiled
def _is_certain(world: BrothersState, seat: int, holder: int, brother: int) -> bool:
    known = count_of(world.known_favorites[seat, holder], brother, FAVORITE_BITS)
    return copies_held(world, holder, brother) <= known


@implements(hooks.make_plausible, STATE)
def make_plausible(world: BrothersState, seat: int, priors: Array) -> None:
    """Metropolis swaps of unknown Favorites, with the undealt cards or between opponents."""
    opponents, undealt = int(world.players) - 1, sum_of(world.undealt)
    for _ in range(0 if world.open_hands else _SWAPS_PER_OPPONENT * opponents):
        holder = left_of(world, seat, 1 + roll(world, opponents))
        given = random_favorite(world, holder)
        partner = holder  # stands for the undealt cards
        if roll(world, undealt + int(world.favorite_count) * opponents) >= undealt:
            partner = left_of(world, seat, 1 + roll(world, opponents))
            taken = random_favorite(world, partner)
            if partner == holder or _is_certain(world, seat, partner, taken):
                continue
        else:
            taken = pick_counted(world, world.undealt, undealt)
        if _is_certain(world, seat, holder, given):
            continue
        first, second = world.favorites[holder], world.favorites[partner]
        gain = _fit(world, seat, holder, _swapped(first, given, taken), priors)
        gain /= _fit(world, seat, holder, first, priors)
        if partner != holder:
            theirs = _fit(world, seat, partner, _swapped(second, taken, given), priors)
            gain *= theirs / _fit(world, seat, partner, second, priors)
        if roll(world, 4096) < 4096 * gain:
            world.favorites[holder] = _swapped(first, given, taken)
            if partner != holder:
                world.favorites[partner] = _swapped(second, taken, given)
            else:
                world.undealt[given] += 1
                world.undealt[taken] -= 1
