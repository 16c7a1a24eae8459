"""What a seat knows in Twelve Labors."""

import numpy as np

from twelve.envs.core import engine
from twelve.envs.core.sight import (
    Layout,
    Part,
    card_parts,
    is_deciding,
    look_at_cards,
    look_at_opponent_cards,
    opponent_card_parts,
)
from twelve.envs.core.state import NOBODY, left_of
from twelve.envs.core.tally import count_of, pack, spread
from twelve.envs.jit.compiled import Record, compiled, implements
from twelve.envs.jit.records import copy
from twelve.envs.labors.cards import (
    ADVENTURE_COUNT,
    COPIES,
    KIND_COUNT,
    LABOR_COUNT,
    LOCATION,
    NEEDS,
    POINTS,
    SPACE_COUNT,
)
from twelve.envs.labors.rules import can_pay, kinds_held, top_adventure
from twelve.envs.labors.state import (
    HAND_LIMIT,
    MAX_PLAYERS,
    REVEALED_LABORS,
    STATE,
    NextMove,
    Phase,
)

HAND_MAX = HAND_LIMIT + 2
_BITS = 4
_NEED_TALLIES = np.array([pack(needs, _BITS) for needs in NEEDS[:LABOR_COUNT]])

_PAWN = [
    Part("space", SPACE_COUNT, "Where the pawn stands"),
    Part("next_move", len(NextMove), "Roll, any empty space, two dice or travel"),
    Part("points", 1, "Points from Labors and Adventures", 32, POINTS.sum()),
]
LAYOUT = Layout(
    [
        Part("phase", len(Phase), "The kind of decision; zeros for a seat that is not to move"),
        *card_parts(KIND_COUNT, COPIES.max(), COPIES.sum(), HAND_MAX),
        *_PAWN,
        Part("destinations", SPACE_COUNT, "The spaces that this turn's move can reach"),
        Part("labors", LABOR_COUNT, "The revealed Labors"),
        Part("labors_done", LABOR_COUNT, "The completed Labors"),
        Part("labors_left", 1, "Labors to complete before the game ends", 8, LABOR_COUNT),
        Part(
            "lacking", KIND_COUNT, "Revealed Labors that need a kind not held", 2, REVEALED_LABORS
        ),
        Part("ready", SPACE_COUNT, "The spaces where the hand could pay for a revealed Labor"),
        Part("adventure", KIND_COUNT, "What the top Adventure needs; a point for each card"),
        Part("adventures_left", 1, "Cards in the Adventure deck", 32, ADVENTURE_COUNT),
    ],
    [*opponent_card_parts(KIND_COUNT, HAND_MAX), *_PAWN],
    MAX_PLAYERS,
)
SIGHT = LAYOUT.dtype


@compiled
def _look_at_pawn(game: Record, seat: int, pawn: Record) -> None:
    pawn.space[game.spaces[seat]] = 1
    pawn.next_move[game.next_moves[seat]] = 1
    pawn.points = game.points[seat]


@implements(engine.look, STATE)
def look(game: Record, seat: int, sight: Record) -> None:
    if is_deciding(game, seat):
        sight.phase[game.phase] = 1
    look_at_cards(game, seat, sight)
    _look_at_pawn(game, seat, sight)
    spread(game.destinations, sight.destinations)
    copy(game.done, sight.labors_done)
    sight.labors_left = game.length - LABOR_COUNT + game.labor_deck_size + game.revealed_count
    held, needed = kinds_held(game.hands[seat]), 0
    for slot in range(game.revealed_count):
        labor = game.revealed[slot]
        sight.labors[labor] = 1
        sight.ready[LOCATION[labor]] |= can_pay(held, labor)
        needed += _NEED_TALLIES[labor]
    for kind in range(KIND_COUNT):
        sight.lacking[kind] = count_of(needed, kind, _BITS) * (1 - (held >> kind & 1))
    if top_adventure(game) != NOBODY:
        copy(NEEDS[top_adventure(game)], sight.adventure)
    sight.adventures_left = game.adventure_deck_size
    for places in range(1, game.players):
        holder = left_of(game, seat, places)
        look_at_opponent_cards(game, seat, holder, sight.opponents[places - 1])
        _look_at_pawn(game, holder, sight.opponents[places - 1])
