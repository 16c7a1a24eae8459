"""Saves and loads the part of a position that is particular to Twelve Labors.

A position is a game in mid-play as JSON, secrets included. One that is written by hand may leave
things out, and those get a default or are dealt at random. Compiled code checks nothing, so `load`
refuses whatever the rules cannot handle. `envs/positions.py` loads the turn and the Hero cards,
which are the cards that players hold in their hands.

Players move pawns around a board, and spend Hero cards on quests for points: the large Labors and
the small Adventures. A game record is the NumPy record of one game's true state.
"""

from typing import Any

import numpy as np

from twelve.envs.core.names import counted, listed
from twelve.envs.core.state import OVERDRAW
from twelve.envs.labors.cards import (
    ADVENTURE_COUNT,
    ADVENTURE_NAMES,
    LABOR_COUNT,
    LABOR_NAMES,
    POINTS,
    ROUTES,
    SPACE_NAMES,
    TIER_SIZE,
    Space,
)
from twelve.envs.labors.state import LaborsState, NextMove, Phase
from twelve.envs.positions import (
    Count,
    Names,
    Position,
    PositionFormat,
    Stock,
    by_seat,
    count_kinds,
    indices,
    require,
    store_pile,
)

_MAX_STORED_POINTS = 127  # A score is stored in one signed byte.
_MOVE_NAMES = [move.name.lower() for move in NextMove]
# Some spaces replace the next turn's die roll with a special move. These are the spaces for each.
_SPACES_OF_MOVE = {
    NextMove.ANY_EMPTY: {Space.MYCENAE},
    NextMove.TWO_DICE: {Space.CRETE},
    NextMove.TRAVEL: set(ROUTES),
}
# Where the pawn to move must stand, with no other pawn, in each of these phases.
_SPACES_OF_PHASE = {
    Phase.GREECE: {Space.GREECE},
    Phase.DRAW_OR_TRAVEL: set(ROUTES),
    Phase.BLACK_SEA: {Space.BLACK_SEA},
    Phase.ADVENTURE: {Space.MEDITERRANEAN},
    Phase.KEEP: {Space.ITALY},
    Phase.LABOR: set(Space),
}


class LaborsPosition(Position):
    """The keys that this game adds to a position, with their defaults."""

    spaces: Names = []  # by seat
    next_moves: Names = []  # by seat
    destinations: Names = []  # the spaces within reach, in the phase `move`
    points: list[Count] = []  # by seat
    labors: Names = []  # the face-up ones
    labors_done: Names = []
    labor_deck: Names = []  # from the top
    adventure_deck: Names = []  # from the top card, which is face up
    adventures_left: Count = ADVENTURE_COUNT


def cards_gained(phase: str) -> int:
    """Return how far over the hand limit the seat with the turn can be in this phase."""
    has_used_space = phase in ("labor", "discard")
    return OVERDRAW if has_used_space else 0


def dump(game: LaborsState) -> dict[str, Any]:
    """Return this game's own keys of the position that a game record is in."""
    # The record numbers the Adventures after the Labors, and stores a deck's top card last.
    adventures = game.adventure_deck - LABOR_COUNT
    return {
        "spaces": listed(game.spaces, game.players, SPACE_NAMES),
        "next_moves": listed(game.next_moves, game.players, _MOVE_NAMES),
        "destinations": [
            name for space, name in enumerate(SPACE_NAMES) if (game.destinations >> space) & 1
        ],
        "points": game.points[: game.players].tolist(),
        "labors": listed(game.revealed, game.revealed_count, LABOR_NAMES),
        "labors_done": counted(game.done, LABOR_NAMES),
        "labor_deck": listed(game.labor_deck, game.labor_deck_size, LABOR_NAMES)[::-1],
        "adventure_deck": listed(adventures, game.adventure_deck_size, ADVENTURE_NAMES)[::-1],
        "adventures_left": int(game.adventure_deck_size),
    }


def load(position: LaborsPosition, game: LaborsState, rng: np.random.Generator) -> None:
    """Write this game's own keys into a game record that already has its turn and Hero cards.

    Args:
        position: The position to load.
        game: The game record, which is changed in place.
        rng: Shuffles the Labors and Adventures that the position does not place.

    Raises:
        TwelveError: If the position is impossible.
    """
    require(game.seat == game.turn_seat, "in Labors only the seat with the turn decides")
    _load_pawns(position, game)
    _load_destinations(position, game)
    _load_labors(position, game, rng)
    _load_adventures(position, game, rng)
    _load_points(position, game)


def _load_pawns(position: LaborsPosition, game: LaborsState) -> None:
    players = int(game.players)
    space_names = by_seat(position.spaces, players, "spaces", "mycenae")
    spaces = indices(space_names, SPACE_NAMES, "space")
    move_names = by_seat(position.next_moves, players, "next_moves", "roll")
    moves = indices(move_names, _MOVE_NAMES, "next move")
    for space, move in zip(spaces, moves, strict=True):
        is_possible = move == NextMove.ROLL or space in _SPACES_OF_MOVE[NextMove(move)]
        require(is_possible, f"{SPACE_NAMES[space]} does not grant the move {_MOVE_NAMES[move]}")

    phase = Phase(game.phase)
    mover_space = spaces[game.seat]
    is_alone = spaces.count(mover_space) == 1
    if phase in _SPACES_OF_PHASE:
        is_possible = mover_space in _SPACES_OF_PHASE[phase] and is_alone
        require(is_possible, f"phase {position.phase} needs the pawn alone on a space that has it")
    if phase == Phase.STEAL:
        require(not is_alone, "phase steal needs an opponent on the same space")
    game.spaces[:players] = spaces
    game.next_moves[:players] = moves


def _load_destinations(position: LaborsPosition, game: LaborsState) -> None:
    destinations = set(indices(position.destinations, SPACE_NAMES, "space"))
    is_moving = game.phase == Phase.MOVE
    require(bool(destinations) == is_moving, "phase move, and no other, has destinations")
    require(game.spaces[game.seat] not in destinations, "a pawn cannot move to where it stands")
    game.destinations = sum(1 << space for space in destinations)


def _load_labors(position: LaborsPosition, game: LaborsState, rng: np.random.Generator) -> None:
    unplaced = Stock(np.ones(LABOR_COUNT, int), LABOR_NAMES, "Labor")
    done = unplaced.take(position.labors_done)
    revealed = unplaced.take(position.labors)
    deck_top = unplaced.take(position.labor_deck)
    revealed_count = min(int(game.revealed_limit), int(game.labor_count) - len(done))
    require(revealed_count > 0, "all the Labors are done")
    require(len(revealed) <= revealed_count, f"at most {revealed_count} Labors can be revealed")

    # The Labors that the position does not place are shuffled, with the easy ones before the hard
    # ones. They fill any gaps among the face-up Labors. Only if they run out is a gap filled from
    # the position's `labor_deck`.
    rest = sorted(unplaced.shuffled(rng), key=_is_hard)
    while len(revealed) < revealed_count:
        source = rest or deck_top
        revealed.append(source.pop(0))
    deck = deck_top + rest
    is_in_tiers = deck == sorted(deck, key=_is_hard)
    require(is_in_tiers, "the Labor deck must have the six easy Labors above the others")

    game.done = count_kinds(done, LABOR_COUNT)
    game.revealed_count = store_pile(game.revealed, sorted(revealed))
    game.labor_deck_size = store_pile(game.labor_deck, deck[::-1])


def _is_hard(labor: int) -> bool:
    return labor >= TIER_SIZE


def _load_adventures(position: LaborsPosition, game: LaborsState, rng: np.random.Generator) -> None:
    unplaced = Stock(np.ones(ADVENTURE_COUNT, int), ADVENTURE_NAMES, "Adventure")
    deck_top = unplaced.take(position.adventure_deck)
    require(
        len(deck_top) <= position.adventures_left <= ADVENTURE_COUNT,
        f"adventures_left must be {len(deck_top)} to {ADVENTURE_COUNT}",
    )
    deck = (deck_top + unplaced.shuffled(rng))[: position.adventures_left]
    quests = [LABOR_COUNT + adventure for adventure in reversed(deck)]
    game.adventure_deck_size = store_pile(game.adventure_deck, quests)


def _load_points(position: LaborsPosition, game: LaborsState) -> None:
    """Load the scores. They need not match what was completed, which allows head starts."""
    points = by_seat(position.points, game.players, "points", 0)
    require(max(points) <= POINTS.sum(), f"nobody can have more than {POINTS.sum()} points")
    labor_points_left = POINTS[:LABOR_COUNT][game.done == 0].sum()
    adventure_points_left = POINTS[game.adventure_deck[: game.adventure_deck_size]].sum()
    points_left = labor_points_left + adventure_points_left
    require(
        max(points) + points_left <= _MAX_STORED_POINTS,
        f"{max(points)} points, with {points_left} to come, could pass {_MAX_STORED_POINTS}",
    )
    game.points[: game.players] = points


FORMAT = PositionFormat(LaborsPosition, dump, load, cards_gained)
