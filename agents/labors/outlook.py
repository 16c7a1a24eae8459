"""What search needs in Labors: the value of an unfinished game, and likely hidden hands.

`outlook` and `make_plausible` work on a world: a copy of the game's state in which all that the
searcher cannot see has been dealt afresh. The seat with the most points wins, and points come from
paying cards for tasks, which are called Labors and Adventures.
"""

import numpy as np

from twelve.agents import hooks
from twelve.agents.labors.prospects import ADVENTURE_SHARE, ARRIVING, BEST_SHARE, expected_points
from twelve.agents.labors.reading import IS_RARE
from twelve.envs.core.chance import roll
from twelve.envs.core.hands import random_card
from twelve.envs.core.knowledge import count_in
from twelve.envs.core.state import NOBODY, Sees, left_of
from twelve.envs.jit.compiled import Array, compiled, implements
from twelve.envs.labors.cards import KIND_COUNT, LABOR_COUNT, LOCATION, NEEDS, POINTS, ROUTE
from twelve.envs.labors.rules import can_pay, kinds_held, top_adventure
from twelve.envs.labors.state import STATE, LaborsState, NextMove

# What parts of a position are worth, in points. benchmarks/fit_constants.py fits these together
# with the constants of prospects.py.
NEXT_MOVE = np.array([0.0, 0.19, 0.06, 0.0])  # roll, move to any empty space, two dice, travel
EACH_COPY = np.where(IS_RARE, 0.09, 0.05)  # by kind; any card may be stolen instead of a good one
# The first copy of a kind is worth more, linearly in the share of the Adventures that need it.
FIRST_COPY_SLOPE = 0.38
FIRST_COPY_OFFSET = -0.02
FIRST_COPY = FIRST_COPY_SLOPE * NEEDS[LABOR_COUNT:].mean(axis=0) + FIRST_COPY_OFFSET

_TEMPERATURE = 3.0  # of the softmax over the seats, in points, when one Labor is left
_SWAPS_PER_CARD = 10
_ACCEPTANCE_STEPS = 4096  # the game's generator gives integers, so a probability is scaled to this


@compiled
def _position_worth(world: LaborsState, seat: int) -> float:
    """Return a seat's points, plus those that its hand and its next move are likely to bring."""
    hand = world.hands[seat]
    held = kinds_held(hand)
    next_move = world.next_moves[seat]
    best = total = 0.0  # of the points expected from each revealed Labor
    for slot in range(world.revealed_count):
        labor = world.revealed[slot]
        expected = expected_points(held, labor)
        travels_there = (
            next_move == NextMove.TRAVEL and ROUTE[world.spaces[seat]] == LOCATION[labor]
        )
        if can_pay(held, labor) and (next_move == NextMove.ANY_EMPTY or travels_there):
            expected += ARRIVING * POINTS[labor]
        best = max(best, expected)
        total += expected
    worth = world.points[seat] + BEST_SHARE * best + (1 - BEST_SHARE) * total
    worth += NEXT_MOVE[next_move]
    adventure = top_adventure(world)
    if adventure != NOBODY and can_pay(held, adventure):
        worth += ADVENTURE_SHARE * POINTS[adventure]
    for kind in range(KIND_COUNT):
        worth += hand[kind] * EACH_COPY[kind] + (hand[kind] > 0) * FIRST_COPY[kind]
    return float(worth)


@implements(hooks.outlook, STATE)
def outlook(world: LaborsState, seat: int) -> float:
    """Estimate the probability that `seat` wins, as a softmax over the worth of each position.

    The softmax sharpens as the Labors run out, since a lead is then harder to overturn.
    """
    labors_out_of_play = LABOR_COUNT - world.labor_count  # an option can shorten the game
    labors_left = world.labor_deck_size + world.revealed_count - labors_out_of_play
    temperature = _TEMPERATURE * np.sqrt(labors_left)
    worth = _position_worth(world, seat)
    denominator = 1.0
    for other in range(world.players):
        if other != seat:
            denominator += np.exp((_position_worth(world, other) - worth) / temperature)
    return 1 / denominator


@implements(hooks.make_plausible, STATE)
def make_plausible(world: LaborsState, seat: int, priors: Array) -> None:
    """Make the opponents' hands fit a learned belief, by Metropolis sampling.

    Each step proposes to swap a card of an opponent with one from the part of the deck that `seat`
    has not seen. `priors[opponent, kind]` is the relative odds that the opponent holds that kind.
    If `priors` is empty, nothing changes.
    """
    unseen_deck_size = int(world.deck_size - world.known_deck[seat])
    if world.sees[seat] == Sees.ALL or unseen_deck_size == 0:
        return
    for opponent in range(len(priors)):
        holder = left_of(world, seat, opponent + 1)
        hand = world.hands[holder]
        known_hand = world.known_hands[seat, holder]
        for _ in range(_SWAPS_PER_CARD * int(world.hand_sizes[holder])):
            outgoing = random_card(world, holder)
            deck_index = roll(world, unseen_deck_size)
            incoming = int(world.deck[deck_index])
            # Pick one of the copies of that kind. Those that `seat` knows of must stay.
            is_unknown = roll(world, hand[outgoing]) >= count_in(world, known_hand, outgoing)
            ratio = priors[opponent, incoming] / priors[opponent, outgoing]
            if is_unknown and roll(world, _ACCEPTANCE_STEPS) < _ACCEPTANCE_STEPS * ratio:
                hand[outgoing] -= 1
                hand[incoming] += 1
                world.deck[deck_index] = outgoing
