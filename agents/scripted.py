"""Scripted players. Each sees only its sight and its legal actions."""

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

_TIE_BREAK = 1e-6


@compiled
def choose(game: State, sight: Sight, style: int, noise: np.uint64) -> int:
    """The best-rated action for the seat to move. `sight` is scratch space."""
    if style == hooks.RANDOM:
        return engine.random_action(game, noise)
    engine.see(game, game.seat, sight)
    best_action, best_rating = 0, -np.inf
    for index in range(game.legal_count):
        action = int(game.legal_actions[index])
        rating = hooks.rate(sight, game.players, style, action, fraction(noise))
        rating += _TIE_BREAK * fraction(derive(noise, action))
        if rating > best_rating:
            best_action, best_rating = action, rating
    return best_action


@kernel
def _choose_all(
    games: Array, rows: Array, sight: Array, style: int, noise: Array, actions: Array
) -> None:
    for index in range(len(rows)):
        actions[index] = choose(games[rows[index]], sight[0], style, noise[index])


class ScriptedAgent(BuiltIn):
    def __init__(self, name: str, game: str, style: int) -> None:
        super().__init__(name, game)
        self.style = style

    def identity(self) -> str:
        return digest("scripted", self.game, self.style)

    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        actions = np.empty(len(rows), np.int64)
        _choose_all(games, rows, setup.new_sight(), self.style, noise, actions)
        return actions
