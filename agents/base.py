"""The interface behind every player."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from twelve.envs.aec import TwelveEnv
from twelve.envs.core.chance import checked_seed, next_noise
from twelve.envs.jit.compiled import Array
from twelve.envs.observing import observe_rows
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError

_FIRST_ROW = np.zeros(1, np.int64)


class AgentFailure(TwelveError):
    """An agent raised, or chose an illegal action, in the game at `row`."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.row, str(self))


class Agent(ABC):
    """A player of one game. Its only randomness is the noise it is handed for each decision."""

    style = -1  # for a scripted agent, the number by which compiled code knows it

    def __init__(self, name: str, game: str) -> None:
        self.name, self.game = name, game
        self._stream = np.zeros(1, np.uint64)

    def seed(self, seed: int | None) -> None:
        """Restart the noise that `act` uses."""
        self._stream[0] = checked_seed(seed)

    def check(self, setup: Setup) -> None:
        """Refuse a table that this agent cannot play at."""
        if setup.game.name != self.game:
            raise TwelveError(f"agent {self.name!r} plays {self.game}, not {setup.game.name}")

    @abstractmethod
    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        """An action for the seat to move in each of `games[rows]`.

        This is the boundary. An implementation passes on only the seat's sight or observation,
        or worlds dealt afresh around its knowledge.
        """

    def ask(self, setup: Setup, games: Array, rows: Array, noise: Array, seeds: Array) -> Array:
        """`decide`, with errors that say how to find the failure again."""
        try:
            return self.decide(setup, games, rows, noise)
        except AgentFailure as failure:
            seed, turn = seeds[failure.row], games["turn"][failure.row]
            where = f"agent {self.name!r} failed in the game with seed {seed} on turn {turn}"
            raise TwelveError(f"{where}: {failure}") from failure.__cause__

    def act(self, env: Any) -> int:
        """The action for the seat to move in an AEC or Gymnasium environment."""
        table: TwelveEnv = getattr(env.unwrapped, "aec", env.unwrapped)
        self.check(table.setup)
        if not table.agents or table.is_over:
            raise TwelveError("no seat is to move: the game is over or has not been reset")
        return int(self.decide(table.setup, table.games, _FIRST_ROW, next_noise(self._stream))[0])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r} for {self.game}>"


class FunctionAgent(Agent):
    """A user's `function(observation, action_mask) -> action`."""

    def __init__(self, name: str, game: str, function: Callable[[Array, Array], Any]) -> None:
        super().__init__(name, game)
        self.function = function

    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        observations, masks = observe_rows(setup, games, rows)
        actions = np.empty(len(rows), np.int64)
        for index, row in enumerate(rows):
            try:
                choice = self.function(observations[index], masks[index].copy())
            except Exception as error:
                raise AgentFailure(row, f"raised {error!r}") from error
            try:
                action = operator.index(choice)
            except TypeError:
                raise AgentFailure(row, f"returned {choice!r}, not an action's index") from None
            if not (0 <= action < setup.action_count and masks[index, action]):
                raise AgentFailure(row, str(setup.illegal(action, games, row)))
            actions[index] = action
        return actions
