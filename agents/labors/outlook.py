"""How search judges an unfinished game of Labors, and guesses the others' cards."""

import numpy as np

from twelve.agents import hooks
from twelve.agents.labors.prospects import ADVENTURE_SHARE, ARRIVING, BEST_SHARE, expected_points
from twelve.envs.core.chance import roll
from twelve.envs.core.hands import random_card
from twelve.envs.core.knowledge import count_in
from twelve.envs.core.state import NOBODY, left_of
from twelve.envs.jit.compiled import Array, compiled, implements
from twelve.envs.labors.cards import COPIES, KIND_COUNT, LABOR_COUNT, LOCATION, NEEDS, POINTS, ROUTE
from twelve.envs.labors.rules import can_pay, kinds_held, top_adventure
from twelve.envs.labors.state import STATE, LaborsState, NextMove

# In points. benchmarks/fit_constants.py fits these with the prospects.
NEXT_MOVE = np.array([0.0, 0.19, 0.06, 0.0])
EACH_COPY = np.where(COPIES == 4, 0.09, 0.05)  # any card shields the others from a thief
FIRST_COPY_SLOPE, FIRST_COPY_OFFSET = 0.38, -0.02  # for Adventures to come
FIRST_COPY = FIRST_COPY_SLOPE * NEEDS[LABOR_COUNT:].mean(axis=0) + FIRST_COPY_OFFSET
_SWAPS_PER_CARD = 10


@compiled
def _prospects(world: LaborsState, seat: int) -> float:
    """Points, and those that the hand is likely to bring."""
    hand, how = world.hands[seat], world.next_moves[seat]
    held = kinds_held(hand)
    best = total = 0.0
    for slot in range(world.revealed_count):
        labor = world.revealed[slot]
        expected = expected_points(held, labor)
        is_bound_there = how == NextMove.TRAVEL and ROUTE[world.spaces[seat]] == LOCATION[labor]
        if can_pay(held, labor) and (how == NextMove.ANY_EMPTY or is_bound_there):
            expected += ARRIVING * POINTS[labor]
        best, total = max(best, expected), total + expected
    worth = world.points[seat] + BEST_SHARE * best + (1 - BEST_SHARE) * total + NEXT_MOVE[how]
    quest = top_adventure(world)
    if quest != NOBODY and can_pay(held, quest):
        worth += ADVENTURE_SHARE * POINTS[quest]
    for kind in range(KIND_COUNT):
        worth += hand[kind] * EACH_COPY[kind] + (hand[kind] > 0) * FIRST_COPY[kind]
    return float(worth)


@implements(hooks.outlook, STATE)
def outlook(world: LaborsState, seat: int) -> float:
    """A softmax of prospects, which sharpens as the Labors run out."""
    labors_left = world.labor_count - LABOR_COUNT + world.labor_deck_size + world.revealed_count
    spread, own, total = 3.0 * np.sqrt(labors_left), _prospects(world, seat), 1.0
    for other in range(world.players):
        if other != seat:
            total += np.exp((_prospects(world, other) - own) / spread)
    return 1 / total


@implements(hooks.make_plausible, STATE)
def make_plausible(world: LaborsState, seat: int, priors: Array) -> None:
    """Metropolis swaps of each opponent's unknown cards with the unseen part of the deck."""
    unseen = int(world.deck_size - world.known_deck[seat])
    for opponent in range(0 if world.open_hands or unseen == 0 else len(priors)):
        holder = left_of(world, seat, opponent + 1)
        hand, known = world.hands[holder], world.known_hands[seat, holder]
        for _ in range(_SWAPS_PER_CARD * int(world.hand_sizes[holder])):
            given, place = random_card(world, holder), roll(world, unseen)
            taken = int(world.deck[place])
            is_unknown = roll(world, hand[given]) >= count_in(world, known, given)
            gain = priors[opponent, taken] / priors[opponent, given]
            if is_unknown and roll(world, 4096) < 4096 * gain:
                hand[given] -= 1
                hand[taken] += 1
                world.deck[place] = given
