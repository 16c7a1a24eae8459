"""Moves brothers between the Fate deck, the Active Brothers and the Fate discard pile.

The brothers are the characters whom players attack in Twelve Brothers. Each living brother has one
card, which is in one of those three places. Each turn, two cards are drawn from the Fate deck.
Their brothers are called Active, and only they can be attacked. The functions are compiled, and
change `game` in place.
"""

from twelve.envs.brothers.events import BrothersEvent
from twelve.envs.brothers.state import BrothersState
from twelve.envs.core.chance import shuffle, whole_set
from twelve.envs.core.events import note
from twelve.envs.core.state import NOBODY
from twelve.envs.jit.bits import each_bit
from twelve.envs.jit.compiled import compiled, inlined
from twelve.envs.jit.records import copy, fill
from twelve.envs.jit.words import nonzero_bits


@inlined
def activate(game: BrothersState, count: int) -> None:
    """Draw `count` brothers from the Fate deck, and make them Active.

    The discard pile is shuffled into a new deck only when a card must be drawn and none is left.
    """
    for _ in range(count):
        if game.fate_size == 0:
            copy(game.fate_discard, game.fate)
            fill(game.fate_discard, 0)
            game.fate_size = game.fate_discard_size
            game.fate_discard_size = 0
            shuffle(game, game.fate, 0, game.fate_size)
            note(game, BrothersEvent.RESHUFFLE_FATE, game.seat, NOBODY, NOBODY)
        game.fate_size -= 1
        brother = game.fate[game.fate_size]
        game.fate[game.fate_size] = 0
        game.active[game.active_count] = brother
        game.active_count += 1
        note(game, BrothersEvent.ACTIVATE, game.seat, brother, NOBODY)
    # A seat that has seen the top of the Fate deck now knows fewer of its cards, since some were
    # drawn. Looping over bits visits only those seats, without a branch for each of the others.
    for viewer in each_bit(nonzero_bits(game.known_fate)):
        game.known_fate[viewer] = max(game.known_fate[viewer] - count, 0)


@compiled
def active_bits(game: BrothersState) -> int:
    """Return an integer with a bit set for each Active Brother."""
    return whole_set(game.active, game.active_count)


@compiled
def deactivate(game: BrothersState, brother: int) -> None:
    """Remove a brother from the Active Brothers, and keep the others in order."""
    is_past_brother = False
    game.active_count -= 1
    for slot in range(game.active_count):
        is_past_brother |= game.active[slot] == brother
        if is_past_brother:
            game.active[slot] = game.active[slot + 1]
    game.active[game.active_count] = 0


@compiled
def put_on_fate_discard(game: BrothersState, brother: int) -> None:
    """Put a brother on top of the Fate discard pile."""
    game.fate_discard[game.fate_discard_size] = brother
    game.fate_discard_size += 1


@compiled
def discard_active(game: BrothersState) -> None:
    """Move all Active Brothers to the Fate discard pile, as at the end of a turn."""
    for slot in range(game.active_count):
        put_on_fate_discard(game, game.active[slot])
    fill(game.active, 0)
    game.active_count = 0
