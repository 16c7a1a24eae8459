"""The opponents of a run: fixed agents and, in a league, the policy itself and its snapshots."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from twelve.agents.base import Agent
from twelve.agents.neural.storage import Arrays
from twelve.training.config.schema import TrainConfig

if TYPE_CHECKING:
    from twelve.agents.arena.vec_env import TwelveVecEnv

_MEMORY = 0.995  # of a snapshot's running win rate, for each game


class _Shares(Mapping[Any, float]):
    """A dict cannot hold an agent that has no hash, as a dataclass has not."""

    def __init__(self, agents: list[Agent], weights: list[float]) -> None:
        self._agents, self._weights = agents, dict(zip(map(id, agents), weights, strict=True))

    def __getitem__(self, agent: Agent) -> float:
        return self._weights[id(agent)]

    def __iter__(self) -> Iterator[Agent]:
        return iter(self._agents)

    def __len__(self) -> int:
        return len(self._agents)


class League:
    """Snapshots live in a fixed number of slots, so each place in `agents()` keeps its meaning."""

    def __init__(
        self,
        config: TrainConfig,
        agents: Mapping[str, Agent],
        weights: Arrays,
        agent_with: Callable[[Arrays], Agent],
    ) -> None:
        """`agents` are those that the config names. The last two are the learner's."""
        self._agent_with, self._weight_names = agent_with, list(weights)
        self._shares, self._rules = config.opponents, config.league
        self._fixed = [agents[name] for name in config.opponents]
        self._prefix = "league:"  # results come back by name, so no other agent may share one
        while any(agent.name.startswith(self._prefix) for agent in self._fixed):
            self._prefix += ":"
        self._selves: dict[str, Agent] = {}
        self._seated_at: TwelveVecEnv | None = None
        self.snapshots: dict[str, Arrays] = {}
        self.learner_rates: dict[str, float] = {}  # against each slot that holds a snapshot
        self.last_snapshot_step = 0
        if self._rules is not None:
            for slot in ["current", *(f"past-{slot}" for slot in range(self._rules.pool))]:
                self._fill(slot, weights)

    def _fill(self, slot: str, weights: Arrays) -> None:
        self._selves[slot] = agent = self._agent_with(weights)
        agent.name = self._prefix + slot

    def agents(self) -> list[Agent]:
        return [*self._fixed, *self._selves.values()]

    def weights(self) -> list[float]:
        """How often each of `agents()` is to be met."""
        fixed = np.array(list(self._shares.values()), float)
        if self._rules is None:
            return list(fixed)
        current, past = self._rules.current, self._rules.past
        fixed *= (1 - current - past) / (fixed.sum() or 1)
        # The more a snapshot beats the learner, the more often it is met.
        threats = np.array(
            [(1.05 - self.learner_rates.get(slot, 1.05)) ** 2 for slot in self._selves]
        )
        threats[0] = 0 if self.learner_rates else 1
        selves = past * threats / threats.sum()
        selves[0] += current
        return [*fixed, *selves]

    def others(self) -> tuple[list[Agent], list[float]]:
        """The agents but the policy itself, each with its share. The rest of the games are its."""
        agents, weights = self.agents(), self.weights()
        kept = [i for i, agent in enumerate(agents) if agent is not self._selves.get("current")]
        return [agents[i] for i in kept], [weights[i] / (sum(weights) or 1) for i in kept]

    def seat(self, env: "TwelveVecEnv") -> None:
        """Make these the opponents in `env`. Call it before `reset`, and before each rollout."""
        agents = self.agents()
        if env is not self._seated_at:
            env.opponents, self._seated_at = _Shares(agents, self.weights()), env
            return
        # In place, or each game in progress would keep an old policy, with its own forward pass.
        env.seating.agents[:] = env.runner.agents[: len(agents)] = agents
        env.seating.set_weights(self.weights())

    def record(self, opponent: str, win: float) -> None:
        """Count the learner's win reward in a game against the agent of that name."""
        slot = opponent.removeprefix(self._prefix)
        if slot != opponent and slot in self.learner_rates:
            self.learner_rates[slot] += (1 - _MEMORY) * (win - self.learner_rates[slot])

    def follow(self, weights: Arrays, step: int) -> None:
        """Take up the learner's latest weights. A new snapshot replaces the most beaten one."""
        if self._rules is None:
            return
        self._fill("current", weights)
        if step - self.last_snapshot_step >= self._rules.snapshot_every:
            rates = self.learner_rates
            slot = max(list(self._selves)[1:], key=lambda name: rates.get(name, np.inf))
            self._fill(slot, weights)
            self.snapshots[slot], self.last_snapshot_step = weights, step
            rates[slot] = min(rates.values(), default=0.5)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        facts = {"rates": self.learner_rates, "last_snapshot_step": self.last_snapshot_step}
        arrays = {
            f"{slot}/{name}": array
            for slot, weights in self.snapshots.items()
            for name, array in weights.items()
        }
        return facts, arrays

    def restore(self, facts: dict[str, Any], arrays: Arrays) -> None:
        self.learner_rates, self.last_snapshot_step = facts["rates"], facts["last_snapshot_step"]
        for slot in self.learner_rates:
            self.snapshots[slot] = {name: arrays[f"{slot}/{name}"] for name in self._weight_names}
            self._fill(slot, self.snapshots[slot])
