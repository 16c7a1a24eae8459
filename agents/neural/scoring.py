"""The network `scorer` in compiled code, one decision at a time.

The scorer gives each legal action a logit from hand-written features. This module computes what
`ScorerNetwork.compute` does. A call has almost no overhead, so the network can play inside the
compiled game loop as a scripted agent does, and its output for a decision does not depend on the
rest of the batch. Compiled code cannot allocate, so callers pass in every buffer.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from twelve.agents import hooks
from twelve.agents.features.categorical import CategoricalNetwork
from twelve.agents.neural import belief
from twelve.agents.roster import features_of, secrets_of
from twelve.envs.core import engine
from twelve.envs.core.chance import derive, fraction
from twelve.envs.core.sight import Sight
from twelve.envs.core.state import Rules, State
from twelve.envs.jit.compiled import Array, compiled, inlined, kernel
from twelve.envs.jit.matrices import multiply
from twelve.envs.jit.records import bytes_of, fill
from twelve.envs.options import Setup

# Wider weights do not stay in the processor's cache from one decision to the next.
MAX_COMPILED_WIDTH = 192
UNSOUND = -1  # `choose` returns this in place of an action if a logit is NaN or infinite.
_TINY = 1e-300  # Keeps a logarithm finite.


class Weights(NamedTuple):
    """The scorer's weights, under the names that `ScorerNetwork.shapes` gives them."""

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
    def from_arrays(
        cls, arrays: Mapping[str, Array], shapes: Mapping[str, tuple[int, ...]]
    ) -> "Weights | None":
        """Return None if a shape or dtype is wrong, since compiled code checks no bounds."""
        weights = []
        for name in cls._fields:
            array = arrays[name]
            if array.shape != shapes[name] or array.dtype != np.float32:
                return None
            weights.append(array if array.flags.carray else array.copy())
        return cls(*weights)


class Activations(NamedTuple):
    """Buffers for the output of each layer in one decision."""

    input: Array
    trunk: Array
    context: Array
    action: Array
    hidden: Array

    @classmethod
    def for_weights(cls, weights: Weights) -> "Activations":
        """Return buffers that fit these weights."""
        width = len(weights.trunk)
        half = len(weights.hidden)
        quarter = len(weights.logit)
        return cls(*(np.empty(size, np.float32) for size in (width, width, half, half, quarter)))


class InputBuffers(NamedTuple):
    """Buffers for one decision's inputs, and the constants that are needed to fill them.

    Attributes:
        rules: One game's state record, of which only the options are read.
        groups: Each action's group. The actions of a group share a bias, which is a row of the
            weight `group`.
        actions: The legal actions.
        summary: One record with the decision's features.
        features: A record with the features of each legal action.
        scratch: One record of working space for the game's `describe`.
        summary_floats: The memory of `summary` as a vector of floats.
        feature_floats: The memory of `features` as a matrix of floats.
    """

    rules: Array
    groups: Array
    actions: Array
    summary: Array
    features: Array
    scratch: Array
    summary_floats: Array
    feature_floats: Array

    @classmethod
    def for_setup(cls, setup: Setup) -> "InputBuffers":
        """Return buffers that fit this game."""
        declared = features_of(setup.game.name)
        summary_floats = np.empty(declared.summary.size, np.float32)
        feature_floats = np.empty((setup.action_count, declared.action.size), np.float32)
        return cls(
            rules=setup.blank,
            groups=declared.groups,
            actions=np.empty(setup.action_count, np.int64),
            summary=np.frombuffer(summary_floats, declared.summary.dtype),
            features=np.frombuffer(feature_floats, declared.action.dtype),
            scratch=np.empty(1, declared.scratch.dtype),
            summary_floats=summary_floats,
            feature_floats=feature_floats,
        )


class LearnedBelief(NamedTuple):
    """The network that guesses the opponents' secrets, with buffers for one decision's guesses."""

    network: CategoricalNetwork
    chances: Array
    priors: Array

    @classmethod
    def from_arrays(cls, setup: Setup, arrays: Mapping[str, Array]) -> "LearnedBelief":
        """Return the belief among a policy's weights."""
        shape = (setup.players - 1, secrets_of(setup.game.name).number)
        return cls(belief.network_of(setup, arrays), np.empty(shape), np.empty(shape))


class Scorer(NamedTuple):
    """All that `choose` needs. It holds buffers, so each thread must have its own."""

    weights: Weights
    activations: Activations
    buffers: InputBuffers
    learned_belief: LearnedBelief | None
    samples: bool  # Whether to sample an action, or else take the one with the largest logit.


@inlined
def _add_bias_and_relu(sums: Array, bias: Array) -> None:
    for index in range(len(sums)):
        total = sums[index] + bias[index]
        sums[index] = np.float32(0) if total < 0 else total  # Written so that NaN stays NaN.


@inlined
def _scalar_output(hidden: Array, weight: Array, bias: Array) -> float:
    """Apply a linear layer that has one output."""
    total = np.float32(0)
    for index in range(len(hidden)):
        total += hidden[index] * weight[index, 0]
    return total + bias[0]  # type: ignore[no-any-return]


@inlined
def _read_summary(weights: Weights, activations: Activations, summary: Array) -> None:
    """Compute a decision's `trunk` and `context`."""
    multiply(summary, weights.input, activations.input)
    _add_bias_and_relu(activations.input, weights.input_bias)
    multiply(activations.input, weights.trunk, activations.trunk)
    _add_bias_and_relu(activations.trunk, weights.trunk_bias)
    multiply(activations.trunk, weights.context, activations.context)
    for index in range(len(activations.context)):
        activations.context[index] += weights.context_bias[index]


@inlined
def _logit(weights: Weights, activations: Activations, group: int, features: Array) -> float:
    """Return the logit of one action in the decision whose summary was read last."""
    multiply(features, weights.action, activations.action)
    # The first layer's buffer is free by now, so it holds this action's bias.
    for index in range(len(activations.action)):
        activations.input[index] = activations.context[index] + weights.group[group, index]
    _add_bias_and_relu(activations.action, activations.input)
    multiply(activations.action, weights.hidden, activations.hidden)
    _add_bias_and_relu(activations.hidden, weights.hidden_bias)
    return _scalar_output(activations.hidden, weights.logit, weights.logit_bias)


@kernel
def score_all(
    weights: Weights,
    activations: Activations,
    summary: Array,
    rows: Array,
    groups: Array,
    features: Array,
    logits: Array,
    values: Array,
) -> None:
    """Fill `logits` and `values` for a batch. The four arrays before them are as in `Inputs`."""
    entry = 0
    for row in range(len(summary)):
        _read_summary(weights, activations, summary[row])
        values[row] = _scalar_output(activations.trunk, weights.value, weights.value_bias)
        while entry < len(rows) and rows[entry] == row:
            logits[entry] = _logit(weights, activations, groups[entry], features[entry])
            entry += 1


@compiled
def gumbel(noise: np.uint64, action: int) -> float:
    """Return a Gumbel variate that follows from a decision's 64 random bits and the action.

    With one added to each logit, the action with the largest sum is a sample from their softmax.
    """
    uniform = fraction(derive(noise, action))
    return -float(np.log(-np.log(uniform + _TINY)))


@inlined
def _write_belief(sight: Sight, rules: Rules, learned: LearnedBelief | None, scratch: Any) -> None:
    """Put the learned belief, if there is one, where the game's `describe` looks for it."""
    if learned is not None:
        belief.believe(sight, rules, learned.network, learned.chances, learned.priors)
        scratch.is_learned = 1
        for opponent in range(learned.chances.shape[0]):
            for secret in range(learned.chances.shape[1]):
                scratch.chances[opponent, secret] = learned.chances[opponent, secret]


@inlined
def choose(game: State, sight: Sight, scorer: Scorer, noise: np.uint64) -> int:
    """Return the action of the seat to move, or `UNSOUND`.

    Args:
        game: The game record. Only the seat's observation and legal actions reach the network.
        sight: A buffer for that observation, as a record of bytes.
        scorer: The network.
        noise: The random bits with which to sample.
    """
    weights, activations, buffers, learned_belief, samples = scorer
    engine.see(game, game.seat, sight)
    actions = buffers.actions[: game.legal_count]
    features: Any = buffers.features[: len(actions)]
    for index in range(len(actions)):
        actions[index] = game.legal_actions[index]
        fill(bytes_of(features[index]), 0)
    fill(bytes_of(buffers.summary[0]), 0)
    fill(bytes_of(buffers.scratch[0]), 0)
    _write_belief(sight, buffers.rules[0], learned_belief, buffers.scratch[0])
    hooks.describe(
        sight, buffers.rules[0], actions, buffers.summary[0], features, buffers.scratch[0]
    )

    _read_summary(weights, activations, buffers.summary_floats)
    best_action = UNSOUND
    best_logit = -np.inf
    for index in range(len(actions)):
        action = actions[index]
        group = buffers.groups[action]
        logit = float(_logit(weights, activations, group, buffers.feature_floats[index]))
        if not np.isfinite(logit):
            return UNSOUND
        logit += gumbel(noise, action) if samples else 0.0
        if logit > best_logit:
            best_action = action
            best_logit = logit
    return best_action


@kernel
def choose_all(
    games: Array, rows: Array, sight: Array, scorer: Scorer, noise: Array, actions: Array
) -> bool:
    """Fill `actions` by `choose` for each of `games[rows]`. Return False at an `UNSOUND` one."""
    for index in range(len(rows)):
        actions[index] = choose(games[rows[index]], sight[0], scorer, noise[index])
        if actions[index] == UNSOUND:
            return False
    return True
