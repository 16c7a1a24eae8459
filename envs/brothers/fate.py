"""The Fate deck and the Active Brothers."""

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
    for _ in range(count):
        if game.fate_size == 0:
            copy(game.fate_discard, game.fate)
            fill(game.fate_discard, 0)
            game.fate_size, game.fate_discard_size = game.fate_discard_size, 0
            shuffle(game, game.fate, 0, game.fate_size)
            note(game, BrothersEvent.RESHUFFLE_FATE, game.seat, NOBODY, NOBODY)
        game.fate_size -= 1
        brother = game.fate[game.fate_size]
        game.fate[game.fate_size] = 0
        game.active[game.active_count] = brother
        game.active_count += 1
        note(game, BrothersEvent.ACTIVATE, game.seat, brother, NOBODY)
    for viewer in each_bit(nonzero_bits(game.known_fate)):
        game.known_fate[viewer] = max(game.known_fate[viewer] - count, 0)


@compiled
def active_bits(game: BrothersState) -> int:
    return whole_set(game.active, game.active_count)


@compiled
def deactivate(game: BrothersState, brother: int) -> None:
    found = False
    game.active_count -= 1
    for slot in range(game.active_count):
        found |= game.active[slot] == brother
        if found:
            game.active[slot] = game.active[slot + 1]
    game.active[game.active_count] = 0


@compiled
def put_on_fate_discard(game: BrothersState, brother: int) -> None:
    game.fate_discard[game.fate_discard_size] = brother
    game.fate_discard_size += 1


@compiled
def discard_active(game: BrothersState) -> None:
    for slot in range(game.active_count):
        put_on_fate_discard(game, game.active[slot])
    fill(game.active, 0)
    game.active_count = 0
