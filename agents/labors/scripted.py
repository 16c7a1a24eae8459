"""The scripted strategies (styles) of Twelve Labors, which rate each legal action by fixed rules.

A seat moves around a board and collects cards, to pay for Labors (3 to 6 points, each on its own
space) and Adventures (1 or 2 points, on the Mediterranean). Some spaces have a route: in place of
drawing, the pawn may travel to the route's end on its next turn.

Ratings are in rough units of one drawn card. `sight` is the seat's observation, and `held` is a bit
set of the kinds of card in the hand.
"""

from enum import IntEnum

import numpy as np

from twelve.agents import hooks
from twelve.agents.labors import planner
from twelve.agents.labors.reading import (
    IS_RARE,
    adventure_points,
    cards_lacking,
    held_without,
    occupant,
)
from twelve.envs.core.sight import marked
from twelve.envs.jit.compiled import compiled, implements
from twelve.envs.labors.cards import LABOR_COUNT, NEEDS, POINTS, ROUTE, Space
from twelve.envs.labors.rules import kinds_held
from twelve.envs.labors.sight import SIGHT, LaborsSight
from twelve.envs.labors.state import Action


class Style(IntEnum):
    """The scripted ways of playing. `ADVENTURER` and `THIEF` are `GREEDY` with other weights."""

    RANDOM = hooks.RANDOM
    GREEDY = hooks.GREEDY  # collects for the Labors that lack the fewest cards, and heads for them
    ADVENTURER = 2  # puts Adventures first
    THIEF = 3  # lands on opponents to steal a card, unless that would forgo a Labor
    PLANNER = 4  # has its own rules in planner.py, and is kept out of all training and tuning


# These two are all that differs between styles. The order is random, greedy, adventurer, thief.
_ADVENTURE_WEIGHT = np.array([0.0, 1.0, 4.0, 1.0])  # scales every rating that an Adventure adds
_THEFT_WORTH = np.array([0.0, 0.28, 0.2, 1.0])  # for each card in the victim's hand

# A card is worth the points of the Labors that need it, times these factors.
# The first is 1 if the Labor lacks only this card, and is multiplied by 0.36 for each other card
# that it lacks.
_CLOSENESS = 0.36 ** np.arange(-1, 6)
_UNREVEALED_FACTOR = 0.06  # if the Labor is still in its deck
_RARITY_FACTOR = np.where(IS_RARE, 1.8, 1.0)  # by kind
_DUPLICATE_FACTOR = 0.06  # if the hand has another card of the kind
_ADVENTURE_CARD = 0.7  # added if the top Adventure needs the card

# The ratings of getting to a Labor that the hand can pay for.
_LABOR_NOW = 20.0
_LABOR_NEXT_TURN = 6.0
_LABOR_IN_TWO_TURNS = 4.0
_LABOR_WITH_TWO_DICE = 1.5  # Crete gives two dice next turn, and so a better chance to get there
# The same for an Adventure, for each of its points.
_ADVENTURE_NOW = 2.8
_ADVENTURE_NEXT_TURN = 1.1

_DRAW_WORTH = 1.3  # of choosing to draw, against travelling or taking the top discard
_TOP_DISCARD_SHARE = 0.25  # this much of the top discard's worth is added to a move to Greece
# What a move to an empty space is worth if it brings no Labor or Adventure nearer.
_WORTH_BY_SPACE = {
    Space.MOUNT_OLYMPUS: 2.5,  # draw two cards
    Space.ITALY: 1.8,  # draw three and keep one
    Space.BLACK_SEA: 1.2,  # discard one and draw two
    Space.SPAIN: 1.1,  # this and the next four: draw one
    Space.ANATOLIA: 1.0,
    Space.AFRICA: 1.0,
    Space.THRACE: 0.9,
    Space.GREECE: 0.9,
    Space.MYCENAE: 0.7,  # move to any empty space next turn
    Space.CRETE: 0.2,  # roll two dice next turn
    Space.DELPHI: 0.1,  # look at the top of the deck
    Space.MEDITERRANEAN: 0.0,
}
_SPACE_WORTH = np.array([_WORTH_BY_SPACE[space] for space in Space])  # for compiled code


@compiled
def _card_worth(sight: LaborsSight, style: int, kind: int, others_held: int) -> float:
    """Return what one card of `kind` adds to a hand that has the kinds in `others_held`."""
    worth = 0.0
    for labor in range(LABOR_COUNT):
        if NEEDS[labor, kind] and not sight.labors_done[labor]:
            closeness = _CLOSENESS[cards_lacking(others_held & ~(1 << kind), labor)]
            availability = 1.0 if sight.labors[labor] else _UNREVEALED_FACTOR
            worth += POINTS[labor] * closeness * availability
    worth *= _RARITY_FACTOR[kind]
    worth += _ADVENTURE_CARD * _ADVENTURE_WEIGHT[style] * sight.adventure[kind]
    is_duplicate = others_held >> kind & 1
    return float(worth * _DUPLICATE_FACTOR if is_duplicate else worth)


@compiled
def _arrival_worth(sight: LaborsSight, style: int, space: int, held: int) -> float:
    """Return what it is worth to be sure of reaching `space` next turn."""
    if sight.ready[space]:  # the hand can pay for a revealed Labor there
        return _LABOR_NEXT_TURN
    if space == Space.MEDITERRANEAN:
        points = adventure_points(sight, held)
        return float(_ADVENTURE_NEXT_TURN * _ADVENTURE_WEIGHT[style] * points)
    if ROUTE[space] >= 0 and sight.ready[ROUTE[space]]:
        return _LABOR_IN_TWO_TURNS
    return 0.0


@compiled
def _rate_move(sight: LaborsSight, players: int, style: int, space: int, held: int) -> float:
    victim = occupant(sight, players, space)
    if victim >= 0:  # landing on an opponent steals a card, in place of all that the space offers
        return float(_THEFT_WORTH[style] * sight.opponents[victim].hand_size)
    if sight.ready[space]:
        return _LABOR_NOW
    rating = float(_SPACE_WORTH[space])
    # `marked` is the index of the first flag that is set, or -1.
    if space == Space.MEDITERRANEAN:
        rating += _ADVENTURE_NOW * _ADVENTURE_WEIGHT[style] * adventure_points(sight, held)
    elif space == Space.MYCENAE and marked(sight.ready) >= 0:
        rating = _LABOR_NEXT_TURN
    elif space == Space.CRETE and marked(sight.ready) >= 0:
        rating = _LABOR_WITH_TWO_DICE
    elif space == Space.GREECE and marked(sight.discard_top) >= 0:
        rating += _TOP_DISCARD_SHARE * _card_worth(sight, style, marked(sight.discard_top), held)
    elif ROUTE[space] >= 0:
        rating = max(rating, _arrival_worth(sight, style, ROUTE[space], held))
    return rating


@implements(hooks.rate, SIGHT)
def rate(sight: LaborsSight, players: int, style: int, action: int, uniform: float) -> float:
    """Return how much a style likes a legal action.

    The actions of one type have consecutive numbers, and each member of `Action` is the first of
    its type. So each `action < Action.X` below selects the type that comes just before X.
    """
    held = kinds_held(sight.hand)
    if style == Style.PLANNER:
        return planner.rate(sight, players, action, held)
    if action < Action.OPPONENT:  # move to a space
        return _rate_move(sight, players, style, action - Action.MOVE, held)
    if action < Action.DRAW:  # choose whom to rob: the opponent with the most points
        return float(sight.opponents[action - Action.OPPONENT].points)
    if action == Action.DRAW:
        return _DRAW_WORTH
    if action == Action.TAKE_DISCARD:
        return _card_worth(sight, style, marked(sight.discard_top), held)
    if action == Action.TRAVEL:
        return _arrival_worth(sight, style, ROUTE[marked(sight.space)], held)
    if action < Action.KEEP:  # discard a card
        kind = action - Action.DISCARD
        return -_card_worth(sight, style, kind, held_without(sight.hand, held, kind))
    if action < Action.ADVENTURE:  # keep one of three drawn cards
        return _card_worth(sight, style, action - Action.KEEP, held)
    # Completing an Adventure or a Labor always beats passing.
    if action == Action.ADVENTURE:
        return 1.0
    return 0.0 if action == Action.PASS else float(POINTS[action - Action.LABOR])
