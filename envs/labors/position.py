"""The keys that a position of Twelve Labors adds to the common ones."""

from typing import Any

import numpy as np

from twelve.envs.core.names import counted, listed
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

_MOVE_NAMES = [move.name.lower() for move in NextMove]
_SPACES_OF_MOVE = {
    NextMove.ANY_EMPTY: {Space.MYCENAE},
    NextMove.TWO_DICE: {Space.CRETE},
    NextMove.TRAVEL: set(ROUTES),
}
_SPACES_OF_PHASE = {
    Phase.GREECE: {Space.GREECE},
    Phase.DRAW_OR_TRAVEL: set(ROUTES),
    Phase.BLACK_SEA: {Space.BLACK_SEA},
    Phase.ADVENTURE: {Space.MEDITERRANEAN},
    Phase.KEEP: {Space.ITALY},
    Phase.LABOR: set(Space),
}


class Model(Position):
    spaces: Names = []
    next_moves: Names = []
    destinations: Names = []
    points: list[Count] = []
    labors: Names = []
    labors_done: Names = []
    labor_deck: Names = []  # from the top
    adventure_deck: Names = []  # from the top, which shows
    adventures_left: Count = ADVENTURE_COUNT


def cards_gained(phase: str) -> int:
    return 2 if phase in ("labor", "discard") else 0


def dump(game: LaborsState) -> dict[str, Any]:
    adventures = game.adventure_deck - LABOR_COUNT
    return {
        "spaces": listed(game.spaces, game.players, SPACE_NAMES),
        "next_moves": listed(game.next_moves, game.players, _MOVE_NAMES),
        "destinations": [
            name for at, name in enumerate(SPACE_NAMES) if game.destinations >> at & 1
        ],
        "points": game.points[: game.players].tolist(),
        "labors": listed(game.revealed, game.revealed_count, LABOR_NAMES),
        "labors_done": counted(game.done, LABOR_NAMES),
        "labor_deck": listed(game.labor_deck, game.labor_deck_size, LABOR_NAMES)[::-1],
        "adventure_deck": listed(adventures, game.adventure_deck_size, ADVENTURE_NAMES)[::-1],
        "adventures_left": int(game.adventure_deck_size),
    }


def load(position: Model, game: LaborsState, random: np.random.Generator) -> None:
    _load_pawns(position, game)
    _load_labors(position, game, random)
    stock = Stock(np.ones(ADVENTURE_COUNT, int), ADVENTURE_NAMES, "Adventure")
    deck, left = stock.take(position.adventure_deck), position.adventures_left
    require(
        len(deck) <= left <= ADVENTURE_COUNT,
        f"adventures_left must be {len(deck)} to {ADVENTURE_COUNT}",
    )
    deck = (deck + stock.shuffled(random))[:left]
    game.adventure_deck_size = store_pile(
        game.adventure_deck, [LABOR_COUNT + card for card in deck[::-1]]
    )
    points = by_seat(position.points, game.players, "points", 0)
    # Head starts are allowed, up to what the score can hold.
    require(max(points) <= POINTS.sum(), f"nobody can have more than {POINTS.sum()} points")
    to_come = POINTS[:LABOR_COUNT] @ (1 - game.done) + POINTS[game.adventure_deck[:left]].sum()
    require(
        max(points) + to_come <= 127,
        f"{max(points)} points, with {to_come} to come, could pass 127",
    )
    game.points[: game.players] = points


def _load_pawns(position: Model, game: LaborsState) -> None:
    players, phase = int(game.players), Phase(game.phase)
    require(game.seat == game.turn_seat, "in Labors only the seat with the turn decides")
    spaces = indices(by_seat(position.spaces, players, "spaces", "mycenae"), SPACE_NAMES, "space")
    moves = indices(
        by_seat(position.next_moves, players, "next_moves", "roll"), _MOVE_NAMES, "next move"
    )
    for space, move in zip(spaces, moves, strict=True):
        is_possible = space in _SPACES_OF_MOVE.get(NextMove(move), {space})
        require(is_possible, f"{SPACE_NAMES[space]} does not grant the move {_MOVE_NAMES[move]}")
    here = spaces[game.seat]
    is_alone = spaces.count(here) == 1
    if phase in _SPACES_OF_PHASE:
        is_possible = here in _SPACES_OF_PHASE[phase] and is_alone
        require(is_possible, f"phase {position.phase} needs the pawn alone on a space that has it")
    require(phase != Phase.STEAL or not is_alone, "phase steal needs an opponent on the same space")
    destinations = set(indices(position.destinations, SPACE_NAMES, "space"))
    require(
        bool(destinations) == (phase == Phase.MOVE), "phase move, and no other, has destinations"
    )
    require(here not in destinations, "a pawn cannot move to where it stands")
    game.spaces[:players], game.next_moves[:players] = spaces, moves
    game.destinations = sum(1 << space for space in destinations)


def _load_labors(position: Model, game: LaborsState, random: np.random.Generator) -> None:
    stock = Stock(np.ones(LABOR_COUNT, int), LABOR_NAMES, "Labor")
    done, revealed, top = map(
        stock.take, (position.labors_done, position.labors, position.labor_deck)
    )
    showing = min(int(game.revealed_limit), int(game.labor_count) - len(done))
    require(showing > 0, "all the Labors are done")
    require(len(revealed) <= showing, f"at most {showing} Labors can be revealed")
    rest = sorted(stock.shuffled(random), key=lambda labor: labor >= TIER_SIZE)
    while len(revealed) < showing:
        revealed.append((rest or top).pop(0))
    tiers = [labor >= TIER_SIZE for labor in top + rest]
    require(tiers == sorted(tiers), "the Labor deck must have the six easy Labors above the others")
    game.done = count_kinds(done, LABOR_COUNT)
    game.revealed_count = store_pile(game.revealed, sorted(revealed))
    game.labor_deck_size = store_pile(game.labor_deck, (top + rest)[::-1])


FORMAT = PositionFormat(Model, dump, load, cards_gained)
