"""Builds a game's logs when somebody first reads them, and caches them.

A log lists what some seats saw of a game, as sentences or as JSON events. It is made from a
`Chronicle`, which replays the game to recover its events.

A game may be a fork of another, its parent. A clone is a fork with the parent's whole past. A world
is a fork in which all that one seat cannot know is dealt afresh, so its past is only what that seat
saw. A decision is an action that a seat chose from several legal ones. A fork copies the beginning
of its parent's logs. So a search that reads a log in a new fork at every step copies a few lists,
and does not replay the game each time.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from twelve.envs.options import Setup
from twelve.envs.render.history import Chronicle, GameEvent, Start, seen_by_all

# Returns the events that came before a game's start.
Past: TypeAlias = Callable[[], list[GameEvent]]
# Turns the events between two decisions into a log's entries. Its last argument counts the cards
# played so far by kind, and it may update those counts. Where cards of one kind have different
# printed names, the count decides which name is shown.
Formatter: TypeAlias = Callable[[Setup, list[GameEvent], dict[str, int]], Iterable[Any]]

_MAX_ANCESTORS = 32  # Older ancestors are released, so that a long chain cannot fill the memory.
_LOCK = threading.RLock()  # Forks in several threads may share a parent.


class _Bookmark(NamedTuple):
    """Where a log stood when one decision was due."""

    length: int
    cards_played: dict[str, int]


class _Log(NamedTuple):
    entries: list[Any]
    bookmarks: list[_Bookmark]  # one before each decision so far, and one for the present


def _unformatted(
    setup: Setup, game_events: list[GameEvent], cards_played: dict[str, int]
) -> list[GameEvent]:
    """Return the events unchanged, for a log whose entries are the events themselves."""
    return game_events


class Logs:
    """All the logs of one game, which catch up with the game whenever one is read.

    Args:
        setup: The game and its options.
        start: The seed or the game record from which the game began.
        actions: The game's decisions. The caller goes on appending to this same array.
        past: Returns the events before `start`. A fork takes those from its parent instead.
    """

    def __init__(self, setup: Setup, start: Start, actions: bytearray, past: Past) -> None:
        self._setup = setup
        self._start = start
        self._actions = actions
        self._past = past
        self._actions_before_start = 0  # A clone's `actions` begin with its parent's.
        self._parent: Logs | None = None
        self._chronicle: Chronicle | None = None
        self._logs: dict[tuple[Formatter, frozenset[int]], _Log] = {}  # by format and viewers

    def fork_from(self, parent: "Logs", record: bytes, viewer: int | None) -> None:
        """Make this game a fork of `parent`, at the point that the parent has now reached.

        Args:
            parent: The logs of the game that is forked.
            record: The bytes of the fork's game record, which become its start.
            viewer: For a world, the seat whose knowledge it keeps. For a clone, None.
        """
        self._start = record
        self._actions_before_start = len(self._actions)
        self._parent = parent
        self._fork_decision = len(parent._actions) - parent._actions_before_start
        self._fork_viewer = viewer

    def chronicle(self) -> Chronicle:
        """Return the game's chronicle, replayed up to the latest action."""
        with _LOCK:
            if self._chronicle is None:
                self._start_missing_chronicles()
            assert self._chronicle is not None
            followed = self._actions_before_start + len(self._chronicle.movers)
            self._chronicle.follow(self._actions[followed:])
            return self._chronicle

    def past(self) -> list[GameEvent]:
        """Return the events that came before this game's start."""
        return self.chronicle().game_events[: self._past_length]

    def read(self, formatter: Formatter, viewer: int | None) -> list[Any]:
        """Return a seat's log, or one with every secret if `viewer` is None.

        Each call extends and returns the same list, so do not change it.
        """
        viewers = frozenset(() if viewer is None else (viewer,))
        with _LOCK:
            return self._log(formatter, viewers).entries

    def length_at_last_decision(self, formatter: Formatter, seat: int) -> int:
        """Return how many entries a seat's log had when that seat last made a decision.

        The search goes back through the game's ancestors, but not past a world that was dealt for
        another seat: that seat must not learn when `seat` had a choice, which would hint at the
        cards that `seat` held. If it finds no decision, the answer is the length at the start of
        the oldest game searched, or 0 if that has no past.
        """
        viewers = frozenset((seat,))
        with _LOCK:
            logs = self
            decision_count = len(self.chronicle().movers)
            while True:
                movers = logs.chronicle().movers
                bookmarks = logs._log(formatter, viewers).bookmarks
                for decision in reversed(range(decision_count)):
                    if movers[decision] == seat:
                        return bookmarks[decision].length
                if logs._parent is None or logs._fork_viewer not in (None, seat):
                    return bookmarks[0].length if logs._past_length else 0
                decision_count = logs._fork_decision
                logs = logs._parent

    def _lineage(self) -> Iterator["Logs"]:
        """Yield this game's logs, then its parent's, and so on."""
        logs: Logs | None = self
        while logs is not None:
            yield logs
            logs = logs._parent

    def _start_missing_chronicles(self) -> None:
        """Start this game's chronicle, after those of any ancestors that have none yet.

        This is a loop because a chain of forks can be longer than Python's recursion limit.
        """
        unstarted = []
        for logs in self._lineage():
            if logs._chronicle is not None:
                break
            unstarted.append(logs)
        for logs in reversed(unstarted):
            logs._start_chronicle()

    def _start_chronicle(self) -> None:
        if self._parent is None:
            past = self._past()
        else:
            past, _ = self._inherited(_unformatted, frozenset())
        self._chronicle = Chronicle(self._setup, self._start, past)
        self._past_length = len(past)
        # An ancestor's chronicle holds its whole past, so the oldest one kept needs no parent.
        oldest_kept = next(islice(self._lineage(), _MAX_ANCESTORS, None), None)
        if oldest_kept is not None:
            oldest_kept._parent = None

    def _inherited(
        self, formatter: Formatter, viewers: frozenset[int]
    ) -> tuple[list[Any], dict[str, int]]:
        """Return a copy of the parent's entries up to the fork, and the cards played by then."""
        assert self._parent is not None
        if self._fork_viewer is not None:
            viewers |= {self._fork_viewer}
        if len(viewers) > 2 and self._setup.is_symmetric:
            # If all seats see alike, a hidden event is seen by all of them or by at most two, as
            # the thief and the victim of a theft. So any three or more have the same events in
            # common, and one cached log serves all such groups.
            viewers = frozenset(range(self._setup.players))
        log = self._parent._log(formatter, viewers)
        bookmark = log.bookmarks[self._fork_decision]
        return log.entries[: bookmark.length], bookmark.cards_played

    def _log(self, formatter: Formatter, viewers: frozenset[int]) -> _Log:
        """Return the log of what every one of `viewers` saw, brought up to date.

        With no viewers, nothing is hidden. There are several viewers when a world takes its past
        from its parent. That past has only what was seen both by the log's reader and by the seat
        for which the world was dealt.
        """
        chronicle = self.chronicle()
        log = self._logs.get((formatter, viewers))
        if log is not None:
            cards_played = log.bookmarks[-1].cards_played
            events_done = chronicle.event_counts[len(log.bookmarks) - 1]
        elif self._parent is not None:
            entries, cards_played = self._inherited(formatter, viewers)
            log = _Log(entries, [])
            events_done = self._past_length
        else:
            log = _Log([], [])
            cards_played = {}
            events_done = 0

        for event_count in chronicle.event_counts[len(log.bookmarks) :]:
            new_events = chronicle.game_events[events_done:event_count]
            seen = seen_by_all(self._setup, new_events, viewers)
            cards_played = cards_played.copy()  # Earlier bookmarks must keep their own counts.
            log.entries.extend(formatter(self._setup, seen, cards_played))
            log.bookmarks.append(_Bookmark(len(log.entries), cards_played))
            events_done = event_count
        self._logs[formatter, viewers] = log
        return log
