"""The board and the cards of Twelve Labors, as the rulebook lists them.

Players hold Hero cards, and spend them on tasks that score points: the large Labors and the small
Adventures. The code calls either of those a quest. Hero cards of one kind are interchangeable, so a
card is stored as its index in `HEROES`.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from twelve.envs.core.state import NOBODY
from twelve.envs.jit.compiled import Array


class Space(IntEnum):
    """The spaces of the board, in their order around the ring."""

    GREECE = 0
    MYCENAE = 1
    DELPHI = 2
    MOUNT_OLYMPUS = 3
    THRACE = 4
    BLACK_SEA = 5
    ANATOLIA = 6
    MEDITERRANEAN = 7
    ITALY = 8
    SPAIN = 9
    CRETE = 10
    AFRICA = 11


class Hero(NamedTuple):
    """One kind of Hero card."""

    name: str  # as actions and views spell it
    copies: int  # in the printed deck
    title: str  # as a person reads it


class Quest(NamedTuple):
    """A Labor or an Adventure."""

    title: str
    points: int
    needs: str  # the kinds of Hero card that pay for it, separated by spaces, in the printed order
    space: Space = Space.MEDITERRANEAN  # where it can be completed; the default is for Adventures


# Where the rulebook has two names for a kind, such as Net and Rope, only one is used.
HEROES = (
    Hero("net", 4, "Net"),
    Hero("club", 4, "Club"),
    Hero("journey", 8, "Journey"),
    Hero("poison", 4, "Poison"),
    Hero("bow", 8, "Bow"),
    Hero("sword", 8, "Sword"),
    Hero("reflexes", 4, "Reflexes"),
    Hero("companion", 8, "Companion"),
    Hero("wits", 8, "Wits"),
    Hero("track", 4, "Track"),
    Hero("gift", 4, "Gift of the Gods"),
    Hero("wrestle", 8, "Wrestle"),
    Hero("strength", 4, "Strength"),
    Hero("agreement", 6, "Agreement"),
    Hero("water", 4, "Water"),
)

# The Labors come in two tiers. The first six are easy, and lie on top of the six hard ones in their
# deck.
TIER_SIZE = 6
LABORS = {
    "lion": Quest("Lion of Nemea", 4, "net wrestle club bow", Space.GREECE),
    "hydra": Quest("Hydra of Lerna", 4, "sword bow poison companion", Space.GREECE),
    "hind": Quest("Golden Hind of Ceryneia", 3, "bow track agreement", Space.GREECE),
    "boar": Quest("Wild Boar of Erymanthus", 4, "track club wits bow", Space.GREECE),
    "stables": Quest("Augean Stables", 3, "water wits strength", Space.GREECE),
    "birds": Quest("Birds of the Stymphalian Marsh", 3, "wits bow gift", Space.GREECE),
    "bull": Quest("White Bull of Crete", 5, "wrestle reflexes net agreement journey", Space.CRETE),
    "mares": Quest(
        "Wild Mares of Diomedes", 6, "companion reflexes sword water net journey", Space.THRACE
    ),
    "belt": Quest(
        "Hippolyte's Golden Belt", 5, "agreement companion sword wits journey", Space.ANATOLIA
    ),
    "cattle": Quest("King Greyon's Cattle", 5, "gift strength bow wits journey", Space.SPAIN),
    "apples": Quest(
        "Golden Apples of Hesperides", 6, "wrestle agreement poison bow wits journey", Space.AFRICA
    ),
    "cerberus": Quest(
        "Cerebus the Hound of Hades",
        6,
        "journey agreement wrestle net strength reflexes",
        Space.GREECE,
    ),
}

ADVENTURES = (
    Quest("Battle Centaurs", 1, "bow"),
    Quest("Argonauts & Golden Fleece", 2, "journey companion"),
    Quest("Fight Giants", 1, "strength"),
    Quest("Battle Sons of Poseidon", 2, "strength gift"),
    Quest("Archery Contest", 1, "bow"),
    Quest("Rescue Prometheus", 2, "bow strength"),
    Quest("Sack Troy", 2, "sword companion"),
    Quest("Wood Spirits Steal Weapon", 1, "club"),
    Quest("Abduct Princess", 1, "strength"),
    Quest("Tasks of Eurystheus", 1, "agreement"),
    Quest("Madness of Hera", 1, "companion"),
    Quest("Accept Servitude", 1, "agreement"),
    Quest("Slay King Amyntor", 1, "sword"),
    Quest("Learn Music from Linus", 1, "wits"),
    Quest("Rescue Heroine", 1, "reflexes"),
    Quest("Battle Son of Ares", 2, "sword gift"),
    Quest("Revenge Killings", 1, "sword"),
    Quest("Slay Sea Monster", 1, "poison"),
    Quest("Marriage", 1, "agreement"),
    Quest("Atonement", 1, "agreement"),
    Quest("Children of Hercules", 1, "companion"),
    Quest("Scalding Hot Sea", 1, "gift"),
    Quest("Slay Robber Giant", 1, "track"),
    Quest("Harvest Contest", 1, "strength"),
    Quest("Boxing Match", 1, "wrestle"),
    Quest("Nymphs Steal Lover", 1, "companion"),
    Quest("Found City of Tarentum", 1, "agreement"),
    Quest("Found Scythia", 2, "track agreement"),
    Quest("Kill Thief", 1, "wrestle"),
    Quest("Ambush Generals", 1, "companion"),
    Quest("Fight Death", 1, "wrestle"),
    Quest("Travel to the Underworld", 2, "journey wits"),
    Quest("Shield of Hercules", 1, "gift"),
    Quest("Pillars of Hercules", 2, "strength water"),
    Quest("Crush Huge Crabs", 1, "strength"),
    Quest("Old Man of the Sea", 2, "wrestle strength"),
    Quest("Nereids", 1, "agreement"),
    Quest("Hundred Headed Dragon", 2, "poison bow"),
    Quest("Fates", 1, "journey"),
    Quest("Furies", 1, "journey"),
    Quest("Charon & the River Styx", 1, "wits"),
    Quest("Visit Hades", 1, "agreement"),
)

# The spaces that say "draw a card, or go to X next turn", each with its X.
ROUTES = {
    Space.THRACE: Space.ANATOLIA,
    Space.ANATOLIA: Space.GREECE,
    Space.SPAIN: Space.AFRICA,
    Space.AFRICA: Space.MEDITERRANEAN,
}

KIND_NAMES = tuple(hero.name for hero in HEROES)
SPACE_NAMES = tuple(space.name.lower() for space in Space)
LABOR_NAMES = tuple(LABORS)
ADVENTURE_NAMES = tuple(adventure.title for adventure in ADVENTURES)
KIND_COUNT = len(HEROES)
SPACE_COUNT = len(Space)
LABOR_COUNT = len(LABORS)
ADVENTURE_COUNT = len(ADVENTURES)

# A quest's number is its index here: the Labors come first, and then the Adventures.
QUESTS = (*LABORS.values(), *ADVENTURES)
_MAX_NEEDS = 6


def _payment(quest: Quest) -> Array:
    """Return the kinds that pay for a quest, in the printed order and padded with NOBODY."""
    kinds = [KIND_NAMES.index(name) for name in quest.needs.split()]
    return np.array(kinds + [NOBODY] * (_MAX_NEEDS - len(kinds)))


# Compiled code reads the same facts from these arrays.
COPIES = np.array([hero.copies for hero in HEROES])  # by kind
ROUTE = np.array([ROUTES.get(space, NOBODY) for space in Space])  # by space
POINTS = np.array([quest.points for quest in QUESTS])  # by quest
LOCATION = np.array([quest.space for quest in QUESTS])  # by quest
PAYMENT = np.array([_payment(quest) for quest in QUESTS])  # (quests, _MAX_NEEDS)
# No quest needs a kind twice, so its needs are a set. NEEDS[quest, kind] is 1 for each needed kind,
# and NEED_BITS[quest] is the same row as one integer with a bit for each kind.
NEEDS = np.array([[kind in row for kind in range(KIND_COUNT)] for row in PAYMENT], np.uint8)
NEED_BITS = NEEDS @ (1 << np.arange(KIND_COUNT))


def possible_labors(labor_count: int) -> dict[str, Quest]:
    """Return the Labors that can turn up in a game that ends after `labor_count` of them."""
    if labor_count > TIER_SIZE:
        return LABORS
    return dict(list(LABORS.items())[:TIER_SIZE])
