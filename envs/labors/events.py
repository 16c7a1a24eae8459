"""The events that the rules of Twelve Labors record for the log, and the sentence for each.

An `Account` says how one kind of event is worded and who sees it. All the events here are public.
Only the cards in players' hands are secret, and the events that move those are in `core/events.py`,
which all games share. Labors and Adventures are the quests on which players spend cards for points.
"""

from dataclasses import replace
from enum import IntEnum, auto
from functools import partial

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


# An event's subject, the thing that it is about, is stored as a number, and an account's `names`
# turn it into a word.
_QUEST_NAMES = (*LABOR_NAMES, *ADVENTURE_NAMES)
_DIE_FACES = "0123456"  # indexed by the roll, which is never 0

_public = partial(Account, shown=Shown.EVERYTHING)
# In a sentence, {cards} stands for the event's subjects, even if they are dice or spaces.
ACCOUNTS: dict[int, Account] = {
    Event.PLAY: replace(events.ACCOUNTS[Event.PLAY], sentence="{who} pays {cards}."),
    # A pawn on the space Crete rolls two dice. The event's extra number, its `detail`, then holds
    # the second die as a second subject.
    LaborsEvent.ROLL: _public("{who} rolls {cards}.", names=_DIE_FACES, detail="subject"),
    LaborsEvent.MOVE: _public("{who} moves to {cards}.", names=SPACE_NAMES),
    LaborsEvent.TRAVEL: _public("{who} sets out for {cards}.", names=SPACE_NAMES),
    LaborsEvent.LABOR: _public(
        "{who} completes the Labor {cards} (+{number}).", names=_QUEST_NAMES, detail="number"
    ),
    LaborsEvent.NEW_LABOR: _public("A new Labor is revealed: {cards}.", names=_QUEST_NAMES),
    LaborsEvent.ADVENTURE: _public(
        "{who} completes the Adventure {cards} (+{number}).", names=_QUEST_NAMES, detail="number"
    ),
    LaborsEvent.NEW_ADVENTURE: _public("The next Adventure is {cards}.", names=_QUEST_NAMES),
}
