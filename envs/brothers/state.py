"""The record, phases and actions of Twelve Brothers."""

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
ACTIVE = 2
FAVORITE_BITS = 2  # for each brother, in a tally of Favorites; the sight relies on this width
COUNT_MAX = 255  # where the counts of attacks and saves stop


class Phase(IntEnum):
    START = 0  # before the draws; never a decision
    EVENT = 1
    INTRIGUE = 2
    SUBTERFUGE = 3
    MISLEAD = 4
    SPIES = 5
    REVIVE = 6
    KEEP = 7
    ABANDON = 8
    DISMISS = 9
    KILL = 10
    PAY = 11
    SAVE = 12
    FOOLED_AGAIN = 13
    DISCARD = 14


ACTION_NAMES = (
    "pass",
    *(f"event:{kind}" for kind in KIND_NAMES[FIRST_EVENT:]),
    *(f"opponent:{places}" for places in range(1, MAX_PLAYERS)),
    *(f"kill:{brother}" for brother in BROTHER_NAMES),
    *(f"pay:{KIND_NAMES[first]}+{KIND_NAMES[second]}" for first, second in PAYMENTS),
    "save",
    "fooled_again",
    *(f"{verb}:{name}" for verb in ("revive", "dismiss", "abandon") for name in BROTHER_NAMES),
    *(f"{verb}:{kind}" for verb in ("keep", "discard") for kind in KIND_NAMES),
)


class Action(IntEnum):
    """Each verb's first. Add a brother, kind or payment to it; for an opponent, places less one;
    for an event, its kind less FIRST_EVENT."""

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
    brother_count: int = field("i1")  # alive at the start
    favorite_count: int = field("i1")  # for each seat
    only_attacker_negates: int = field("i1")


class BrothersState(BrothersRules, State):
    turns_since_death: int = field("i4")
    favorites: Array = field("i4", MAX_PLAYERS)  # a tally for each seat
    known_favorites: Array = field("i4", MAX_PLAYERS, MAX_PLAYERS)  # [viewer, holder] -> tally
    attacks: Array = field("u1", MAX_PLAYERS, BROTHER_COUNT)
    saves: Array = field("u1", MAX_PLAYERS, BROTHER_COUNT)
    target: int = field("i1")
    saver: int = field("i1")  # whose Save awaits an answer
    extra_turn: int = field("i1")
    living: int = field("i1")
    dead: Array = field("i1", BROTHER_COUNT)
    active_count: int = field("i1")
    active: Array = field("i1", 2 * ACTIVE)  # in the order drawn
    known_fate: Array = field("i1", MAX_PLAYERS)  # how many top cards each seat has seen
    fate_size: int = field("i1")
    fate: Array = field("i1", BROTHER_COUNT)
    fate_discard_size: int = field("i1")
    fate_discard: Array = field("i1", BROTHER_COUNT)
    undealt: Array = field("i1", BROTHER_COUNT)  # counts; nobody can look, so they need no order
    abandoned: Array = field("i1", BROTHER_COUNT)  # counts


STATE = record_type(BrothersState, seats=MAX_PLAYERS, kinds=KIND_COUNT)
