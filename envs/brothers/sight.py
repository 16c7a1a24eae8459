"""What a seat knows in Twelve Brothers."""

from twelve.envs.brothers.cards import BROTHER_COUNT, COPIES, FAVORITE_COPIES, KIND_COUNT
from twelve.envs.brothers.state import (
    COUNT_MAX,
    FAVORITE_BITS,
    HAND_LIMIT,
    MAX_PLAYERS,
    STATE,
    Phase,
)
from twelve.envs.core import engine
from twelve.envs.core.sight import (
    BYTE_MAX,
    Layout,
    Part,
    card_parts,
    is_deciding,
    look_at_cards,
    look_at_opponent_cards,
    opponent_card_parts,
)
from twelve.envs.core.state import NOBODY, left_of
from twelve.envs.core.tally import unpack
from twelve.envs.jit.compiled import Record, implements, inlined
from twelve.envs.jit.records import copy

HAND_MAX = HAND_LIMIT + 2

_DEEDS = [
    Part("is_saver", 1, "Whether this seat's Save awaits an answer"),
    Part("attacks", BROTHER_COUNT, "Attempts made on each brother, up to 255", 16, COUNT_MAX),
    Part("saves", BROTHER_COUNT, "Saves played for each brother, up to 255", 16, COUNT_MAX),
]
LAYOUT = Layout(
    [
        Part("phase", len(Phase), "The kind of decision; zeros for a seat that is not to move"),
        *card_parts(KIND_COUNT, COPIES.max(), COPIES.sum(), HAND_MAX),
        Part("favorites", BROTHER_COUNT, "Favorites held, by brother", 1, FAVORITE_COPIES),
        Part("dead", BROTHER_COUNT, "The dead"),
        Part("active", BROTHER_COUNT, "The Active Brothers"),
        Part("target", BROTHER_COUNT, "The target of the attempt, made by the seat with the turn"),
        Part("fate_discard", BROTHER_COUNT, "The Fate discard"),
        Part("known_fate", BROTHER_COUNT, "12 for the known top card, 11 for the next", 16, 12),
        Part("abandoned", BROTHER_COUNT, "Abandoned Favorites, by brother", 1, FAVORITE_COPIES),
        Part("extra_turn", 1, "Whether Conspiracy was played this turn"),
        Part("turns_since_death", 1, "Turns ended since the last death, up to 255", 64, BYTE_MAX),
        *_DEEDS,
    ],
    [
        *opponent_card_parts(KIND_COUNT, HAND_MAX),
        Part("known_favorites", BROTHER_COUNT, "Favorites certain to be held", 1, FAVORITE_COPIES),
        *_DEEDS,
    ],
    MAX_PLAYERS,
)
SIGHT = LAYOUT.dtype


@inlined
def _look_at_deeds(game: Record, seat: int, deeds: Record) -> None:
    deeds.is_saver = seat == game.saver
    copy(game.attacks[seat], deeds.attacks)
    copy(game.saves[seat], deeds.saves)


@implements(engine.look, STATE)
def look(game: Record, seat: int, sight: Record) -> None:
    if is_deciding(game, seat):
        sight.phase[game.phase] = 1
    look_at_cards(game, seat, sight)
    unpack(game.favorites[seat], FAVORITE_BITS, sight.favorites)
    copy(game.dead, sight.dead)
    for slot in range(game.active_count):
        sight.active[game.active[slot]] = 1
    if game.target != NOBODY:
        sight.target[game.target] = 1
    for index in range(game.fate_discard_size):
        sight.fate_discard[game.fate_discard[index]] = 1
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
        unpack(known, FAVORITE_BITS, opponent.known_favorites)
        _look_at_deeds(game, holder, opponent)
