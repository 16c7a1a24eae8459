"""The phases, the actions and the game record of Twelve Labors.

A game record is the NumPy record that holds one game's true state, secrets included. The record
classes here only declare its fields, and `STATE` is the dtype that is built from them.

Players move pawns around a ring of spaces with names such as Greece and Mycenae. They spend the
Hero cards in their hands on quests for points: the large Labors and the small Adventures. Some
spaces have a route, a shortcut to one other space.
"""

from enum import IntEnum

from twelve.envs.core.state import Rules, State
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.fields import field, record_type
from twelve.envs.labors.cards import (
    ADVENTURE_COUNT,
    KIND_COUNT,
    KIND_NAMES,
    LABOR_COUNT,
    LABOR_NAMES,
    SPACE_NAMES,
)

MAX_PLAYERS = 4
MAX_REVEALED = 4  # Labors that lie face up at once


class Phase(IntEnum):
    """What the seat to move must decide next."""

    START = 0  # nothing: the turn is about to begin, and the engine goes on by itself
    MOVE = 1  # which space to move to
    STEAL = 2  # whom to steal from, after landing on other pawns
    GREECE = 3  # whether to draw or to take the top discard
    DRAW_OR_TRAVEL = 4  # whether to draw now, or to follow this space's route next turn
    BLACK_SEA = 5  # which card to discard before drawing two
    ADVENTURE = 6  # whether to complete the top Adventure, at the Mediterranean
    KEEP = 7  # which of three drawn cards to keep, in Italy
    LABOR = 8  # which Labor to complete, if any
    DISCARD = 9  # which card to discard, while the hand is over its limit


class NextMove(IntEnum):
    """How a pawn will move on its next turn."""

    ROLL = 0  # by one die, as usual
    ANY_EMPTY = 1  # to any space without a pawn, after Mycenae
    TWO_DICE = 2  # by either of two dice, after Crete
    TRAVEL = 3  # to the end of its space's route, after choosing `travel`


# An action is an index into these. `opponent:2` is the seat two places to the chooser's left.
ACTION_NAMES = (
    *(f"move:{space}" for space in SPACE_NAMES),
    *(f"opponent:{places}" for places in range(1, MAX_PLAYERS)),
    "draw",
    "take_discard",
    "travel",
    *(f"discard:{kind}" for kind in KIND_NAMES),
    *(f"keep:{kind}" for kind in KIND_NAMES),
    "adventure",
    *(f"labor:{labor}" for labor in LABOR_NAMES),
    "pass",
)


class Action(IntEnum):
    """The number of the first action with each verb.

    An action's name is "verb" or "verb:subject". To get its number, add the index of its subject (a
    space, a kind of card or a Labor), as in `Action.MOVE + space`. The action on the opponent
    `places` seats to the left is `Action.OPPONENT + places - 1`.
    """

    MOVE = ACTION_NAMES.index("move:greece")
    OPPONENT = ACTION_NAMES.index("opponent:1")
    DRAW = ACTION_NAMES.index("draw")
    TAKE_DISCARD = ACTION_NAMES.index("take_discard")
    TRAVEL = ACTION_NAMES.index("travel")
    DISCARD = ACTION_NAMES.index("discard:net")
    KEEP = ACTION_NAMES.index("keep:net")
    ADVENTURE = ACTION_NAMES.index("adventure")
    LABOR = ACTION_NAMES.index("labor:lion")
    PASS = ACTION_NAMES.index("pass")


class LaborsRules(Rules):
    """The fields that hold this game's own options, which `options.py` names."""

    labor_count: int = field("i1")  # the game ends when this many Labors are completed
    revealed_limit: int = field("i1")  # how many Labors lie face up at once
    may_roll_after_mycenae: int = field("i1")  # 1 if a seat may roll instead of `ANY_EMPTY`


class LaborsState(LaborsRules, State):
    """The whole game record. Hands, the Hero deck and the turn are fields of `State`.

    A deck has its top card last, and zeros above it.
    """

    destinations: int = field("i2")  # a bit for each space that this turn's move can reach
    spaces: Array = field("i1", MAX_PLAYERS)  # where each seat's pawn stands
    next_moves: Array = field("i1", MAX_PLAYERS)  # each seat's `NextMove`
    points: Array = field("i1", MAX_PLAYERS)
    revealed_count: int = field("i1")
    revealed: Array = field("i1", MAX_REVEALED)  # the face-up Labors, in ascending order
    done: Array = field("i1", LABOR_COUNT)  # 1 for each completed Labor
    labor_deck_size: int = field("i1")
    labor_deck: Array = field("i1", LABOR_COUNT)
    adventure_deck_size: int = field("i1")
    # The cards are indices into `cards.QUESTS`. Only the top one is face up.
    adventure_deck: Array = field("i1", ADVENTURE_COUNT)


STATE = record_type(LaborsState, seats=MAX_PLAYERS, kinds=KIND_COUNT)
