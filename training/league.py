"""The opponents that a learner trains against.

These are the config's `opponents`. If the config has a `league` section, they also include
the policy with its latest weights, and snapshots of its earlier weights. A `hunter` among the
opponents keeps learning to read the policy's secrets, unless it is named `hunter:fixed=true`.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from twelve.agents.base import Agent
from twelve.agents.brothers.hunter import Hunter
from twelve.agents.neural.storage import Arrays, under_prefix, with_prefix
from twelve.training.config.schema import TrainConfig
from twelve.training.hunter import LearningHunter

if TYPE_CHECKING:
    from twelve.agents.arena.vec_env import TwelveVecEnv

_CURRENT = "current"  # The slot for the latest weights. The others are past-0, past-1 and so on.
_WIN_RATE_DECAY = 0.995  # For each game, in the moving average of the wins against a snapshot.
_EVEN_WIN_RATE = 0.5
# A snapshot is drawn in proportion to (this offset - the learner's win rate against it) squared.
# The offset is above 1 so that even a snapshot that always loses is sometimes drawn.
_PRIORITY_OFFSET = 1.05


class _AgentWeights(Mapping[Any, float]):
    """A mapping from agents to weights. Unlike a dict, it takes agents that cannot be hashed."""

    def __init__(self, agents: list[Agent], weights: list[float]) -> None:
        self._agents = agents
        self._weights = dict(zip(map(id, agents), weights, strict=True))

    def __getitem__(self, agent: Agent) -> float:
        return self._weights[id(agent)]

    def __iter__(self) -> Iterator[Agent]:
        return iter(self._agents)

    def __len__(self) -> int:
        return len(self._agents)


class League:
    """A run's opponents, and how often to meet each. The run makes it and hands it to the learner.

    A learner calls `seat` to put them into a `VecEnv`, or reads `agents` and `weights` to set up
    its own games. It reports each result to `record`. The policy's versions occupy a fixed number
    of slots, so an index into `agents()` keeps its meaning for the whole run.

    Args:
        config: The run's config.
        agents: Every agent that the config names, by that name.
        weights: The learner's weights at the start.
        make_agent: The learner's `agent` method, which makes an agent from weights.

    Attributes:
        snapshots: The weights in each slot that has had a snapshot taken into it.
        win_rates: The learner's recent win rate against each of those slots.
        last_snapshot_step: The step at which the latest snapshot was taken.
    """

    def __init__(
        self,
        config: TrainConfig,
        agents: Mapping[str, Agent],
        weights: Arrays,
        make_agent: Callable[[Arrays], Agent],
    ) -> None:
        self._settings = config.league
        self._make_agent = make_agent
        self._weight_names = list(weights)
        self._fixed_agents = [agents[name] for name in config.opponents]
        self._hunters: dict[str, LearningHunter] = {}  # By their prefix in a checkpoint.
        for index, agent in enumerate(self._fixed_agents):
            if isinstance(agent, Hunter) and not agent.is_fixed:
                hunter = LearningHunter(agent)
                self._fixed_agents[index] = hunter
                self._hunters[f"hunter-{index}/"] = hunter
        self._fixed_weights = list(config.opponents.values())
        # Results are reported by an agent's name, so no fixed opponent may be named like a slot.
        self._prefix = "league:"
        while any(agent.name.startswith(self._prefix) for agent in self._fixed_agents):
            self._prefix += ":"
        self._seated_env: TwelveVecEnv | None = None
        self.snapshots: dict[str, Arrays] = {}
        self.win_rates: dict[str, float] = {}
        self.last_snapshot_step = 0

        self._slots: dict[str, Agent] = {}
        self._past_slots: list[str] = []
        if self._settings is not None:
            self._past_slots = [f"past-{number}" for number in range(self._settings.pool)]
            for slot in [_CURRENT, *self._past_slots]:
                self._fill(slot, weights)

    def _fill(self, slot: str, weights: Arrays) -> None:
        agent = self._make_agent(weights)
        agent.name = self._prefix + slot
        self._slots[slot] = agent

    def agents(self) -> list[Agent]:
        """Return the fixed opponents and then, with a league, the current policy and snapshots."""
        return [*self._fixed_agents, *self._slots.values()]

    def weights(self) -> list[float]:
        """Return how often to meet each of `agents()`. The numbers need not add up to 1.

        The more a snapshot beats the learner, the more often it is met.
        """
        fixed = np.array(self._fixed_weights, float)
        if self._settings is None:
            return list(fixed)
        fixed *= (1 - self._settings.current - self._settings.past) / (fixed.sum() or 1)

        priorities = np.zeros(len(self._slots))
        for index, slot in enumerate(self._slots):
            if slot in self.win_rates:
                priorities[index] = (_PRIORITY_OFFSET - self.win_rates[slot]) ** 2
        if not self.win_rates:  # With no snapshots yet, the current policy gets their share.
            priorities[0] = 1
        by_slot = self._settings.past * priorities / priorities.sum()
        by_slot[0] += self._settings.current
        return [*fixed, *by_slot]

    def others(self) -> tuple[list[Agent], list[float]]:
        """Return the opponents other than the current policy, for a learner that plays itself.

        Returns:
            Those agents, and each one's share of all games. The remaining games are self-play.
        """
        weights = self.weights()
        total = sum(weights) or 1
        agents = []
        shares = []
        for agent, weight in zip(self.agents(), weights, strict=True):
            if agent is not self._slots.get(_CURRENT):
                agents.append(agent)
                shares.append(weight / total)
        return agents, shares

    def seat(self, env: "TwelveVecEnv") -> None:
        """Make these agents an env's opponents. Call it before `reset` and before each rollout.

        Args:
            env: What `twelve.vec_env` returned.
        """
        agents = self.agents()
        if env is not self._seated_env:
            env.opponents = _AgentWeights(agents, self.weights())
            self._seated_env = env
            return
        # Replace them in place. Otherwise each game in progress would keep its old version of the
        # policy, and every such version would need a forward pass of its own.
        env.seating.agents[:] = agents
        env.runner.agents[: len(agents)] = agents
        env.seating.set_weights(self.weights())

    def record(self, opponent: str, win: float) -> None:
        """Count the result of one game.

        Args:
            opponent: The opponent's name, as in a `VecEnv`'s `info["opponent"]`.
            win: The learner's reward for winning, from 0 to 1, as in `info["win"]`.
        """
        slot = opponent.removeprefix(self._prefix)
        if opponent.startswith(self._prefix) and slot in self.win_rates:
            self.win_rates[slot] += (1 - _WIN_RATE_DECAY) * (win - self.win_rates[slot])

    def follow(self, weights: Arrays, step: int) -> None:
        """Update the current policy and any hunter, and take a snapshot if due. The run calls this.

        A snapshot goes into an unused slot, or else replaces the one that the learner beats most.

        Args:
            weights: The learner's latest weights.
            step: The number of decisions that it has learned from.
        """
        for hunter in self._hunters.values():
            hunter.keep_up(step)
        if self._settings is None:
            return
        self._fill(_CURRENT, weights)
        if step - self.last_snapshot_step < self._settings.snapshot_every:
            return
        slot = max(self._past_slots, key=lambda slot: self.win_rates.get(slot, np.inf))
        self._fill(slot, weights)
        self.snapshots[slot] = weights
        self.last_snapshot_step = step
        # Until there are results, assume that it is as strong as the strongest snapshot so far.
        self.win_rates[slot] = min(self.win_rates.values(), default=_EVEN_WIN_RATE)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """Return what a checkpoint keeps: plain values for JSON, and the opponents' weights."""
        facts = {"rates": self.win_rates, "last_snapshot_step": self.last_snapshot_step}
        arrays: Arrays = {}
        for slot, weights in self.snapshots.items():
            arrays |= with_prefix(f"{slot}/", weights)
        for prefix, hunter in self._hunters.items():
            arrays |= with_prefix(prefix, hunter.weights)
        return facts, arrays

    def restore(self, facts: dict[str, Any], arrays: Arrays) -> None:
        """Load a checkpoint.

        Args:
            facts: The plain values that `state` returned.
            arrays: The weights that it returned.
        """
        self.win_rates = facts["rates"]
        self.last_snapshot_step = facts["last_snapshot_step"]
        for slot in self.win_rates:
            self.snapshots[slot] = {name: arrays[f"{slot}/{name}"] for name in self._weight_names}
            self._fill(slot, self.snapshots[slot])
        for prefix, hunter in self._hunters.items():
            hunter.weights = under_prefix(prefix, arrays)
