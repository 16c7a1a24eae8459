"""What is kept beside a game's record: its course so far, and what agents remember of it."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.envs.render.history import Chronicle, GameEvent, Start
from twelve.envs.render.logs import Logs, Past
from twelve.envs.render.narration import sentences
from twelve.support.errors import TwelveError

Memory: TypeAlias = dict[Any, Any]
Stories: TypeAlias = Callable[[int], "Story"]  # by row
# Told of games that have ended: the table, the games, some rows, a seat in each, and their stories.
Listener: TypeAlias = Callable[[Setup, Array, Array, Array, Stories], None]
_FIRST_CAPACITY = 256


class Story:
    """One game's start and actions. Its events and sentences are worked out when asked for.

    `past` gives what was seen before `start`.
    """

    def __init__(self, setup: Setup, start: Start, past: Past = list) -> None:
        self.setup, self.start, self._past = setup, start, past
        self.actions = bytearray()
        self.memories: dict[tuple[str, int], Memory] = {}  # by agent's name and seat
        self.listeners: dict[tuple[Listener, int], None] = {}  # each with its seat, in order
        self._logs = Logs(setup, start, self.actions, past)
        self._events: dict[int, tuple[list[dict[str, Any]], int]] = {}

    def chronicle(self) -> Chronicle:
        return self._logs.chronicle()

    def sentences(self, viewer: int | None) -> list[str]:
        return self._logs.read(sentences, viewer)

    def latest_sentences(self, seat: int, least: int) -> list[str]:
        """All since the seat's last decision, and at `least` so many."""
        told = self.sentences(seat)
        start = self._logs.length_at_last_decision(sentences, seat)
        return told[max(min(start, len(told) - least), 0) :]

    def events(self, viewer: int) -> list[dict[str, Any]]:
        """The same list at each call, grown. It is the reader's own, but worlds share its dicts."""
        seen = self._logs.read(_as_json, viewer)
        events, told = self._events.get(viewer, ([], 0))
        events += seen[told:] if told else seen  # a new world is spared a second copy
        self._events[viewer] = events, len(seen)
        return events

    def clone(self, record: bytes) -> "Story":
        """From the game's present `record`. Listeners stay: a copy's ending is not their game's."""
        twin = Story(self.setup, self.start, self._past)
        twin.actions += self.actions
        twin._logs.fork_from(self._logs, record, None)
        if self.memories:
            twin.memories = copy.deepcopy(self.memories)
        return twin

    def dealt_around(self, viewer: int, start: bytes) -> "Story":
        """For a world in which only what `viewer` saw is true."""
        world = Story(self.setup, start)
        world._logs.fork_from(self._logs, start, viewer)
        world._past = world._logs.past
        return world

    def __reduce__(self) -> tuple[Any, ...]:
        # The past is worked out now, so that a dealt world takes nothing of the real game along.
        past = _unseen if self._past is _unseen else partial(list, self._past())
        kept = {"actions": self.actions, "memories": self.memories}
        return Story, (self.setup, self.start, past), kept

    def __setstate__(self, kept: dict[str, Any]) -> None:
        self.actions += kept["actions"]
        self.memories = kept["memories"]


def _as_json(setup: Setup, seen: list[GameEvent], played: dict[str, int]) -> Iterable[Any]:
    return map(GameEvent.to_json, seen)


def _unseen() -> list[GameEvent]:
    raise TwelveError(
        "this game began before the batch kept its history; let the agent act from the first "
        "step, or make the batch with record=True"
    )


def tell_endings(setup: Setup, games: Array, stories: dict[int, Story]) -> None:
    """Call each listener of these finished games once, with all of its seats."""
    places: dict[Listener, list[tuple[int, int]]] = defaultdict(list)
    for row, story in stories.items():
        for listener, seat in story.listeners:
            places[listener].append((row, seat))
    for listener, pairs in places.items():
        rows, seats = np.array(pairs).T.copy()
        listener(setup, games, rows, seats, stories.__getitem__)


class Journal:
    """The stories of many games. Actions collect in one array, which compiled code can fill."""

    def __init__(self, setup: Setup, size: int) -> None:
        self.setup = setup
        self.trails = np.zeros((size, 0), np.uint8)  # has no room until `keep_actions`
        self.lengths = np.zeros(size, np.int64)
        self._seeds = np.zeros(size, np.uint64)
        self._is_whole = np.zeros(size, bool)
        self._stories: dict[int, Story] = {}

    @property
    def keeps_actions(self) -> bool:
        return bool(self.trails.shape[1])

    def keep_actions(self) -> None:
        """Takes effect for the games that begin from now on."""
        if not self.keeps_actions:
            self.make_room()

    def make_room(self) -> None:
        more = max(self.trails.shape[1], _FIRST_CAPACITY)
        self.trails = np.pad(self.trails, ((0, 0), (0, more)))

    def begin(self, rows: Array, seeds: Array) -> None:
        """New games are dealt in `rows`. `seeds` has one for every row of the journal."""
        self._seeds[rows], self.lengths[rows] = seeds[rows], 0
        self._is_whole[rows] = self.keeps_actions
        if self._stories:
            for row in rows.tolist():
                self._stories.pop(row, None)

    def begin_at(self, row: int, record: bytes) -> None:
        """The game that has just begun in `row` starts from a position instead."""
        self._stories[row] = Story(self.setup, record)

    def note(self, rows: Array, actions: Array) -> None:
        if self.lengths.max() == self.trails.shape[1]:
            self.make_room()
        self.trails[rows, self.lengths[rows]] = actions
        self.lengths[rows] += 1

    def actions(self, row: int) -> bytes:
        return self.trails[row, : self.lengths[row]].tobytes()

    def story(self, row: int) -> Story:
        if (story := self._stories.get(row)) is None:
            past = list if self._is_whole[row] else _unseen
            story = self._stories[row] = Story(self.setup, int(self._seeds[row]), past)
        story.actions += self.trails[row, len(story.actions) : self.lengths[row]].tobytes()
        return story

    def stories_in_use(self, rows: Iterable[int]) -> dict[int, Story]:
        return {row: self.story(row) for row in rows if row in self._stories}
