"""The opponents of a run: fixed agents and, in a league, the policy itself and its snapshots."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from twelve.agents.base import Agent
from twelve.agents.loading import AgentLike
from twelve.agents.neural.policy import NeuralAgent
from twelve.envs.jit.compiled import Array
from twelve.training.config import TrainConfig

_MEMORY = 0.995  # of a snapshot's running win rate, for each game


class League:
    """Snapshots live in a fixed number of slots, so the VecEnv's list of agents never changes."""

    def __init__(self, config: TrainConfig) -> None:
        self._fixed, self._rules = config.opponents, config.league
        slots = range(self._rules.pool if self._rules else 0)
        names = ["current", *(f"past-{slot}" for slot in slots)] if self._rules else []
        architecture, setup = config.network.architecture, config.setup
        blank = {k: np.zeros(shape, np.float32) for k, shape in architecture.shapes(setup).items()}
        self.selves = {name: NeuralAgent(name, setup, architecture, blank) for name in names}
        self.learner_rates: dict[str, float] = {}  # against each slot that holds a snapshot
        self.last_snapshot_step = 0

    def opponents(self, named: Mapping[str, Agent]) -> dict[AgentLike, float]:
        agents = [*(named[name] for name in self._fixed), *self.selves.values()]
        return dict(zip(agents, self.weights(), strict=True))

    def weights(self) -> list[float]:
        fixed = np.array(list(self._fixed.values()))
        if self._rules is None:
            return list(fixed)
        current, past = self._rules.current, self._rules.past
        fixed *= (1 - current - past) / (fixed.sum() or 1)
        # The more a snapshot beats the learner, the more often it is met.
        threats = np.array(
            [(1.05 - self.learner_rates.get(name, 1.05)) ** 2 for name in self.selves]
        )
        threats[0] = 0 if self.learner_rates else 1
        selves = past * threats / threats.sum()
        selves[0] += current
        return [*fixed, *selves]

    def record(self, opponent: str, win: float) -> None:
        if opponent in self.learner_rates:
            self.learner_rates[opponent] += (1 - _MEMORY) * (win - self.learner_rates[opponent])

    def follow(self, weights: dict[str, Array], step: int) -> None:
        """Take up the learner's latest weights. A new snapshot replaces the most beaten one."""
        if self._rules is None:
            return
        self.selves["current"].weights = weights
        if step - self.last_snapshot_step >= self._rules.snapshot_every:
            rates = self.learner_rates
            slot = max(list(self.selves)[1:], key=lambda name: rates.get(name, np.inf))
            self.selves[slot].weights, self.last_snapshot_step = weights, step
            rates[slot] = min(rates.values(), default=0.5)

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        facts = {"rates": self.learner_rates, "last_snapshot_step": self.last_snapshot_step}
        arrays = {
            f"{name}/{key}": array
            for name in self.learner_rates
            for key, array in self.selves[name].weights.items()
        }
        return facts, arrays

    def restore(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        self.learner_rates, self.last_snapshot_step = facts["rates"], facts["last_snapshot_step"]
        for name in self.learner_rates:
            self.selves[name].weights = {
                k: arrays[f"{name}/{k}"] for k in self.selves[name].weights
            }
