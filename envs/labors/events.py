"""The events of Twelve Labors. All are public: its secrets are in the shared ones."""

from dataclasses import replace
from enum import IntEnum, auto

from twelve.envs.core import events
from twelve.envs.core.events import FIRST_OWN_EVENT, Account, Event, Shown
from twelve.envs.labors.cards import ADVENTURE_NAMES, LABOR_NAMES, SPACE_NAMES


class LaborsEvent(IntEnum):
    ROLL = FIRST_OWN_EVENT
    MOVE = auto()
    TRAVEL = auto()
    LABOR = auto()
    NEW_LABOR = auto()
    ADVENTURE = auto()
    NEW_ADVENTURE = auto()


_OPEN, _QUESTS, _FACES = Shown.EVERYTHING, (*LABOR_NAMES, *ADVENTURE_NAMES), "0123456"
ACCOUNTS: dict[int, Account] = {
    Event.PLAY: replace(events.ACCOUNTS[Event.PLAY], sentence="{who} pays {cards}."),
    LaborsEvent.ROLL: Account("{who} rolls {cards}.", _OPEN, _FACES, "subject"),
    LaborsEvent.MOVE: Account("{who} moves to {cards}.", _OPEN, SPACE_NAMES),
    LaborsEvent.TRAVEL: Account("{who} sets out for {cards}.", _OPEN, SPACE_NAMES),
    LaborsEvent.LABOR: Account(
        "{who} completes the Labor {cards} (+{number}).", _OPEN, _QUESTS, "number"
    ),
    LaborsEvent.NEW_LABOR: Account("A new Labor is revealed: {cards}.", _OPEN, _QUESTS),
    LaborsEvent.ADVENTURE: Account(
        "{who} completes the Adventure {cards} (+{number}).", _OPEN, _QUESTS, "number"
    ),
    LaborsEvent.NEW_ADVENTURE: Account("The next Adventure is {cards}.", _OPEN, _QUESTS),
}
