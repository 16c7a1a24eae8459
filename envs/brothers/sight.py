"""What one seat can see in Twelve Brothers.

A sight is one seat's observation as a record of bytes. The classes here declare its parts, and
`look` fills them from the game's true state. The observation divides each byte by its part's
`unit`, and `most` is the largest byte possible.

A class declared as `C(A, B)` has the parts of `B` first, then those of `A`, and then its own. The
two private classes exist only to put their parts before those of `Deeds`, since trained networks
depend on that order. The parts' descriptions, like the rulebook, call an attack an attempt.

Players attack the twelve brothers, or protect them with Save cards. A seat wins if one of its
secret Favorites is the last brother alive. The Active Brothers, drawn each turn from the Fate deck,
are those who can be attacked.
"""

from collections.abc import Sequence
from typing import Any

from twelve.envs.brothers.cards import BROTHER_COUNT, BROTHER_NAMES, FAVORITE_COPIES, KIND_COUNT
from twelve.envs.brothers.state import (
    MAX_DEED_COUNT,
    MAX_PLAYERS,
    STATE,
    BrothersState,
    Phase,
)
from twelve.envs.core import engine
from twelve.envs.core.chance import whole_set
from twelve.envs.core.sight import (
    BYTE_MAX,
    EntityKind,
    Layout,
    Opponent,
    Sight,
    look_at_cards,
    look_at_opponent_cards,
    opponent_blocks,
    part,
)
from twelve.envs.core.state import Sees, left_of
from twelve.envs.jit.compiled import Array, implements, inlined
from twelve.envs.jit.fields import Record
from twelve.envs.jit.records import copy
from twelve.envs.jit.words import spread, spread_pairs


def _by_brother(meaning: str, unit: int = 1, most: int = 1) -> Any:
    """Declare a part that has a byte for each of the twelve brothers."""
    return part(meaning, "brother", unit=unit, most=most)


class Deeds(Record):
    """One seat's attacks and Saves. They are public, and hint at who its Favorites are."""

    is_saver: int = part("Whether this seat's Save awaits an answer")
    attacks: Array = _by_brother(
        "Attempts made on each brother, up to 255", unit=16, most=MAX_DEED_COUNT
    )
    saves: Array = _by_brother(
        "Saves played for each brother, up to 255", unit=16, most=MAX_DEED_COUNT
    )


class _OpponentParts(Opponent):
    known_favorites: Array = _by_brother("Favorites certain to be held", most=FAVORITE_COPIES)


class BrothersOpponent(Deeds, _OpponentParts):
    """What the observer knows of one opponent's hand, Favorites, attacks and Saves."""


class _ObserverParts(Sight):
    favorites: Array = _by_brother("Favorites held, by brother", most=FAVORITE_COPIES)
    dead: Array = _by_brother("The dead")
    active: Array = _by_brother("The Active Brothers")
    target: Array = _by_brother("The target of the attempt, made by the seat with the turn")
    fate_discard: Array = _by_brother("The Fate discard")
    known_fate: Array = _by_brother(
        "12 for the known top card, 11 for the next", unit=16, most=BROTHER_COUNT
    )
    abandoned: Array = _by_brother("Abandoned Favorites, by brother", most=FAVORITE_COPIES)
    extra_turn: int = part("Whether Conspiracy was played this turn")
    turns_since_death: int = part(
        "Turns ended since the last death, up to 255", unit=64, most=BYTE_MAX
    )


class BrothersSight(Deeds, _ObserverParts):
    """The whole sight. The observer's own hand and the Action deck are parts of `Sight`."""

    opponents: Sequence[BrothersOpponent] = opponent_blocks()


# `twelve.entities` splits an observation into tables for a network, with a row for each brother.
# `are_alike` tells the network that the rules treat all brothers the same.
ENTITIES = {"brother": EntityKind(BROTHER_NAMES, are_alike=True)}
LAYOUT = Layout(BrothersSight, BrothersOpponent, MAX_PLAYERS, KIND_COUNT, len(Phase), ENTITIES)
SIGHT = LAYOUT.dtype


@inlined
def _look_at_deeds(game: BrothersState, seat: int, deeds: Deeds) -> None:
    deeds.is_saver = seat == game.saver
    copy(game.attacks[seat], deeds.attacks)
    copy(game.saves[seat], deeds.saves)


@implements(engine.look, STATE)
def look(game: BrothersState, seat: int, sight: BrothersSight) -> None:
    """Fill a sight, which starts as zeros, with what `seat` knows of the game.

    `whole_set` turns a pile into an integer with a bit for each brother. `spread` writes each bit
    of an integer as a byte, and `spread_pairs` does so for counts of two bits.
    """
    look_at_cards(game, seat, sight)
    spread_pairs(game.favorites[seat], sight.favorites)
    copy(game.dead, sight.dead)
    spread(whole_set(game.active, game.active_count), sight.active)
    # This is `1 << target`, except that NOBODY (-1) gives 0, and it needs no branch.
    target_bit = (1 << (int(game.target) + 1)) >> 1
    spread(target_bit, sight.target)
    spread(whole_set(game.fate_discard, game.fate_discard_size), sight.fate_discard)
    for depth in range(game.known_fate[seat]):
        brother = game.fate[game.fate_size - 1 - depth]
        sight.known_fate[brother] = BROTHER_COUNT - depth
    copy(game.abandoned, sight.abandoned)
    sight.extra_turn = game.extra_turn
    sight.turns_since_death = min(game.turns_since_death, BYTE_MAX)
    _look_at_deeds(game, seat, sight)

    # Opponents are listed from the observer's left.
    sees = game.sees[seat]
    for places in range(1, game.players):
        holder = left_of(game, seat, places)
        opponent = sight.opponents[places - 1]
        look_at_opponent_cards(game, seat, holder, opponent)
        if sees == Sees.BLIND:
            opponent.is_saver = holder == game.saver  # This is the present, and not a past deed.
            continue
        known = game.favorites[holder] if sees == Sees.ALL else game.known_favorites[seat, holder]
        spread_pairs(known, opponent.known_favorites)
        _look_at_deeds(game, holder, opponent)
