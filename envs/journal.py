"""Keeps the history of games in progress, which their game records (true states) do not hold.

A `Story` is one game's start and actions. Events and sentences are rebuilt from those by replaying
the game, and only if somebody asks. A story also carries what agents remember during the game, and
the listeners (callbacks) to call when it ends. A `Journal` keeps the stories of a whole array of
games.
"""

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

Memory: TypeAlias = dict[Any, Any]  # What one agent remembers in one seat of one game.
Stories: TypeAlias = Callable[[int], "Story"]  # Returns the story of the game in a given row.
# Called as `listener(setup, games, rows, seats, stories)` when the games in `games[rows]` have
# ended. `seats[i]` is the seat with which the listener was registered in the game in `rows[i]`.
Listener: TypeAlias = Callable[[Setup, Array, Array, Array, Stories], None]

_FIRST_CAPACITY = 256  # actions for each game


class Story:
    """One game's start and actions, from which its events and sentences are rebuilt on demand.

    Args:
        setup: The game with its player count and options, with `sees` by seat.
        start: The seed that the game was dealt from, or the bytes of its first game record.
        past: A function that returns the events from before `start`. By default there are none.

    Attributes:
        actions: The actions chosen so far. Whoever plays the game appends to it.
        memories: What agents remember, by the agent's name and its seat.
        listeners: The pairs of a listener and a seat to notify when the game ends. It is a dict
            only to serve as an ordered set.
    """

    def __init__(self, setup: Setup, start: Start, past: Past = list) -> None:
        self.setup = setup
        self.start = start
        self._past = past
        self.actions = bytearray()
        self.memories: dict[tuple[str, int], Memory] = {}
        self.listeners: dict[tuple[Listener, int], None] = {}
        self._logs = Logs(setup, start, self.actions, past)
        # For each viewer, the list that `events` returns and how many events were put into it.
        self._events: dict[int, tuple[list[dict[str, Any]], int]] = {}

    def chronicle(self) -> Chronicle:
        """Return an object that lists the game's events so far, with every secret."""
        return self._logs.chronicle()

    def sentences(self, viewer: int | None) -> list[str]:
        """Return the game so far in words, as the seat `viewer` saw it. None sees every secret."""
        return self._logs.read(sentences, viewer)

    def latest_sentences(self, seat: int, least: int) -> list[str]:
        """Return the sentences that `seat` has seen since its last decision.

        If those are fewer than `least`, earlier ones are added to make up that number.
        """
        log = self.sentences(seat)
        last_decision = self._logs.length_at_last_decision(sentences, seat)
        start = min(last_decision, len(log) - least)
        return log[max(start, 0) :]

    def events(self, viewer: int) -> list[dict[str, Any]]:
        """Return the events that the seat `viewer` has seen, as dicts that are ready for JSON.

        Every call returns the same list, extended by the new events. The caller may change the
        list, but not the dicts in it, which copies of this game share.
        """
        seen = self._logs.read(_as_json, viewer)
        events, already_added = self._events.get(viewer, ([], 0))
        # A search calls this once on each of many games, so the needless `seen[0:]` is avoided.
        events += seen[already_added:] if already_added else seen
        self._events[viewer] = events, len(seen)
        return events

    def clone(self, record: bytes) -> "Story":
        """Return an independent story for a copy of the game, whose game record is now `record`.

        The memories are copied. The listeners are not, since they wait for the original to end.
        """
        clone = Story(self.setup, self.start, self._past)
        clone.actions += self.actions
        clone._logs.fork_from(self._logs, record, None)
        if self.memories:
            clone.memories = copy.deepcopy(self.memories)
        return clone

    def dealt_around(self, viewer: int, start: bytes) -> "Story":
        """Return the story for a copy of the game with all that `viewer` does not know redealt.

        The story starts from `start`, the game record of that copy. Of the earlier events, it has
        only what `viewer` saw.
        """
        story = Story(self.setup, start)
        story._logs.fork_from(self._logs, start, viewer)
        story._past = story._logs.past
        return story

    def __reduce__(self) -> tuple[Any, ...]:
        # In a story from `dealt_around`, `_past` refers to the real game. The events are listed
        # now, so that none of the real game's secrets go into the pickle.
        past = _missing_past if self._past is _missing_past else partial(list, self._past())
        state = {"actions": self.actions, "memories": self.memories}
        return Story, (self.setup, self.start, past), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.actions += state["actions"]  # It is extended in place, since `_logs` refers to it.
        self.memories = state["memories"]


def _as_json(setup: Setup, seen: list[GameEvent], played: dict[str, int]) -> Iterable[Any]:
    """Convert events to dicts. It has the arguments of `sentences`, as `Logs.read` requires."""
    return map(GameEvent.to_json, seen)


def _missing_past() -> list[GameEvent]:
    """Stand in for the `past` of a game whose first actions were not kept."""
    raise TwelveError(
        "this game began before the batch kept its history; let the agent act from the first "
        "step, or make the batch with record=True"
    )


def tell_endings(setup: Setup, games: Array, stories: dict[int, Story]) -> None:
    """Call each listener of these finished games once, with all the games and seats it awaits.

    Args:
        setup: The game with its player count and options.
        games: An array of game records, which has each finished game as it ended.
        stories: The story of each finished game, by its row in `games`.
    """
    subscriptions: dict[Listener, list[tuple[int, int]]] = defaultdict(list)
    for row, story in stories.items():
        for listener, seat in story.listeners:
            subscriptions[listener].append((row, seat))
    for listener, rows_and_seats in subscriptions.items():
        rows, seats = np.array(rows_and_seats).T.copy()  # The copy makes each of them contiguous.
        listener(setup, games, rows, seats, stories.__getitem__)


class Journal:
    """The stories of an array of `size` games.

    The actions collect in one array, which compiled code can fill. A game's `Story` object is made
    only when somebody asks for it.

    Attributes:
        trails: The actions of each row's game. It has no columns until `keep_actions` is called.
        lengths: How many actions each row has.
        focal_seats: The seat from which the option `sees` is counted in each row's game. A caller
            that moves its agents between seats writes to it.
    """

    def __init__(self, setup: Setup, size: int) -> None:
        self.setup = setup
        self.trails = np.zeros((size, 0), np.uint8)
        self.lengths = np.zeros(size, np.int64)
        self.focal_seats = np.zeros(size, np.int64)
        self._seeds = np.zeros(size, np.uint64)
        self._is_complete = np.zeros(size, bool)  # Whether actions were kept from the game's start.
        self._stories: dict[int, Story] = {}

    @property
    def keeps_actions(self) -> bool:
        """Whether `keep_actions` has been called."""
        return bool(self.trails.shape[1])

    def keep_actions(self) -> None:
        """Start to keep actions. Only the games that begin from now on have a complete history."""
        if not self.keeps_actions:
            self.make_room()

    def make_room(self) -> None:
        """Double the number of actions that each row can hold. This replaces the array."""
        extra_columns = max(self.trails.shape[1], _FIRST_CAPACITY)
        self.trails = np.pad(self.trails, ((0, 0), (0, extra_columns)))

    def begin(self, rows: Array, seeds: Array) -> None:
        """Start new stories in `rows`, for games that were dealt from `seeds[rows]`."""
        self._seeds[rows] = seeds[rows]
        self.lengths[rows] = 0
        self._is_complete[rows] = self.keeps_actions
        if self._stories:
            for row in rows.tolist():
                self._stories.pop(row, None)

    def begin_at(self, row: int, record: bytes) -> None:
        """After `begin`, make the story in `row` start from a game record in place of its seed."""
        self._stories[row] = Story(self._setup_in(row), record)

    def _setup_in(self, row: int) -> Setup:
        return self.setup.rotated(self.focal_seats[row])

    def add_actions(self, rows: Array, actions: Array) -> None:
        """Append `actions[i]` to the story in `rows[i]`, for each i."""
        if self.lengths.max() == self.trails.shape[1]:
            self.make_room()
        self.trails[rows, self.lengths[rows]] = actions
        self.lengths[rows] += 1

    def actions(self, row: int) -> bytes:
        """Return the actions of the game in `row`, a byte each."""
        return self.trails[row, : self.lengths[row]].tobytes()

    def story(self, row: int) -> Story:
        """Return the story of the game in `row`, brought up to date with its latest actions."""
        story = self._stories.get(row)
        if story is None:
            past = list if self._is_complete[row] else _missing_past
            story = Story(self._setup_in(row), int(self._seeds[row]), past)
            self._stories[row] = story
        story.actions += self.trails[row, len(story.actions) : self.lengths[row]].tobytes()
        return story

    def stories_in_use(self, rows: Iterable[int]) -> dict[int, Story]:
        """Return, by row, the stories that have already been made for any of `rows`.

        Only those can have memories or listeners.
        """
        return {row: self.story(row) for row in rows if row in self._stories}
