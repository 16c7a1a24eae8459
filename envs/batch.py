"""The batch that `twelve.batch` returns: many games stepped at once, with every seat the caller's.

The games are an array of game records, each a NumPy record of one game's true state. An index into
that array is a slot, and a slot gets a new game whenever its game ends. `stepping.py` has the
compiled loop. This file owns the arrays, checks the input, and keeps the games' histories if asked.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from twelve.envs import observing
from twelve.envs.afterstates import Afterstates, afterstates_of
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
    """What `Batch.reset` and `Batch.step` return. Each array has a row for each slot of the batch.

    Where a game has just ended, `observation`, `action_mask` and `seat` are already those of the
    slot's next game. The other three describe the step that was played.

    Attributes:
        observation: What the seat to move knows, of shape (size, observation length). It has the
            batch's `observation_dtype`.
        action_mask: int8 of shape (size, actions), with 1 for each legal action of that seat.
        seat: The seat to move, int64 of shape (size,).
        rewards: What this step paid, float32 of shape (size, players). Column i is for seat i,
            whichever seat moved.
        terminated: Whether the game came to its end, bool of shape (size,).
        truncated: Whether `max_turns` cut the game off, bool of shape (size,).
    """

    observation: Array
    action_mask: Array
    seat: Array
    rewards: Array
    terminated: Array
    truncated: Array


class Recording(NamedTuple):
    """A finished game. `twelve.Replay(batch.setup, *recording)` plays it again.

    Attributes:
        seed: The seed that it was dealt from, or the whole position that it started from.
        actions: The actions that were chosen, in order.
    """

    seed: int | dict[str, Any]
    actions: list[int]


class Batch:
    """Many games that are stepped together, and that restart by themselves when they end.

    Make one with `twelve.batch`. Each step plays one decision in every game, for whichever seat is
    to move there. A game's index in the batch is called its slot.

    Args:
        game: "labors" or "brothers".
        size: The number of games.
        seed: It decides all the games to come, and `random_actions`. By default it is random.
        threads: How many threads share a step. The games are the same for any number.
        reuse_buffers: Whether each step overwrites the arrays of the one before, which is faster.
        record: Whether to collect the finished games in `recordings`.
        positions: Positions from which the games start in turn, in place of new deals.
        observation_dtype: "float32", or "uint8" for the same observations as unscaled counts.
        **options: The game's options, such as `players` and `reward`. `twelve.env` lists them.

    Attributes:
        size: The number of games.
        players: The number of players in each.
        shaping: The weight of the reward's dense term, which starts at 1 with `reward="shaped"` and
            otherwise at 0. You may change it between steps.
        action_names: The name of each action.
        observation_space: The space of one game's observation.
        observation_layout: The slice of each named part of an observation.
        observation_scales: The factors that turn this batch's observations into exactly the float32
            ones. They are all 1 unless `observation_dtype` is "uint8".
        state_space: The space of one game's row of `state()`.
        state_layout: The slice of each named part of such a row.
        recordings: With `record`, a `Recording` of each game that has ended.
        seeds: The seed of each game in progress.
        setup: The game with its player count and options.
        games: The true state of each game in progress, as NumPy records.
        finals: The last true state of the latest game that ended in each slot, likewise.
        clock: The number of steps and resets so far.

    Raises:
        TwelveError: If an argument is unknown or out of range. The methods raise it too, until
            `reset` has been called.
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
        setup = Setup(game, **options)
        self.setup = setup
        self.size = whole_number("size", size, 1, MAX_BATCH)
        threads = min(whole_number("threads", threads, 1, MAX_THREADS), self.size)
        self.players = setup.players
        self.shaping = setup.shaping
        self.action_names = setup.game.action_names
        self.observation_layout = setup.game.layout.slices(setup.players)
        self.observation_dtype = observing.checked_dtype(observation_dtype)
        self.observation_scales = observing.observation_scales(setup, self.observation_dtype)
        self.observation_space = setup.observation_space(self.observation_dtype)
        self.state_space = observing.state_space(setup)
        self.state_layout = observing.state_layout(setup)
        self._starts = None
        if positions is not None:
            from twelve.envs.starts import Starts  # pydantic is slow to import

            self._starts = Starts(setup, positions, self.size)

        self.games = setup.new_games(self.size)
        self.finals = setup.new_games(self.size)  # Its pages cost no memory until they are written.
        # A compact copy of each game's legal actions, so that choosing and checking actions need
        # not pull the games through the processor's cache.
        self._legal = np.zeros(self.size, LEGAL)
        self._accrued_rewards = np.zeros((self.size, setup.players), np.float32)
        self._has_ended = np.zeros(self.size, bool)  # Whether the latest step ended the game.
        self.clock = 0
        self._seed(checked_seed(seed))

        # The shape and dtype of each array of a `Step`.
        self._step_formats = [
            ((self.size, setup.observation_size), self.observation_dtype),
            ((self.size, setup.action_count), np.dtype(np.int8)),
            ((self.size,), np.dtype(np.int64)),
            ((self.size, setup.players), np.dtype(np.float32)),
            ((self.size,), np.dtype(bool)),
            ((self.size,), np.dtype(bool)),
        ]
        self._reused_step = self._new_step() if reuse_buffers else None

        self.recordings: list[Recording] = []
        self._is_recording = record
        self._journal = Journal(setup, self.size)
        if record or self._starts:
            self._journal.keep_actions()

        # Each thread's share is a scratch observation record and a range of slots.
        bounds = np.linspace(0, self.size, threads + 1, dtype=int).tolist()
        self._shares = [(setup.new_sight(), start, stop) for start, stop in pairwise(bounds)]
        self._threads = ThreadPool()

    def _seed(self, seed: np.uint64) -> None:
        """Prepare for the next `reset` to deal the first games of `seed`."""
        self.seeds = first_seeds(seed, self.size)
        # The generators of `random_actions`. The inverted seed makes them independent of the deals.
        self._action_streams = derived_seeds(~seed, np.arange(self.size))
        self._is_dealt = False
        self._has_stepped = False
        if self._starts:
            self._starts.rewind()

    def _new_step(self) -> Step:
        return Step(*[np.empty(shape, dtype) for shape, dtype in self._step_formats])

    def _check_out(self, out: Step) -> None:
        """Refuse arrays that compiled code, which checks nothing, could not write a step to."""
        if not isinstance(out, Step):
            raise TwelveError(f"out must be a Step of arrays, not a {type(out).__name__}")
        for name, array, (shape, dtype) in zip(Step._fields, out, self._step_formats, strict=True):
            if not (
                isinstance(array, np.ndarray)
                and (array.shape, array.dtype) == (shape, dtype)
                and array.flags.carray
            ):
                raise TwelveError(
                    f"out.{name} must be a writable, contiguous array of shape {shape} "
                    f"and type {dtype}"
                )

    def reset(self, seed: int | None = None) -> Step:
        """Start a new game in every slot.

        Args:
            seed: A new seed for the batch. Without one, each slot goes on to its next game.

        Returns:
            The first decision of each game, with rewards of zero.
        """
        if seed is not None:
            self._seed(checked_seed(seed))
        elif self._is_dealt:
            self.seeds = np.array([next_seed(game_seed) for game_seed in self.seeds])
        self._is_dealt = True
        unused_actions = np.zeros(self.size, np.int64)
        step = self._run_kernel(unused_actions, is_reset=True)
        self._begin_games(np.arange(self.size), step)
        self._has_stepped = False
        return step

    def step(self, actions: ArrayLike, out: Step | None = None) -> Step:
        """Play one action in every game, and go on to each game's next decision.

        A game that ends is replaced by a new one at once. `final_observations` and `final_states`
        then show how it ended.

        Args:
            actions: Whole numbers of shape (size,): the action of the seat to move in each game.
            out: A `Step` of contiguous arrays to write the result into, which saves a copy.

        Returns:
            The rewards and endings of this step, and each game's next decision.

        Raises:
            IllegalAction: If any action is not legal. No game is then changed. With the option
                `on_illegal="terminate"`, that action loses its game instead.
            TwelveError: If `actions` or `out` has the wrong shape or type.
        """
        self._require_games()
        if out is not None:
            self._check_out(out)
        actions = checked_actions(self.setup, self.games, actions, self._legal)
        step = self._run_kernel(actions, is_reset=False, out=out)
        self._has_stepped = True
        if self._journal.keeps_actions:
            self._update_journal(actions, step)
        return step

    def _run_kernel(self, actions: Array, is_reset: bool, out: Step | None = None) -> Step:
        """Step or reset all the games in compiled code, and return the `Step` that it filled."""
        step = out or self._reused_step or self._new_step()
        prefetches_outputs = step is not self._reused_step
        # All threads get these arguments of `step_games`. A helper method would be slower: a step
        # evicts the interpreter from the processor's cache, so each Python call is costly.
        arguments: tuple[Any, ...] = (
            self.games,
            self.finals,
            self._legal,
            self._accrued_rewards,
            self._has_ended,
            self.seeds,
            actions,
            is_reset,
            prefetches_outputs,
            self.setup.blank,
            self.setup.carriers,
            float(self.shaping),
            *step,
        )
        self.clock += 1
        step.rewards.fill(0)
        if len(self._shares) == 1:
            step_games(*self._shares[0], *arguments, NO_HELPERS)  # type: ignore[call-arg]
        else:
            self._threads.run([partial(step_games, *share, *arguments) for share in self._shares])
        return step

    def journal(self) -> Journal:
        """Return the games' histories, for agents that read them, and keep histories from now on.

        A batch spends no time on histories until this is called. If it has been stepped by then,
        the games in progress have no history, and reading one is an error.
        """
        self._require_games()
        journal = self._journal
        if not journal.keeps_actions:
            slots = np.arange(self.size)
            # A game's history counts as complete if it begins while actions are being kept.
            if self._has_stepped:
                journal.begin(slots, self.seeds)
                journal.keep_actions()
            else:
                journal.keep_actions()
                journal.begin(slots, self.seeds)
        return journal

    def glance(self) -> Stories:
        """Return a function from a slot to its game's `Story`, for agents that read no history.

        Unlike `journal`, this does not make the batch keep histories. If it keeps none, a story
        has only the game's seed.
        """
        self._require_games()
        if self._journal.keeps_actions:
            return self._journal.story
        return lambda slot: Story(self.setup, int(self.seeds[slot]))

    def _update_journal(self, actions: Array, step: Step) -> None:
        """Add a step's actions to the histories, and hand over those of the games that it ended."""
        journal = self._journal
        ended = np.flatnonzero(self._has_ended)
        journal.add_actions(np.arange(self.size), actions)
        # An illegal action that forfeited its game is no move, so it is taken out again.
        journal.lengths[ended] -= self.finals["offender"][ended] >= 0
        if self._is_recording:
            for slot in ended.tolist():
                story = journal.story(slot)
                start = stored(self.setup, story.start)
                self.recordings.append(Recording(start, list(story.actions)))
        finished_stories = journal.stories_in_use(ended.tolist())
        self._begin_games(ended, step)
        tell_endings(self.setup, self.finals, finished_stories)

    def _begin_games(self, slots: Array, step: Step) -> None:
        """Start the histories of the games that were just dealt in `slots`.

        If the batch has `positions`, they replace those games, and `step` is corrected to match.
        """
        self._journal.begin(slots, self.seeds)
        if not self._starts:
            return
        for slot in slots.tolist():
            start = self._starts.place(self.games, slot, self.seeds[slot])
            self._journal.begin_at(slot, start)
        for field in LEGAL.names or ():
            self._legal[field][slots] = self.games[field][slots]
        step.seat[slots] = self.games["seat"][slots]
        step.observation[slots], step.action_mask[slots] = observing.observe_rows(
            self.setup, self.games, slots, dtype=self.observation_dtype
        )

    def _require_games(self) -> None:
        if not self._is_dealt:
            raise TwelveError("no games are in progress; call reset() first")

    def random_actions(self) -> Array:
        """Choose a uniformly random legal action in each game. The batch's seed decides them.

        Returns:
            int64 of shape (size,), to pass to `step`.
        """
        self._require_games()
        actions = np.empty(self.size, np.int64)
        random_actions(self._legal, self._action_streams, actions)
        return actions

    def accrued_rewards(self) -> Array:
        """Return what each seat has earned since its last decision, as PettingZoo's `last` does.

        Returns:
            float32 of shape (size, players). As in a step's `rewards`, a slot whose game has just
            ended still shows that game.
        """
        self._require_games()
        return self._accrued_rewards.copy()

    def _ended_slots(self) -> Array:
        """Return the slots whose games ended in the latest step."""
        self._require_games()
        return np.flatnonzero(self._has_ended)

    def final_observations(self, index: int | None = None) -> Array:
        """Return every seat's last observation in the games that the latest step ended.

        Args:
            index: A slot, to get only the last game that ended there, at whichever step it did.

        Returns:
            An array of shape (ended games, players, observation length), in the order of the
            games' slots. With `index`, its shape is (players, observation length).

        Raises:
            TwelveError: If `index` is out of range, or no game has ended in that slot yet.
        """
        if index is None:
            return self._observe_finals(self._ended_slots())
        index = whole_number("index", index, 0, self.size - 1)
        if self.finals["status"][index] == Status.PLAYING:  # The record is still all zeros.
            raise TwelveError(f"no game has ended in slot {index} yet")
        observations: Array = self._observe_finals(np.array([index]))[0]
        return observations

    def _observe_finals(self, slots: Array) -> Array:
        """Return every seat's observation of `finals[slots]`, as (slots, players, length)."""
        rows = slots.repeat(self.players)
        seats = np.tile(np.arange(self.players), len(slots))
        observations, _ = observing.observe_rows(
            self.setup, self.finals, rows, seats, self.observation_dtype
        )
        return observations.reshape(len(slots), self.players, self.setup.observation_size)

    def final_states(self) -> Array:
        """Return the last true state of each game that the latest step ended.

        Returns:
            float32 of shape (ended games, state length), in the order of the games' slots.
        """
        return observing.true_states(self.setup, self.finals[self._ended_slots()])

    def state(self) -> Array:
        """Return the true state of each game, secrets included, for a centralized critic.

        Returns:
            float32 of shape (size, state length). `state_layout` names the parts of a row.
        """
        self._require_games()
        return observing.true_states(self.setup, self.games)

    def hidden(self) -> dict[str, Array]:
        """Return what the opponents of each seat to move truly hold, as labels for training.

        Returns:
            float32 counts of cards, with the opponents in order from that seat's left. "hands" has
            the shape (size, players - 1, kinds of card). Brothers also has "favorites", of shape
            (size, players - 1, 12). A seat may hold several Favorite cards of one brother.

        Example:
            >>> games = twelve.batch("brothers", size=8, seed=0)
            >>> step = games.reset()
            >>> backs_brother = games.hidden()["favorites"] > 0
        """
        self._require_games()
        return observing.hidden_labels(self.setup, self.games)

    def afterstates(self) -> Afterstates:
        """Try every legal action in a copy of its game, and return what the seat would then see.

        The copies have the real hidden cards and dice, so an afterstate can show a card that the
        seat has not drawn yet. Use them as labels for training, and never to choose a move.

        Returns:
            A row for each legal action, with its game's slot, the next observation and the reward.

        Example:
            >>> games = twelve.batch("labors", size=8, seed=0, reward="shaped")
            >>> step = games.reset()
            >>> after = games.afterstates()
            >>> q_values = after.reward + 0.99 * ~after.terminated * critic(after.observation)
        """
        self._require_games()
        slots = np.arange(self.size)
        return afterstates_of(self.setup, self.games, slots, self.shaping, self.observation_dtype)
