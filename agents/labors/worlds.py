"""The Labors part of building a playable game record from a sight (one seat's observation).

A game record is the full state of one game, and one that is built from a sight is called a world.
The lookahead agent simulates the rest of its turn in it. search/worlds.py places the cards, and
this module places the pawns and the tasks that score points, which are the Labors and the
Adventures.
"""

from twelve.agents import hooks
from twelve.envs.core.sight import marked
from twelve.envs.jit.compiled import compiled, implements
from twelve.envs.jit.words import nonzero_bits
from twelve.envs.labors.cards import ADVENTURE_COUNT, LABOR_COUNT, NEED_BITS
from twelve.envs.labors.rules import kinds_held
from twelve.envs.labors.sight import LaborsSight, Pawn
from twelve.envs.labors.state import STATE, LaborsState


@compiled
def _place_pawn(world: LaborsState, seat: int, pawn: Pawn) -> None:
    # `marked` turns the sight's one-hot flags into an index.
    world.spaces[seat] = marked(pawn.space)
    world.next_moves[seat] = marked(pawn.next_move)
    world.points[seat] = pawn.points


@implements(hooks.resample_from_sight, STATE)
def resample_from_sight(world: LaborsState, sight: LaborsSight) -> None:
    """Fill in the board of `world` so that seat 0 has `sight`. The hidden order is arbitrary."""
    _place_pawn(world, 0, sight)
    for seat in range(1, world.players):
        _place_pawn(world, seat, sight.opponents[seat - 1])
    world.destinations = nonzero_bits(sight.destinations)

    for labor in range(LABOR_COUNT):
        world.done[labor] = sight.labors_done[labor]
        if sight.labors[labor]:
            world.revealed[world.revealed_count] = labor
            world.revealed_count += 1
        # The deck is stacked from the last Labor to the first, which puts the easy ones on top.
        stacked = LABOR_COUNT - 1 - labor
        if not sight.labors[stacked] and not sight.labors_done[stacked]:
            world.labor_deck[world.labor_deck_size] = stacked
            world.labor_deck_size += 1

    # A sight shows only which cards pay for the top Adventure. Put the first Adventure with that
    # price on top, and arbitrary others below it. In `NEED_BITS` and in the deck, Adventures are
    # numbered after the Labors.
    needs = kinds_held(sight.adventure)
    top = 0
    while top < ADVENTURE_COUNT - 1 and NEED_BITS[LABOR_COUNT + top] != needs:
        top += 1
    world.adventure_deck_size = sight.adventures_left
    for depth in range(sight.adventures_left):
        adventure = LABOR_COUNT + (top + depth) % ADVENTURE_COUNT
        world.adventure_deck[int(sight.adventures_left) - 1 - depth] = adventure
