"""What happened in a game, rebuilt on demand from its start and its actions."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from twelve.envs.core import single
from twelve.envs.core.events import Account, Shown
from twelve.envs.core.state import NOBODY, State
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.records import from_bytes
from twelve.envs.options import Setup

Start: TypeAlias = int | bytes  # a seed to deal from, or a checked record


class GameEvent(NamedTuple):
    """One event, with names. Seats are absolute."""

    turn: int
    seat: int
    event: str
    subjects: tuple[str, ...]  # empty when the viewer did not see them
    other: int | None  # the seat stolen from or looked at
    number: int | None  # points scored, or cards looked at
    is_first: bool  # of the events of one action

    def to_json(self) -> dict[str, Any]:
        turn, seat, event, subjects, other, number, _ = self
        return {
            "turn": turn,
            "seat": seat,
            "event": event,
            "subjects": list(subjects),
            "other": other,
            "number": number,
        }


def games_at(setup: Setup, start: Start) -> Array:
    """One game as it starts, before any forced action."""
    if isinstance(start, bytes):
        return from_bytes(start, setup.game.state)
    games = setup.new_games(1)
    single.deal(games, setup.blank, np.uint64(start))
    return games


def stored(setup: Setup, start: Start) -> int | dict[str, Any]:
    """A start as files keep it: a seed, or a whole position."""
    from twelve.envs import positions  # pydantic is slow to import

    return start if isinstance(start, int) else positions.dump(setup, games_at(setup, start))


def seen_by_all(
    setup: Setup, game_events: list[GameEvent], viewers: Collection[int]
) -> list[GameEvent]:
    """What each of `viewers` saw of some whole actions' events."""
    accounts, seen, follows_a_secret = setup.game.all_accounts, [], False
    for each in game_events:
        account = accounts[each.event]
        if follows_a_secret:
            each, follows_a_secret = each._replace(is_first=True), False
        witness = each.other if account.detail == "witness" else None
        if account.shown is Shown.EVERYTHING or {each.seat, witness}.issuperset(viewers):
            seen.append(each)
        elif account.shown is Shown.THAT_IT_HAPPENED:
            seen.append(each._replace(subjects=()))
        else:
            follows_a_secret = each.is_first  # the next event must not show that one is missing
    return seen


class Chronicle:
    """Plays a game again one action at a time, forced ones included, and lists the events.

    `past` is what is known to have happened before `start`. The new events are added to that list.
    """

    def __init__(self, setup: Setup, start: Start, past: list[GameEvent] | None = None) -> None:
        self.setup, self.games = setup, games_at(setup, start)
        self.game_events = past or []
        self.movers: list[int] = []  # the seat that made each decision
        self._game: State = self.games[0]
        self._accounts = list(setup.game.all_accounts.items())
        self._seen: dict[int, tuple[list[GameEvent], int]] = {}  # and how many have been sifted
        self._resolve_forced()
        self.ends = [len(self.game_events)]  # of the events before each decision

    def follow(self, actions: Iterable[int]) -> None:
        """Go on with actions that are known to be legal."""
        for action in actions:
            self.movers.append(int(self._game.seat))
            self._resolve(action)
            self._resolve_forced()
            self.ends.append(len(self.game_events))

    def seen_by(self, viewer: int | None) -> list[GameEvent]:
        """The same list at each call, grown. `None` sees everything."""
        if viewer is None:
            return self.game_events
        seen, sifted = self._seen.get(viewer, ([], 0))
        seen += seen_by_all(self.setup, self.game_events[sifted:], [viewer])
        self._seen[viewer] = seen, len(self.game_events)
        return seen

    def _resolve_forced(self) -> None:
        while self._game.legal_count == 1:
            self._resolve(int(self._game.legal_actions[0]))

    def _resolve(self, action: int) -> None:
        game = self._game
        turn = int(game.turn)
        single.resolve(self.games, action, False)
        noted = game.events[: game.event_count].tolist()
        for index, (code, seat, subject, detail) in enumerate(noted):
            event, account = self._accounts[code]
            subjects = self._subjects(account, subject, detail)
            other = detail if account.detail in ("seat", "witness") else None
            number = detail if account.detail == "number" else None
            if account.seen:
                number = len(subjects)
            self.game_events.append(
                GameEvent(turn, seat, event, subjects, other, number, index == 0)
            )

    def _subjects(self, account: Account, subject: int, detail: int) -> tuple[str, ...]:
        names = account.names or self.setup.game.kind_names
        codes: Iterable[int] = (subject, detail) if account.detail == "subject" else (subject,)
        if account.seen:
            codes = account.seen(self._game, detail)
        return tuple(names[code] for code in codes if code != NOBODY)
