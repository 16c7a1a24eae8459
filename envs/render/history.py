"""What happened in a game, rebuilt on demand from its start and its actions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from twelve.envs.core import single
from twelve.envs.core.names import counted, listed
from twelve.envs.core.state import NOBODY, Event, State
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.records import from_bytes
from twelve.envs.options import Setup

_PRIVATE = {
    Event.DRAW,
    Event.STEAL,
    Event.OFFER,
    Event.KEEP,
    Event.NEW_FAVORITE,
    Event.LOOK_AT_DECK,
    Event.LOOK_AT_HAND,
    Event.LOOK_AT_FAVORITE,
    Event.LOOK_AT_FATE,
}
_AIMED_AT_A_SEAT = {Event.STEAL, Event.LOOK_AT_HAND, Event.LOOK_AT_FAVORITE}


@dataclass(frozen=True)
class Happening:
    """One event, with names. Passes are never events."""

    turn: int
    seat: int
    event: Event
    subjects: tuple[str, ...] = ()  # empty when the viewer did not see them
    other: int | None = None  # the seat stolen from or looked at
    number: int | None = None  # points scored, or cards looked at
    is_first: bool = True  # of the events of one action

    def seen_by(self, viewer: int | None) -> "Happening":
        """`None` sees everything."""
        witnesses = (None, self.seat, self.other if self.event == Event.STEAL else None)
        return (
            self
            if self.event not in _PRIVATE or viewer in witnesses
            else replace(self, subjects=())
        )


# A seed, a position's record, or a resampling: the real game's start and actions, the seat whose
# knowledge was kept, and the seed.
Start: TypeAlias = int | bytes | tuple["Start", bytes, int, np.uint64]


class Chronicle:
    """Plays a game again one action at a time, forced ones included, and lists the events."""

    def __init__(self, setup: Setup, start: Start) -> None:
        self.setup = setup
        self.happenings: list[Happening] = []
        self.decisions = 0
        self.games = setup.new_games(1)
        if isinstance(start, tuple):
            real_start, actions, viewer, seed = start
            real = Chronicle(setup, real_start)
            real.follow(actions)
            # Only what the viewer saw is true of the new world.
            self.happenings = real.seen_by(viewer)
            single.redeal(real.games, viewer, seed, self.games)
        elif isinstance(start, bytes):
            self.games = from_bytes(start, setup.game.state)
        else:
            single.deal(self.games, setup.blank, np.uint64(start))
        self.first: Array = setup.copy_of(self.games)
        self._resolve_forced()

    def follow(self, actions: Iterable[int]) -> None:
        """Go on with actions that are known to be legal."""
        for action in actions:
            self._resolve(action)
            self._resolve_forced()
            self.decisions += 1

    def seen_by(self, viewer: int | None) -> list[Happening]:
        return [happening.seen_by(viewer) for happening in self.happenings]

    def _resolve_forced(self) -> None:
        while self.games["option_count"][0] == 1:
            self._resolve(int(self.games["options"][0, 0]))

    def _resolve(self, action: int) -> None:
        turn = int(self.games["turn"][0])
        single.resolve(self.games, action, False)
        game: State = self.games[0]
        for index, (code, seat, subject, detail) in enumerate(
            game.events[: game.event_count].tolist()
        ):
            event = Event(code)
            subjects = tuple(self._subjects(game, event, subject, detail))
            number = detail if event in (Event.LABOR, Event.ADVENTURE) else None
            if event in (Event.LOOK_AT_DECK, Event.LOOK_AT_FATE, Event.LOOK_AT_HAND):
                number = len(subjects)
            other = detail if event in _AIMED_AT_A_SEAT else None
            self.happenings.append(
                Happening(turn, seat, event, subjects, other, number, index == 0)
            )

    def _subjects(self, game: Any, event: Event, subject: int, detail: int) -> list[str]:
        """A look is the last change to the cards in its action, so they are read from `game`."""
        kinds = self.setup.game.kind_names
        names = self.setup.game.subjects.get(event, kinds)
        if event == Event.LOOK_AT_DECK:
            return listed(game.deck, game.deck_size, kinds)[::-1][:detail]
        if event == Event.LOOK_AT_FATE:
            return listed(game.fate, game.fate_size, names)[::-1]
        if event == Event.LOOK_AT_HAND:
            return counted(game.hands[detail], kinds)
        if event == Event.ROLL:
            return [str(die) for die in (subject, detail) if die != NOBODY]
        if event == Event.ATTACK:
            return [names[subject], names[detail]]
        return [] if subject == NOBODY else [names[subject]]
