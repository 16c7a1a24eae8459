"""The games of a self-play run, a share of which may be against other agents."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from twelve.agents.base import Agent, ask, has_user_code, subscribe_to_ending, wants_endings
from twelve.envs.batch import Batch, Step
from twelve.envs.core import single
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup

_NOBODY = -1  # in place of an opponent: the learner has every seat


class TrainingGames(Batch):
    """In a game against an opponent, the learner has one seat and that agent has the others."""

    def __init__(self, setup: Setup, size: int, seed: int, observation_dtype: DTypeLike) -> None:
        name, options = setup.game.name, setup.options
        super().__init__(name, size, seed, observation_dtype=observation_dtype, **options)
        self._results: list[tuple[str, float]] = []  # an opponent's name, and the learner's win
        self.random = np.random.default_rng(seed)  # for all that is drawn outside the games
        self._agents: Sequence[Agent] = ()
        self._odds = np.ones(1)
        self._opponents, self._learners = np.full(size, _NOBODY), np.zeros(size, np.int64)

    def meet(self, agents: Sequence[Agent], shares: Sequence[float]) -> None:
        """Give each agent its share of the games to come. The rest are self-play."""
        self._agents, self._odds = agents, np.array([max(1 - sum(shares), 0), *shares])

    def _seat(self, slots: Array) -> None:
        self._opponents[slots] = self.random.choice(len(self._odds), len(slots), p=self._odds)
        self._opponents[slots] += _NOBODY
        self._learners[slots] = self.random.integers(self.players, size=len(slots))

    def reset(self, seed: int | None = None) -> Step:
        step = super().reset(seed)
        self._seat(np.arange(self.size))
        if any(map(has_user_code, self._agents)):
            self.journal()  # such an agent may read a game's history from its start
        return step

    def is_learners_move(self, step: Step) -> Array:
        is_own: Array = (self._opponents == _NOBODY) | (step.seat == self._learners)
        return is_own

    def opponents_actions(self, step: Step) -> Array:
        """An action for each game, which is 0 where the learner is to move."""
        actions = np.zeros(self.size, np.int64)
        movers = np.where(self.is_learners_move(step), _NOBODY, self._opponents)
        for index, agent in enumerate(self._agents):
            if len(rows := np.flatnonzero(movers == index)):
                stories = self.glance()
                for row in rows.tolist() if wants_endings(agent) else ():
                    subscribe_to_ending(agent, stories(row), int(step.seat[row]))
                noise = self.random.integers(2**64, size=len(rows), dtype=np.uint64)
                actions[rows] = ask(agent, self.setup, self.games, rows, noise, stories).actions
        return actions

    def step(self, actions: ArrayLike, out: Step | None = None) -> Step:
        step = super().step(actions, out)
        if self._agents and len(ended := np.flatnonzero(self._has_ended)):
            for slot, wins in zip(ended, single.outcomes(self.finals[ended]).wins, strict=True):
                if (index := self._opponents[slot]) != _NOBODY:
                    self._results.append((self._agents[index].name, wins[self._learners[slot]]))
            self._seat(ended)
        return step

    def take_results(self) -> list[tuple[str, float]]:
        results, self._results = self._results, []
        return results
