"""Afterstates: what the seat to move would see and earn after each of its legal actions.

Each action is played in a copy of the game record, which holds one game's true state. The copies
share the hidden cards and the dice to come, so luck largely cancels when two actions are compared.
For the same reason an afterstate can show a card that the seat has not drawn yet. It is a training
label, and must never reach an agent in play.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from twelve.envs.core import engine
from twelve.envs.core.state import State, Status
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.jit.records import copy_record, fill
from twelve.envs.options import Setup


class Afterstates(NamedTuple):
    """What `Batch.afterstates` returns. Each array has a row for each of the m legal actions.

    The rows are ordered by game and then by action, as `step.action_mask.nonzero()` is.

    Attributes:
        slot: The index in the batch of the action's game, int64 of shape (m,).
        action: The action, int64 of shape (m,).
        observation: What the seat that acted knows once the game reaches its next decision, which
            may be another seat's, or its end. The shape is (m, observation length).
        action_mask: That seat's legal actions then, int8 of shape (m, actions). It is all 0 unless
            the same seat decides again.
        reward: What the step pays that seat, float32 of shape (m,).
        terminated: Whether the action brings the game to its end, bool of shape (m,).
        truncated: Whether `max_turns` cuts the game off, bool of shape (m,).
    """

    slot: Array
    action: Array
    observation: Array
    action_mask: Array
    reward: Array
    terminated: Array
    truncated: Array


@kernel
def _play_each_action(
    games: Array,
    slots: Array,
    shaping: float,
    carriers: Array,
    copies: Array,
    sight: Array,
    rewards: Array,
    out: Afterstates,
) -> None:
    """Fill `out`. The buffers `copies`, `sight` and `rewards` each have room for one game's."""
    copy: State = copies[0]
    row = 0
    for slot in slots:
        game: State = games[slot]
        mover = game.seat
        for index in range(game.legal_count):
            action = np.int64(game.legal_actions[index])
            copy_record(game, copy)
            fill(rewards, 0.0)
            engine.play_for_rewards(copy, int(action), shaping, rewards)
            engine.observe(
                copy, mover, sight[0], carriers, out.observation[row], out.action_mask[row]
            )
            out.slot[row] = slot
            out.action[row] = action
            out.reward[row] = rewards[mover]
            out.terminated[row] = copy.status == Status.TERMINATED
            out.truncated[row] = copy.status == Status.TRUNCATED
            row += 1


def afterstates_of(
    setup: Setup, games: Array, slots: Array, shaping: float, dtype: DTypeLike
) -> Afterstates:
    """Try every legal action in each of `games[slots]`, and leave the games as they are.

    Args:
        setup: The game with its player count and options.
        games: The game records.
        slots: The indices of the games, as int64. They are not checked.
        shaping: The weight of the reward's dense term.
        dtype: The observations' type: float32, or uint8 for unscaled counts.
    """
    count = int(games["legal_count"][slots].sum())
    out = Afterstates(
        slot=np.empty(count, np.int64),
        action=np.empty(count, np.int64),
        observation=np.empty((count, setup.observation_size), dtype),
        action_mask=np.empty((count, setup.action_count), np.int8),
        reward=np.empty(count, np.float32),
        terminated=np.empty(count, bool),
        truncated=np.empty(count, bool),
    )
    buffers = (setup.new_games(1), setup.new_sight(), np.empty(setup.players, np.float32))
    _play_each_action(games, slots, float(shaping), setup.carriers, *buffers, out)
    return out
