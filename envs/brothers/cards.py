"""The printed components of Twelve Brothers."""

from enum import IntEnum

import numpy as np


class Card(IntEnum):
    KILL = 0
    PLOT = 1
    SAVE = 2
    ACCOMPLICE = 3
    FOOLED_AGAIN = 4
    # From here on, the cards of the Event phase.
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

# The printed names of interchangeable cards, for logs and pictures.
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
KIND_COUNT, BROTHER_COUNT = len(Card), len(BROTHER_NAMES)
FIRST_EVENT = int(Card.INTRIGUE)
COPIES = np.array([len(FLAVORS.get(name, [name])) for name in KIND_NAMES])
FAVORITE_COPIES = 3  # the fourth card of each brother is in the Fate deck
PAYMENTS = np.array(
    [[Card.PLOT, Card.KILL], [Card.ACCOMPLICE, Card.KILL], [Card.PLOT, Card.ACCOMPLICE]]
)
