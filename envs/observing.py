"""Turns game records into what users get: observations, views and true states.

A game record is the NumPy record of one game's true state, and `games` is an array of them. A sight
is what one seat knows, as a record of bytes. The observation is those bytes as a scaled vector, and
the view is the same knowledge as a dict with names. A true state is a vector that shows the
secrets. In Brothers, those include the Favorites, which are the brothers whom a seat backs.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike

from twelve.envs.core import engine
from twelve.envs.core.game import View
from twelve.envs.core.names import counted, listed
from twelve.envs.core.sight import Sight
from twelve.envs.core.state import Sees, State, Status
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.options import Setup
from twelve.support.errors import unknown

_CARD_SCALE = 64  # A true state gives a card in a pile as (card + 1) / 64, and no card as 0.


def checked_dtype(observation_dtype: Any) -> np.dtype[Any]:
    """Return a user's `observation_dtype` as a dtype. It must be float32 or uint8."""
    for allowed in (np.float32, np.uint8):
        if observation_dtype in (allowed, allowed.__name__):
            return np.dtype(allowed)
    raise unknown("observation_dtype", observation_dtype, ("float32", "uint8"))


def observation_scales(setup: Setup, dtype: np.dtype[Any]) -> Array:
    """Return the factors that turn observations of `dtype` into exactly the float32 ones."""
    return setup.scales.copy() if dtype == np.uint8 else np.ones_like(setup.scales)


@kernel
def _observe_rows(
    games: Array,
    rows: Array,
    seats: Array,
    sight: Array,
    carriers: Array,
    observations: Array,
    action_masks: Array,
) -> None:
    for index in range(len(rows)):
        game: State = games[rows[index]]
        engine.observe(
            game, seats[index], sight[0], carriers, observations[index], action_masks[index]
        )


def observe_rows(
    setup: Setup,
    games: Array,
    rows: Array,
    seats: Array | None = None,
    dtype: DTypeLike = np.float32,
) -> tuple[Array, Array]:
    """Observe some of the games.

    Args:
        setup: The game with its player count and options.
        games: The game records.
        rows: The indices of the games to observe. An index may repeat.
        seats: The seat that observes, for each of `rows`. By default it is the seat to move.
        dtype: The observations' type: float32, or uint8 for unscaled counts.

    Returns:
        The observations, of shape (rows, length), and the int8 action masks, (rows, actions).
    """
    if seats is None:
        seats = games["seat"][rows]
    seats = seats.astype(np.int64)
    observations = np.empty((len(rows), setup.observation_size), dtype)
    action_masks = np.empty((len(rows), setup.action_count), np.int8)
    _observe_rows(games, rows, seats, setup.new_sight(), setup.carriers, observations, action_masks)
    return observations, action_masks


@kernel
def _mask_rows(games: Array, rows: Array, action_masks: Array) -> None:
    for index in range(len(rows)):
        game: State = games[rows[index]]
        engine.write_mask(game, game.seat, action_masks[index])


def mask_rows(setup: Setup, games: Array, rows: Array) -> Array:
    """Return the action masks of the seats to move, far faster than `observe_rows` does."""
    action_masks = np.empty((len(rows), setup.action_count), np.int8)
    _mask_rows(games, rows, action_masks)
    return action_masks


@kernel
def _unscale(observations: Array, inverse_scales: Array, sight_bytes: Array) -> None:
    for row in range(len(observations)):
        for index in range(len(inverse_scales)):
            sight_bytes[row, index] = np.int32(observations[row, index] * inverse_scales[index])


def sights_in(setup: Setup, observations: Array) -> Array:
    """Convert float32 observations of shape (n, length) back to an array of n sights, exactly."""
    dtype = setup.game.layout.dtype
    # A sight has room for the largest number of players, so it may be longer than an observation.
    sight_bytes = np.zeros((len(observations), dtype.itemsize), np.uint8)
    assert observations.shape[1] == setup.observation_size  # Compiled code checks no bounds.
    _unscale(observations, 1 / setup.scales, sight_bytes)
    return np.frombuffer(sight_bytes, dtype)


@kernel
def _see(games: Array, seat: int, sight: Array) -> None:
    engine.see(games[0], seat, sight[0])


def _names_in_order(sequence: Array, kind_names: Sequence[str]) -> list[str]:
    """Decode a sight's `offer` or `known_deck`, which has a byte for each kind of card.

    Both are sequences of up to seven cards. A kind's byte has the bit `64 >> i` set if card i of
    the sequence is of that kind.
    """
    _, kinds = np.unpackbits(sequence[None], axis=0).nonzero()
    return [kind_names[kind] for kind in kinds.tolist()]


def with_open_hands(setup: Setup, games: Array) -> Array:
    """Return a copy of the game records in which every seat sees all hands and Favorites."""
    games = setup.copy_of(games)
    games["sees"] = Sees.ALL
    return games


def view_of(setup: Setup, games: Array, seat: int, everything: bool = False) -> View:
    """Return what `seat` knows in `games[0]`, as a dict that is ready for JSON.

    All that is private comes from the seat's sight. Only public facts are read from the game
    record. With `everything`, all hands and Favorites are shown.
    """
    if everything:
        games = with_open_hands(setup, games[:1])
    sights = setup.new_sight()
    _see(games, seat, sights)
    game: State = games[0]
    sight: Sight = sights[0]
    kinds = setup.game.kind_names
    opponents = sights["opponents"][0, : setup.players - 1]
    hand = counted(sight.hand, kinds)
    opponent_hands = [counted(known, kinds) for known in opponents["known_hand"]]
    if sight.phase.any():
        phase = setup.game.phases(int(sight.phase.argmax())).name.lower()
    else:
        phase = "waiting" if game.status == Status.PLAYING else "over"
    return {
        "turn": int(game.turn),
        "turn_seat": int(game.turn_seat - seat) % setup.players,
        "phase": phase,
        "hand": hand,
        "offer": _names_in_order(sight.offer, kinds),
        "hand_sizes": [len(hand), *opponents["hand_size"].tolist()],
        "deck_size": int(sight.deck_size),
        "discard": listed(game.discard, game.discard_size, kinds),
        "known_deck": _names_in_order(sight.known_deck, kinds),
        "known_hands": [list(hand), *opponent_hands],
        **setup.game.view(game, sight),
    }


def final_info(setup: Setup, scores: Array, seat: int) -> dict[str, Any]:
    """Return a seat's info for a finished game.

    In a game with points it has "scores": every seat's points, starting with this seat's own.
    """
    return {"scores": np.roll(scores, -seat).tolist()} if setup.game.has_scores else {}


def _pile_depths(setup: Setup) -> dict[str, int]:
    """Return how many cards of each face-down pile a true state shows.

    The deck's depth is that of the printed deck, so that the state has one shape under any `deck`
    option. The bottom of a larger deck is left out.
    """
    depths = {pile: setup.blank[pile].size for pile in setup.game.piles}
    depths["deck"] = int(setup.game.copies.sum())
    return depths


def state_layout(setup: Setup) -> dict[str, slice]:
    """Return the slice of each part of a true state: the observation's, "seat", and each pile."""
    layout = setup.game.layout.slices(setup.players)
    extra_parts = {"seat": setup.players, **_pile_depths(setup)}
    start = setup.observation_size
    for name, length in extra_parts.items():
        layout[name] = slice(start, start + length)
        start += length
    return layout


def hidden_labels(setup: Setup, games: Array) -> dict[str, Array]:
    """Return what the opponents of the seat to move truly hold. `Batch.hidden` has the format."""
    observations, _ = observe_rows(setup, with_open_hands(setup, games), np.arange(len(games)))
    layout = setup.game.layout.slices(setup.players)
    parts = {"hands": "known_hand"} | {secret: f"known_{secret}" for secret in setup.game.secrets}
    labels = {}
    for label, part in parts.items():
        slices = [layout[f"opponent_{opponent}.{part}"] for opponent in range(1, setup.players)]
        counts = [observations[:, each] / setup.scales[each] for each in slices]
        labels[label] = np.stack(counts, axis=1)
    return labels


def true_states(setup: Setup, games: Array) -> Array:
    """Return each game's true state, as float32 of shape (games, length).

    A true state is the observation of the seat to move with all hands and Favorites open, then that
    seat as a one-hot, and then each face-down pile from the top down.
    """
    games = with_open_hands(setup, games)
    observations, _ = observe_rows(setup, games, np.arange(len(games)))
    seats = np.eye(setup.players)[games["seat"]]
    piles = []
    for pile, depth in _pile_depths(setup).items():
        sizes = games[setup.game.piles[pile]]
        # A pile is stored from the bottom up. These indices are negative below its bottom.
        indices = sizes[:, None] - 1 - np.arange(depth)
        cards = np.take_along_axis(games[pile], indices, axis=1)
        piles.append(np.where(indices >= 0, cards + 1, 0) / _CARD_SCALE)
    return np.concatenate([observations, seats, *piles], axis=1, dtype=np.float32)


def state_space(setup: Setup) -> spaces.Box:
    """Return the space of one game's true state."""
    extra_length = setup.players + sum(_pile_depths(setup).values())
    highs = np.concatenate([setup.observation_space().high, np.ones(extra_length, np.float32)])
    return spaces.Box(0, highs, dtype=np.float32)
