"""Rebuilds the events of a game by replaying it, and works out which of them each seat saw.

The engine keeps only the events of the last action, so that history costs nothing during play. An
event is something like a draw or a move. Its `Account` says what its numbers mean and who sees it.
"""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from twelve.envs.core import single
from twelve.envs.core.events import Account, Shown
from twelve.envs.core.state import NOBODY, State
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.records import from_bytes
from twelve.envs.options import Setup

# A game starts from a seed that deals it, or from the bytes of a valid game record. A game record
# is the NumPy record of one game's true state.
Start: TypeAlias = int | bytes


class GameEvent(NamedTuple):
    """One thing that happened. Seats are numbered from `player_0`, whoever the viewer is."""

    turn: int
    seat: int  # who did it
    event: str  # what kind of event it is, such as "draw"
    subjects: tuple[str, ...]  # what it is about, such as cards; empty if hidden from the viewer
    other: int | None  # the seat that was stolen from or looked at
    number: int | None  # the points scored, or the number of cards looked at
    is_first: bool  # whether it is the first event that its action caused

    def to_json(self) -> dict[str, Any]:
        """Return the event as agents get it. `is_first` is left out, since only logs need it."""
        return {
            "turn": self.turn,
            "seat": self.seat,
            "event": self.event,
            "subjects": list(self.subjects),
            "other": self.other,
            "number": self.number,
        }


def games_at(setup: Setup, start: Start) -> Array:
    """Return an array of one game record, as it is at `start`, before any action is played."""
    if isinstance(start, bytes):
        games = from_bytes(start, setup.game.state)
        if not setup.is_symmetric:  # The record may have been loaded before the agents sat down.
            games["sees"] = setup.blank["sees"]
        return games
    games = setup.new_games(1)
    single.deal(games, setup.blank, np.uint64(start))
    return games


def stored(setup: Setup, start: Start) -> int | dict[str, Any]:
    """Return a start as files store it: a seed unchanged, and a game record as a JSON dict."""
    from twelve.envs import positions  # pydantic is slow to import

    if isinstance(start, int):
        return start
    return positions.dump(setup, games_at(setup, start))


def _shown_to(viewer: int, sees: str, event: GameEvent, account: Account) -> Shown:
    """Return how much of an event the seat `viewer` sees. `sees` is that seat's option."""
    if sees == "blind":
        # Even whose turn it is, followed by a death, would tell who attacked whom. So a blind seat
        # is told only what it did itself, and not what it saw when it looked at another seat.
        if event.seat != viewer:
            return Shown.NOTHING
        return Shown.THAT_IT_HAPPENED if account.detail == "seat" else Shown.EVERYTHING
    is_witness = account.detail == "witness" and event.other == viewer  # as a theft's victim
    if event.seat == viewer or is_witness or (sees == "all" and account.is_held):
        return Shown.EVERYTHING
    return account.shown


def seen_by_all(
    setup: Setup, game_events: list[GameEvent], viewers: Collection[int]
) -> list[GameEvent]:
    """Return the events, keeping only what every one of `viewers` saw.

    A hidden event loses its `subjects`. It is dropped if the viewers may not even know that it
    happened.

    Args:
        setup: The game and its options, with `sees` by seat.
        game_events: Events in order. They must not begin or end in the middle of an action.
        viewers: The seats that look on. If there are none, nothing is hidden.
    """
    accounts = setup.game.all_accounts
    seen = []
    first_was_dropped = False
    for event in game_events:
        account = accounts[event.event]
        if first_was_dropped:
            # The action's first event was dropped, so mark this one as the first. Otherwise a
            # viewer could tell that an event is missing.
            event = event._replace(is_first=True)
            first_was_dropped = False
        shown = [_shown_to(viewer, setup.sees[viewer], event, account) for viewer in viewers]
        if Shown.NOTHING in shown:
            first_was_dropped = event.is_first
        elif Shown.THAT_IT_HAPPENED in shown:
            seen.append(event._replace(subjects=()))
        else:
            seen.append(event)
    return seen


class Chronicle:
    """Replays a game one action at a time, and collects its events.

    An action is forced if it is the only legal one, and the chronicle plays those itself. Any other
    action is a decision, which the caller supplies to `follow`.

    Args:
        setup: The game and its options.
        start: Where the replay begins.
        past: The events before `start`, if any are known. New events are appended to this list.

    Attributes:
        games: An array of one game record, as far as it has been replayed.
        game_events: All events so far, with every secret.
        movers: The seat that made each decision.
        event_counts: How many events came before each decision, and lastly how many there are now.
    """

    def __init__(self, setup: Setup, start: Start, past: list[GameEvent] | None = None) -> None:
        self.setup = setup
        self.games = games_at(setup, start)
        self.game_events = past or []
        self.movers: list[int] = []
        self._game: State = self.games[0]
        self._accounts = list(setup.game.all_accounts.items())  # indexed by an event's code
        # For each viewer, the events that it saw, and how many of `game_events` those cover.
        self._seen: dict[int, tuple[list[GameEvent], int]] = {}
        self._play_forced_actions()
        self.event_counts = [len(self.game_events)]

    def follow(self, actions: Iterable[int]) -> None:
        """Play further decisions. They must be legal, which is not checked."""
        for action in actions:
            self.movers.append(int(self._game.seat))
            self._play(action)
            self._play_forced_actions()
            self.event_counts.append(len(self.game_events))

    def seen_by(self, viewer: int | None) -> list[GameEvent]:
        """Return the events as a seat saw them, or with every secret if `viewer` is None.

        Each call extends and returns the same list, so do not change it.
        """
        if viewer is None:
            return self.game_events
        seen, covered = self._seen.get(viewer, ([], 0))
        seen += seen_by_all(self.setup, self.game_events[covered:], [viewer])
        self._seen[viewer] = (seen, len(self.game_events))
        return seen

    def _play_forced_actions(self) -> None:
        while self._game.legal_count == 1:
            self._play(int(self._game.legal_actions[0]))

    def _play(self, action: int) -> None:
        """Play exactly one action, and decode the events that it left in the game record."""
        game = self._game
        turn = int(game.turn)  # It is read first, since the action may end the turn.
        single.resolve(self.games, action, False)  # False stops it before any forced action.
        noted = game.events[: game.event_count].tolist()
        for index, (code, seat, subject, detail) in enumerate(noted):
            name, account = self._accounts[code]
            subjects = self._subjects(account, subject, detail)
            other = detail if account.detail in ("seat", "witness") else None
            number = detail if account.detail == "number" else None
            if account.seen:
                number = len(subjects)
            event = GameEvent(turn, seat, name, subjects, other, number, is_first=index == 0)
            self.game_events.append(event)

    def _subjects(self, account: Account, subject: int, detail: int) -> tuple[str, ...]:
        """Return the names of the things that an event is about."""
        codes: Iterable[int]
        if account.seen:
            # A look at a hand or a deck shows more cards than a stored event has room for, so they
            # are read from the game record.
            codes = account.seen(self._game, detail)
        elif account.detail == "subject":
            codes = (subject, detail)
        else:
            codes = (subject,)
        names = account.names or self.setup.game.kind_names
        return tuple(names[code] for code in codes if code != NOBODY)
