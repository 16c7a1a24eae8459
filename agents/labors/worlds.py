"""The board and the quests of a world that is built from a Labors sight."""

from twelve.agents import hooks
from twelve.envs.core.sight import marked
from twelve.envs.jit.compiled import compiled, implements
from twelve.envs.jit.words import nonzero_bits
from twelve.envs.labors.cards import ADVENTURE_COUNT, LABOR_COUNT, NEED_BITS
from twelve.envs.labors.rules import kinds_held
from twelve.envs.labors.sight import LaborsSight, Pawn
from twelve.envs.labors.state import STATE, LaborsState


@compiled
def _place(world: LaborsState, seat: int, pawn: Pawn) -> None:
    world.spaces[seat], world.next_moves[seat] = marked(pawn.space), marked(pawn.next_move)
    world.points[seat] = pawn.points


@implements(hooks.resample_from_sight, STATE)
def resample_from_sight(world: LaborsState, sight: LaborsSight) -> None:
    _place(world, 0, sight)
    for seat in range(1, world.players):
        _place(world, seat, sight.opponents[seat - 1])
    world.destinations = nonzero_bits(sight.destinations)
    for labor in range(LABOR_COUNT):
        world.done[labor] = sight.labors_done[labor]
        if sight.labors[labor]:
            world.revealed[world.revealed_count] = labor
            world.revealed_count += 1
        hidden = LABOR_COUNT - 1 - labor  # the easy ones go on top
        if not sight.labors[hidden] and not sight.labors_done[hidden]:
            world.labor_deck[world.labor_deck_size] = hidden
            world.labor_deck_size += 1
    # A sight does not say which Adventures are left, so any will do below the top one.
    top, needs = 0, kinds_held(sight.adventure)
    while top < ADVENTURE_COUNT - 1 and NEED_BITS[LABOR_COUNT + top] != needs:
        top += 1
    world.adventure_deck_size = sight.adventures_left
    for place in range(sight.adventures_left):
        quest = LABOR_COUNT + (top + place) % ADVENTURE_COUNT
        world.adventure_deck[int(sight.adventures_left) - 1 - place] = quest
