"""A game's events and sentences by viewer, worked out once and only if somebody reads them.

A clone or a dealt world takes over what its parent has worked out. A search that reads in a new
one at each step therefore copies a few lists, and does not go through the game again.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, takewhile
from typing import Any, TypeAlias

from twelve.envs.options import Setup
from twelve.envs.render.history import Chronicle, GameEvent, Start, seen_by_all

Past: TypeAlias = Callable[[], list[GameEvent]]
# Turns whole actions' events into a log's entries. It may count the cards played in the dict.
Teller: TypeAlias = Callable[[Setup, list[GameEvent], dict[str, int]], Iterable[Any]]
_Marks: TypeAlias = list[tuple[int, dict[str, int]]]  # a log's length and counts, by decision
_ANCESTORS = 32  # that a game keeps alive, each with its lists
_READING = threading.RLock()  # worlds in several threads may have one parent


def _as_they_are(setup: Setup, seen: list[GameEvent], played: dict[str, int]) -> list[GameEvent]:
    return seen


class Logs:
    """Follows `actions` as they grow. `past` gives what was seen before `start`."""

    def __init__(self, setup: Setup, start: Start, actions: bytearray, past: Past) -> None:
        self._setup, self._start, self._actions, self._past = setup, start, actions, past
        self._skipped = 0  # the actions that came before the start
        self._parent: Logs | None = None
        self._chronicle: Chronicle | None = None
        self._logs: dict[tuple[Teller, frozenset[int]], tuple[list[Any], _Marks]] = {}

    def fork_from(self, parent: "Logs", record: bytes, viewer: int | None) -> None:
        """Start at `record` instead, after all that `viewer` has seen in `parent` so far."""
        self._start, self._skipped = record, len(self._actions)
        self._parent, self._forked_at = parent, len(parent._actions) - parent._skipped
        self._viewer = viewer

    def _lineage(self) -> Iterator["Logs"]:
        each: Logs | None = self
        while each:
            yield each
            each = each._parent

    def chronicle(self) -> Chronicle:
        with _READING:
            if self._chronicle is None:  # oldest first, since there may be too many to recurse
                for each in [*takewhile(lambda it: not it._chronicle, self._lineage())][::-1]:
                    each._open()
            assert self._chronicle is not None
            self._chronicle.follow(self._actions[self._skipped + len(self._chronicle.movers) :])
            return self._chronicle

    def _open(self) -> None:
        past = self._inherited(_as_they_are, frozenset())[0] if self._parent else self._past()
        self._chronicle, self._past_length = Chronicle(self._setup, self._start, past), len(past)
        if oldest := next(islice(self._lineage(), _ANCESTORS, None), None):
            oldest._parent = None  # its chronicle has all that it needs

    def past(self) -> list[GameEvent]:
        return self.chronicle().game_events[: self._past_length]

    def _inherited(self, tell: Teller, viewers: frozenset[int]) -> tuple[list[Any], dict[str, int]]:
        assert self._parent is not None
        if self._viewer is not None:
            viewers |= {self._viewer}
        if len(viewers) > 2:  # a secret has a seat and a witness at most, so one log serves all
            viewers = frozenset(range(self._setup.players))
        entries, marks = self._parent._log(tell, viewers)
        length, played = marks[self._forked_at]
        return entries[:length], played

    def _log(self, tell: Teller, viewers: frozenset[int]) -> tuple[list[Any], _Marks]:
        """Of what each of `viewers` saw. A world of a world has the past of two, and so on."""
        chronicle, key = self.chronicle(), (tell, viewers)
        if key in self._logs:
            entries, marks = self._logs[key]
            told, played = chronicle.ends[len(marks) - 1], marks[-1][1]
        elif self._parent:
            (entries, played), marks, told = self._inherited(tell, viewers), [], self._past_length
        else:
            entries, played, marks, told = [], {}, [], 0
        for end in chronicle.ends[len(marks) :]:
            seen = seen_by_all(self._setup, chronicle.game_events[told:end], viewers)
            entries += tell(self._setup, seen, played := played.copy())
            marks.append((len(entries), played))
            told = end
        self._logs[key] = entries, marks
        return entries, marks

    def read(self, tell: Teller, viewer: int | None) -> list[Any]:
        """The same list at each call, grown. `None` sees everything."""
        with _READING:
            return self._log(tell, frozenset(() if viewer is None else (viewer,)))[0]

    def length_at_last_decision(self, tell: Teller, seat: int) -> int:
        """Of that seat's log. A world knows of no other seat's decisions before it was dealt."""
        with _READING:
            logs, viewers, stop = self, frozenset((seat,)), len(self.chronicle().movers)
            while True:
                movers, marks = logs.chronicle().movers, logs._log(tell, viewers)[1]
                for decision in reversed(range(stop)):
                    if movers[decision] == seat:
                        return marks[decision][0]
                if logs._parent is None or logs._viewer not in (None, seat):
                    return marks[0][0] if logs._past_length else 0
                logs, stop = logs._parent, logs._forked_at
