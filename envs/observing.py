"""From games to what users get: observations, views and true states."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike

from twelve.envs.core import engine
from twelve.envs.core.game import View
from twelve.envs.core.names import counted, listed
from twelve.envs.core.sight import Sight
from twelve.envs.core.state import State, Status
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.options import Setup
from twelve.support.errors import unknown


def checked_dtype(observation_dtype: Any) -> np.dtype[Any]:
    for each in (np.float32, np.uint8):
        if observation_dtype in (each, each.__name__):
            return np.dtype(each)
    raise unknown("observation_dtype", observation_dtype, ("float32", "uint8"))


def observation_scales(setup: Setup, dtype: np.dtype[Any]) -> Array:
    """What observations of this type are multiplied by to give the float32 ones, exactly."""
    return setup.scales.copy() if dtype == np.uint8 else np.ones_like(setup.scales)


@kernel
def _observe_rows(
    games: Array, rows: Array, seats: Array, sight: Array, carriers: Array, out: Array, masks: Array
) -> None:
    for index in range(len(rows)):
        engine.observe(
            games[rows[index]], seats[index], sight[0], carriers, out[index], masks[index]
        )


def observe_rows(
    setup: Setup,
    games: Array,
    rows: Array,
    seats: Array | None = None,
    dtype: DTypeLike = np.float32,
) -> tuple[Array, Array]:
    """Observations and masks in some of the games, by default for the seats to move."""
    seats = (games["seat"][rows] if seats is None else seats).astype(np.int64)
    observations = np.empty((len(rows), setup.observation_size), dtype)
    masks = np.empty((len(rows), setup.action_count), np.int8)
    _observe_rows(games, rows, seats, setup.new_sight(), setup.carriers, observations, masks)
    return observations, masks


@kernel
def _mask_rows(games: Array, rows: Array, masks: Array) -> None:
    for index in range(len(rows)):
        game: State = games[rows[index]]
        engine.write_mask(game, game.seat, masks[index])


def mask_rows(setup: Setup, games: Array, rows: Array) -> Array:
    """The masks of the seats to move, at a fraction of the cost of their observations."""
    masks = np.empty((len(rows), setup.action_count), np.int8)
    _mask_rows(games, rows, masks)
    return masks


def sights_in(setup: Setup, observations: Array) -> Array:
    """The sights that observations stand for."""
    dtype = setup.game.layout.dtype
    facts = np.zeros((len(observations), dtype.itemsize), np.uint8)
    facts[:, : setup.observation_size] = observations / setup.scales
    return np.frombuffer(facts, dtype)


@kernel
def _see(games: Array, seat: int, sight: Array) -> None:
    engine.see(games[0], seat, sight[0])


def view_of(setup: Setup, games: Array, seat: int, everything: bool = False) -> View:
    """What `seat` knows in the first game. Only public facts come from outside its sight."""
    if everything:
        games = setup.copy_of(games[:1])
        games["open_hands"] = 1
    sights = setup.new_sight()
    _see(games, seat, sights)
    game: State = games[0]
    sight: Sight = sights[0]
    kinds, opponents = setup.game.kind_names, sights["opponents"][0, : setup.players - 1]
    hand = counted(sight.hand, kinds)
    phase = "waiting" if game.status == Status.PLAYING else "over"
    if sight.phase.any():
        phase = setup.game.phases(int(sight.phase.argmax())).name.lower()

    def in_order(codes: Array) -> list[str]:
        # Row `place` of the bits marks the kind of the card at that place.
        return [kinds[kind] for kind in np.unpackbits(codes[None], axis=0).nonzero()[1]]

    return {
        "turn": int(game.turn),
        "turn_seat": int(game.turn_seat - seat) % setup.players,
        "phase": phase,
        "hand": hand,
        "offer": in_order(sight.offer),
        "hand_sizes": [len(hand), *opponents["hand_size"].tolist()],
        "deck_size": int(sight.deck_size),
        "discard": listed(game.discard, game.discard_size, kinds),
        "known_deck": in_order(sight.known_deck),
        "known_hands": [list(hand), *(counted(known, kinds) for known in opponents["known_hand"])],
        **setup.game.view(game, sight),
    }


def final_info(setup: Setup, scores: Array, seat: int) -> dict[str, Any]:
    """What a seat's last info says of a finished game. As in a view, its own score is first."""
    return {"scores": np.roll(scores, -seat).tolist()} if setup.game.has_scores else {}


def _pile_depths(setup: Setup) -> dict[str, int]:
    """The state keeps its shape under any `deck`, so it omits the bottom of a larger one."""
    depths = {pile: setup.blank[pile].size for pile in setup.game.piles}
    return depths | {"deck": int(setup.game.copies.sum())}


def state_layout(setup: Setup) -> dict[str, slice]:
    """Each part of a true state by name: the observation's parts, `seat`, and each pile."""
    layout, start = setup.game.layout.slices(setup.players), setup.observation_size
    for name, size in {"seat": setup.players, **_pile_depths(setup)}.items():
        layout[name], start = slice(start, start + size), start + size
    return layout


def true_states(setup: Setup, games: Array) -> Array:
    """For each game: the observation of the seat to move with all hands and Favorites open,
    that seat as a one-hot, and every face-down pile from the top as (card + 1) / 64."""
    games = setup.copy_of(games)
    games["open_hands"] = 1
    parts = [
        observe_rows(setup, games, np.arange(len(games)))[0],
        np.eye(setup.players)[games["seat"]],
    ]
    for pile, depth in _pile_depths(setup).items():
        index = games[setup.game.piles[pile]][:, None] - 1 - np.arange(depth)
        parts.append((np.take_along_axis(games[pile], index, axis=1) + 1) * (index >= 0) / 64)
    return np.concatenate(parts, axis=1, dtype=np.float32)


def state_space(setup: Setup) -> spaces.Box:
    extra = setup.players + sum(_pile_depths(setup).values())
    highs = np.concatenate([setup.observation_space().high, np.ones(extra, np.float32)])
    return spaces.Box(0, highs, dtype=np.float32)
