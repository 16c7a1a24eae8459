"""`Rollout`: the decisions that `SelfPlay` collected, as trajectories, with their advantages.

A trajectory is one seat's decisions in one game. The stored arrays, or columns, have a row for each
decision in the order of play, where games and seats are interleaved. They are never reordered.
`Links` lists their rows one trajectory after another, and users index a rollout in that order.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from twelve.envs import observing
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError, whole_number

# If a game ended before the seat's next decision, `Links.next_row` is negative and says how.
TERMINATED = -1
FIRST_TRUNCATED = -2  # The rollout's truncated game number n, from 0, is `FIRST_TRUNCATED - n`.

MAX_SEQUENCE = 2**16


class Links(NamedTuple):
    """What followed each decision. The arrays list the decisions one trajectory after another.

    Attributes:
        row: The decision's row in the columns.
        next_row: The row of the same seat's next decision, or a code for how the game ended.
        reward: What the seat earned between the two.
        is_last: Whether the trajectory stops at this decision.
    """

    row: Array
    next_row: Array
    reward: Array
    is_last: Array


@kernel
def _compute_gae(
    rows: Array,
    next_rows: Array,
    rewards: Array,
    is_last: Array,
    values: Array,
    final_values: Array,
    gamma: float,
    gae_lambda: float,
    advantages: Array,
    returns: Array,
) -> None:
    """Fill `advantages` and `returns` by generalized advantage estimation (arXiv 1506.02438).

    The first four arrays are those of `Links`. `values` is a column, so it is indexed by row.
    `final_values` has an entry for each truncated decision, in order.
    """
    advantage = 0.0
    final_index = len(final_values)
    for index in range(len(rows) - 1, -1, -1):
        value = values[rows[index]]
        next_value = 0.0
        if next_rows[index] >= 0:
            next_value = values[next_rows[index]]
        elif next_rows[index] != TERMINATED:  # The game was truncated, so bootstrap.
            final_index -= 1
            next_value = final_values[final_index]
        delta = rewards[index] + gamma * next_value - value
        advantage = delta if is_last[index] else delta + gamma * gae_lambda * advantage
        advantages[index] = advantage
        returns[index] = advantage + value


class Rollout:
    """The decisions that one call of `SelfPlay.collect` completed.

    A trajectory is one seat's decisions in one game, as far as they fall in this rollout. The
    decisions are numbered from 0 to `len(rollout) - 1`, one trajectory after another.
    `rollout[decisions]` returns what was stored for some of them, such as a minibatch.

    Attributes:
        reward: For each decision, all that its seat earned until its next decision or the end of
            the game, on anyone's moves. You may scale or clip it before you call `advantages`.
        terminated: For each decision, whether the game ended before the seat decided again.
        truncated: For each decision, whether `max_turns` cut the game off before then.
        is_last: For each decision, whether its trajectory stops there, because the game or the
            rollout does.
    """

    def __init__(
        self, setup: Setup, size: int, columns: Mapping[str, Array], links: Links, finals: Array
    ) -> None:
        """Wrap what `SelfPlay` collected.

        Args:
            setup: The game with its player count and options.
            size: The number of games in the batch.
            columns: The stored arrays by name. Row `time * size + slot` is that of one decision.
            links: The rows of the completed decisions, and what followed each.
            finals: The last true state of each truncated game, as NumPy records.
        """
        self._setup = setup
        self._batch_size = size
        self._columns = columns
        self._links = links
        self._truncated_games = finals
        self.reward = links.reward
        self.terminated: Array = links.next_row == TERMINATED
        self.truncated: Array = links.next_row <= FIRST_TRUNCATED
        self.is_last = links.is_last

    def __len__(self) -> int:
        """Return the number of decisions."""
        return len(self._links.row)

    def __getitem__(self, decisions: Any) -> dict[str, Array]:
        """Return copies of all that was stored for some decisions.

        Args:
            decisions: Any NumPy index, such as an array of decision numbers, or `:` for all.

        Returns:
            "observation", "action_mask", "seat", and each array that the policy returned.
        """
        rows = self._links.row[decisions]
        return {name: column.take(rows, axis=0) for name, column in self._columns.items()}

    def column(self, name: str) -> Array:
        """Return a copy of one stored array, for all the decisions.

        Args:
            name: "observation", "action_mask", "seat", or a key that the policy returned.

        Returns:
            An array whose first dimension is `len(rollout)`.
        """
        return self._columns[name].take(self._links.row, axis=0)

    @cached_property
    def slot(self) -> Array:
        """For each decision, the index of its game in the batch."""
        return self._links.row.astype(np.int64) % self._batch_size

    @cached_property
    def _truncations(self) -> tuple[Array, Array]:
        """For each truncated decision, its game's index in `_truncated_games`, and its seat."""
        decisions = np.flatnonzero(self._links.next_row <= FIRST_TRUNCATED)
        game_indices = FIRST_TRUNCATED - self._links.next_row[decisions].astype(np.int64)
        seats = self._columns["seat"][self._links.row[decisions]]
        return game_indices, seats

    @cached_property
    def final_observation(self) -> Array:
        """For each truncated decision in order, its seat's observation when the game was cut off.

        The shape is (truncated decisions, observation length).
        """
        return self._observe_truncations(self._truncated_games)

    @cached_property
    def final_open_observation(self) -> Array:
        """`final_observation` as it would be with all the opponents' cards shown, for a critic."""
        open_games = observing.with_open_hands(self._setup, self._truncated_games)
        return self._observe_truncations(open_games)

    def _observe_truncations(self, games: Array) -> Array:
        game_indices, seats = self._truncations
        dtype = self._columns["observation"].dtype
        observations, _ = observing.observe_rows(self._setup, games, game_indices, seats, dtype)
        return observations

    @cached_property
    def final_state(self) -> Array:
        """For each truncated decision in order, the true state when its game was cut off.

        The shape is (truncated decisions, state length). A row is as in the batch's `state()`.
        """
        game_indices, _ = self._truncations
        states = observing.true_states(self._setup, self._truncated_games)
        return states.take(game_indices, axis=0)

    def advantages(
        self, gamma: float, gae_lambda: float, final_values: ArrayLike
    ) -> tuple[Array, Array]:
        """Compute generalized advantage estimates (GAE) along each trajectory.

        The policy must have returned a "value" for each decision. One time step is one decision of
        the seat's own, however many moves the other seats make in between.

        Args:
            gamma: The discount factor, from 0 to 1.
            gae_lambda: GAE's λ, from 0 (one-step TD errors) to 1 (Monte Carlo returns).
            final_values: Your critic's value for each row of `final_observation`, from which
                truncated games are bootstrapped. Pass 0 to treat truncation as the end.

        Returns:
            `(advantages, returns)`, both float32 of shape (len(rollout),). The returns are the
            advantages plus the values, and are the targets for the critic.

        Raises:
            TwelveError: If the policy returned no "value", an argument is out of range or has the
                wrong shape, or a value or reward is NaN or infinite.

        Example:
            >>> final_values = critic(rollout.final_observation)
            >>> advantages, returns = rollout.advantages(0.99, 0.95, final_values)
        """
        if "value" not in self._columns or self._columns["value"].ndim != 1:
            raise TwelveError('advantages need a "value" from the policy: one number for each game')
        for name, factor in {"gamma": gamma, "gae_lambda": gae_lambda}.items():
            if not 0 <= factor <= 1:
                raise TwelveError(f"{name} must be from 0 to 1, not {factor!r}")
        final_values = self._checked_final_values(final_values)
        rewards = self._checked_rewards()
        values = self._columns["value"].astype(np.float32, copy=False)
        advantages, returns = np.empty((2, len(self)), np.float32)
        _compute_gae(
            self._links.row,
            self._links.next_row,
            rewards,
            self._links.is_last,
            values,
            final_values,
            float(gamma),
            float(gae_lambda),
            advantages,
            returns,
        )
        if not np.isfinite(advantages).all():
            raise TwelveError("the values, final values or rewards hold NaN or infinity")
        return advantages, returns

    def _checked_final_values(self, final_values: ArrayLike) -> Array:
        """Return the user's final values as float32, with one for each truncated decision."""
        final_values = np.asarray(final_values, np.float32)
        game_indices, _ = self._truncations
        count = len(game_indices)
        if final_values.shape not in ((), (count,)):
            raise TwelveError(
                f"final_values must be one number, or one for each of the {count} final "
                f"observations, not an array of shape {final_values.shape}"
            )
        return np.full(count, final_values)

    def _checked_rewards(self) -> Array:
        """Return `reward` as float32. The user may have changed it, or assigned another array."""
        rewards = np.ascontiguousarray(self.reward, np.float32)
        if rewards.shape != self._links.row.shape:
            raise TwelveError(
                f"reward must have the shape {self._links.row.shape}, not {rewards.shape}"
            )
        return rewards

    def sequences(self, length: int) -> tuple[Array, Array]:
        """Cut the trajectories into sequences of one length, to train a recurrent network on.

        No sequence spans two trajectories. A short one is padded by repeating its last decision.

        Args:
            length: The number of decisions in a sequence.

        Returns:
            `(decisions, is_real)`, both of shape (sequences, length). `decisions` has the numbers
            with which to index the rollout, and `is_real` is False for the padding.

        Raises:
            TwelveError: If `length` is not a whole number from 1 to 65536.

        Example:
            >>> decisions, is_real = rollout.sequences(16)
            >>> observations = rollout[decisions]["observation"]  # (sequences, 16, length)
        """
        length = whole_number("length", length, 1, MAX_SEQUENCE)
        # These three have an entry for each trajectory.
        stops = np.flatnonzero(self.is_last) + 1
        sizes = np.diff(stops, prepend=0)
        starts = stops - sizes
        # These two have an entry for each decision.
        index_in_trajectory = np.arange(len(self)) - np.repeat(starts, sizes)
        last_of_trajectory = np.repeat(stops - 1, sizes)

        sequence_starts = np.flatnonzero(index_in_trajectory % length == 0)
        decisions = sequence_starts[:, None] + np.arange(length)
        last_allowed = last_of_trajectory[sequence_starts, None]
        return np.minimum(decisions, last_allowed), decisions <= last_allowed
