"""The scripted styles of Twelve Labors. Three share one valuation, in units of about a card."""

from enum import IntEnum

import numpy as np

from twelve.agents import hooks
from twelve.agents.labors import planner
from twelve.agents.labors.reading import adventure_points, missing, occupant, without
from twelve.envs.core.sight import marked
from twelve.envs.jit.compiled import compiled, implements
from twelve.envs.labors.cards import COPIES, LABOR_COUNT, NEEDS, POINTS, ROUTE, Space
from twelve.envs.labors.rules import kinds_held
from twelve.envs.labors.sight import SIGHT, LaborsSight
from twelve.envs.labors.state import Action


class Style(IntEnum):
    RANDOM = hooks.RANDOM
    GREEDY = hooks.GREEDY  # collects for the nearest Labors and heads for them
    ADVENTURER = 2  # puts Adventures first
    THIEF = 3  # lands on opponents whenever that costs no Labor
    PLANNER = 4  # separate code, kept out of all training and tuning


# By style: random, greedy, adventurer, thief.
_ADVENTURE_WEIGHT = np.array([0.0, 1.0, 4.0, 1.0])
_THEFT_WORTH = np.array([0.0, 0.28, 0.2, 1.0])  # for each card in the victim's hand

_CLOSENESS = 0.36 ** np.arange(-1, 6)  # by the cards that a Labor lacks
_RARITY = np.where(COPIES == 4, 1.8, 1.0)
_UNREVEALED, _SPARE = 0.06, 0.06  # discounts for a Labor still to come, and for a second copy
_DRAW_WORTH = 1.3
_LABOR_NOW, _LABOR_NEXT_TURN, _LABOR_IN_TWO_TURNS, _TWO_DICE = 20.0, 6.0, 4.0, 1.5
_YIELD = np.array([0.9, 0.7, 0.1, 2.5, 0.9, 1.2, 1.0, 0.0, 1.8, 1.1, 0.2, 1.0])  # by space


@compiled
def _card_worth(sight: LaborsSight, style: int, kind: int, others_held: int) -> float:
    """What one card adds to the kinds in `others_held`."""
    worth = 0.0
    for labor in range(LABOR_COUNT):
        if NEEDS[labor, kind] and not sight.labors_done[labor]:
            closeness = _CLOSENESS[missing(others_held & ~(1 << kind), labor)]
            worth += POINTS[labor] * closeness * (1.0 if sight.labors[labor] else _UNREVEALED)
    worth = worth * _RARITY[kind] + 0.7 * _ADVENTURE_WEIGHT[style] * sight.adventure[kind]
    return float(worth * _SPARE if others_held >> kind & 1 else worth)


@compiled
def _arrival_worth(sight: LaborsSight, style: int, space: int, held: int) -> float:
    """What being sure to reach `space` next turn is worth."""
    if sight.ready[space]:
        return _LABOR_NEXT_TURN
    if space == Space.MEDITERRANEAN:
        return float(1.1 * _ADVENTURE_WEIGHT[style] * adventure_points(sight, held))
    if ROUTE[space] >= 0 and sight.ready[ROUTE[space]]:
        return _LABOR_IN_TWO_TURNS
    return 0.0


@compiled
def _rate_move(sight: LaborsSight, players: int, style: int, space: int, held: int) -> float:
    victim = occupant(sight, players, space)
    if victim >= 0:
        return float(_THEFT_WORTH[style] * sight.opponents[victim].hand_size)
    if sight.ready[space]:
        return _LABOR_NOW
    rating = float(_YIELD[space])
    if space == Space.MEDITERRANEAN:
        rating += 2.8 * _ADVENTURE_WEIGHT[style] * adventure_points(sight, held)
    elif space == Space.MYCENAE and marked(sight.ready) >= 0:
        rating = _LABOR_NEXT_TURN
    elif space == Space.CRETE and marked(sight.ready) >= 0:
        rating = _TWO_DICE
    elif space == Space.GREECE and marked(sight.discard_top) >= 0:
        rating += 0.25 * _card_worth(sight, style, marked(sight.discard_top), held)
    elif ROUTE[space] >= 0:
        rating = max(rating, _arrival_worth(sight, style, ROUTE[space], held))
    return rating


@implements(hooks.rate, SIGHT)
def rate(sight: LaborsSight, players: int, style: int, action: int, uniform: float) -> float:
    held = kinds_held(sight.hand)
    if style == Style.PLANNER:
        return planner.rate(sight, players, action, held)
    if action < Action.OPPONENT:
        return _rate_move(sight, players, style, action - Action.MOVE, held)
    if action < Action.DRAW:
        return float(sight.opponents[action - Action.OPPONENT].points)
    if action == Action.DRAW:
        return _DRAW_WORTH
    if action == Action.TAKE_DISCARD:
        return _card_worth(sight, style, marked(sight.discard_top), held)
    if action == Action.TRAVEL:
        return _arrival_worth(sight, style, ROUTE[marked(sight.space)], held)
    if action < Action.KEEP:
        kind = action - Action.DISCARD
        return -_card_worth(sight, style, kind, without(sight.hand, held, kind))
    if action < Action.ADVENTURE:
        return _card_worth(sight, style, action - Action.KEEP, held)
    if action == Action.ADVENTURE:
        return 1.0
    return 0.0 if action == Action.PASS else float(POINTS[action - Action.LABOR])
