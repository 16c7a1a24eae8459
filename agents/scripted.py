"""Scripted agents, which rate every legal action by fixed rules and play the best one.

The rules are the game's `hooks.rate`, and a style selects one set of them, such as `greedy`. They
read only the seat's sight, which is its observation as a record of bytes.
"""

import numpy as np

from twelve.agents import hooks
from twelve.agents.base import BuiltIn
from twelve.agents.identity import digest
from twelve.envs.core import engine
from twelve.envs.core.chance import derive, fraction
from twelve.envs.core.sight import Sight
from twelve.envs.core.state import State
from twelve.envs.jit.compiled import Array, compiled, kernel
from twelve.envs.options import Setup

_TIE_BREAK = 1e-6  # up to this much is added to each rating, so that ties are broken at random


@compiled
def choose(game: State, sight: Sight, style: int, noise: np.uint64) -> int:
    """Return the action that a style plays for the seat to move.

    Args:
        game: The game record, which holds the true state of one game.
        sight: A buffer. Every style but `RANDOM` leaves the sight of the seat to move in it.
        style: A member of the game's enum of styles.
        noise: 64 random bits, which decide everything that is random about this choice.
    """
    if style == hooks.RANDOM:
        return engine.random_action(game, noise)
    engine.see(game, game.seat, sight)
    best_action = 0
    best_rating = -np.inf
    for index in range(game.legal_count):
        action = int(game.legal_actions[index])
        rating = hooks.rate(sight, game.players, style, action, fraction(noise))
        rating += _TIE_BREAK * fraction(derive(noise, action))
        if rating > best_rating:
            best_action = action
            best_rating = rating
    return best_action


@kernel
def _choose_all(
    games: Array, rows: Array, sight: Array, style: int, noise: Array, actions: Array
) -> None:
    for index in range(len(rows)):
        actions[index] = choose(games[rows[index]], sight[0], style, noise[index])


class ScriptedAgent(BuiltIn):
    """An agent that plays one of a game's scripted styles.

    Args:
        name: What results call the agent.
        game: The game's name.
        style: A member of the game's enum of styles, which is `roster.ROSTERS[game].styles`.
    """

    def __init__(self, name: str, game: str, style: int) -> None:
        super().__init__(name, game)
        self.style = style

    def identity(self) -> str:
        return digest("scripted", self.game, self.style)

    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        actions = np.empty(len(rows), np.int64)
        _choose_all(games, rows, setup.new_sight(), self.style, noise, actions)
        return actions
