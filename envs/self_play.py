"""Collecting rollouts from a batch in which every seat learns."""

import weakref
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from twelve.envs.batch import Batch, Step
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.rollout import FIRST_TRUNCATED, TERMINATED, Links, Rollout
from twelve.support.errors import TwelveError, whole_number
from twelve.support.machine import memory_limit

Policy = Callable[[Step], Mapping[str, ArrayLike]]

_SEEN = ("observation", "action_mask", "seat")  # the columns that the batch gives
_NONE = -1
_MAX_ROWS = 2**30  # rows are numbered in 32 bits


@kernel
def _link(
    seats: Array,
    payments: Array,
    endings: Array,
    accrued: Array,
    waiting: Array,
    rows: Array,
    next_rows: Array,
    rewards: Array,
    is_last: Array,
) -> int:
    """Follow each seat of each slot through time, and return how many decisions it completed.

    The first three are by step and slot: who moved, what it paid, and how it ended the game, or 0.
    `waiting` holds the row of each seat's decision that has no sequel yet, and is brought up to
    date. `accrued` is what that decision has earned so far.
    """
    steps, size = endings.shape
    players, count = waiting.shape[1], 0
    for slot in range(size):
        for seat in range(players):
            row, earned = waiting[slot, seat], accrued[slot, seat]
            for time in range(steps):
                if seats[time, slot] == seat:
                    next_row = (players + time) * size + slot
                    if row != _NONE:
                        rows[count], next_rows[count] = row, next_row
                        rewards[count], is_last[count] = earned, False
                        count += 1
                    row, earned = next_row, np.float32(0)
                earned += payments[time, slot, seat]
                if endings[time, slot] and row != _NONE:
                    rows[count], next_rows[count] = row, endings[time, slot]
                    rewards[count], is_last[count] = earned, True
                    count += 1
                    row = _NONE
            waiting[slot, seat] = row
            if count:
                is_last[count - 1] = True
    return count


class _Recycler:
    """Large arrays, whose memory is used again once nothing refers to them or to a view of them.

    Fresh memory costs a page fault for every few decisions.
    """

    def __init__(self) -> None:
        self._lent: dict[str, list[tuple[Array, weakref.ref[Array]]]] = {}

    def new(self, name: str, like: Array, times: int) -> Array:
        size, lent = times * like.nbytes, self._lent.get(name, [])
        free = [memory for memory, array in lent if array() is None and len(memory) == size]
        memory = free[0] if free else np.zeros(size, np.uint8)
        array = np.frombuffer(memory.data, like.dtype)  # every view has this as its base
        # Two are kept, since a training loop still holds one rollout while it collects the next.
        others = [each for each in lent if each[0] is not memory]
        self._lent[name] = [*others[-1:], (memory, weakref.ref(array))]
        return array.reshape(times, *like.shape)

    def __reduce__(self) -> tuple[type["_Recycler"], tuple[()]]:
        return _Recycler, ()


class SelfPlay:
    """Resets a batch, plays it with one policy in every seat, and hands out each decision once.

    What a decision earned is known only when its seat decides again or the game ends. One that is
    still waiting at the end of a rollout is held over, and comes out in a later one.
    """

    def __init__(self, games: Batch) -> None:
        if not isinstance(games, Batch):
            raise TwelveError(f"SelfPlay takes a twelve.batch, not a {type(games).__name__}")
        self.games = games
        self._latest = games.reset()
        self._clock = games.clock
        step_bytes = sum(array.nbytes for array in self._latest)
        self._most_steps = int(min(memory_limit() / step_bytes, _MAX_ROWS / games.size))
        self._is_held = np.zeros((games.size, games.players), bool)
        self._held: dict[str, Array] = {}  # by column, those decisions in the order of `_is_held`
        self._forms: dict[str, tuple[tuple[int, ...], np.dtype[np.generic]]] = {}  # the policy's
        self._arrays = _Recycler()

    def collect(self, policy: Policy, steps: int) -> Rollout:
        """Step the batch so many times.

        `policy(step)` returns a mapping with an "action" for each game, and any other arrays that
        should be stored with those decisions, such as the "value" that advantages need.
        """
        games, size, players = self.games, self.games.size, self.games.players
        steps = whole_number("steps, to fit in memory,", steps, 1, self._most_steps)
        self._require_clock(self._clock)
        # Each array is by time and slot, and the batch writes straight into them. Before the first
        # step lies one place in time for each seat, for the decisions that were held over.
        times = players + steps + 1
        seen = Step(*(self._arrays.new(*part, times) for part in self._latest._asdict().items()))
        columns = {name: getattr(seen, name) for name in _SEEN}
        later = map(Step._make, zip(*(array[players:] for array in seen), strict=True))
        step = next(later)
        for array, latest in zip(step, self._latest, strict=True):
            array[:] = latest
        accrued, cut_off = games.accrued_rewards(), bytearray()
        records = np.frombuffer(games.finals, np.uint8).reshape(size, -1)  # quicker than as fields
        for time, out in enumerate(later, players):
            answer = self._checked(policy(step))
            for name, values in answer.items():
                if time == players:
                    columns[name] = self._arrays.new(f"the policy's {name}", values, times)
                columns[name][time] = values
            step = games.step(answer["action"], out)
            for slot in step.truncated.nonzero()[0].tolist():
                cut_off += records[slot].data
        self._require_clock(self._clock + steps)
        self._latest, self._clock = Step(*(array.copy() for array in step)), games.clock
        flat = {name: each.reshape(times * size, *each.shape[2:]) for name, each in columns.items()}
        links = self._linked(seen, flat, accrued)
        return Rollout(games.setup, size, flat, links, np.frombuffer(cut_off, games.finals.dtype))

    def _require_clock(self, expected: int) -> None:
        if self.games.clock != expected:
            raise TwelveError(
                "the batch was stepped or reset by others, or a rollout broke off, so its "
                "decisions can no longer be followed; make a new SelfPlay"
            )

    def _linked(self, seen: Step, columns: Mapping[str, Array], accrued: Array) -> Links:
        """Bring in the decisions that were held, link all, and hold those that now wait."""
        size, players = self._is_held.shape
        first_rows = np.arange(size)[:, None] + size * np.arange(players)
        for name, held in self._held.items():
            columns[name][first_rows[self._is_held]] = held
        waiting = np.where(self._is_held, first_rows, _NONE)
        _, _, _, payments, terminated, truncated = (array[players + 1 :] for array in seen)
        endings = terminated * np.int32(TERMINATED)
        endings[truncated] = FIRST_TRUNCATED - np.arange(np.count_nonzero(truncated))
        room = len(columns["seat"])
        links = [np.empty(room, kind) for kind in (np.int32, np.int32, np.float32, bool)]
        count = _link(seen.seat[players:], payments, endings, accrued, waiting, *links)
        self._is_held = waiting != _NONE
        self._held = {name: each.take(waiting[self._is_held], 0) for name, each in columns.items()}
        return Links(*(array[:count] for array in links))

    def _checked(self, answer: object) -> dict[str, Array]:
        """A policy's answer as arrays. Every answer must have the form of the first."""
        if not isinstance(answer, Mapping) or "action" not in answer:
            raise TwelveError('the policy must return a mapping with an "action" for each game')
        arrays = {name: np.asarray(values) for name, values in answer.items()}
        forms = {name: (array.shape, array.dtype) for name, array in arrays.items()}
        if forms == self._forms:
            return arrays
        for name, (shape, dtype) in forms.items():
            if name in _SEEN:
                raise TwelveError(f"a rollout stores {name!r} itself; rename the policy's")
            if shape[:1] != (self.games.size,) or dtype.hasobject:
                raise TwelveError(
                    f"the policy's {name!r} must have numbers for each of the {self.games.size} "
                    f"games, not the shape {shape} and type {dtype}"
                )
        if self._forms:
            changed = [
                name for name in forms | self._forms if forms.get(name) != self._forms.get(name)
            ]
            raise TwelveError(
                "the policy must return the same arrays at every step, but the presence, shape or "
                f"type of {changed[0]!r} has changed"
            )
        self._forms = forms
        return arrays
