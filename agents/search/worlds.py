"""A world built from nothing but a sight, so that no secret can reach the lookahead."""

from typing import Any

from twelve.agents import hooks
from twelve.agents.features.card_counting import unseen
from twelve.envs.core import engine
from twelve.envs.core.knowledge import tally_of
from twelve.envs.core.sight import card_at, marked
from twelve.envs.core.state import LOOK_DEPTH, NOBODY, OFFER_SIZE, State
from twelve.envs.jit.compiled import Array, compiled
from twelve.envs.jit.records import copy, copy_record, sum_of


@compiled
def _copy_in_order(codes: Array, pile: Array, first: int, step: int, most: int) -> int:
    count = 0
    while count < most and card_at(codes, count) >= 0:
        pile[first + step * count] = card_at(codes, count)
        count += 1
    return count


@compiled
def resample_from_sight(sight: Any, blank: State, world: State) -> None:
    """The mover sits in seat 0. The unseen cards are dealt in the order of their kinds."""
    copy_record(blank, world)
    world.turn = world.max_turns - sight.turns_left
    world.offender, world.phase = NOBODY, marked(sight.phase)
    copy(sight.hand, world.hands[0])
    world.hand_sizes[0], world.deck_size = sight.hand_size, sight.deck_size
    world.offer_size = _copy_in_order(sight.offer, world.offer, 0, 1, OFFER_SIZE)
    top = int(sight.deck_size) - 1
    world.known_deck[0] = _copy_in_order(sight.known_deck, world.deck, top, -1, LOOK_DEPTH)

    kinds, top_discard = len(sight.hand), marked(sight.discard_top)
    copy(sight.discard, world.discard_counts)
    for step in range(1, kinds + 1):
        kind = (top_discard + step) % kinds
        for _ in range(sight.discard[kind]):
            world.discard[world.discard_size] = kind
            world.discard_size += 1

    for seat in range(1, world.players):
        known = sight.opponents[seat - 1].known_hand
        copy(known, world.hands[seat])
        world.known_hands[0, seat] = tally_of(world, known)
        world.hand_sizes[seat] = sum_of(known)
    seat, in_deck = 1, 0
    for kind in range(kinds):
        for _ in range(unseen(sight, world, kind)):
            while (
                seat < world.players
                and world.hand_sizes[seat] == sight.opponents[seat - 1].hand_size
            ):
                seat += 1
            if seat < world.players:
                world.hands[seat, kind] += 1
                world.hand_sizes[seat] += 1
            else:
                world.deck[in_deck] = kind
                in_deck += 1
    hooks.resample_from_sight(world, sight)
    engine.refresh_legal(world)
