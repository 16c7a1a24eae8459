"""The events of Twelve Brothers, and who sees each."""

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


def _fate_deck(game: BrothersState, depth: int) -> Iterable[int]:
    return game.fate[:depth][::-1]


_open = partial(Account, shown=Shown.EVERYTHING, names=BROTHER_NAMES)
_face_down = partial(Account, shown=Shown.THAT_IT_HAPPENED, names=BROTHER_NAMES)
ACCOUNTS: dict[int, Account] = {
    BrothersEvent.ACTIVATE: _open("Fate calls {cards}.", merges=True),
    BrothersEvent.DISMISS: _open("{who} dismisses {cards}.", merges=True),
    BrothersEvent.RESHUFFLE_FATE: _open("The Fate deck is reshuffled."),
    BrothersEvent.ATTACK: _open("{who} sets {1} on {0}.", detail="subject"),
    BrothersEvent.SAVE: _open("{who} tries to save {cards}."),
    BrothersEvent.DEATH: _open("{cards} is killed."),
    BrothersEvent.SURVIVAL: _open("{cards} survives."),
    BrothersEvent.REVIVE: _open("{who} brings back {cards}."),
    BrothersEvent.ABANDON: _open("{who} abandons {cards}."),
    BrothersEvent.NEW_FAVORITE: _face_down("{who} draws {cards} as a new Favorite."),
    BrothersEvent.LOOK_AT_FAVORITE: _face_down(
        "{who} looks at one of {other}'s Favorites and sees {cards}.", detail="seat"
    ),
    BrothersEvent.LOOK_AT_FATE: _face_down(
        "{who} looks at the Fate deck and sees {cards}.", seen=_fate_deck
    ),
}
