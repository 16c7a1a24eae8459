"""The cards of Twelve Brothers, as the rulebook lists them.

Players hold Action cards, with which they attack or save the twelve brothers, the game's
characters. Cards of one kind are interchangeable, so each is stored as its `Card` value. A brother
is stored as his index in `BROTHER_TITLES`.
"""

from enum import IntEnum

import numpy as np


class Card(IntEnum):
    """The kinds of Action card."""

    KILL = 0
    PLOT = 1
    SAVE = 2
    # The rulebook lists these two as Event cards, but an Accomplice is played in an attack, and
    # Fooled Again is played to cancel a Save.
    ACCOMPLICE = 3
    FOOLED_AGAIN = 4
    # The rest are played in the Event phase, the part of a turn that comes before the attack.
    INTRIGUE = 5
    SUBTERFUGE = 6
    MIRACULOUS_RECOVERY = 7
    MISLEAD = 8
    NOT_THE_TIME = 9
    SPIES = 10
    FORTUNE_TELLER = 11
    CONJURATION = 12
    CONSPIRACY = 13
    ROYAL_SISTER = 14
    DIVINATION = 15
    CHANGE_FATE = 16
    MANIPULATION = 17


BROTHER_TITLES = (
    "Charles the Cruel",
    "William the Bold",
    "Archibald the Brave",
    "Gregory the Great",
    "Wolfgang the Wise",
    "Rothgar the Ruthless",
    "Stephan the Strong",
    "Ivan the Terrible",
    "Morgan the Merciless",
    "Victor the Vile",
    "Fredrick the Fierce",
    "Robert the Black",
)

# Each Kill, Plot and Save card is printed with a name of its own. The names have no effect on play,
# and are shown only in the log.
FLAVORS = {
    "kill": (
        "Bludgeoned", "Dagger", "Poison Drink", "Strangled", "Fall from Window", "Burned Alive",
        "Drowned", "Duel", "Crushed", "Arrow", "Snake Bite", "Beheading", "Magical Curse",
        "Transformation", "Foul Sorcery",
    ),
    "plot": (
        "Trickery", "Betrayal", "Treachery", "Cold-Blooded Murder", "Well-Crafted Trap",
        "Fortuitous Accident", "Opportunity", "Delicate Plan", "Stealth", "Skullduggery",
        "Complicated Scheme", "Hatch Plot", "Secrecy", "Execution", "Assassination",
    ),
    "save": (
        "Instinct", "Tipped-Off", "Near Miss", "Narrow Escape", "Tough", "Luck", "Ill-Timing",
        "Armor", "Reflexes", "Magical Protection", "Body Guard", "Survive", "King's Intervention",
        "Security", "See it Coming",
    ),
}  # fmt: skip

KIND_NAMES = tuple(card.name.lower() for card in Card)
BROTHER_NAMES = tuple(title.split()[0].lower() for title in BROTHER_TITLES)
KIND_COUNT = len(Card)
BROTHER_COUNT = len(BROTHER_NAMES)
FIRST_EVENT = int(Card.INTRIGUE)  # the first kind that is played in the Event phase
# The printed deck has 15 each of Kill, Plot and Save, and one card of every other kind.
COPIES = np.array([len(FLAVORS[name]) if name in FLAVORS else 1 for name in KIND_NAMES])
# Each brother has four cards. Three can be dealt as Favorites, the secret cards that win if their
# brother is the last alive. The fourth is in the Fate deck, which decides who can be attacked on
# each turn.
FAVORITE_COPIES = 3
# The pairs of cards that pay for an attack. An Accomplice stands in for the Plot or for the Kill.
PAYMENTS = np.array(
    [[Card.PLOT, Card.KILL], [Card.ACCOMPLICE, Card.KILL], [Card.PLOT, Card.ACCOMPLICE]]
)
