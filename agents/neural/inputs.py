"""What a network reads for a batch of decisions: the observations, or features made from them.

Only a few of a game's actions are legal at once, so the inputs list the legal ones: n decisions
have m legal actions in all, and `rows` says which decision each of them belongs to. In both types
of inputs, the first field has an entry for each decision and the others one for each legal action.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from twelve.agents import hooks
from twelve.agents.neural import belief
from twelve.agents.neural.backend import Tensor
from twelve.agents.roster import features_of
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.observing import sights_in
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError


class Inputs(NamedTuple):
    """The features for n decisions that have m legal actions in all.

    They are read by the scorer, the network that rates each legal action, and docs/features.md
    lists them. The fields are NumPy arrays, or torch tensors when they are given to a module.

    Attributes:
        summary: The features of each decision, of shape (n, summary size).
        rows: The decision that each legal action belongs to, in ascending order, of shape (m,).
        actions: Each legal action's index among all of the game's actions, of shape (m,).
        groups: An index that actions share if they differ only in which opponent or brother (a
            character in the game Brothers) they name, of shape (m,).
        features: The features of each legal action, of shape (m, feature size).
    """

    summary: Tensor
    rows: Tensor
    actions: Tensor
    groups: Tensor
    features: Tensor


class ObservationInputs(NamedTuple):
    """The raw observations of n decisions, with `rows` and `actions` as in `Inputs`."""

    observations: Tensor
    rows: Tensor
    actions: Tensor


AnyInputs: TypeAlias = Inputs | ObservationInputs


def per_decision(inputs: AnyInputs) -> Tensor:
    """Return the field that has a row for each decision: the summaries or the observations."""
    return inputs[0]


def converted(inputs: AnyInputs, convert: Callable[[Tensor], Tensor]) -> AnyInputs:
    """Return the inputs with `convert` applied to each field, as from arrays to tensors."""
    return type(inputs)(*map(convert, inputs))


def _legal_actions(setup: Setup, action_masks: Array) -> tuple[Array, Array]:
    """Return the row and the column of each nonzero entry. `nonzero` is slower on a matrix."""
    flat_indices = np.flatnonzero(action_masks != 0)
    rows = flat_indices // setup.action_count
    return rows, flat_indices - rows * setup.action_count


def observation_inputs(setup: Setup, observations: Array, action_masks: Array) -> ObservationInputs:
    """Return the observations as they are, with their legal actions."""
    rows, actions = _legal_actions(setup, action_masks)
    return ObservationInputs(observations, rows, actions)


@kernel
def _describe_all(
    sights: Array,
    rules: Array,
    rows: Array,
    actions: Array,
    summary: Array,
    features: Array,
    scratch: Array,
) -> None:
    """Fill `summary` and `features` with the game's own `describe`."""
    start = 0
    for row in range(len(sights)):
        stop = start
        while stop < len(rows) and rows[stop] == row:
            stop += 1
        row_features: Any = features[start:stop]
        hooks.describe(
            sights[row], rules[0], actions[start:stop], summary[row], row_features, scratch[row]
        )
        start = stop


def feature_inputs(
    setup: Setup,
    observations: Array,
    action_masks: Array,
    belief_weights: Mapping[str, Array] | None = None,
) -> Inputs:
    """Compute the scorer's features. Unlike `scorer_inputs`, this checks no arguments.

    Args:
        setup: The game with its player count and options.
        observations: Contiguous float32 observations, of shape (n, observation size).
        action_masks: The legal actions, of shape (n, action count).
        belief_weights: The weights of a network that estimates what the opponents hold. Its
            estimate replaces the hand-written one in the features.
    """
    rows, actions = _legal_actions(setup, action_masks)
    declared = features_of(setup.game.name)
    summary = np.zeros((len(observations), declared.summary.size), np.float32)
    features = np.zeros((len(rows), declared.action.size), np.float32)
    scratch = np.zeros(len(observations), declared.scratch.dtype)
    sights = sights_in(setup, observations)  # The features read the unscaled bytes.
    if belief_weights:
        chances = belief.beliefs_from_sights(setup, belief_weights, sights).chances
        scratch["is_learned"] = 1
        scratch["chances"][:, : setup.players - 1] = chances
    _describe_all(
        sights,
        setup.blank,
        rows,
        actions,
        np.frombuffer(summary, declared.summary.dtype),
        np.frombuffer(features, declared.action.dtype),
        scratch,
    )
    return Inputs(summary, rows, actions, declared.groups[actions], features)


def scorer_inputs(setup: Setup, observations: ArrayLike, masks: ArrayLike) -> Inputs:
    """Compute the scorer's features for a batch of decisions.

    Args:
        setup: The game with its player count and options, such as `env.setup` or `batch.setup`.
        observations: Float32 observations as the game gives them, of shape (n, observation size).
            Do not normalize them, and do not pass the counts of `observation_dtype="uint8"`.
        masks: Their action masks, of shape (n, action count).

    Returns:
        The features as NumPy arrays. docs/features.md lists them.

    Raises:
        TwelveError: If a shape is wrong, or the observations lie outside the observation space.

    Example:
        >>> games = twelve.batch("brothers", 4, seed=0)
        >>> step = games.reset()
        >>> inputs = scorer_inputs(games.setup, step.observation, step.action_mask)
    """
    observations = np.ascontiguousarray(observations, np.float32)
    masks = np.ascontiguousarray(masks, np.int8)
    observations_shape = (len(observations), setup.observation_size)
    masks_shape = (len(observations), setup.action_count)
    if observations.shape != observations_shape or masks.shape != masks_shape:
        raise TwelveError(
            f"{setup} needs observations and masks of the shapes {observations_shape} and "
            f"{masks_shape}, not {observations.shape} and {masks.shape}"
        )
    is_in_range = (observations >= 0) & (observations <= setup.observation_space().high)
    if not is_in_range.all():
        raise TwelveError(
            "the features need the game's float32 observations; do not normalize them"
        )
    return feature_inputs(setup, observations, masks)
