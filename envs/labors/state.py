"""The record, phases and actions of Twelve Labors."""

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
MAX_REVEALED = 4


class Phase(IntEnum):
    START = 0  # before the roll; never a decision
    MOVE = 1
    STEAL = 2
    GREECE = 3
    DRAW_OR_TRAVEL = 4
    BLACK_SEA = 5
    ADVENTURE = 6
    KEEP = 7
    LABOR = 8
    DISCARD = 9


class NextMove(IntEnum):
    ROLL = 0
    ANY_EMPTY = 1
    TWO_DICE = 2
    TRAVEL = 3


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
    """Each verb's first. Add a space, kind or Labor to it; for an opponent, places less one."""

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
    labor_count: int = field("i1")  # to complete
    revealed_limit: int = field("i1")
    may_roll_after_mycenae: int = field("i1")


class LaborsState(LaborsRules, State):
    destinations: int = field("i2")  # a bit for each space that this turn's move can reach
    spaces: Array = field("i1", MAX_PLAYERS)
    next_moves: Array = field("i1", MAX_PLAYERS)
    points: Array = field("i1", MAX_PLAYERS)
    revealed_count: int = field("i1")
    revealed: Array = field("i1", MAX_REVEALED)  # ascending
    done: Array = field("i1", LABOR_COUNT)
    labor_deck_size: int = field("i1")
    labor_deck: Array = field("i1", LABOR_COUNT)
    adventure_deck_size: int = field("i1")
    adventure_deck: Array = field("i1", ADVENTURE_COUNT)  # as quests; the top one shows


STATE = record_type(LaborsState, seats=MAX_PLAYERS, kinds=KIND_COUNT)
