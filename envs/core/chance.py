"""Seeds and random numbers: SplitMix64, small enough to live inside a game's record."""

import secrets

import numpy as np

from twelve.envs.core.events import Event, note
from twelve.envs.core.state import NOBODY, State
from twelve.envs.jit.bits import each_bit
from twelve.envs.jit.compiled import Array, compiled, inlined, kernel
from twelve.support.errors import whole_number

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_FACTOR = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_FACTOR = np.uint64(0x94D049BB133111EB)


def checked_seed(seed: object) -> np.uint64:
    """Validate a user's seed. `None` asks the operating system for one."""
    if seed is None:
        return np.uint64(secrets.randbits(64))
    return np.uint64(whole_number("seed", seed, 0, 2**64 - 1))


@compiled
def mix(bits: np.uint64) -> np.uint64:
    # Ufuncs wrap around silently, where operators would warn with the JIT off.
    bits = np.add(bits, _STRIDE)
    bits = np.multiply(bits ^ (bits >> np.uint64(30)), _FIRST_FACTOR)
    bits = np.multiply(bits ^ (bits >> np.uint64(27)), _SECOND_FACTOR)
    return np.uint64(bits ^ (bits >> np.uint64(31)))


@compiled
def derive(seed: np.uint64, index: int) -> np.uint64:
    """An independent seed for each pair, so that neighboring seeds share no streams."""
    return mix(np.add(mix(seed), np.uint64(index)))


@compiled
def below(noise: np.uint64, limit: int) -> int:
    """Turn 64 random bits into a whole number in [0, limit)."""
    return int(np.int64((noise >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32)))


@compiled
def fraction(noise: np.uint64) -> float:
    """Turn 64 random bits into a number in [0, 1)."""
    return float(noise >> np.uint64(11)) / 2.0**53


@compiled
def advance(streams: Array, index: int) -> np.uint64:
    """The next 64 bits of one of several generators."""
    streams[index] = np.add(streams[index], _STRIDE)
    return mix(streams[index])


@compiled
def begin_turn(game: State) -> None:
    """Restart the generator, so a turn's dice do not depend on the choices before it.

    Rotations of one deal, and sibling moves in a search, then share their luck.
    """
    game.stream = derive(game.chance, game.turn)
    note(game, Event.TURN, game.seat, NOBODY, NOBODY)


@compiled
def roll(game: State, sides: int) -> int:
    """A whole number in [0, sides) from the game's own generator."""
    game.stream = np.add(game.stream, _STRIDE)
    return below(mix(game.stream), sides)


@compiled
def shuffle(game: State, cards: Array, start: int, stop: int) -> None:
    for last in range(stop - 1, start, -1):
        other = start + roll(game, last - start + 1)
        cards[last], cards[other] = cards[other], cards[last]


@compiled
def shuffle_set(game: State, cards: int, pile: Array, start: int) -> int:
    """Shuffle unique cards, given as a bit each, onto `pile` from `start`. Returns where they end.

    A set has no order, so the one that they had before leaves no trace.
    """
    stop = start
    for card in each_bit(cards):
        pile[stop] = card
        stop += 1
    shuffle(game, pile, start, stop)
    return stop


@compiled
def as_set(pile: Array, size: int) -> int:
    """A bit for each of the lowest `size` cards."""
    cards = 0
    for index in range(size):
        cards |= 1 << int(pile[index])
    return cards


@inlined
def whole_set(pile: Array, size: int) -> int:
    """`as_set` for all of a short pile, without a branch. Each zero above it adds 1 to the sum."""
    cards = int(size) - len(pile)
    for index in range(len(pile)):
        cards += 1 << int(pile[index])
    return cards


@compiled
def pick_counted(game: State, counts: Array, total: int) -> int:
    """The kind of a card picked uniformly from `total` cards, given as counts by kind."""
    cards_before = roll(game, total)
    kind = 0
    while cards_before >= counts[kind]:
        cards_before -= int(counts[kind])
        kind += 1
    return kind


@kernel
def _derive_all(seed: np.uint64, indices: Array, seeds: Array) -> None:
    for row in range(len(seeds)):
        seeds[row] = derive(seed, indices[row])


def derived_seeds(seed: np.uint64, indices: Array) -> Array:
    seeds = np.empty(len(indices), np.uint64)
    _derive_all(seed, indices, seeds)
    return seeds


def first_seeds(seed: np.uint64, size: int) -> Array:
    """The seeds of a batch's first games. Slot 0 plays what `env.reset(seed=seed)` deals."""
    seeds = derived_seeds(seed, np.arange(size))
    seeds[0] = seed
    return seeds


@compiled
def next_seed(seed: np.uint64) -> np.uint64:
    """The seed of the game that follows this one in the same slot."""
    return derive(seed, 0)


@kernel
def _advance_all(streams: Array, noise: Array) -> None:
    for index in range(len(streams)):
        noise[index] = advance(streams, index)


def next_noise(streams: Array) -> Array:
    """The next 64 bits of each generator."""
    noise = np.empty_like(streams)
    _advance_all(streams, noise)
    return noise
