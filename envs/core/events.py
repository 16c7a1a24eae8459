"""Events, such as a draw or a theft: how the rules record them, and which seats see them.

While an action is carried out, the rules call `note` to write each event as four small numbers into
the game record, the NumPy record of the game's true state. An `Account` for each type of event says
how to read those numbers and put them into words.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Any, Literal

import numpy as np

from twelve.envs.core.state import State
from twelve.envs.jit.compiled import compiled
from twelve.envs.jit.records import as_index


class Event(IntEnum):
    """The events that all games share. A game numbers its own from `FIRST_OWN_EVENT`."""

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
    """How much of an event the other seats see. The event's own seat sees all of it."""

    NOTHING = auto()
    THAT_IT_HAPPENED = auto()  # The event is public, but its subjects (the cards) are not.
    EVERYTHING = auto()


@dataclass(frozen=True)
class Account:
    """Describes one type of event: who sees it, what its numbers mean, and its sentence in a log.

    An event's subjects are the things that it is about, which are usually cards.

    Attributes:
        sentence: A format string. It may use {who} (the seat), {other} (a second seat), {turn},
            {number}, {event} (its name), each subject by position, and {cards}. {cards} lists all
            the subjects, or is a count such as "2 cards" for a seat that did not see them.
        shown: How much the other seats see. By default the event is secret.
        names: The name of each possible subject. By default subjects are kinds of card.
        detail: What the `detail` passed to `note` means: another "seat", a "witness" (another seat,
            which sees the subjects too), a "number" such as points, or a second "subject".
        seen: For an event in which a seat looks at cards, a function of the game record and the
            detail that returns those cards. It is called after the action, so the same action must
            not move them.
        merges: Whether several such events in a row share one sentence.
        is_held: Whether the seat holds the subjects afterwards, so that a seat which sees all hands
            and secrets sees them too.
    """

    sentence: str = "{who}: {event} ({cards})."
    shown: Shown = Shown.NOTHING
    names: Sequence[str] | None = None
    detail: Literal["seat", "witness", "number", "subject"] | None = None
    seen: Callable[[Any, int], Iterable[int]] | None = None
    merges: bool = False
    is_held: bool = False


def _top_of_deck(game: State, depth: int) -> Iterable[int]:
    """Return the top `depth` cards of the deck, from the top down."""
    return game.deck[: game.deck_size][::-1][:depth]


def _hand(game: State, holder: int) -> Iterable[int]:
    """Return the kind of each card in the hand of `holder`."""
    return np.arange(game.hands.shape[1]).repeat(game.hands[holder])


_OPEN = Shown.EVERYTHING
_FACE_DOWN = Shown.THAT_IT_HAPPENED
ACCOUNTS: dict[int, Account] = {
    Event.TURN: Account("Turn {turn}: {who}.", _OPEN),
    Event.DRAW: Account("{who} draws {cards}.", _FACE_DOWN, merges=True, is_held=True),
    Event.DISCARD: Account("{who} discards {cards}.", _OPEN, merges=True),
    Event.PLAY: Account("{who} plays {cards}.", _OPEN, merges=True),
    Event.RESHUFFLE: Account("The discard pile is shuffled into a new deck.", _OPEN),
    Event.STEAL: Account(
        "{who} steals {cards} from {other}.", _FACE_DOWN, detail="witness", is_held=True
    ),
    Event.OFFER: Account("{who} picks up {cards} to keep one.", _FACE_DOWN, merges=True),
    Event.KEEP: Account("{who} keeps {cards}.", _FACE_DOWN, is_held=True),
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
    """Append an event to the game record's list for the current action.

    Never note a pass. A seat that has no other legal action passes automatically, and the log must
    look the same when a seat chooses to pass. Otherwise it would reveal that the seat holds a
    playable card.

    Args:
        game: The game record.
        event: An `Event`, or one of the game's own.
        seat: The seat that acts, or that the event happens to.
        subject: The card or other thing that it is about, or `NOBODY`.
        detail: One more number, whose meaning the event's `Account` gives, or `NOBODY`.
    """
    entry = game.events[as_index(game.event_count)]
    game.event_count += 1
    entry[0] = event
    entry[1] = seat
    entry[2] = subject
    entry[3] = detail
