"""Trained policies as agents, stored as safetensors plus JSON. Loading one runs no code."""

import operator
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from twelve.agents.asking import AgentFailure
from twelve.agents.base import Agent, BuiltIn
from twelve.agents.identity import digest
from twelve.agents.neural import belief
from twelve.agents.neural.network import KINDS, Architecture, Inputs
from twelve.agents.neural.scoring import Buffers, Layers, Scorer, Weights, gumbel
from twelve.agents.neural.storage import (
    check_weights,
    read_description,
    read_weights,
    reading,
    write_policy,
)
from twelve.envs.core import single
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.observing import observe_rows
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError, unknown, whole_number

MAX_WIDTH = 4096


@kernel
def _pick(
    logits: Array, rows: Array, legal: Array, noise: Array, samples: bool, actions: Array
) -> None:
    """The largest logit in each row, after Gumbel noise if the actions are to be sampled."""
    best = 0.0
    for index in range(len(logits)):
        row, rating = rows[index], float(logits[index])
        if samples:
            rating += gumbel(noise[row], legal[index])
        if index == 0 or row != rows[index - 1] or rating > best:
            actions[row], best = legal[index], rating


class PolicyOutput(NamedTuple):
    """The first three have an entry for each legal action of each decision, in order."""

    rows: Array
    actions: Array
    logits: Array
    values: Array

    def pick(self, noise: Array, samples: bool) -> Array:
        chosen = np.empty(len(self.values), np.int64)
        _pick(self.logits, self.rows, self.actions, noise, samples, chosen)
        return chosen

    def table(self, action_count: int) -> Array:
        """The logits by decision and action, with -inf for an illegal action and 0 for the best."""
        table = np.full((len(self.values), action_count), -np.inf)
        table[self.rows, self.actions] = self.logits
        table -= table.max(axis=1, keepdims=True)
        return table


class Policy(BuiltIn):
    """A trained agent. It samples its actions unless `deterministic`."""

    edition = ""  # for a champion, its versioned name and a slash
    usual_simulations = 400  # of a search, unless its name says otherwise

    def __init__(
        self, name: str, trained_on: Setup, weights: Mapping[str, Array], deterministic: bool
    ) -> None:
        super().__init__(name, trained_on.game.name)
        self.trained_on, self.weights, self.deterministic = trained_on, dict(weights), deterministic

    @abstractmethod
    def forward(self, setup: Setup, observations: Array, masks: Array) -> PolicyOutput:
        """A whole batch of decisions at once."""

    @abstractmethod
    def worths(self, setup: Setup, games: Array, seat: int) -> Array:
        """For search: how well `seat` stands, on the scale of wins, in games that are over or
        wait for it. Unlike a value, this counts what it has gained so far."""

    def _values(self, setup: Setup, games: Array) -> Array:
        """For the seats to move, and 0 where a game is over."""
        values = np.zeros(len(games))
        if len(rows := np.flatnonzero(games["status"] == Status.PLAYING)):
            values[rows] = self.checked(setup, *observe_rows(setup, games, rows)).values
        return values

    @abstractmethod
    def save(self, folder: Path, **facts: Any) -> None:
        """Write the policy into `folder`, with `facts` such as its training cost."""

    @property
    def learned_belief(self) -> dict[str, Array]:
        """Its weights, or none."""
        return belief.part_of(self.weights)

    def _settings(self) -> tuple[Any, ...]:
        return (self.deterministic,)

    def identity(self) -> str:
        return self.edition + digest(dict(sorted(self.weights.items())), *self._settings())

    def checked(self, setup: Setup, observations: Array, masks: Array) -> PolicyOutput:
        output = self.forward(setup, observations, masks)
        if not (is_finite := np.isfinite(output.logits)).all():
            raise AgentFailure(output.rows[is_finite.argmin()], "its network gives NaN or infinity")
        return output

    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        output = self.checked(setup, *observe_rows(setup, games, rows))
        return output.pick(noise, not self.deterministic)

    def explain(self, setup: Setup, games: Array, rows: Array) -> tuple[Array, Array]:
        output = self.checked(setup, *observe_rows(setup, games, rows))
        odds = np.exp(output.table(setup.action_count))
        return odds / odds.sum(axis=1, keepdims=True), output.values


class NeuralAgent(Policy):
    """A batch of decisions is one forward pass."""

    shaping = 1.0  # the weight of the dense reward in its value

    def __init__(
        self,
        name: str,
        trained_on: Setup,
        architecture: Architecture,
        weights: Mapping[str, Array],
        deterministic: bool = False,
    ) -> None:
        super().__init__(name, trained_on, weights, deterministic)
        self.architecture = architecture

    def check(self, setup: Setup) -> None:
        super().check(setup)
        if self.architecture.kind == "flat" and setup.players != self.trained_on.players:
            raise TwelveError(
                f"agent {self.name!r} is a flat network for {self.trained_on.players} players, "
                f"not {setup.players}"
            )

    def _outputs(self, setup: Setup, inputs: Inputs) -> tuple[Array, Array]:
        return self.architecture.play(setup, self.weights, inputs)

    def forward(self, setup: Setup, observations: Array, masks: Array) -> PolicyOutput:
        inputs = self.architecture.inputs(setup, observations, masks, self.learned_belief)
        return PolicyOutput(inputs.rows, inputs.actions, *self._outputs(setup, inputs))

    def worths(self, setup: Setup, games: Array, seat: int) -> Array:
        earned = single.earnings(games, np.full(len(games), seat), self.shaping)
        return np.add(earned, self._values(setup, games))

    def network_keys(self) -> dict[str, Any]:
        """The `network` section of a config that trains such an agent."""
        return {"kind": self.architecture.kind, "width": self.architecture.width}

    def save(self, folder: Path, **facts: Any) -> None:
        keys = self.network_keys() | ({"belief": True} if self.learned_belief else {})
        facts = {"network": keys.pop("kind"), **keys, **facts}
        write_policy(folder, self.trained_on, self.weights, facts)

    @classmethod
    def load(cls, folder: Path, name: str, deterministic: bool = False) -> "NeuralAgent":
        description, setup = read_description(folder, name)
        with reading(folder):
            if description["network"] not in KINDS:
                raise unknown("network", description["network"], (*KINDS, "lookahead"))
            width = whole_number("width", description["width"], 4, MAX_WIDTH)
        architecture, weights = Architecture(description["network"], width), read_weights(folder)
        shapes = architecture.shapes(setup)
        if description.get("belief") and architecture.takes_belief(setup):
            shapes |= belief.shapes(setup)
        check_weights(weights, shapes, folder)
        return cls(name, setup, architecture, weights, deterministic)


class Scorers:
    """What compiled code needs to choose as an agent would, kept while the agent stays the same."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._kept: dict[int, tuple[list[Any], Scorer | None]] = {}

    def of(self, place: int, agent: Agent) -> Scorer | None:
        """None unless the agent at this place is a scorer and no more."""
        if type(agent) is not NeuralAgent or len(agent.weights) != len(Weights._fields):
            return None
        parts = [agent.architecture, agent.deterministic, *agent.weights.values()]
        if place not in self._kept or not all(map(operator.is_, parts, self._kept[place][0])):
            self._kept[place] = parts, self._made(agent)
        return self._kept[place][1]

    def _made(self, agent: NeuralAgent) -> Scorer | None:
        if (weights := agent.architecture.compiled(self._setup, agent.weights)) is None:
            return None
        return Scorer(weights, Layers.of(weights), Buffers.of(self._setup), not agent.deterministic)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts empty, since copied arrays would no longer share their memory."""
        return Scorers, (self._setup,)
