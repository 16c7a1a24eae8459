"""The kinds of move in Brothers that `analysis.habits` counts.

A Favorite is a brother whom the seat secretly backs, and a stranger is any other brother. Each
function takes an array of sights, which are observations as records of bytes.
"""

from twelve.agents.roster import Habit
from twelve.envs.brothers.cards import BROTHER_COUNT, Card
from twelve.envs.brothers.state import Action
from twelve.envs.jit.compiled import Array

_ATTACKS = range(Action.KILL, Action.KILL + BROTHER_COUNT)


def _is_favorite(sights: Array) -> Array:
    is_favorite: Array = sights["favorites"] > 0
    return is_favorite


def _is_stranger(sights: Array) -> Array:
    return ~_is_favorite(sights)


def _target_is_favorite(sights: Array) -> Array:
    is_favorite: Array = (sights["target"] * sights["favorites"]).any(axis=1, keepdims=True)
    return is_favorite


def _target_is_stranger(sights: Array) -> Array:
    return ~_target_is_favorite(sights)


HABITS = {
    "save_favorite": Habit([Action.SAVE], _target_is_favorite),
    "save_stranger": Habit([Action.SAVE], _target_is_stranger),
    "attack_favorite": Habit(_ATTACKS, _is_favorite),
    "attack_stranger": Habit(_ATTACKS, _is_stranger),
    "negate_save_of_stranger": Habit([Action.FOOLED_AGAIN], _target_is_stranger),
    "play_event": Habit(range(Action.EVENT, Action.OPPONENT)),
    "discard_save": Habit([Action.DISCARD + Card.SAVE]),
}
