"""The policy networks, written once for NumPy (to play) and torch (to learn).

`scorer` rates each legal action from features of its own card, space or brother, with shared
weights. `flat` is a plain perceptron from the observation to all actions. A scorer of a usual
width plays by the same steps in `scoring`, which is faster. `entities` is in `entity_network`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from twelve.agents import hooks
from twelve.agents.neural import belief, entity_network, scoring
from twelve.agents.neural.backend import NUMPY, Backend, Tensor
from twelve.agents.roster import features_of
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.jit.records import bytes_of
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError

Kind: TypeAlias = Literal["scorer", "flat", "entities"]
KINDS: tuple[str, ...] = get_args(Kind)


class Inputs(NamedTuple):
    """A batch of decisions. The last four have an entry for each legal action of each decision."""

    summary: Tensor
    rows: Tensor  # which decision
    actions: Tensor
    groups: Tensor
    features: Tensor


@kernel
def _describe_all(
    observations: Array,
    units: Array,
    rules: Array,
    sight: Array,
    rows: Array,
    actions: Array,
    summary: Array,
    features: Array,
    scratch: Array,
) -> None:
    facts = bytes_of(sight[0])
    start = 0
    for row in range(len(observations)):
        observation = observations[row]
        for index in range(len(units)):
            facts[index] = np.int32(observation[index] * units[index])
        stop = start
        while stop < len(rows) and rows[stop] == row:
            stop += 1
        own: Any = features[start:stop]
        hooks.describe(sight[0], rules[0], actions[start:stop], summary[row], own, scratch[row])
        start = stop


@dataclass(frozen=True)
class Architecture:
    kind: Kind = "scorer"
    width: int = 128

    def takes_belief(self, setup: Setup) -> bool:
        return self.kind == "scorer" and features_of(setup.game.name).takes_belief

    def shapes(self, setup: Setup) -> dict[str, tuple[int, ...]]:
        if self.kind == "entities":
            return entity_network.shapes(setup, self.width)
        width, half = self.width, self.width // 2
        layers = {"trunk": (width, width), "value": (width, 1)}
        if self.kind == "flat":
            layers |= {
                "input": (setup.observation_size, width),
                "logit": (width, setup.action_count),
            }
            tables = {}
        else:
            features = features_of(setup.game.name)
            layers |= {"input": (features.summary.size, width), "context": (width, half)}
            layers |= {"hidden": (half, half // 2), "logit": (half // 2, 1)}
            tables = {"action": (features.action.size, half), "group": (setup.action_count, half)}
        biases = {f"{name}_bias": shape[1:] for name, shape in layers.items()}
        return {**layers, **tables, **biases}

    def inputs(
        self,
        setup: Setup,
        observations: Array,
        masks: Array,
        learned: Mapping[str, Array] | None = None,
    ) -> Inputs:
        """All that the network is given: a function of observation and mask.

        A `learned` belief takes the place of the features' own estimate.
        """
        places = np.flatnonzero(masks != 0)
        rows = places // setup.action_count
        actions = places - rows * setup.action_count
        if self.kind != "scorer":
            return Inputs(observations, rows, actions, actions, actions)
        sizes = features_of(setup.game.name)
        summary = np.zeros((len(observations), sizes.summary.size), np.float32)
        features = np.zeros((len(rows), sizes.action.size), np.float32)
        scratch = np.zeros(len(observations), sizes.scratch.dtype)
        if learned:
            chances = belief.beliefs(setup, learned, observations).chances
            scratch["is_learned"], scratch["chances"][:, : setup.players - 1] = 1, chances
        _describe_all(
            observations,
            1 / setup.scales,
            setup.blank,
            setup.new_sight(),
            rows,
            actions,
            np.frombuffer(summary, sizes.summary.dtype),
            np.frombuffer(features, sizes.action.dtype),
            scratch,
        )
        return Inputs(summary, rows, actions, sizes.groups[actions], features)

    def forward(
        self, setup: Setup, weights: Mapping[str, Tensor], inputs: Inputs, backend: Backend
    ) -> tuple[Tensor, Tensor]:
        """A logit for each legal action, and a value for each decision."""
        if self.kind == "entities":
            return entity_network.forward(setup, weights, *inputs[:3], backend)
        affine, relu, take, *_ = backend

        def layer(name: str, values: Tensor) -> Tensor:
            return affine(weights[f"{name}_bias"], values, weights[name])

        trunk = relu(layer("trunk", relu(layer("input", inputs.summary))))
        values = layer("value", trunk)[:, 0]
        if self.kind == "flat":
            places = inputs.rows * setup.action_count + inputs.actions
            return take(layer("logit", trunk).reshape(-1), places), values
        bias = take(layer("context", trunk), inputs.rows) + take(weights["group"], inputs.groups)
        scored = relu(affine(bias, inputs.features, weights["action"]))
        return layer("logit", relu(layer("hidden", scored)))[:, 0], values

    def compiled(self, setup: Setup, weights: Mapping[str, Array]) -> scoring.Weights | None:
        """The weights as `scoring` takes them, if it can play this network."""
        if self.kind != "scorer" or self.width > scoring.MAX_WIDTH:
            return None
        return scoring.Weights.among(weights, self.shapes(setup))

    def play(
        self, setup: Setup, weights: Mapping[str, Array], inputs: Inputs
    ) -> tuple[Array, Array]:
        """`forward` on arrays."""
        compiled = self.compiled(setup, weights)
        return score(compiled, inputs) if compiled else self.forward(setup, weights, inputs, NUMPY)


def score(weights: scoring.Weights, inputs: Inputs) -> tuple[Array, Array]:
    summary, rows, _, groups, features = inputs
    logits, values = np.empty(len(rows), np.float32), np.empty(len(summary), np.float32)
    layers = scoring.Layers.of(weights)
    scoring.score_all(weights, layers, summary, rows, groups, features, logits, values)
    return logits, values


def scorer_inputs(setup: Setup, observations: ArrayLike, masks: ArrayLike) -> Inputs:
    """The scorer's features for a batch of decisions, which docs/features.md lists."""
    seen = np.ascontiguousarray(observations, np.float32)
    legal = np.ascontiguousarray(masks, np.int8)
    shapes = (len(seen), setup.observation_size), (len(seen), setup.action_count)
    if (seen.shape, legal.shape) != shapes:
        raise TwelveError(
            f"{setup} needs observations and masks of the shapes {shapes[0]} and {shapes[1]}, "
            f"not {seen.shape} and {legal.shape}"
        )
    if not ((seen >= 0) & (seen <= setup.observation_space().high)).all():
        raise TwelveError("the features need float32 observations as the game gives them, unscaled")
    return Architecture("scorer").inputs(setup, seen, legal)
