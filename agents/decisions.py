"""What an agent is handed. This is the boundary: all that is public here is a seat's to know."""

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

# Making an env takes a hundred times as long as dealing a world from one.
_fresh_envs: WeakKeyDictionary[Setup, TwelveEnv] = WeakKeyDictionary()


class Situations:
    """One seat's knowledge in each of several games. Nothing is worked out until it is read."""

    def __init__(
        self, name: str, setup: Setup, games: Array, rows: Array, seats: Array, stories: Stories
    ) -> None:
        self.setup = setup
        """The table: `players`, `options`, `game.name` and `game.action_names`."""
        self._name, self._games, self._rows, self._seats = name, games, rows, seats
        self._stories = stories
        self._last_read = 0  # the likeliest cause of an exception
        self._is_open = True

    def __len__(self) -> int:
        return len(self._rows)

    def _require_open(self) -> None:
        if not self._is_open:
            raise TwelveError(
                "these games have moved on; read what you need before the call returns"
            )

    def _place(self, index: int) -> tuple[Array, int, Story]:
        self._require_open()
        row, seat = int(self._rows[index]), int(self._seats[index])
        self._last_read = index
        return self._games[row : row + 1], seat, self._stories(row)

    @cached_property
    def seat(self) -> Array:
        """The seat in each game, as events and texts number it."""
        return self._seats.astype(np.int64)

    @cached_property
    def observation(self) -> Array:
        """The observations, as float32 of shape (n, length)."""
        self._require_open()
        return observing.observe_rows(self.setup, self._games, self._rows, self._seats)[0]

    @property
    def memory(self) -> "Memories":
        """`memory[i]` is the agent's own dict for that game and seat. It starts empty."""
        return Memories(self)

    @cached_property
    def rules(self) -> str:
        """The rules at this table, in words."""
        return briefing.rules_in_words(self.setup)

    def view(self, index: int) -> View:
        """What the seat knows, by name, as `env.view` gives it."""
        game, seat, _ = self._place(index)
        return observing.view_of(self.setup, game, seat)

    def events(self, index: int) -> list[dict[str, Any]]:
        """All that the seat has seen happen. It is the same list at each decision, grown."""
        _, seat, story = self._place(index)
        return story.events(seat)


class Memories(Sequence[Memory]):
    def __init__(self, situations: Situations) -> None:
        self._situations = situations

    def __len__(self) -> int:
        return len(self._situations)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        _, seat, story = self._situations._place(index)
        return story.memories.setdefault((self._situations._name, seat), {})

    def __iter__(self) -> Iterator[Memory]:
        return map(self.__getitem__, range(len(self)))


class Decisions(Situations):
    """The decisions that wait for one agent, each in another game."""

    def __init__(
        self, name: str, setup: Setup, games: Array, rows: Array, noise: Array, stories: Stories
    ) -> None:
        super().__init__(name, setup, games, rows, games["seat"][rows], stories)
        self._noise = noise
        self._streams: Array | None = None  # of the draws after the first
        self._generators: dict[int, np.random.Generator] = {}
        self._scenes: dict[int, Scene] = {}

    @cached_property
    def action_mask(self) -> Array:
        """1 for each legal action, as int8 of shape (n, actions)."""
        self._require_open()
        return observing.mask_rows(self.setup, self._games, self._rows)

    def rng(self, index: int) -> np.random.Generator:
        """A generator for this decision alone, which is the same on any worker."""
        self._last_read = index = range(len(self))[index]
        if index not in self._generators:
            # Through a one-way hash, since the noise could be traced back to the deal's seed.
            digest = hashlib.blake2b(self._noise[index].tobytes(), digest_size=16).digest()
            self._generators[index] = np.random.default_rng(int.from_bytes(digest))
        return self._generators[index]

    def _next_noise(self) -> Array:
        """New bits at each call, so that no two draws share their luck."""
        if self._streams is None:
            self._streams = self._noise.copy()
            return self._noise
        return next_noise(self._streams)

    def sample(self, probabilities: ArrayLike) -> Array:
        """Draw a legal action for each decision, repeatably, by weights of shape (n, actions)."""
        given = np.asarray(probabilities, np.float64)
        if given.shape != self.action_mask.shape:
            raise TwelveError(f"sample needs the shape {self.action_mask.shape}, not {given.shape}")
        weights = np.where(self.action_mask, given, 0.0)
        totals = weights.cumsum(axis=1)
        is_sound = (weights >= 0).all(axis=1) & (totals[:, -1] > 0) & np.isfinite(totals[:, -1])
        if not is_sound.all():
            self._last_read = int(is_sound.argmin())
            raise TwelveError("the legal actions' probabilities are negative, NaN or all zero")
        # Half of the bits are dropped, so that no outcome tells the noise itself.
        draws = (self._next_noise() >> np.uint64(32)) / 2.0**32 * totals[:, -1]
        actions: Array = (totals > draws[:, None]).argmax(axis=1)
        return actions

    def _scene(self, index: int) -> tuple[Scene, list[int]]:
        game, seat, _ = self._place(index)
        legal = game["legal_actions"][0, : game["legal_count"][0]].tolist()
        if index not in self._scenes:  # a reader of the text often wants the choices too
            self._scenes[index] = Scene(self.setup, game, seat, [])
        return self._scenes[index], legal

    def choices(self, index: int) -> dict[int, str]:
        """Each legal action, in words."""
        return briefing.choices_in_words(*self._scene(index))

    def text(self, index: int) -> str:
        """The table, all since the seat's last decision and the numbered choices, in words."""
        (scene, legal), (_, seat, story) = self._scene(index), self._place(index)
        recent = story.latest_sentences(seat, briefing.RECENT_LINES)
        return briefing.decision_in_words(scene, recent, legal)

    def note(self, index: int, /, **entries: str | int) -> None:
        """Attach texts and counts to a decision. Stored and recorded games keep them, and results
        add up the counts."""
        self._note_taker(index)(entries)

    def _note_taker(self, index: int) -> Callable[[Mapping[str, Any]], None]:
        """It still works after the call has returned."""
        _, seat, story = self._place(index)
        notes, step = notes_in(story), len(story.actions)
        return lambda entries: notes.append(new_note(step, seat, entries))

    def resample(self, index: int, seed: int | None = None) -> TwelveEnv:
        """An AEC env at this decision, in which all that the seat cannot know is dealt afresh.

        Without a seed, one is drawn from `rng(index)`.
        """
        game, seat, story = self._place(index)
        if seed is None:
            seed = int(self.rng(index).integers(2**63))
        if self.setup not in _fresh_envs:
            _fresh_envs[self.setup] = TwelveEnv(self.setup.game.name, **self.setup.options)
            _fresh_envs[self.setup].reset(0)
        # The world gets dicts of its own, which its user may write to.
        fresh = _fresh_envs[self.setup].clone()
        return fresh.world_around(game, story, seat, checked_seed(seed))


class Endings(Situations):
    """The games that have just ended, once for each seat that the agent held in them."""

    @cached_property
    def reward(self) -> Array:
        """Each seat's win reward, or its lead in points under `reward="margin"`."""
        self._require_open()
        payoffs: Array = single.outcomes(self._games[self._rows]).payoffs
        return payoffs[np.arange(len(self)), self._seats]

    @cached_property
    def truncated(self) -> Array:
        """Whether each game was cut off by `max_turns`."""
        self._require_open()
        cut_off: Array = self._games["status"][self._rows] == Status.TRUNCATED
        return cut_off
