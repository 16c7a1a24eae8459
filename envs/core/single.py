"""Compiled entry points through which Python code calls `engine` for a single game.

A game record is the NumPy record of one game's true state. It is always passed inside an array,
`games`, and these functions work on `games[0]`. Only `outcomes` and `earnings` take many games.

An action is forced if it is the only legal one, and a decision is a moment with several. The win
reward is a seat's reward for the result alone. A shaped reward adds a dense term, which follows the
game's measure of the seat's progress.
"""

from typing import NamedTuple

import numpy as np

from twelve.envs.core import engine
from twelve.envs.core.chance import next_seed
from twelve.envs.core.state import State, Status
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.jit.records import copy_record, fill

# `step` returns one of these in place of the seat to move.
OVER = -1
ILLEGAL = -2


@kernel
def deal(games: Array, blank: Array, seed: np.uint64) -> None:
    """Deal a new game from `seed`, under the options in `blank`, which is `Setup.blank`."""
    engine.deal(games[0], blank[0], seed)


@kernel
def seed_after(seed: np.uint64) -> np.uint64:
    """Return the seed of the game that is dealt when the game with this seed is over."""
    return next_seed(seed)


@kernel
def resolve(games: Array, action: int, to_next_decision: bool) -> None:
    """Carry out a legal action and, with `to_next_decision`, the forced actions after it."""
    engine.resolve(games[0], action, to_next_decision)


@kernel
def refresh_legal(games: Array) -> None:
    """List the legal actions again, after Python code has edited the game record."""
    engine.refresh_legal(games[0])


def settle(games: Array) -> None:
    """While only one action is legal, play it, until a seat has a choice or the game ends."""
    if games["legal_count"][0] == 1:
        # `resolve` would do, but using `step` saves an env from compiling the rules a second time.
        unused_rewards = np.empty(games["players"][0])
        step(games, int(games["legal_actions"][0, 0]), False, 0.0, unused_rewards)


@kernel
def step(games: Array, action: int, forfeits: bool, shaping: float, rewards: Array) -> int:
    """Play an action, and go on to the next decision.

    Args:
        games: An array that holds the game record.
        action: The action of the seat to move.
        forfeits: Whether an illegal action ends the game. Otherwise it changes nothing.
        shaping: The weight of the reward's dense term.
        rewards: It is overwritten with each seat's reward for this step.

    Returns:
        The next seat to move, `OVER` if the game has ended, or `ILLEGAL` if the action was refused.
    """
    game: State = games[0]
    if not forfeits and not engine.is_legal(game, action):
        return ILLEGAL
    fill(rewards, 0.0)
    engine.play_for_rewards(game, action, shaping, rewards)
    return int(game.seat) if game.status == Status.PLAYING else OVER


@kernel
def play_through(games: Array, actions: Array, history: Array) -> None:
    """Play legal actions, and copy the game into `history` before each one and after the last."""
    for index in range(len(actions)):
        copy_record(games[0], history[index])
        engine.play(games[0], actions[index])
    copy_record(games[0], history[len(actions)])


class Outcome(NamedTuple):
    """How some games ended. Each array has the shape (games, players)."""

    wins: Array  # The win reward (1 for a win, 0 for a loss), whatever the `reward` option is.
    payoffs: Array  # The final reward that the options ask for, without the dense term.
    scores: Array  # The points, which are 0 in a game that has none.


@kernel
def _outcomes(games: Array, wins: Array, payoffs: Array, scores: Array) -> None:
    for row in range(len(games)):
        for seat in range(wins.shape[1]):
            wins[row, seat] = engine.win_reward(games[row], seat)
            payoffs[row, seat] = engine.earned(games[row], seat, 0.0)
            scores[row, seat] = engine.score(games[row], seat)


def outcomes(games: Array) -> Outcome:
    """Return every seat's result in each of the games, of which there must be at least one."""
    shape = len(games), games["players"][0]
    wins = np.empty(shape)
    payoffs = np.empty(shape)
    scores = np.empty(shape, np.int64)
    _outcomes(games, wins, payoffs, scores)
    return Outcome(wins, payoffs, scores)


@kernel
def _earned(games: Array, seats: Array, shaping: float, earned: Array) -> None:
    for row in range(len(games)):
        earned[row] = engine.earned(games[row], seats[row], shaping)


def earnings(games: Array, seats: Array, shaping: float) -> Array:
    """Return what `seats[i]` has earned so far in `games[i]`, for each i.

    That is the final reward, if the game has ended, plus `shaping` times the seat's progress.
    """
    earned = np.empty(len(games))
    _earned(games, seats, shaping, earned)
    return earned


def final_rewards(games: Array) -> list[float]:
    """Return each seat's win reward."""
    return list(outcomes(games).wins[0].tolist())


@kernel
def observe(
    games: Array, seat: int, sight: Array, carriers: Array, observation: Array, action_mask: Array
) -> None:
    """Write the observation and the action mask of `seat`. `engine.observe` has the details."""
    engine.observe(games[0], seat, sight[0], carriers, observation, action_mask)


@kernel
def resample(games: Array, viewer: int, seed: np.uint64, worlds: Array) -> None:
    """Copy the game to `worlds[0]`, and there deal afresh all that `viewer` does not know."""
    copy_record(games[0], worlds[0])
    engine.resample(worlds[0], viewer, seed)
