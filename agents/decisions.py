"""`Decisions` and `Endings`, which an agent is handed in `choose` and `finish`.

They keep the games' secrets from the agent. Their private attributes hold the game records (each
game's true state) and the stories (each game's start, actions and agents' memories). Everything
public gives only what one seat knows.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from twelve.agents.notes import new_note, notes_in
from twelve.envs import observing
from twelve.envs.aec import TwelveEnv
from twelve.envs.core import single
from twelve.envs.core.chance import checked_seed, next_noise
from twelve.envs.core.game import View
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.journal import Memory, Stories, Story
from twelve.envs.options import Setup
from twelve.envs.render import briefing
from twelve.envs.render.scene import Scene
from twelve.support.errors import TwelveError

# `resample` clones these, since making a new env takes a hundred times as long as resampling.
_template_envs: WeakKeyDictionary[Setup, TwelveEnv] = WeakKeyDictionary()


class Situations:
    """One seat's knowledge in each of n games: the base class of `Decisions` and `Endings`.

    Entry i is about `seats[i]` in the game `games[rows[i]]`, whose story is `stories(rows[i])`.
    Nothing is computed until it is read.
    """

    def __init__(
        self,
        agent_name: str,
        setup: Setup,
        games: Array,
        rows: Array,
        seats: Array,
        stories: Stories,
    ) -> None:
        self.setup = setup
        """The game and its rules, with `players`, `options`, `game.name`, `game.action_names`."""
        self._agent_name = agent_name
        self._games = games
        self._rows = rows
        self._seats = seats
        self._stories = stories
        self._last_read = 0  # If the agent raises an exception, the error names this entry's game.
        self._is_open = True  # The caller sets it to False once the agent has returned.

    def __len__(self) -> int:
        return len(self._rows)

    def _require_open(self) -> None:
        if not self._is_open:
            raise TwelveError(
                "these games have moved on; read what you need before the call returns"
            )

    def _place(self, index: int) -> tuple[Array, int, Story]:
        """Return an entry's game record, as an array of one, with the seat and the story."""
        self._require_open()
        row = int(self._rows[index])
        seat = int(self._seats[index])
        self._last_read = index
        return self._games[row : row + 1], seat, self._stories(row)

    @cached_property
    def seat(self) -> Array:
        """The agent's seat in each game, as int64 of shape (n,). Seat 0 is `player_0`."""
        return self._seats.astype(np.int64)

    @cached_property
    def observation(self) -> Array:
        """The seat's observation in each game, as float32 of shape (n, observation size)."""
        self._require_open()
        return observing.observe_rows(self.setup, self._games, self._rows, self._seats)[0]

    @property
    def memory(self) -> "Memories":
        """`memory[i]` is a dict of the agent's own, which starts empty and lasts the whole game.

        Each game and seat has its own.
        """
        return Memories(self)

    @cached_property
    def rules(self) -> str:
        """The rules in words, for this game, player count and options."""
        return briefing.rules_in_words(self.setup)

    def view(self, index: int) -> View:
        """Return what the seat knows in one game, as `env.view` does.

        Args:
            index: Which of the n games.

        Returns:
            A dict with named entries, ready for JSON. A list with an entry for each seat starts
            with the agent's seat.
        """
        game, seat, _ = self._place(index)
        return observing.view_of(self.setup, game, seat)

    def events(self, index: int) -> list[dict[str, Any]]:
        """Return all that the seat has seen happen in one game.

        Args:
            index: Which of the n games.

        Returns:
            A dict for each event, oldest first, which you must not change. Each call for this game
            and seat extends and returns the same list, so its earlier length tells what is new.

        Raises:
            TwelveError: If the game is in a batch that did not keep its history from the start.
        """
        _, seat, story = self._place(index)
        return story.events(seat)


class Memories(Sequence[Memory]):
    """The sequence behind `Situations.memory`, which looks each dict up when it is asked for."""

    def __init__(self, situations: Situations) -> None:
        self._situations = situations

    def __len__(self) -> int:
        return len(self._situations)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        _, seat, story = self._situations._place(index)
        return story.memories.setdefault((self._situations._agent_name, seat), {})

    def __iter__(self) -> Iterator[Memory]:
        return map(self.__getitem__, range(len(self)))


class Decisions(Situations):
    """The decisions that wait for one agent, each in another game. `Agent.choose` receives them.

    `len(decisions)` is their number, n. Each array has a row for each decision, and most methods
    take a decision's index. They give only what the agent's seat knows. Nothing is computed until
    you read it, and reading it after `choose` has returned raises a `TwelveError`.

    Example:
        >>> class Counter(twelve.Agent):
        ...     def choose(self, decisions):
        ...         for memory in decisions.memory:
        ...             memory["moves"] = memory.get("moves", 0) + 1
        ...         return decisions.sample(decisions.action_mask)
    """

    def __init__(
        self,
        agent_name: str,
        setup: Setup,
        games: Array,
        rows: Array,
        noise: Array,
        stories: Stories,
    ) -> None:
        super().__init__(agent_name, setup, games, rows, games["seat"][rows], stories)
        self._noise = noise  # 64 random bits for each decision, which seed all its draws.
        self._noise_streams: Array | None = None  # Generators for the draws after the first.
        self._rngs: dict[int, np.random.Generator] = {}
        self._scenes: dict[int, Scene] = {}

    @cached_property
    def action_mask(self) -> Array:
        """1 for each legal action and 0 for the others, as int8 of shape (n, actions)."""
        self._require_open()
        return observing.mask_rows(self.setup, self._games, self._rows)

    def rng(self, index: int) -> np.random.Generator:
        """Return a random generator for one decision.

        Args:
            index: Which of the n decisions.

        Returns:
            The decision's own NumPy generator. Its draws do not depend on the number of workers,
            or on which other decisions are in the call.
        """
        index = range(len(self))[index]  # This checks the bounds, and resolves a negative index.
        self._last_read = index
        if index not in self._rngs:
            # The noise is hashed first. Otherwise an agent could work back from its generator to
            # the seed of the shuffle, and so to the hidden cards.
            digest = hashlib.blake2b(self._noise[index].tobytes(), digest_size=16).digest()
            self._rngs[index] = np.random.default_rng(int.from_bytes(digest))
        return self._rngs[index]

    def _next_noise(self) -> Array:
        """Return 64 new random bits for each decision, so that successive draws are independent."""
        if self._noise_streams is None:
            self._noise_streams = self._noise.copy()
            return self._noise
        return next_noise(self._noise_streams)

    def sample(self, probabilities: ArrayLike) -> Array:
        """Draw a legal action for each decision.

        Each call makes new draws, which are reproducible from the seed of the games.

        Args:
            probabilities: The actions' weights, of shape (n, actions). They need not sum to 1, and
                those of illegal actions are ignored. `action_mask` gives a uniform draw.

        Returns:
            The actions, as integers of shape (n,).

        Raises:
            TwelveError: If the shape is wrong, or if the weights of a decision's legal actions
                are negative, not finite or all zero.
        """
        weights = np.asarray(probabilities, np.float64)
        if weights.shape != self.action_mask.shape:
            raise TwelveError(
                f"sample needs the shape {self.action_mask.shape}, not {weights.shape}"
            )
        weights = np.where(self.action_mask, weights, 0.0)
        cumulative = weights.cumsum(axis=1)
        totals = cumulative[:, -1]
        is_valid = (weights >= 0).all(axis=1) & (totals > 0) & np.isfinite(totals)
        if not is_valid.all():
            self._last_read = int(is_valid.argmin())
            raise TwelveError("the legal actions' probabilities are negative, NaN or all zero")
        # Only 32 of the 64 bits are used, so that the outcomes cannot reveal the noise.
        thresholds = (self._next_noise() >> np.uint64(32)) / 2.0**32 * totals
        actions: Array = (cumulative > thresholds[:, None]).argmax(axis=1)
        return actions

    def _scene_and_legal_actions(self, index: int) -> tuple[Scene, list[int]]:
        game, seat, _ = self._place(index)
        legal_actions = game["legal_actions"][0, : game["legal_count"][0]].tolist()
        if index not in self._scenes:  # An agent that reads the text often reads the choices too.
            self._scenes[index] = Scene(self.setup, game, seat, [])
        return self._scenes[index], legal_actions

    def choices(self, index: int) -> dict[int, str]:
        """Describe the legal actions of one decision.

        Args:
            index: Which of the n decisions.

        Returns:
            A dict from each legal action to what it does, in words.
        """
        scene, legal_actions = self._scene_and_legal_actions(index)
        return briefing.choices_in_words(scene, legal_actions)

    def text(self, index: int) -> str:
        """Describe one decision in words, as a language model is shown it.

        Args:
            index: Which of the n decisions.

        Returns:
            The game as the seat sees it, all that has happened since the seat's last decision, and
            the numbered choices.
        """
        scene, legal_actions = self._scene_and_legal_actions(index)
        _, seat, story = self._place(index)
        recent = story.latest_sentences(seat, briefing.RECENT_LINES)
        return briefing.decision_in_words(scene, recent, legal_actions)

    def note(self, index: int, /, **entries: str | int) -> None:
        """Attach texts and counts to a decision, as in `note(i, plan="wait", rollouts=200)`.

        Stored games and replays keep them, and results add up the counts.

        Args:
            index: Which of the n decisions.
            **entries: Texts and whole numbers, under names that you choose.

        Raises:
            TwelveError: If a value has another type, or if results already use one of the names,
                such as `reward`.
        """
        self._note_taker(index)(entries)

    def _note_taker(self, index: int) -> Callable[[Mapping[str, Any]], None]:
        """Return a function that adds a note to a decision, even after the game has moved on."""
        _, seat, story = self._place(index)
        notes = notes_in(story)
        step = len(story.actions)
        return lambda entries: notes.append(new_note(step, seat, entries))

    def resample(self, index: int, seed: int | None = None) -> TwelveEnv:
        """Make a copy of one game in which all that the seat cannot know is dealt afresh.

        Use it for search: playing the copy tells nothing about the real game's hidden cards.

        Args:
            index: Which of the n decisions.
            seed: The seed for what is dealt. By default one is drawn from `rng(index)`.

        Returns:
            A new AEC env that waits at this decision.

        Raises:
            TwelveError: If the seed is not an integer from 0 to 2**64 - 1.
        """
        game, seat, story = self._place(index)
        if seed is None:
            seed = int(self.rng(index).integers(2**63))
        setup = story.setup  # Unlike `self.setup`, it has `sees` by seat.
        if setup not in _template_envs:
            _template_envs[setup] = TwelveEnv(setup.game.name, **setup.options)
            _template_envs[setup].reset(0)
        # The clone has dicts of its own, such as `rewards`, which the caller may write to.
        env = _template_envs[setup].clone()
        return env.world_around(game, story, seat, checked_seed(seed))


class Endings(Situations):
    """The games that have just ended, once for each seat that the agent held in them.

    `Agent.finish` receives them, and `len(endings)` is their number, n. Besides `reward` and
    `truncated`, they have the `observation`, `seat`, `memory`, `view`, `events`, `rules` and
    `setup` that `Decisions` has, as they are at the end. They can be read only during the call.
    """

    @cached_property
    def reward(self) -> Array:
        """Each seat's reward for the result, of shape (n,).

        That is 1 for a win and 0 for a loss, and players who tie on points share the 1. Under
        `reward="margin"` it is the seat's lead in points instead.
        """
        self._require_open()
        payoffs: Array = single.outcomes(self._games[self._rows]).payoffs
        return payoffs[np.arange(len(self)), self._seats]

    @cached_property
    def truncated(self) -> Array:
        """Whether each game was cut off by `max_turns`, as booleans of shape (n,)."""
        self._require_open()
        truncated: Array = self._games["status"][self._rows] == Status.TRUNCATED
        return truncated
