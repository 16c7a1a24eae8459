"""Trained policies as agents, stored as safetensors plus JSON. Loading one runs no code."""

import functools
import operator
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from twelve.agents.asking import AgentFailure
from twelve.agents.base import Agent, BuiltIn
from twelve.agents.identity import digest
from twelve.agents.neural.network import Architecture, Inputs
from twelve.agents.neural.scoring import Desk, Layers, Scorer, Weights, gumbel
from twelve.agents.neural.storage import (
    DESCRIPTION_FILE,
    read_description,
    read_weights,
    reading,
    write_policy,
)
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.observing import observe_rows
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError, unknown, whole_number

MAX_WIDTH = 4096


@functools.cache
def _numpy_blas() -> Any:
    pools = ThreadpoolController().select(user_api="blas")
    paths = [pool["filepath"] for pool in pools.info()]
    return pools.select(filepath=[path for path in paths if "torch" not in Path(path).parts[-3:]])


def one_blas_thread() -> Any:
    """A context for neural play: its matrices are small, and sums must not depend on threads."""
    return _numpy_blas().limit(limits=1)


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


class NeuralAgent(BuiltIn):
    """Samples its actions unless `deterministic`. A batch of decisions is one forward pass."""

    def __init__(
        self,
        name: str,
        trained_on: Setup,
        architecture: Architecture,
        weights: Mapping[str, Array],
        deterministic: bool = False,
    ) -> None:
        super().__init__(name, trained_on.game.name)
        self.trained_on, self.architecture = trained_on, architecture
        self.weights, self.deterministic = dict(weights), deterministic

    def check(self, setup: Setup) -> None:
        super().check(setup)
        if self.architecture.kind == "flat" and setup.players != self.trained_on.players:
            raise TwelveError(
                f"agent {self.name!r} is a flat network for {self.trained_on.players} players, "
                f"not {setup.players}"
            )

    def identity(self) -> str:
        return digest(dict(sorted(self.weights.items())), self.deterministic)

    def _outputs(self, inputs: Inputs) -> tuple[Array, Array]:
        return self.architecture.play(self.trained_on, self.weights, inputs)

    def _forward(
        self, setup: Setup, observations: Array, masks: Array
    ) -> tuple[Inputs, Array, Array]:
        inputs = self.architecture.inputs(setup, observations, masks)
        logits, values = self._outputs(inputs)
        if not (is_finite := np.isfinite(logits)).all():
            raise AgentFailure(inputs.rows[is_finite.argmin()], "its network gives NaN or infinity")
        return inputs, logits, values

    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        inputs, logits, _ = self._forward(setup, *observe_rows(setup, games, rows))
        actions = np.empty(len(rows), np.int64)
        _pick(logits, inputs.rows, inputs.actions, noise, not self.deterministic, actions)
        return actions

    def _figures(self, setup: Setup, observations: Array, masks: Array) -> tuple[Array, Array]:
        inputs, logits, values = self._forward(setup, observations, masks)
        table = np.full(masks.shape, -np.inf)
        table[inputs.rows, inputs.actions] = logits
        odds = np.exp(table - table.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True), values

    def explain(self, setup: Setup, games: Array, rows: Array) -> tuple[Array, Array]:
        return self._figures(setup, *observe_rows(setup, games, rows))

    def assess(self, setup: Setup, observation: Array, mask: Array) -> tuple[Array, float]:
        """The probability of every action, and the value, at one decision."""
        self.check(setup)
        if np.shape(observation) != (setup.observation_size,) or not np.any(mask):
            raise TwelveError("assess needs the observation and mask of the seat to move")
        batch = np.array([observation], np.float32), np.array([mask], np.int8)
        probabilities, values = self._figures(setup, *batch)
        return probabilities[0], float(values[0])

    def network_keys(self) -> dict[str, Any]:
        """The `network` section of a config that trains such an agent."""
        return {"kind": self.architecture.kind, "width": self.architecture.width}

    def save(self, folder: Path, **facts: Any) -> None:
        """Write the policy into `folder`, with `facts` such as its training cost."""
        keys = self.network_keys()
        facts = {"network": keys.pop("kind"), **keys, **facts}
        write_policy(folder, self.trained_on, self.weights, facts)

    @classmethod
    def load(cls, folder: Path, name: str, deterministic: bool = False) -> "NeuralAgent":
        description, setup = read_description(folder, name)
        with reading(folder):
            if description["network"] not in ("scorer", "flat"):
                raise unknown("network", description["network"], ("scorer", "flat"))
            width = whole_number("width", description["width"], 4, MAX_WIDTH)
        architecture, weights = Architecture(description["network"], width), read_weights(folder)
        shapes = {key: array.shape for key, array in weights.items()}
        is_sound = all(array.dtype == np.float32 for array in weights.values())
        if shapes != architecture.shapes(setup) or not is_sound:
            raise TwelveError(
                f"the weights in {folder} do not fit the network in {DESCRIPTION_FILE}"
            )
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise TwelveError(
                f"the weights in {folder} hold NaN or infinity: its training diverged"
            )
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
        return Scorer(weights, Layers.of(weights), Desk.of(self._setup), not agent.deterministic)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts empty, since copied arrays would no longer share their memory."""
        return Scorers, (self._setup,)
