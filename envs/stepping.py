"""The compiled half of a batch: checking, choosing and playing an action in each game."""

import numpy as np
from numpy.typing import ArrayLike

from twelve.envs.core import engine
from twelve.envs.core.chance import advance, next_seed
from twelve.envs.core.state import State, Status, copy_legal
from twelve.envs.jit import threads
from twelve.envs.jit.compiled import Array, compiled, kernel
from twelve.envs.jit.records import as_index, copy_record, fill, prefetch, prefetch_output
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError


@compiled
def _deal_playable(game: State, blank: State, seed: np.uint64) -> np.uint64:
    """Deal until a game has a decision in it, and return that game's seed."""
    while True:
        engine.deal(game, blank, seed)
        engine.settle(game)
        if game.status == Status.PLAYING:
            return seed
        seed = next_seed(seed)


@kernel
def first_illegal(games: Array, rows: Array | None, actions: Array) -> int:
    """The index of the first action that its game forbids, or -1. No `rows` means all, in order."""
    for index in range(len(actions)):
        if not engine.is_legal(games[index if rows is None else rows[index]], actions[index]):
            return index
    return -1


@kernel
def step_games(
    sight: Array,
    start: int,
    stop: int,
    games: Array,
    finals: Array,
    legal: Array,
    accrued: Array,
    has_ended: Array,
    seeds: Array,
    actions: Array,
    is_reset: bool,
    is_cold: bool,
    blank: Array,
    carriers: Array,
    shaping: float,
    observation: Array,
    action_mask: Array,
    seat: Array,
    rewards: Array,
    terminated: Array,
    truncated: Array,
    helpers: Array,
) -> None:
    threads.start_helpers(helpers)
    for row in range(as_index(start), stop):
        game: State = games[row]
        following = games[min(row + 1, stop - 1)]
        prefetch(following, 0)
        if is_cold:
            prefetch_output(observation[row])
            prefetch_output(action_mask[row])
        if is_reset or has_ended[row]:
            fill(accrued[row], 0.0)
        if not is_reset:
            mover = game.seat
            engine.play_for_rewards(game, actions[row], shaping, rewards[row])
            if shaping or game.status != Status.PLAYING:  # nothing else pays
                accrued[row, mover] = 0.0
                for payee in range(accrued.shape[1]):
                    accrued[row, payee] += rewards[row, payee]
        status = Status.PLAYING.value if is_reset else int(game.status)
        has_ended[row] = status != Status.PLAYING
        terminated[row] = status == Status.TERMINATED
        truncated[row] = status == Status.TRUNCATED
        if is_reset or status != Status.PLAYING:
            if not is_reset:
                copy_record(game, finals[row])
                seeds[row] = next_seed(seeds[row])
            seeds[row] = _deal_playable(game, blank[0], seeds[row])
        prefetch(following, 1)
        seat[row] = game.seat
        engine.observe(game, game.seat, sight[0], carriers, observation[row], action_mask[row])
        copy_legal(game, legal[row])
    threads.await_helpers(helpers)


@kernel
def random_actions(legal: Array, streams: Array, actions: Array) -> None:
    for row in range(len(legal)):
        actions[row] = engine.random_action(legal[row], advance(streams, row))


def checked_actions(
    setup: Setup, games: Array, actions: ArrayLike, legal: Array | None = None
) -> Array:
    """One action for each game, as int64. Nothing is played unless all can be.

    `legal` may stand in for the games, since it is quicker to read.
    """
    array = np.asarray(actions)
    if array.shape != games.shape or array.dtype.kind not in "iu":
        raise TwelveError(
            f"actions must be {len(games)} whole numbers, "
            f"not an array of shape {array.shape} and type {array.dtype}"
        )
    checked, legal = np.ascontiguousarray(array, np.int64), games if legal is None else legal
    if setup.on_illegal == "raise" and (row := first_illegal(legal, None, checked)) >= 0:
        raise setup.illegal(array[row], games, row, f"game {row}: ")
    return checked
