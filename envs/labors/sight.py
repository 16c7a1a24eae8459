"""What one seat can see in Twelve Labors.

A sight is one seat's observation as a record of bytes. The classes here declare its parts, and
`look` fills them from the game's true state. A part shaped "space", "labor" or "kinds" has a byte
for each space, Labor or kind of card. The observation divides each byte by its part's `unit`, and
`most` is the largest byte possible.

Players move pawns around a board, and spend the Hero cards in their hands on quests for points: the
large Labors and the small Adventures.
"""

from collections.abc import Sequence

import numpy as np

from twelve.envs.core import engine
from twelve.envs.core.sight import (
    EntityKind,
    Layout,
    Opponent,
    Relation,
    Sight,
    look_at_cards,
    look_at_opponent_cards,
    opponent_blocks,
    part,
)
from twelve.envs.core.state import NOBODY, left_of
from twelve.envs.core.tally import count_of, pack
from twelve.envs.jit.compiled import Array, compiled, implements
from twelve.envs.jit.fields import Record
from twelve.envs.jit.records import copy
from twelve.envs.jit.words import spread
from twelve.envs.labors.cards import (
    ADVENTURE_COUNT,
    KIND_COUNT,
    LABOR_COUNT,
    LABOR_NAMES,
    LOCATION,
    NEEDS,
    POINTS,
    ROUTE,
    SPACE_COUNT,
    SPACE_NAMES,
)
from twelve.envs.labors.rules import can_pay, kinds_held, top_adventure
from twelve.envs.labors.state import (
    MAX_PLAYERS,
    MAX_REVEALED,
    STATE,
    LaborsState,
    NextMove,
    Phase,
)

# The cards that each Labor needs, packed into one integer with four bits for each kind. Adding such
# integers counts the needs of several Labors for all kinds at once.
_BITS_PER_KIND = 4
_NEED_TALLIES = np.array([pack(needs, _BITS_PER_KIND) for needs in NEEDS[:LABOR_COUNT]])


class Pawn(Record):
    """The public facts about one seat, which a sight has for the observer and each opponent."""

    space: Array = part("Where the pawn stands", "space")
    next_move: Array = part("Roll, any empty space, two dice or travel", len(NextMove))
    points: int = part("Points from Labors and Adventures", unit=32, most=POINTS.sum())


class LaborsOpponent(Pawn, Opponent):
    """What the observer sees of one opponent: its pawn, and what is known of its hand."""


class LaborsSight(Pawn, Sight):
    """The whole sight. The observer's own cards and the Hero deck are parts of `Sight`."""

    destinations: Array = part("The spaces that this turn's move can reach", "space")
    labors: Array = part("The revealed Labors", "labor")
    labors_done: Array = part("The completed Labors", "labor")
    labors_left: int = part("Labors to complete before the game ends", unit=8, most=LABOR_COUNT)
    lacking: Array = part(
        "Revealed Labors that need a kind not held", "kinds", unit=2, most=MAX_REVEALED
    )
    ready: Array = part("The spaces where the hand could pay for a revealed Labor", "space")
    adventure: Array = part("What the top Adventure needs; a point for each card", "kinds")
    adventures_left: int = part("Cards in the Adventure deck", unit=32, most=ADVENTURE_COUNT)
    opponents: Sequence[LaborsOpponent] = opponent_blocks()


# `twelve.entities` splits an observation into tables with a row for each space, Labor, card and
# seat. The relations tell a network which rows the rulebook links, such as a Labor and the cards
# that it needs.
_SPACES = np.arange(SPACE_COUNT)
ENTITIES = {"space": EntityKind(SPACE_NAMES), "labor": EntityKind(LABOR_NAMES)}
RELATIONS = {
    "needs": Relation("labor", "card", NEEDS[:LABOR_COUNT]),
    "place": Relation("labor", "space", LOCATION[:LABOR_COUNT, None] == _SPACES),
    "route": Relation("space", "space", ROUTE[:, None] == _SPACES),
}
LAYOUT = Layout(
    LaborsSight, LaborsOpponent, MAX_PLAYERS, KIND_COUNT, len(Phase), ENTITIES, RELATIONS
)
SIGHT = LAYOUT.dtype


@compiled
def _look_at_pawn(game: LaborsState, seat: int, pawn: Pawn) -> None:
    pawn.space[game.spaces[seat]] = 1
    pawn.next_move[game.next_moves[seat]] = 1
    pawn.points = game.points[seat]


@implements(engine.look, STATE)
def look(game: LaborsState, seat: int, sight: LaborsSight) -> None:
    """Fill a sight, which starts as zeros, with what `seat` knows of the game."""
    look_at_cards(game, seat, sight)
    _look_at_pawn(game, seat, sight)
    spread(game.destinations, sight.destinations)  # from a bit for each space to a byte for each

    copy(game.done, sight.labors_done)
    labors_completed = LABOR_COUNT - game.labor_deck_size - game.revealed_count
    sight.labors_left = game.labor_count - labors_completed
    held = kinds_held(game.hands[seat])  # a bit for each kind in the hand
    need_tally = 0
    for slot in range(game.revealed_count):
        labor = game.revealed[slot]
        sight.labors[labor] = 1
        sight.ready[LOCATION[labor]] |= can_pay(held, labor)
        need_tally += _NEED_TALLIES[labor]
    for kind in range(KIND_COUNT):
        is_missing = 1 - ((held >> kind) & 1)  # a factor of 0 or 1 avoids a branch
        sight.lacking[kind] = count_of(need_tally, kind, _BITS_PER_KIND) * is_missing

    if top_adventure(game) != NOBODY:
        copy(NEEDS[top_adventure(game)], sight.adventure)
    sight.adventures_left = game.adventure_deck_size

    # Opponents are listed from the observer's left.
    for places in range(1, game.players):
        opponent_seat = left_of(game, seat, places)
        look_at_opponent_cards(game, seat, opponent_seat, sight.opponents[places - 1])
        _look_at_pawn(game, opponent_seat, sight.opponents[places - 1])
