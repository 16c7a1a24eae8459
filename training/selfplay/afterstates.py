"""Learning from afterstates, which the learner `selfplay` does with `selfplay.afterstates: true`.

An afterstate is what a seat sees right after one of its actions. The engine is far faster than the
network, so it plays every legal action in a copy of the game, and the critic values the results:

    Q(s, a) = reward + gamma * V(afterstate)

The policy thus gets an advantage for every legal action, where PPO has one only for the action that
was taken. The critic learns from λ-returns as in expected SARSA: a decision's value is the mean of
Q under the policy. Each sampled action's advantage, whose mean is 0, is subtracted from its reward.
This control variate reduces the variance that sampling the actions adds to the return.
"""

import numpy as np
import torch
from torch import Tensor

from twelve.envs.afterstates import afterstates_of
from twelve.envs.batch import Batch
from twelve.envs.jit.compiled import Array
from twelve.envs.observing import with_open_hands
from twelve.envs.options import Setup
from twelve.training.selfplay.model import Model, Prediction

_CHUNK_SIZE = 2048  # Afterstates in one forward pass. More would not fit in the processor's cache.
# An action that is less likely than this adds almost nothing to the gradient, so no forward pass is
# spent on it. Its advantage counts as 0, and the entropy bonus slowly raises its probability.
_MIN_PROBABILITY = 3e-3


def empty_columns(games: Batch) -> dict[str, Array]:
    """Return the arrays that `rate_actions` adds to a rollout, as zeros for every game."""
    setup = games.setup
    return {
        "advantages": np.zeros((games.size, setup.action_count), np.float32),
        # The rest concern the action that was taken.
        "advantage": np.zeros(games.size, np.float32),
        "step_reward": np.zeros(games.size, np.float32),
        "afterstate": np.zeros((games.size, setup.observation_size), games.observation_dtype),
        "waits": np.zeros(games.size, bool),  # Whether another seat decides next.
    }


def rate_actions(
    model: Model, games: Batch, slots: Array, prediction: Prediction, taken: Array, gamma: float
) -> dict[str, Array]:
    """Compute Q, and return a row of "value" and of each array in `empty_columns` for each slot.

    Args:
        model: It values the afterstates.
        games: The batch.
        slots: The indices of the games in which the learner is to move.
        prediction: The policy in those games.
        taken: For each of those games, the index of the sampled action in `prediction.actions`.
        gamma: The discount for one decision.
    """
    setup = games.setup
    records = games.games if model.critic is None else with_open_hands(setup, games.games)
    after = afterstates_of(setup, records, slots, games.shaping, games.observation_dtype)
    probabilities = prediction.log_probs.exp().cpu().numpy()
    is_rated = probabilities >= _MIN_PROBABILITY
    is_rated[taken] = True
    needs_value = is_rated & ~after.terminated
    next_values = np.zeros(len(probabilities), np.float32)
    next_values[needs_value] = _values_in_chunks(model, setup, after.observation[needs_value])
    q_values = after.reward + gamma * next_values

    weights = probabilities * is_rated
    values = np.bincount(prediction.rows, weights * q_values) / np.bincount(
        prediction.rows, weights
    )
    advantages = np.zeros((len(slots), setup.action_count), np.float32)
    advantages[prediction.rows, prediction.actions] = is_rated * (
        q_values - values[prediction.rows]
    )
    decides_again = after.action_mask[taken].any(axis=1)
    return {
        "value": values,
        "advantages": advantages,
        "advantage": q_values[taken] - values,
        "step_reward": after.reward[taken],
        "afterstate": after.observation[taken],
        "waits": ~decides_again & ~after.terminated[taken],
    }


def _values_in_chunks(model: Model, setup: Setup, observations: Array) -> Array:
    chunks = np.array_split(observations, len(observations) // _CHUNK_SIZE + 1)
    return torch.cat([model.values(setup, chunk) for chunk in chunks]).cpu().numpy()


def policy_loss(model: Model, prediction: Prediction, advantages: Array) -> Tensor:
    """Return the negative of the policy's expected advantage, summed over the decisions.

    `advantages` has the shape (decisions, actions).
    """
    legal_advantages = model.tensor(advantages[prediction.rows, prediction.actions])
    return -(prediction.log_probs.exp() * legal_advantages).sum()


def waiting_targets(batch: dict[str, Array], returns: Array, gamma: float) -> tuple[Array, Array]:
    """Return the afterstates in which the seat waits for others, and the value targets for them.

    The other afterstates need no targets, since each is the seat's next decision or the game's end.

    Args:
        batch: A minibatch of a rollout.
        returns: The λ-return of each of its decisions, which averages over the legal actions.
        gamma: The discount for one decision.
    """
    q_targets = returns + batch["advantage"]
    targets = (q_targets - batch["step_reward"]) / gamma
    return batch["afterstate"][batch["waits"]], targets[batch["waits"]]
