"""Many games stepped at once, in compiled code, with every seat played by the caller."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from twelve.envs import observing
from twelve.envs.core.chance import checked_seed, derived_seeds, first_seeds, next_seed
from twelve.envs.core.state import LEGAL, Status
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.threads import NO_HELPERS, ThreadPool
from twelve.envs.journal import Journal, Stories, Story, tell_endings
from twelve.envs.options import MAX_BATCH, Setup
from twelve.envs.render.history import stored
from twelve.envs.stepping import checked_actions, random_actions, step_games
from twelve.support.errors import TwelveError, whole_number

MAX_THREADS = 1024


class Step(NamedTuple):
    """Where a game has just ended, the first three fields are already those of its successor."""

    observation: Array  # (size, length) float32 or uint8, for the seat to move
    action_mask: Array  # (size, actions) int8
    seat: Array  # (size,) the seat to move
    rewards: Array  # (size, players) float32, by absolute seat
    terminated: Array  # (size,) bool
    truncated: Array  # (size,) bool


class Recording(NamedTuple):
    """A finished game: these actions play it again from its start."""

    seed: int | dict[str, Any]  # or the whole position that it started from
    actions: list[int]


class Batch:
    """`size` games that restart by themselves. The games are the same for any number of threads.

    With `reuse_buffers`, each step overwrites the arrays of the one before. With `record`, finished
    games collect in `recordings`. With `positions`, games start from those in turn. The other
    options are those of `Setup`. With `observation_dtype="uint8"`, observations are plain counts,
    which `observation_scales` turns into the float32 ones.
    """

    def __init__(
        self,
        game: str,
        size: int = 1024,
        seed: int | None = None,
        threads: int = 1,
        reuse_buffers: bool = False,
        record: bool = False,
        positions: Sequence[dict[str, Any]] | None = None,
        observation_dtype: DTypeLike = "float32",
        **options: Any,
    ) -> None:
        self.setup = setup = Setup(game, **options)
        self.size = whole_number("size", size, 1, MAX_BATCH)
        threads = min(whole_number("threads", threads, 1, MAX_THREADS), self.size)
        self.players = setup.players
        self.shaping = setup.shaping  # the dense reward's weight; may be changed between steps
        self.action_names = setup.game.action_names
        self.observation_layout = setup.game.layout.slices(setup.players)
        self.observation_dtype = dtype = observing.checked_dtype(observation_dtype)
        self.observation_scales = observing.observation_scales(setup, dtype)
        self.observation_space = setup.observation_space(dtype)
        self.state_space = observing.state_space(setup)
        self.state_layout = observing.state_layout(setup)
        self._starts = None
        if positions is not None:
            from twelve.envs.starts import Starts  # pydantic is slow to import

            self._starts = Starts(setup, positions, self.size)
        self.games = setup.new_games(self.size)
        self.recordings: list[Recording] = []
        self.finals = setup.new_games(self.size)  # untouched pages cost no memory
        # Kept apart, so that choosing and checking actions drags no game through the cache.
        self._legal = np.zeros(self.size, LEGAL)
        self._accrued = np.zeros((self.size, setup.players), np.float32)
        self._has_ended = np.zeros(self.size, bool)  # in the latest step
        self.clock = 0  # counts steps and resets
        self._seed(checked_seed(seed))
        self._forms = [
            ((self.size, setup.observation_size), dtype),
            ((self.size, setup.action_count), np.dtype(np.int8)),
            ((self.size,), np.dtype(np.int64)),
            ((self.size, setup.players), np.dtype(np.float32)),
            ((self.size,), np.dtype(bool)),
            ((self.size,), np.dtype(bool)),
        ]
        self._buffers = self._new_step() if reuse_buffers else None
        self._records = record
        self._journal = Journal(setup, self.size)
        if record or self._starts:
            self._journal.keep_actions()
        bounds = np.linspace(0, self.size, threads + 1, dtype=int).tolist()
        self._shares = [(setup.new_sight(), *share) for share in pairwise(bounds)]
        self._threads = ThreadPool()

    def _seed(self, seed: np.uint64) -> None:
        self.seeds = first_seeds(seed, self.size)  # of the games in progress
        self._streams = derived_seeds(~seed, np.arange(self.size))
        self._is_dealt = self._has_stepped = False
        if self._starts:
            self._starts.rewind()

    def _new_step(self) -> Step:
        return Step(*[np.empty(*form) for form in self._forms])

    def _checked_out(self, out: Step) -> Step:
        if not isinstance(out, Step):
            raise TwelveError(f"out must be a Step of arrays, not a {type(out).__name__}")
        for name, array, form in zip(Step._fields, out, self._forms, strict=True):
            if not (
                isinstance(array, np.ndarray)
                and (array.shape, array.dtype) == form
                and array.flags.carray
            ):
                raise TwelveError(
                    f"out.{name} must be a writable, contiguous array of shape {form[0]} "
                    f"and type {form[1]}"
                )
        return out

    def reset(self, seed: int | None = None) -> Step:
        """Deal new games in every slot."""
        if seed is not None:
            self._seed(checked_seed(seed))
        elif self._is_dealt:
            self.seeds = np.array([next_seed(each) for each in self.seeds])
        self._is_dealt = True
        step = self._run(np.zeros(self.size, np.int64), is_reset=True)
        self._begin(np.arange(self.size), step)
        self._has_stepped = False
        return step

    def step(self, actions: ArrayLike, out: Step | None = None) -> Step:
        """Play an action in each game. With `out`, the result is written into those arrays."""
        self._require_games()
        out = None if out is None else self._checked_out(out)
        checked = checked_actions(self.setup, self.games, actions, self._legal)
        step, self._has_stepped = self._run(checked, is_reset=False, out=out), True
        if self._journal.keeps_actions:
            self._write_up(checked, step)
        return step

    def _run(self, actions: Array, is_reset: bool, out: Step | None = None) -> Step:
        setup, step = self.setup, out or self._buffers or self._new_step()
        kept = self.games, self.finals, self._legal, self._accrued, self._has_ended, self.seeds
        is_cold = step is not self._buffers
        table = setup.blank, setup.carriers, float(self.shaping)
        shared: tuple[Any, ...] = (*kept, actions, is_reset, is_cold, *table, *step)
        self.clock += 1
        step.rewards.fill(0)
        if len(self._shares) == 1:  # a step leaves Python's code cold, so each call counts
            step_games(*self._shares[0], *shared, NO_HELPERS)  # type: ignore[call-arg]
        else:
            self._threads.run([partial(step_games, *share, *shared) for share in self._shares])
        return step

    def journal(self) -> Journal:
        """For agents. A batch that nobody asks for this spends no time on it."""
        self._require_games()
        journal, rows = self._journal, np.arange(self.size)
        if not journal.keeps_actions:
            journal.begin(rows, self.seeds)
            journal.keep_actions()
            if not self._has_stepped:
                journal.begin(rows, self.seeds)  # so these games are known from their start
        return journal

    def glance(self) -> Stories:
        """For an agent that reads no history: stories that say only how each game was dealt."""
        self._require_games()
        if self._journal.keeps_actions:
            return self._journal.story
        return lambda row: Story(self.setup, int(self.seeds[row]))

    def _write_up(self, actions: Array, step: Step) -> None:
        journal, ended = self._journal, np.flatnonzero(self._has_ended)
        journal.note(np.arange(self.size), actions)
        journal.lengths[ended] -= self.finals["offender"][ended] >= 0  # a forfeit is no move
        if self._records:
            for story in map(journal.story, ended.tolist()):
                start = stored(self.setup, story.start)
                self.recordings.append(Recording(start, list(story.actions)))
        stories = journal.stories_in_use(ended.tolist())
        self._begin(ended, step)
        tell_endings(self.setup, self.finals, stories)

    def _begin(self, rows: Array, step: Step) -> None:
        self._journal.begin(rows, self.seeds)
        if self._starts:
            for row in rows.tolist():
                self._journal.begin_at(row, self._starts.place(self.games, row, self.seeds[row]))
            for name in LEGAL.names or ():
                self._legal[name][rows] = self.games[name][rows]
            step.seat[rows] = self.games["seat"][rows]
            seen = observing.observe_rows(
                self.setup, self.games, rows, dtype=self.observation_dtype
            )
            step.observation[rows], step.action_mask[rows] = seen

    def _require_games(self) -> None:
        if not self._is_dealt:
            raise TwelveError("no games are in progress; call reset() first")

    def random_actions(self) -> Array:
        """A uniformly random legal action for each game, from the batch's seed."""
        self._require_games()
        actions = np.empty(self.size, np.int64)
        random_actions(self._legal, self._streams, actions)
        return actions

    def accrued_rewards(self) -> Array:
        """What each seat has earned since its last decision, (size, players).

        As in a step's `rewards`, a slot whose game has just ended still shows that game.
        """
        self._require_games()
        return self._accrued.copy()

    def _ended(self, index: int | None = None) -> Array:
        if index is None:
            self._require_games()
            return np.flatnonzero(self._has_ended)
        index = whole_number("index", index, 0, self.size - 1)
        if self.finals["status"][index] == Status.PLAYING:
            raise TwelveError(f"no game has ended in slot {index} yet")
        return np.array([index])

    def final_observations(self, index: int | None = None) -> Array:
        """Every seat's last observation, (games, players, length), in the games that just ended.

        With `index`, that is (players, length), of the last game to end in that slot.
        """
        setup, rows = self.setup, self._ended(index)
        seats = np.tile(np.arange(setup.players), len(rows))
        places = rows.repeat(setup.players), seats
        seen = observing.observe_rows(setup, self.finals, *places, self.observation_dtype)[0]
        return seen.reshape(len(rows), setup.players, seen.shape[1]) if index is None else seen

    def final_states(self) -> Array:
        """The true state in which each game that just ended did so, (games, length)."""
        return observing.true_states(self.setup, self.finals[self._ended()])

    def state(self) -> Array:
        """The true state of each game, for centralized critics."""
        self._require_games()
        return observing.true_states(self.setup, self.games)
