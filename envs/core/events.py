"""Events: what the rules note as they happen, and who gets to see each."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Any, Literal

import numpy as np

from twelve.envs.core.state import State
from twelve.envs.jit.compiled import compiled
from twelve.envs.jit.records import as_index


class Event(IntEnum):
    """The events of the shared code. A game numbers its own from `FIRST_OWN_EVENT`."""

    TURN = 0
    DRAW = 1
    DISCARD = 2
    PLAY = 3
    RESHUFFLE = 4
    STEAL = 5
    OFFER = 6
    KEEP = 7
    TAKE_DISCARD = 8
    LOOK_AT_DECK = 9
    LOOK_AT_HAND = 10


FIRST_OWN_EVENT = len(Event)


class Shown(Enum):
    """What an event shows to the seats other than the one that it is noted for."""

    NOTHING = auto()
    THAT_IT_HAPPENED = auto()  # all but its subjects
    EVERYTHING = auto()


@dataclass(frozen=True)
class Account:
    """How one kind of event is read and told. Unless it says otherwise, the event is secret.

    `sentence` may use {who}, {other}, {turn}, {number}, {event}, each subject by position, and
    {cards}: all the subjects, or "2 cards" for a seat that did not see them.
    """

    sentence: str = "{who}: {event} ({cards})."
    shown: Shown = Shown.NOTHING
    names: Sequence[str] | None = None  # of its subjects; by default the kinds of card
    # A witness is a seat that sees the subjects too.
    detail: Literal["seat", "witness", "number", "subject"] | None = None
    # For a look: the subjects, from the game and the detail. Nothing may move them in that action.
    seen: Callable[[Any, int], Iterable[int]] | None = None
    merges: bool = False  # whether several in a row share a sentence


def _top_of_deck(game: State, depth: int) -> Iterable[int]:
    return game.deck[: game.deck_size][::-1][:depth]


def _hand(game: State, holder: int) -> Iterable[int]:
    return np.arange(game.hands.shape[1]).repeat(game.hands[holder])


_OPEN, _FACE_DOWN = Shown.EVERYTHING, Shown.THAT_IT_HAPPENED
ACCOUNTS: dict[int, Account] = {
    Event.TURN: Account("Turn {turn}: {who}.", _OPEN),
    Event.DRAW: Account("{who} draws {cards}.", _FACE_DOWN, merges=True),
    Event.DISCARD: Account("{who} discards {cards}.", _OPEN, merges=True),
    Event.PLAY: Account("{who} plays {cards}.", _OPEN, merges=True),
    Event.RESHUFFLE: Account("The discard pile is shuffled into a new deck.", _OPEN),
    Event.STEAL: Account("{who} steals {cards} from {other}.", _FACE_DOWN, detail="witness"),
    Event.OFFER: Account("{who} picks up {cards} to keep one.", _FACE_DOWN, merges=True),
    Event.KEEP: Account("{who} keeps {cards}.", _FACE_DOWN),
    Event.TAKE_DISCARD: Account("{who} takes {cards} from the discard pile.", _OPEN),
    Event.LOOK_AT_DECK: Account(
        "{who} looks at the top of the deck and sees {cards}.", _FACE_DOWN, seen=_top_of_deck
    ),
    Event.LOOK_AT_HAND: Account(
        "{who} spies on {other}'s hand and sees {cards}.", _FACE_DOWN, detail="seat", seen=_hand
    ),
}


@compiled
def note(game: State, event: int, seat: int, subject: int, detail: int) -> None:
    """Passes are never noted: a pass would prove that the seat had a choice."""
    entry = game.events[as_index(game.event_count)]
    game.event_count += 1
    entry[0], entry[1], entry[2], entry[3] = event, seat, subject, detail
