"""`SelfPlay`: collects rollouts from a batch of games in which one policy plays every seat.

Consecutive steps of a game are not one seat's trajectory: seats move in no fixed order, and a seat
often gets a reward on another seat's move. So this file links each decision to the same seat's next
one, and sums the rewards in between. A decision is pending until that next decision, or the end of
the game, has come.

A rollout's arrays have the shape (time, slot, ...), where a slot is a game's index in the batch.
Flattened over time and slot, the arrays are called columns, and a decision has the row
`time * size + slot`. Along the time axis:

- The first `players` indices hold the decisions that the previous rollout left pending. That of
  seat s is at index s.
- Index `players + t` holds the decision of step t. The step's rewards, and whether it ended the
  game, are at the next index.
- The last index also holds the observations that the next rollout starts from.
"""

import weakref
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from twelve.envs.batch import Batch, Step
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.rollout import FIRST_TRUNCATED, TERMINATED, Links, Rollout
from twelve.support.errors import TwelveError, whole_number
from twelve.support.machine import memory_limit

Policy = Callable[[Step], Mapping[str, ArrayLike]]

_BATCH_COLUMNS = ("observation", "action_mask", "seat")  # The policy supplies the other columns.
_NO_ROW = -1
_MAX_ROWS = 2**30  # Rows are numbered with int32.


@kernel
def _link_decisions(
    seats: Array,
    step_rewards: Array,
    endings: Array,
    accrued_rewards: Array,
    pending_rows: Array,
    rows: Array,
    next_rows: Array,
    rewards: Array,
    is_last: Array,
) -> int:
    """Follow each seat of each slot through time, and list the decisions that it completed.

    Args:
        seats: The seat that moved, of shape (steps, slots).
        step_rewards: What each move paid to every seat, of shape (steps, slots, players).
        endings: 0 if the game went on after the move, or else a negative code for how it ended, as
            `Links.next_row` stores it. The shape is (steps, slots).
        accrued_rewards: What each seat's pending decision had earned before the first step, of
            shape (slots, players).
        pending_rows: The row of each seat's pending decision or `_NO_ROW`, of the same shape. It is
            updated to those that are pending after the last step.
        rows: An output, as are the next three. They are the arrays of `Links`.
        next_rows: The row of the seat's next decision, or the game's ending.
        rewards: What the seat earned until then.
        is_last: Whether the trajectory stops at this decision.

    Returns:
        The number of decisions that were written to the outputs.
    """
    steps, size = endings.shape
    players = pending_rows.shape[1]
    count = 0
    for slot in range(size):
        for seat in range(players):
            pending = pending_rows[slot, seat]
            reward = accrued_rewards[slot, seat]
            for time in range(steps):
                if seats[time, slot] == seat:
                    row = (players + time) * size + slot
                    if pending != _NO_ROW:  # The new decision completes the pending one.
                        rows[count] = pending
                        next_rows[count] = row
                        rewards[count] = reward
                        is_last[count] = False
                        count += 1
                    pending = row
                    reward = np.float32(0)
                reward += step_rewards[time, slot, seat]
                if endings[time, slot] and pending != _NO_ROW:  # The game's end completes it too.
                    rows[count] = pending
                    next_rows[count] = endings[time, slot]
                    rewards[count] = reward
                    is_last[count] = True
                    count += 1
                    pending = _NO_ROW
            pending_rows[slot, seat] = pending
            if count:  # The end of the rollout stops the seat's latest trajectory.
                is_last[count - 1] = True
    return count


class _Loan(NamedTuple):
    """A block of memory, and the array that was last made on it, which may be gone by now."""

    memory: Array
    array: "weakref.ref[Array]"


class _ArrayPool:
    """Makes large arrays, and reuses an array's memory once it and all its views are gone.

    Writing to freshly allocated memory would cause a page fault every few decisions.
    """

    def __init__(self) -> None:
        self._loans: dict[str, list[_Loan]] = {}

    def new(self, name: str, like: Array, length: int) -> Array:
        """Return an array of shape (length, *like.shape), which may hold old values.

        Only the memory of an earlier array with the same `name` is reused.
        """
        size = length * like.nbytes
        loans = self._loans.get(name, [])
        free = [loan.memory for loan in loans if loan.array() is None and len(loan.memory) == size]
        memory = free[0] if free else np.zeros(size, np.uint8)
        # Every view of this array has it as its base, and so keeps the weak reference alive.
        array = np.frombuffer(memory.data, like.dtype)
        # Two blocks are kept, since a training loop holds one rollout while it collects the next.
        other_loans = [loan for loan in loans if loan.memory is not memory]
        self._loans[name] = [*other_loans[-1:], _Loan(memory, weakref.ref(array))]
        return array.reshape(length, *like.shape)

    def __reduce__(self) -> tuple[type["_ArrayPool"], tuple[()]]:
        """Copy or pickle the pool as an empty one."""
        return _ArrayPool, ()


class SelfPlay:
    """Plays a batch with one policy in every seat, and sorts the decisions into trajectories.

    What a decision earned is known only when its seat decides again or the game ends. A decision
    that is still waiting for that when a rollout stops is returned in a later rollout. So every
    decision is returned exactly once, and the length of a rollout varies a little.

    Args:
        games: A batch from `twelve.batch`. It is reset here. From then on, only `collect` may step
            or reset it.

    Attributes:
        games: That batch.

    Raises:
        TwelveError: If `games` is not a batch.

    Example:
        >>> games = twelve.batch("brothers", size=64, seed=0, reward="shaped")
        >>> self_play = twelve.SelfPlay(games)
        >>> def policy(step):
        ...     return {"action": games.random_actions(), "value": step.observation.mean(axis=1)}
        >>> rollout = self_play.collect(policy, steps=128)
        >>> advantages, returns = rollout.advantages(0.99, 0.95, final_values=0)
    """

    def __init__(self, games: Batch) -> None:
        if not isinstance(games, Batch):
            raise TwelveError(f"SelfPlay takes a twelve.batch, not a {type(games).__name__}")
        self.games = games
        self._latest_step = games.reset()
        self._expected_clock = games.clock
        step_bytes = sum(array.nbytes for array in self._latest_step)
        self._max_steps = int(min(memory_limit() / step_bytes, _MAX_ROWS / games.size))
        self._is_pending = np.zeros((games.size, games.players), bool)
        # For each column, the values of the pending decisions, in the order of `_is_pending`.
        self._pending_values: dict[str, Array] = {}
        # The shape and dtype of each array that the policy returned at its first step.
        self._policy_formats: dict[str, tuple[tuple[int, ...], np.dtype[np.generic]]] = {}
        self._pool = _ArrayPool()

    def collect(self, policy: Policy, steps: int) -> Rollout:
        """Play the batch for a number of steps, and return the decisions that were completed.

        Args:
            policy: It is called with each `Step` of the batch, and returns a mapping of arrays
                that each have a row for every game. "action" is required. All the arrays are stored
                with the decisions, such as a log-probability, or the "value" that
                `Rollout.advantages` needs. Their names, shapes and types must never change.
            steps: How many times to step the batch.

        Returns:
            A rollout of about `steps * games.size` decisions. Later calls never overwrite it.

        Raises:
            IllegalAction: If the policy chooses an illegal action.
            TwelveError: If the policy returns anything else than described, or so many steps would
                not fit in memory. Also if other code has stepped or reset the batch, or an
                exception has stopped an earlier call midway. Make a new `SelfPlay` in those cases.
        """
        games = self.games
        steps = whole_number("steps, to fit in memory,", steps, 1, self._max_steps)
        self._require_clock(self._expected_clock)
        first_time = games.players  # The module's docstring explains the time axis.
        length = first_time + steps + 1
        history = self._new_history(length)
        columns = {name: getattr(history, name) for name in _BATCH_COLUMNS}
        # Each of these is a `Step` of views into `history` at one time index, so the batch writes
        # its outputs straight into `history`.
        step_views = map(Step._make, zip(*(array[first_time:] for array in history), strict=True))
        step = next(step_views)
        for array, latest in zip(step, self._latest_step, strict=True):
            array[:] = latest
        accrued_rewards = games.accrued_rewards()
        # The last states of truncated games are copied as bytes, which is quicker than as records.
        final_bytes = np.frombuffer(games.finals, np.uint8).reshape(games.size, -1)
        truncated_bytes = bytearray()

        for time, next_step in enumerate(step_views, first_time):
            outputs = self._checked_outputs(policy(step))
            for name, output in outputs.items():
                if time == first_time:
                    columns[name] = self._pool.new(f"policy.{name}", output, length)
                columns[name][time] = output
            step = games.step(outputs["action"], next_step)
            for slot in step.truncated.nonzero()[0].tolist():
                truncated_bytes += final_bytes[slot].data

        self._require_clock(self._expected_clock + steps)  # The policy might have used the batch.
        self._expected_clock = games.clock
        self._latest_step = Step(*(array.copy() for array in step))
        flat_columns = {
            name: column.reshape(length * games.size, *column.shape[2:])
            for name, column in columns.items()
        }
        pending_rows = self._restore_pending(flat_columns)
        links = self._link(history, accrued_rewards, pending_rows)
        self._save_pending(flat_columns, pending_rows)
        truncated_games = np.frombuffer(truncated_bytes, games.finals.dtype)
        return Rollout(games.setup, games.size, flat_columns, links, truncated_games)

    def _require_clock(self, expected: int) -> None:
        """Refuse to go on unless the batch has been stepped and reset `expected` times in all."""
        if self.games.clock != expected:
            raise TwelveError(
                "the batch was stepped or reset by others, or an exception interrupted collect(), "
                "so its decisions can no longer be followed; make a new SelfPlay"
            )

    def _new_history(self, length: int) -> Step:
        """Return a `Step` whose arrays each have a leading time axis of `length`."""
        latest = self._latest_step._asdict()
        return Step(*(self._pool.new(name, array, length) for name, array in latest.items()))

    def _restore_pending(self, columns: Mapping[str, Array]) -> Array:
        """Write the previous rollout's pending decisions into the first rows of the flat columns.

        Returns:
            For each slot and seat, the row of its pending decision, or `_NO_ROW`.
        """
        size, players = self._is_pending.shape
        reserved_rows = np.arange(size)[:, None] + size * np.arange(players)
        for name, values in self._pending_values.items():
            columns[name][reserved_rows[self._is_pending]] = values
        return np.where(self._is_pending, reserved_rows, _NO_ROW)

    def _link(self, history: Step, accrued_rewards: Array, pending_rows: Array) -> Links:
        """Link the completed decisions, and update `pending_rows` to those that remain pending."""
        first_time = self.games.players
        seats = history.seat[first_time:]
        step_rewards = history.rewards[first_time + 1 :]
        terminated = history.terminated[first_time + 1 :]
        truncated = history.truncated[first_time + 1 :]
        endings = terminated * np.int32(TERMINATED)
        # Truncated games are numbered by time and then by slot, as `collect` has copied them.
        endings[truncated] = FIRST_TRUNCATED - np.arange(np.count_nonzero(truncated))

        capacity = history.seat.size
        rows = np.empty(capacity, np.int32)
        next_rows = np.empty(capacity, np.int32)
        rewards = np.empty(capacity, np.float32)
        is_last = np.empty(capacity, bool)
        count = _link_decisions(
            seats,
            step_rewards,
            endings,
            accrued_rewards,
            pending_rows,
            rows,
            next_rows,
            rewards,
            is_last,
        )
        return Links(rows[:count], next_rows[:count], rewards[:count], is_last[:count])

    def _save_pending(self, columns: Mapping[str, Array], pending_rows: Array) -> None:
        """Copy the decisions that are still pending out of the columns, for the next rollout."""
        self._is_pending = pending_rows != _NO_ROW
        rows = pending_rows[self._is_pending]
        self._pending_values = {name: column.take(rows, axis=0) for name, column in columns.items()}

    def _checked_outputs(self, outputs: object) -> dict[str, Array]:
        """Return what the policy returned as arrays, which must be like those of its first step."""
        if not isinstance(outputs, Mapping) or "action" not in outputs:
            raise TwelveError('the policy must return a mapping with an "action" for each game')
        arrays = {name: np.asarray(output) for name, output in outputs.items()}
        formats = {name: (array.shape, array.dtype) for name, array in arrays.items()}
        if formats == self._policy_formats:
            return arrays
        for name, (shape, dtype) in formats.items():
            if name in _BATCH_COLUMNS:
                raise TwelveError(f"a rollout stores {name!r} itself; rename the policy's")
            if shape[:1] != (self.games.size,) or dtype.hasobject:
                raise TwelveError(
                    f"the policy's {name!r} must have numbers for each of the {self.games.size} "
                    f"games, not the shape {shape} and type {dtype}"
                )
        if self._policy_formats:
            names = [*formats, *self._policy_formats]
            changed = [
                name for name in names if formats.get(name) != self._policy_formats.get(name)
            ]
            raise TwelveError(
                "the policy must return the same arrays at every step, but the presence, shape or "
                f"type of {changed[0]!r} has changed"
            )
        self._policy_formats = formats
        return arrays
