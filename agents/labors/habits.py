"""The kinds of move in Labors that `analysis.habits` counts.

Each function takes an array of sights, which are observations as records of bytes.
"""

from twelve.agents.roster import Habit
from twelve.envs.jit.compiled import Array
from twelve.envs.labors.cards import KIND_COUNT, LABOR_COUNT, NEEDS, SPACE_COUNT
from twelve.envs.labors.state import Action

_MOVES = range(Action.MOVE, Action.MOVE + SPACE_COUNT)
_DISCARDS = range(Action.DISCARD, Action.DISCARD + KIND_COUNT)


def _has_opponent(sights: Array) -> Array:
    has_opponent: Array = sights["opponents"]["space"].sum(axis=1) > 0
    return has_opponent


def _has_affordable_labor(sights: Array) -> Array:
    has_labor: Array = sights["ready"] > 0
    return has_labor


def _is_only_copy_for_a_labor(sights: Array) -> Array:
    is_needed = sights["labors"] @ NEEDS[:LABOR_COUNT] > 0
    is_only_copy: Array = is_needed & (sights["hand"] == 1)
    return is_only_copy


HABITS = {
    "complete_labor": Habit(range(Action.LABOR, Action.LABOR + LABOR_COUNT)),
    "complete_adventure": Habit([Action.ADVENTURE]),
    "move_to_affordable_labor": Habit(_MOVES, _has_affordable_labor),
    "land_on_opponent": Habit(_MOVES, _has_opponent),
    "travel": Habit([Action.TRAVEL]),
    "take_top_discard": Habit([Action.TAKE_DISCARD]),
    "discard_needed_card": Habit(_DISCARDS, _is_only_copy_for_a_labor),
}
