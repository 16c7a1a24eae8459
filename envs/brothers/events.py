"""The events that the rules of Twelve Brothers record for the log, and the sentence for each.

An event here is anything that happens in play. It is unrelated to the game's Event cards. An
`Account` says how one kind of event is worded and who sees it. The events that move the cards in
players' hands are in `core/events.py`.

The brothers are the game's characters, whom players attack or save. The Fate deck decides which of
them can be attacked on each turn.
"""

from collections.abc import Iterable
from enum import IntEnum, auto
from functools import partial

from twelve.envs.brothers.cards import BROTHER_NAMES
from twelve.envs.brothers.state import BrothersState
from twelve.envs.core.events import FIRST_OWN_EVENT, Account, Shown


class BrothersEvent(IntEnum):
    ACTIVATE = FIRST_OWN_EVENT
    DISMISS = auto()
    RESHUFFLE_FATE = auto()
    ATTACK = auto()
    SAVE = auto()
    DEATH = auto()
    SURVIVAL = auto()
    REVIVE = auto()
    ABANDON = auto()
    NEW_FAVORITE = auto()
    LOOK_AT_FAVORITE = auto()
    LOOK_AT_FATE = auto()


def _fate_deck_from_top(game: BrothersState, fate_size: int) -> Iterable[int]:
    """Return the brothers that the card Divination shows: the whole Fate deck, top card first."""
    return game.fate[:fate_size][::-1]


_public = partial(Account, shown=Shown.EVERYTHING, names=BROTHER_NAMES)
# Other seats learn that a private event happened, but not which brothers it showed.
_private = partial(Account, shown=Shown.THAT_IT_HAPPENED, names=BROTHER_NAMES)
# In a sentence, {cards} stands for the event's brothers. In an attack, {0} is the target and {1}
# the brother who is sent to kill him. With `merges`, several events in a row share one sentence.
ACCOUNTS: dict[int, Account] = {
    BrothersEvent.ACTIVATE: _public("Fate calls {cards}.", merges=True),
    BrothersEvent.DISMISS: _public("{who} dismisses {cards}.", merges=True),
    BrothersEvent.RESHUFFLE_FATE: _public("The Fate deck is reshuffled."),
    BrothersEvent.ATTACK: _public("{who} sets {1} on {0}.", detail="subject"),
    BrothersEvent.SAVE: _public("{who} tries to save {cards}."),
    BrothersEvent.DEATH: _public("{cards} is killed."),
    BrothersEvent.SURVIVAL: _public("{cards} survives."),
    BrothersEvent.REVIVE: _public("{who} brings back {cards}."),
    BrothersEvent.ABANDON: _public("{who} abandons {cards}."),
    BrothersEvent.NEW_FAVORITE: _private("{who} draws {cards} as a new Favorite.", is_held=True),
    BrothersEvent.LOOK_AT_FAVORITE: _private(
        "{who} looks at one of {other}'s Favorites and sees {cards}.", detail="seat"
    ),
    BrothersEvent.LOOK_AT_FATE: _private(
        "{who} looks at the Fate deck and sees {cards}.", seen=_fate_deck_from_top
    ),
}
