"""The scoring network in compiled code, one decision at a time.

A call costs next to nothing, so the network can play inside a game's loop as a scripted agent
does, and what it says of a decision does not depend on the others in the batch.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from twelve.agents import hooks
from twelve.agents.roster import features_of
from twelve.envs.core import engine
from twelve.envs.core.chance import derive, fraction
from twelve.envs.core.sight import Sight
from twelve.envs.core.state import State
from twelve.envs.jit.compiled import Array, compiled, inlined, kernel
from twelve.envs.jit.matrices import multiply
from twelve.envs.jit.records import bytes_of, fill
from twelve.envs.options import Setup

MAX_WIDTH = 192  # wider weights do not stay in the cache from one decision to the next
UNSOUND = -1  # in place of an action: the network gives NaN or infinity


class Weights(NamedTuple):
    input: Array
    input_bias: Array
    trunk: Array
    trunk_bias: Array
    value: Array
    value_bias: Array
    context: Array
    context_bias: Array
    action: Array
    group: Array
    hidden: Array
    hidden_bias: Array
    logit: Array
    logit_bias: Array

    @classmethod
    def among(
        cls, arrays: Mapping[str, Array], shapes: Mapping[str, tuple[int, ...]]
    ) -> "Weights | None":
        """None unless they are fit for compiled code, which checks no bounds."""
        found = []
        for name in cls._fields:
            array = arrays[name]
            if array.shape != shapes[name] or array.dtype != np.float32:
                return None
            found.append(array if array.flags.carray else array.copy())
        return cls(*found)


class Layers(NamedTuple):
    """Room for what one decision's layers give."""

    first: Array
    trunk: Array
    context: Array
    scored: Array
    hidden: Array

    @classmethod
    def of(cls, weights: Weights) -> "Layers":
        width, half, quarter = map(len, (weights.trunk, weights.hidden, weights.logit))
        return cls(*(np.empty(size, np.float32) for size in (width, width, half, half, quarter)))


class Buffers(NamedTuple):
    """Room for one decision's inputs: the records that features write, and the same as floats."""

    rules: Array
    groups: Array
    actions: Array
    summary: Array
    features: Array
    scratch: Array
    summary_floats: Array
    feature_floats: Array

    @classmethod
    def of(cls, setup: Setup) -> "Buffers":
        sizes = features_of(setup.game.name)
        summary = np.empty(sizes.summary.size, np.float32)
        features = np.empty((setup.action_count, sizes.action.size), np.float32)
        return cls(
            setup.blank,
            sizes.groups,
            np.empty(setup.action_count, np.int64),
            np.frombuffer(summary, sizes.summary.dtype),
            np.frombuffer(features, sizes.action.dtype),
            np.empty(1, sizes.scratch.dtype),
            summary,
            features,
        )


class Scorer(NamedTuple):
    """All that `choose` needs. Each thread must have its own."""

    weights: Weights
    layers: Layers
    buffers: Buffers
    samples: bool


@inlined
def _activate(sums: Array, bias: Array) -> None:
    for index in range(len(sums)):
        total = sums[index] + bias[index]
        sums[index] = np.float32(0) if total < 0 else total  # NaN stays NaN


@inlined
def _output(values: Array, weight: Array, bias: Array) -> float:
    total = np.float32(0)
    for index in range(len(values)):
        total += values[index] * weight[index, 0]
    return total + bias[0]  # type: ignore[no-any-return]


@inlined
def _read_summary(weights: Weights, layers: Layers, summary: Array) -> None:
    multiply(summary, weights.input, layers.first)
    _activate(layers.first, weights.input_bias)
    multiply(layers.first, weights.trunk, layers.trunk)
    _activate(layers.trunk, weights.trunk_bias)
    multiply(layers.trunk, weights.context, layers.context)
    for index in range(len(layers.context)):
        layers.context[index] += weights.context_bias[index]


@inlined
def _logit(weights: Weights, layers: Layers, group: int, features: Array) -> float:
    """Of one action in the decision whose summary was read last."""
    multiply(features, weights.action, layers.scored)
    for index in range(len(layers.scored)):
        layers.first[index] = layers.context[index] + weights.group[group, index]
    _activate(layers.scored, layers.first)
    multiply(layers.scored, weights.hidden, layers.hidden)
    _activate(layers.hidden, weights.hidden_bias)
    return _output(layers.hidden, weights.logit, weights.logit_bias)


@kernel
def score_all(
    weights: Weights,
    layers: Layers,
    summary: Array,
    rows: Array,
    groups: Array,
    features: Array,
    logits: Array,
    values: Array,
) -> None:
    entry = 0
    for row in range(len(summary)):
        _read_summary(weights, layers, summary[row])
        values[row] = _output(layers.trunk, weights.value, weights.value_bias)
        while entry < len(rows) and rows[entry] == row:
            logits[entry] = _logit(weights, layers, groups[entry], features[entry])
            entry += 1


@compiled
def gumbel(noise: np.uint64, action: int) -> float:
    """With this added to each logit, the largest is a sample of their softmax."""
    return -float(np.log(-np.log(fraction(derive(noise, action)) + 1e-300)))


@inlined
def choose(game: State, sight: Sight, scorer: Scorer, noise: np.uint64) -> int:
    """The action for the seat to move, from its sight alone. `sight` is scratch space."""
    weights, layers, buffers, samples = scorer
    engine.see(game, game.seat, sight)
    actions = buffers.actions[: game.legal_count]
    features: Any = buffers.features[: len(actions)]
    for index in range(len(actions)):
        actions[index] = game.legal_actions[index]
        fill(bytes_of(features[index]), 0)
    fill(bytes_of(buffers.summary[0]), 0)
    fill(bytes_of(buffers.scratch[0]), 0)
    hooks.describe(
        sight, buffers.rules[0], actions, buffers.summary[0], features, buffers.scratch[0]
    )
    _read_summary(weights, layers, buffers.summary_floats)
    best_action, best_rating = UNSOUND, -np.inf
    for index in range(len(actions)):
        action = actions[index]
        rating = float(
            _logit(weights, layers, buffers.groups[action], buffers.feature_floats[index])
        )
        if not np.isfinite(rating):
            return UNSOUND
        rating += gumbel(noise, action) if samples else 0.0
        if rating > best_rating:
            best_action, best_rating = action, rating
    return best_action
