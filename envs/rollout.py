"""Self-play's decisions, sorted into each seat's own trajectories, and their advantages."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from twelve.envs import observing
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError, whole_number

# In place of a next row. The n-th game that a rollout truncated is FIRST_TRUNCATED - n.
TERMINATED, FIRST_TRUNCATED = -1, -2
MAX_SEQUENCE = 2**16


class Links(NamedTuple):
    """What became of each decision. Rows point into the columns, which are in the order of play."""

    row: Array
    next_row: Array  # the seat's next decision, or how the game ended
    reward: Array
    is_last: Array


@kernel
def _advantages(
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
    advantage, finals_left = 0.0, len(final_values)
    for index in range(len(rows) - 1, -1, -1):
        value, next_value = values[rows[index]], 0.0
        if next_rows[index] >= 0:
            next_value = values[next_rows[index]]
        elif next_rows[index] != TERMINATED:
            finals_left -= 1
            next_value = final_values[finals_left]
        surprise = rewards[index] + gamma * next_value - value
        advantage = surprise if is_last[index] else surprise + gamma * gae_lambda * advantage
        advantages[index], returns[index] = advantage, advantage + value


class Rollout:
    """Decisions whose consequences are known, one trajectory after another.

    A trajectory is one seat's decisions in one game, in order, as far as they fall in this rollout.
    Every array has an entry for each decision, but for the two that start with `final`.
    """

    def __init__(
        self, setup: Setup, size: int, columns: Mapping[str, Array], links: Links, finals: Array
    ) -> None:
        self._setup, self._size, self._columns = setup, size, columns
        self._links, self._finals = links, finals
        self.reward = links.reward
        """All that the seat earned from this decision to its next one, or to the game's end."""
        self.terminated: Array = links.next_row == TERMINATED
        """Whether the game came to its end before the seat decided again."""
        self.truncated: Array = links.next_row <= FIRST_TRUNCATED
        """Whether `max_turns` cut the game off before the seat decided again."""
        self.is_last = links.is_last
        """Whether the trajectory stops here, at the end of the game or of the rollout."""

    def __len__(self) -> int:
        return len(self._links.row)

    def __getitem__(self, decisions: Any) -> dict[str, Array]:
        """Copies of all that was stored for some decisions, picked as from a NumPy array."""
        rows = self._links.row[decisions]
        return {name: column.take(rows, axis=0) for name, column in self._columns.items()}

    def column(self, name: str) -> Array:
        """A copy of one of the stored arrays, for all decisions."""
        return self._columns[name].take(self._links.row, axis=0)

    @cached_property
    def slot(self) -> Array:
        """The place in the batch of each decision's game."""
        return self._links.row.astype(np.int64) % self._size

    @cached_property
    def _cut_off(self) -> tuple[Array, Array]:
        """For each truncated decision, its game among the finals and its seat."""
        cut = np.flatnonzero(self._links.next_row <= FIRST_TRUNCATED)
        games = FIRST_TRUNCATED - self._links.next_row[cut].astype(np.int64)
        return games, self._columns["seat"][self._links.row[cut]]

    @cached_property
    def final_observation(self) -> Array:
        """For each truncated decision, what its seat saw when the game was cut off."""
        dtype = self._columns["observation"].dtype
        return observing.observe_rows(self._setup, self._finals, *self._cut_off, dtype)[0]

    @cached_property
    def final_state(self) -> Array:
        """For each truncated decision, the true state in which the game was cut off."""
        return observing.true_states(self._setup, self._finals).take(self._cut_off[0], axis=0)

    def advantages(
        self, gamma: float, gae_lambda: float, final_values: ArrayLike
    ) -> tuple[Array, Array]:
        """Generalized advantages, and the returns that the values should learn.

        One step of discount is one decision of the seat's own. `final_values` holds the value of
        each `final_observation`, or is 0 to treat truncation as the end.
        """
        if "value" not in self._columns or self._columns["value"].ndim != 1:
            raise TwelveError('advantages need a "value" from the policy: one number for each game')
        for name, factor in {"gamma": gamma, "gae_lambda": gae_lambda}.items():
            if not 0 <= factor <= 1:
                raise TwelveError(f"{name} must be from 0 to 1, not {factor!r}")
        finals, count = np.asarray(final_values, np.float32), len(self._cut_off[0])
        if finals.shape not in ((), (count,)):
            raise TwelveError(
                f"final_values must be one number, or one for each of the {count} final "
                f"observations, not an array of shape {finals.shape}"
            )
        # A learner may scale or clip the rewards, in place or by assigning others.
        rewards = np.ascontiguousarray(self.reward, np.float32)
        if rewards.shape != self._links.row.shape:
            raise TwelveError(
                f"reward must have the shape {self._links.row.shape}, not {rewards.shape}"
            )
        links = self._links._replace(reward=rewards)
        values = self._columns["value"].astype(np.float32, copy=False), np.full(count, finals)
        advantages, returns = np.empty((2, len(self)), np.float32)
        _advantages(*links, *values, float(gamma), float(gae_lambda), advantages, returns)
        if not np.isfinite(advantages).all():
            raise TwelveError("the values, final values or rewards hold NaN or infinity")
        return advantages, returns

    def sequences(self, length: int) -> tuple[Array, Array]:
        """The trajectories cut into pieces for a recurrent network: decisions, and which are real.

        Both are (pieces, length). A short piece is padded by repeating its last decision.
        """
        length = whole_number("length", length, 1, MAX_SEQUENCE)
        stops = np.flatnonzero(self.is_last) + 1
        sizes = np.diff(stops, prepend=0)
        places = np.arange(len(self)) - np.repeat(stops - sizes, sizes)
        firsts = np.flatnonzero(places % length == 0)
        decisions = firsts[:, None] + np.arange(length)
        lasts = np.repeat(stops - 1, sizes)[firsts, None]
        return np.minimum(decisions, lasts), decisions <= lasts
