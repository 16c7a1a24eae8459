"""Seeds, dice and shuffles, from the SplitMix64 random number generator.

The generator's whole state is one uint64, called a stream, so it fits inside a game record (the
NumPy record of one game's true state). `noise` always means 64 random bits.
"""

import secrets

import numpy as np

from twelve.envs.core.events import Event, note
from twelve.envs.core.state import NOBODY, State
from twelve.envs.jit.bits import each_bit
from twelve.envs.jit.compiled import Array, compiled, inlined, kernel
from twelve.support.errors import whole_number

# SplitMix64's published constants. A stream advances by the stride at each draw.
_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_FACTOR = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_FACTOR = np.uint64(0x94D049BB133111EB)


def checked_seed(seed: object) -> np.uint64:
    """Return a user's seed as a uint64, or one from the operating system if `seed` is None.

    Raises:
        TwelveError: If `seed` is not a whole number in [0, 2**64).
    """
    if seed is None:
        return np.uint64(secrets.randbits(64))
    return np.uint64(whole_number("seed", seed, 0, 2**64 - 1))


@compiled
def mix(bits: np.uint64) -> np.uint64:
    """Hash 64 bits to 64 that look random. This is SplitMix64's output function."""
    # Ufuncs wrap around silently, where operators would warn of overflow with the JIT off.
    bits = np.add(bits, _STRIDE)
    bits = np.multiply(bits ^ (bits >> np.uint64(30)), _FIRST_FACTOR)
    bits = np.multiply(bits ^ (bits >> np.uint64(27)), _SECOND_FACTOR)
    return np.uint64(bits ^ (bits >> np.uint64(31)))


@compiled
def derive(seed: np.uint64, index: int) -> np.uint64:
    """Return an independent seed for each pair of `seed` and `index`.

    With `seed + index`, neighboring seeds would share most of their derived seeds.
    """
    return mix(np.add(mix(seed), np.uint64(index)))


@compiled
def below(noise: np.uint64, limit: int) -> int:
    """Turn 64 random bits into a whole number in [0, limit)."""
    # Read the top 32 bits as a fraction of 2**32, and take that fraction of `limit`.
    top_bits = noise >> np.uint64(32)
    return int(np.int64(top_bits * np.uint64(limit) >> np.uint64(32)))


@compiled
def fraction(noise: np.uint64) -> float:
    """Turn 64 random bits into a number in [0, 1), from the 53 bits that a float can hold."""
    return float(noise >> np.uint64(11)) / 2.0**53


@compiled
def advance(streams: Array, index: int) -> np.uint64:
    """Advance the generator `streams[index]`, and return its next 64 random bits."""
    streams[index] = np.add(streams[index], _STRIDE)
    return mix(streams[index])


@compiled
def begin_turn(game: State) -> None:
    """Record that a turn starts, and reseed the game's generator from the turn's number.

    A turn's dice then do not depend on the choices before it. So games from one seed get the same
    random numbers on each turn, whichever agents play them. So do the continuations that a search
    compares.
    """
    game.stream = derive(game.chance, game.turn)
    note(game, Event.TURN, game.seat, NOBODY, NOBODY)


@compiled
def roll(game: State, sides: int) -> int:
    """Return a whole number in [0, sides) from the game's own generator."""
    game.stream = np.add(game.stream, _STRIDE)
    return below(mix(game.stream), sides)


@compiled
def shuffle(game: State, cards: Array, start: int, stop: int) -> None:
    """Shuffle `cards[start:stop]` in place (Fisher-Yates), with the game's own generator."""
    for last in range(stop - 1, start, -1):
        other = start + roll(game, last - start + 1)
        cards[last], cards[other] = cards[other], cards[last]


@compiled
def shuffle_set(game: State, cards: int, pile: Array, start: int) -> int:
    """Write a set of distinct cards into a pile, in random order.

    A set has no order, so the result tells nothing of the order that the cards had before.

    Args:
        game: The game whose generator is used.
        cards: An integer in which bit i is set if card i is among them.
        pile: The array to write to.
        start: The index in `pile` of the first card.

    Returns:
        The index after the last card written.
    """
    stop = start
    for card in each_bit(cards):
        pile[stop] = card
        stop += 1
    shuffle(game, pile, start, stop)
    return stop


@compiled
def as_set(pile: Array, size: int) -> int:
    """Return an integer in which bit i is set if card i is in `pile[:size]`."""
    cards = 0
    for index in range(size):
        cards |= 1 << int(pile[index])
    return cards


@inlined
def whole_set(pile: Array, size: int) -> int:
    """Return `as_set(pile, size)` for a short pile of distinct cards, with zeros above its top.

    The loop covers the whole array, so its length is constant and the processor never mispredicts
    its end. Each of the zeros adds `1 << 0` to the sum, so the sum starts at minus their number.
    """
    cards = int(size) - len(pile)
    for index in range(len(pile)):
        cards += 1 << int(pile[index])
    return cards


@compiled
def pick_counted(game: State, counts: Array, total: int) -> int:
    """Pick one of `total` cards uniformly, given their `counts` by kind, and return its kind."""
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
    """Return `derive(seed, index)` for each of the indices, as a uint64 array."""
    seeds = np.empty(len(indices), np.uint64)
    _derive_all(seed, indices, seeds)
    return seeds


def first_seeds(seed: np.uint64, size: int) -> Array:
    """Return the seeds of the first games in a batch of `size`.

    Game 0 gets `seed` itself, so it is the game that `env.reset(seed=seed)` deals.
    """
    seeds = derived_seeds(seed, np.arange(size))
    seeds[0] = seed
    return seeds


@compiled
def next_seed(seed: np.uint64) -> np.uint64:
    """Return the seed of the game that is dealt when the game with this seed is over."""
    return derive(seed, 0)


@kernel
def _advance_all(streams: Array, noise: Array) -> None:
    for index in range(len(streams)):
        noise[index] = advance(streams, index)


def next_noise(streams: Array) -> Array:
    """Advance every generator in `streams`, and return the next 64 random bits of each."""
    noise = np.empty_like(streams)
    _advance_all(streams, noise)
    return noise
