"""Building a playable game record from one seat's sight, for the lookahead to simulate in.

The lookahead is the agent that simulates the rest of its own turn. A game record is the full state
of one game, and a sight is the seat's observation as a record of bytes. The result is called a
world: it agrees with the sight, and has guesses in place of the hidden cards. The true game is
never read, so no secret can reach the lookahead.
"""

from typing import Any

from twelve.agents import hooks
from twelve.agents.features.card_counting import unseen_copies
from twelve.envs.core import engine
from twelve.envs.core.knowledge import tally_of
from twelve.envs.core.sight import card_at, marked
from twelve.envs.core.state import LOOK_DEPTH, NOBODY, OFFER_SIZE, Sees, State
from twelve.envs.jit.compiled import Array, compiled
from twelve.envs.jit.records import copy, copy_record, fill, sum_of


@compiled
def _copy_in_order(sequence: Array, pile: Array, start: int, step: int, limit: int) -> int:
    """Write the cards of a sight's `offer` or `known_deck` into a pile, and return their number.

    The offer is the cards that the seat has drawn in order to keep one. The cards go to
    `pile[start]`, `pile[start + step]` and so on, and there are at most `limit`.
    """
    count = 0
    while count < limit and card_at(sequence, count) >= 0:
        pile[start + step * count] = card_at(sequence, count)
        count += 1
    return count


@compiled
def resample_from_sight(sight: Any, blank: State, world: State) -> None:
    """Overwrite `world` with a game in which seat 0 is to move and has `sight`.

    The hidden cards are dealt in the order of their kinds, without any shuffling. The lookahead
    replaces a hidden card just before it is drawn or stolen (see chance_nodes.py).

    Args:
        sight: What the seat to move knows.
        blank: A game record that holds only the options and the player count.
        world: Receives the result.
    """
    copy_record(blank, world)
    # The blank's seat 0 may be another agent's. The seat is to see just the cards in its sight.
    fill(world.sees, Sees.USUAL.value)
    world.turn = world.max_turns - sight.turns_left
    world.offender = NOBODY
    world.phase = marked(sight.phase)

    # Place the seat's own cards, and those that it has seen on the deck. A pile's top card is the
    # last in its array.
    copy(sight.hand, world.hands[0])
    world.hand_sizes[0] = sight.hand_size
    world.offer_size = _copy_in_order(sight.offer, world.offer, 0, 1, OFFER_SIZE)
    world.deck_size = sight.deck_size
    deck_top = int(sight.deck_size) - 1
    world.known_deck[0] = _copy_in_order(sight.known_deck, world.deck, deck_top, -1, LOOK_DEPTH)

    # Stack the discard pile kind by kind, ending with the kind of its top card.
    kind_count = len(sight.hand)
    top_discard = marked(sight.discard_top)
    copy(sight.discard, world.discard_counts)
    for offset in range(1, kind_count + 1):
        kind = (top_discard + offset) % kind_count
        for _ in range(sight.discard[kind]):
            world.discard[world.discard_size] = kind
            world.discard_size += 1

    # Give the opponents the cards that they are known to hold.
    for seat in range(1, world.players):
        known_hand = sight.opponents[seat - 1].known_hand
        copy(known_hand, world.hands[seat])
        world.known_hands[0, seat] = tally_of(world, known_hand)
        world.hand_sizes[seat] = sum_of(known_hand)

    # Fill their hands with unseen cards, one seat after another, and put the rest in the deck.
    seat = 1
    deck_index = 0
    for kind in range(kind_count):
        for _ in range(unseen_copies(sight, world, kind)):
            while (
                seat < world.players
                and world.hand_sizes[seat] == sight.opponents[seat - 1].hand_size
            ):
                seat += 1
            if seat < world.players:
                world.hands[seat, kind] += 1
                world.hand_sizes[seat] += 1
            else:
                world.deck[deck_index] = kind
                deck_index += 1

    hooks.resample_from_sight(world, sight)
    engine.refresh_legal(world)
