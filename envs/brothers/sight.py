"""What a seat knows in Twelve Brothers."""

from collections.abc import Sequence
from typing import Any

from twelve.envs.brothers.cards import BROTHER_COUNT, BROTHER_NAMES, FAVORITE_COPIES, KIND_COUNT
from twelve.envs.brothers.state import (
    COUNT_MAX,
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
from twelve.envs.core.state import left_of
from twelve.envs.jit.compiled import Array, implements, inlined
from twelve.envs.jit.fields import Record
from twelve.envs.jit.records import copy
from twelve.envs.jit.words import spread, spread_pairs


def _by_brother(meaning: str, unit: int = 1, most: int = 1) -> Any:
    return part(meaning, "brother", unit=unit, most=most)


class Deeds(Record):
    is_saver: int = part("Whether this seat's Save awaits an answer")
    attacks: Array = _by_brother("Attempts made on each brother, up to 255", 16, COUNT_MAX)
    saves: Array = _by_brother("Saves played for each brother, up to 255", 16, COUNT_MAX)


class _Backer(Opponent):
    known_favorites: Array = _by_brother("Favorites certain to be held", most=FAVORITE_COPIES)


class BrothersOpponent(Deeds, _Backer):
    pass


class _Court(Sight):
    favorites: Array = _by_brother("Favorites held, by brother", most=FAVORITE_COPIES)
    dead: Array = _by_brother("The dead")
    active: Array = _by_brother("The Active Brothers")
    target: Array = _by_brother("The target of the attempt, made by the seat with the turn")
    fate_discard: Array = _by_brother("The Fate discard")
    known_fate: Array = _by_brother("12 for the known top card, 11 for the next", 16, 12)
    abandoned: Array = _by_brother("Abandoned Favorites, by brother", most=FAVORITE_COPIES)
    extra_turn: int = part("Whether Conspiracy was played this turn")
    turns_since_death: int = part(
        "Turns ended since the last death, up to 255", unit=64, most=BYTE_MAX
    )


class BrothersSight(Deeds, _Court):
    opponents: Sequence[BrothersOpponent] = opponent_blocks()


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
    look_at_cards(game, seat, sight)
    spread_pairs(game.favorites[seat], sight.favorites)
    copy(game.dead, sight.dead)
    spread(whole_set(game.active, game.active_count), sight.active)
    spread(1 << (int(game.target) + 1) >> 1, sight.target)  # no bit for NOBODY
    spread(whole_set(game.fate_discard, game.fate_discard_size), sight.fate_discard)
    for place in range(game.known_fate[seat]):
        sight.known_fate[game.fate[game.fate_size - 1 - place]] = BROTHER_COUNT - place
    copy(game.abandoned, sight.abandoned)
    sight.extra_turn = game.extra_turn
    sight.turns_since_death = min(game.turns_since_death, BYTE_MAX)
    _look_at_deeds(game, seat, sight)
    for places in range(1, game.players):
        holder, opponent = left_of(game, seat, places), sight.opponents[places - 1]
        look_at_opponent_cards(game, seat, holder, opponent)
        known = game.favorites[holder] if game.open_hands else game.known_favorites[seat, holder]
        spread_pairs(known, opponent.known_favorites)
        _look_at_deeds(game, holder, opponent)
