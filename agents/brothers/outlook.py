"""What search needs in Brothers: the value of an unfinished game, and likely hidden Favorites.

A seat wins if the last brother alive is one of its Favorites. Favorites are hidden cards that name
brothers. `outlook` and `make_plausible` work on a world: a copy of the game's state in which all
that the searcher cannot see has been dealt afresh. A seat's Favorites are stored there as a tally,
which packs its count of every brother into one integer.
"""

import numpy as np

from twelve.agents import hooks
from twelve.agents.brothers.reading import likelihood_ratio
from twelve.envs.brothers.cards import BROTHER_COUNT, Card
from twelve.envs.brothers.favorites import copies_held, random_favorite
from twelve.envs.brothers.state import FAVORITE_BITS, STATE, BrothersState
from twelve.envs.core.chance import pick_counted, roll
from twelve.envs.core.state import Sees, left_of
from twelve.envs.core.tally import count_of, with_one_less, with_one_more
from twelve.envs.jit.compiled import Array, compiled, implements
from twelve.envs.jit.records import sum_of

# What a seat that holds a brother adds to his logit of being the last alive.
_PER_HOLDER = 1.4
_PER_SAVE = 0.15  # for each Save in its hand
_PER_ATTACK = 0.05  # for each attack that its hand could pay for

_SWAPS_PER_OPPONENT = 30
_ACCEPTANCE_STEPS = 4096  # the game's generator gives integers, so a probability is scaled to this


@implements(hooks.outlook, STATE)
def outlook(world: BrothersState, seat: int) -> float:
    """Estimate the probability that `seat` wins.

    A softmax over the living brothers says who will be the last alive. The result is the share of
    it that falls on the seat's Favorites.
    """
    favorites_weight = total_weight = 0.0
    for brother in range(BROTHER_COUNT):
        if not world.dead[brother]:
            logit = 0.0
            for holder in range(world.players):
                if copies_held(world, holder, brother):
                    hand = world.hands[holder]
                    attacks = min(hand[Card.KILL], hand[Card.PLOT]) + hand[Card.ACCOMPLICE]
                    logit += _PER_HOLDER + _PER_SAVE * hand[Card.SAVE] + _PER_ATTACK * attacks
            weight = np.exp(logit)
            total_weight += weight
            is_favorite = copies_held(world, seat, brother) > 0
            favorites_weight += weight * is_favorite  # a product avoids a branch
    return favorites_weight / total_weight


@compiled
def _likelihood(world: BrothersState, seat: int, holder: int, tally: int, priors: Array) -> float:
    """Return how well a tally of Favorites explains the play of `holder`, up to a constant factor.

    This uses the learned `priors` of `seat` or, if they are empty, fixed likelihood ratios.
    """
    opponent = (holder - seat - 1) % int(world.players)
    likelihood = 1.0
    for brother in range(BROTHER_COUNT):
        if not count_of(tally, brother, FAVORITE_BITS):
            continue
        if len(priors):
            likelihood *= priors[opponent, brother]
        else:
            attacks = world.attacks[holder, brother]
            likelihood *= likelihood_ratio(attacks, world.saves[holder, brother])
    return likelihood


@compiled
def _swapped(tally: int, removed: int, added: int) -> int:
    """Return a tally of Favorites with one card of brother `removed` replaced by one of `added`."""
    return with_one_more(with_one_less(tally, removed, FAVORITE_BITS), added, FAVORITE_BITS)


@compiled
def _is_certain(world: BrothersState, seat: int, holder: int, brother: int) -> bool:
    """Return whether `seat` knows of every copy of a brother that `holder` has."""
    known_copies = count_of(world.known_favorites[seat, holder], brother, FAVORITE_BITS)
    return copies_held(world, holder, brother) <= known_copies


@implements(hooks.make_plausible, STATE)
def make_plausible(world: BrothersState, seat: int, priors: Array) -> None:
    """Make the opponents' Favorites fit their attacks and saves, by Metropolis sampling.

    Each step proposes that an opponent swaps a Favorite with another opponent, or with the undealt
    cards. A card that `seat` knows of never moves.
    """
    if world.sees[seat] == Sees.ALL:
        return
    opponent_count = int(world.players) - 1
    undealt_count = sum_of(world.undealt)
    card_count = undealt_count + int(world.favorite_count) * opponent_count
    for _ in range(_SWAPS_PER_OPPONENT * opponent_count):
        # Propose that `holder` trades the brother `outgoing` for the brother `incoming`.
        holder = left_of(world, seat, 1 + roll(world, opponent_count))
        outgoing = random_favorite(world, holder)
        partner = holder  # it stays so if the swap is with the undealt cards
        if roll(world, card_count) >= undealt_count:
            partner = left_of(world, seat, 1 + roll(world, opponent_count))
            incoming = random_favorite(world, partner)
            if partner == holder or _is_certain(world, seat, partner, incoming):
                continue
        else:
            incoming = pick_counted(world, world.undealt, undealt_count)
        if _is_certain(world, seat, holder, outgoing):
            continue

        # Accept the swap with a probability of the new likelihood over the old one.
        holder_before = world.favorites[holder]
        holder_after = _swapped(holder_before, outgoing, incoming)
        partner_before = world.favorites[partner]
        ratio = _likelihood(world, seat, holder, holder_after, priors)
        ratio /= _likelihood(world, seat, holder, holder_before, priors)
        if partner != holder:
            partner_after = _swapped(partner_before, incoming, outgoing)
            partner_ratio = _likelihood(world, seat, partner, partner_after, priors)
            partner_ratio /= _likelihood(world, seat, partner, partner_before, priors)
            ratio *= partner_ratio
        if roll(world, _ACCEPTANCE_STEPS) < _ACCEPTANCE_STEPS * ratio:
            world.favorites[holder] = holder_after
            if partner != holder:
                world.favorites[partner] = _swapped(partner_before, incoming, outgoing)
            else:
                world.undealt[outgoing] += 1
                world.undealt[incoming] -= 1
