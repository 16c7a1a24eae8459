"""The phases, the actions and the game record of Twelve Brothers.

A game record is the NumPy record that holds one game's true state, secrets included. The record
classes here only declare its fields, and `STATE` is the dtype that is built from them.

A seat's Favorites are secret cards that each name one of the twelve brothers. The seat wins if one
of those brothers is the last alive. Each turn, two brothers are drawn from the Fate deck and become
Active, which means that they can be attacked. A Save card stops an attack. Event cards, such as
Conjuration and Change Fate, each have an effect of their own and are played before the attack.
"""

from enum import IntEnum

from twelve.envs.brothers.cards import (
    BROTHER_COUNT,
    BROTHER_NAMES,
    FIRST_EVENT,
    KIND_COUNT,
    KIND_NAMES,
    PAYMENTS,
)
from twelve.envs.core.state import Rules, State
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.fields import field, record_type

MAX_PLAYERS = 9
ACTIVE_PER_TURN = 2
# A seat's Favorites are stored as a tally: one integer with this many bits to count each brother.
# `sight.py` unpacks them two bits at a time, so it must be changed if this width is.
FAVORITE_BITS = 2
MAX_DEED_COUNT = 255  # A seat's counts of attacks and saves are bytes, and stop at this.


class Phase(IntEnum):
    """What the seat to move must decide next."""

    START = 0  # nothing: the turn is about to begin, and the engine goes on by itself
    EVENT = 1  # which Event card to play, if any
    INTRIGUE = 2  # whom to steal a card from
    SUBTERFUGE = 3  # whose Favorite to look at
    MISLEAD = 4  # who must discard two cards
    SPIES = 5  # whose hand to look at
    REVIVE = 6  # which brother Miraculous Recovery brings back
    KEEP = 7  # which of Conjuration's three cards to keep
    ABANDON = 8  # which Favorite to give up, after Change Fate
    DISMISS = 9  # which Active Brother to discard, after Manipulation
    KILL = 10  # which Active Brother to attack, if any
    PAY = 11  # which two cards pay for the attack
    SAVE = 12  # whether to save the target; any seat may be asked
    FOOLED_AGAIN = 13  # whether to negate a Save; any seat but the saver may be asked
    DISCARD = 14  # which card to discard, while the hand is over its limit


# An action is an index into these. `opponent:2` is the seat two places to the chooser's left.
ACTION_NAMES = (
    "pass",
    *(f"event:{kind}" for kind in KIND_NAMES[FIRST_EVENT:]),
    *(f"opponent:{places}" for places in range(1, MAX_PLAYERS)),
    *(f"kill:{brother}" for brother in BROTHER_NAMES),
    *(f"pay:{KIND_NAMES[first]}+{KIND_NAMES[second]}" for first, second in PAYMENTS),
    "save",
    "fooled_again",
    *(f"revive:{brother}" for brother in BROTHER_NAMES),
    *(f"dismiss:{brother}" for brother in BROTHER_NAMES),
    *(f"abandon:{brother}" for brother in BROTHER_NAMES),
    *(f"keep:{kind}" for kind in KIND_NAMES),
    *(f"discard:{kind}" for kind in KIND_NAMES),
)


class Action(IntEnum):
    """The number of the first action with each verb.

    An action's name is "verb" or "verb:subject". To get its number, add the index of its subject (a
    brother, a kind of card or a row of `PAYMENTS`), as in `Action.KILL + brother`. An Event card is
    played with `Action.EVENT + kind - FIRST_EVENT`. The action on the opponent `places` seats to
    the left is `Action.OPPONENT + places - 1`.
    """

    PASS = ACTION_NAMES.index("pass")
    EVENT = ACTION_NAMES.index("event:intrigue")
    OPPONENT = ACTION_NAMES.index("opponent:1")
    KILL = ACTION_NAMES.index("kill:charles")
    PAY = ACTION_NAMES.index("pay:plot+kill")
    SAVE = ACTION_NAMES.index("save")
    FOOLED_AGAIN = ACTION_NAMES.index("fooled_again")
    REVIVE = ACTION_NAMES.index("revive:charles")
    DISMISS = ACTION_NAMES.index("dismiss:charles")
    ABANDON = ACTION_NAMES.index("abandon:charles")
    KEEP = ACTION_NAMES.index("keep:kill")
    DISCARD = ACTION_NAMES.index("discard:kill")


class BrothersRules(Rules):
    """The fields that hold this game's own options, which `options.py` names."""

    brother_count: int = field("i1")  # how many are alive at the start
    favorite_count: int = field("i1")  # how many Favorite cards each seat holds
    living_favorites: int = field("i1")  # 1 if no Favorite is dealt of a brother who starts dead
    only_attacker_negates: int = field("i1")  # 1 if no other seat may play Fooled Again


class BrothersState(BrothersRules, State):
    """The whole game record. Hands, their draw deck and the turn are fields of `State`.

    A pile has its top card last, and zeros above it.
    """

    turns_since_death: int = field("i4")
    favorites: Array = field("i4", MAX_PLAYERS)  # a tally for each seat
    # At [viewer, holder], a tally of the Favorites that the viewer knows the holder to have.
    known_favorites: Array = field("i4", MAX_PLAYERS, MAX_PLAYERS)
    # How often each seat has attacked each brother, and played a Save for him.
    attacks: Array = field("u1", MAX_PLAYERS, BROTHER_COUNT)
    saves: Array = field("u1", MAX_PLAYERS, BROTHER_COUNT)
    target: int = field("i1")  # the brother under attack, or NOBODY
    saver: int = field("i1")  # the seat whose Save may still be negated, or NOBODY
    extra_turn: int = field("i1")  # 1 if the card Conspiracy has granted another turn
    living: int = field("i1")  # how many brothers are alive
    dead: Array = field("i1", BROTHER_COUNT)  # 1 for each dead brother
    active_count: int = field("i1")
    # The Active Brothers in the order drawn, with room for two more from the card Manipulation.
    active: Array = field("i1", 2 * ACTIVE_PER_TURN)
    known_fate: Array = field("i1", MAX_PLAYERS)  # how many top Fate cards each seat has seen
    fate_size: int = field("i1")
    fate: Array = field("i1", BROTHER_COUNT)
    fate_discard_size: int = field("i1")
    fate_discard: Array = field("i1", BROTHER_COUNT)
    # The Favorite cards that no seat holds, counted by brother. Nobody can look at the undealt
    # ones, so they need no order. The abandoned ones lie face up.
    undealt: Array = field("i1", BROTHER_COUNT)
    abandoned: Array = field("i1", BROTHER_COUNT)
    # Those of the abandoned cards that `living_favorites` took out of the game at the start.
    set_aside: Array = field("i1", BROTHER_COUNT)


STATE = record_type(BrothersState, seats=MAX_PLAYERS, kinds=KIND_COUNT)
