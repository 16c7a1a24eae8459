"""Kernels for one game at a time. `games` is an array that holds just that game."""

from typing import NamedTuple

import numpy as np

from twelve.envs.core import engine
from twelve.envs.core.chance import next_seed
from twelve.envs.core.state import State, Status
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.jit.records import copy_record, fill

OVER, ILLEGAL = -1, -2  # returned by `step` in place of the seat to move


@kernel
def deal(games: Array, blank: Array, seed: np.uint64) -> None:
    engine.deal(games[0], blank[0], seed)


@kernel
def seed_after(seed: np.uint64) -> np.uint64:
    return next_seed(seed)


@kernel
def resolve(games: Array, action: int, to_next_decision: bool) -> None:
    engine.resolve(games[0], action, to_next_decision)


@kernel
def refresh_legal(games: Array) -> None:
    engine.refresh_legal(games[0])


def settle(games: Array) -> None:
    if games["legal_count"][0] == 1:
        resolve(games, int(games["legal_actions"][0, 0]), True)


@kernel
def step(games: Array, action: int, forfeits: bool, shaping: float, rewards: Array) -> int:
    game: State = games[0]
    if not forfeits and not engine.is_legal(game, action):
        return ILLEGAL
    fill(rewards, 0.0)
    engine.play_for_rewards(game, action, shaping, rewards)
    return int(game.seat) if game.status == Status.PLAYING else OVER


class Outcome(NamedTuple):
    """Arrays by game and seat."""

    wins: Array  # the win reward
    payoffs: Array  # the final reward that the options ask for
    scores: Array


@kernel
def _outcomes(games: Array, wins: Array, payoffs: Array, scores: Array) -> None:
    for row in range(len(games)):
        for seat in range(wins.shape[1]):
            wins[row, seat] = engine.win_reward(games[row], seat)
            payoffs[row, seat] = engine.earned(games[row], seat, 0.0)
            scores[row, seat] = engine.score(games[row], seat)


def outcomes(games: Array) -> Outcome:
    shape = len(games), games["players"][0]
    found = Outcome(np.empty(shape), np.empty(shape), np.empty(shape, np.int64))
    _outcomes(games, *found)
    return found


@kernel
def _earned(games: Array, seats: Array, shaping: float, earned: Array) -> None:
    for row in range(len(games)):
        earned[row] = engine.earned(games[row], seats[row], shaping)


def earnings(games: Array, seats: Array, shaping: float) -> Array:
    """For one seat of each game: the final reward, plus the dense term so far."""
    earned = np.empty(len(games))
    _earned(games, seats, shaping, earned)
    return earned


def final_rewards(games: Array) -> list[float]:
    """Each seat's win reward."""
    return list(outcomes(games).wins[0].tolist())


@kernel
def observe(
    games: Array, seat: int, sight: Array, carriers: Array, out: Array, mask: Array
) -> None:
    engine.observe(games[0], seat, sight[0], carriers, out, mask)


@kernel
def resample(games: Array, viewer: int, seed: np.uint64, worlds: Array) -> None:
    copy_record(games[0], worlds[0])
    engine.resample(worlds[0], viewer, seed)
