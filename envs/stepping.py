"""The compiled loops behind `Batch`: checking, choosing and playing an action in each game.

`games` is an array of game records, each a NumPy record of one game's true state. `legal` is a
compact copy of just their legal actions, which is quicker to read.
"""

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
    """Deal a game and play up to its first decision, and return the seed that it was dealt from.

    With a tiny `max_turns` a game can end before any decision. The next seed is then tried.
    """
    while True:
        engine.deal(game, blank, seed)
        engine.settle(game)
        if game.status == Status.PLAYING:
            return seed
        seed = next_seed(seed)


@kernel
def first_illegal(games: Array, rows: Array | None, actions: Array) -> int:
    """Return the index of the first illegal action, or -1 if all are legal.

    `actions[i]` is for `games[rows[i]]`, or for `games[i]` if `rows` is None.
    """
    for index in range(len(actions)):
        row = index if rows is None else rows[index]
        if not engine.is_legal(games[row], actions[index]):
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
    accrued_rewards: Array,
    has_ended: Array,
    seeds: Array,
    actions: Array,
    is_reset: bool,
    prefetches_outputs: bool,
    blank: Array,
    carriers: Array,
    shaping: float,
    observation: Array,
    action_mask: Array,
    seat: Array,
    rewards: Array,
    terminated: Array,
    truncated: Array,
    job_counts: Array,
) -> None:
    """Play an action in each of `games[start:stop]`, restart those that end, and observe them all.

    One loop does all of this, so that each game is loaded into the processor's cache only once.

    Args:
        sight: Scratch space for one observation as a record of bytes. Each thread needs its own.
        start: The first row of this thread's share.
        stop: The row after its last.
        games: The game records, which are updated in place.
        finals: A game that ends is copied to its row here, before it is replaced.
        legal: It gets each game's legal actions.
        accrued_rewards: What each seat has earned since its last decision, which is kept up to
            date.
        has_ended: Whether each game ended in the previous step. It is updated for this step.
        seeds: The seed of each game, which is updated when the game is replaced.
        actions: The action for each game. An illegal one forfeits its game.
        is_reset: Whether to deal new games from `seeds`, and ignore `actions`.
        prefetches_outputs: Whether to prefetch the output rows, because they are not in the cache.
        blank: `Setup.blank`, which holds the options of new games.
        carriers: `Setup.carriers`, which encodes the factor that scales each observation byte.
        shaping: The weight of the reward's dense term.
        observation: An output, as are the next five. They are the arrays of a `Step`.
        action_mask: The legal actions of the seat to move.
        seat: The seat to move.
        rewards: Each seat's reward, which must start as zeros.
        terminated: Whether the game came to its end.
        truncated: Whether the game was cut off.
        job_counts: The counters by which the threads of a pool wait for each other, or
            `threads.NO_HELPERS`.
    """
    threads.start_helpers(job_counts)
    for row in range(as_index(start), stop):
        game: State = games[row]
        # The next game is fetched into the cache in two halves, while this one is played.
        next_game = games[min(row + 1, stop - 1)]
        prefetch(next_game, 0)
        if prefetches_outputs:
            prefetch_output(observation[row])
            prefetch_output(action_mask[row])

        # Play the action. If this row's previous game has just ended, first clear its accrued
        # rewards, which were kept for one step so that the caller could read them.
        if is_reset or has_ended[row]:
            fill(accrued_rewards[row], 0.0)
        if not is_reset:
            mover = game.seat
            engine.play_for_rewards(game, actions[row], shaping, rewards[row])
            if shaping or game.status != Status.PLAYING:  # Otherwise all rewards are zero.
                accrued_rewards[row, mover] = 0.0
                for payee in range(accrued_rewards.shape[1]):
                    accrued_rewards[row, payee] += rewards[row, payee]

        # Report whether the game has ended, and replace it if so.
        status = Status.PLAYING.value if is_reset else int(game.status)
        has_ended[row] = status != Status.PLAYING
        terminated[row] = status == Status.TERMINATED
        truncated[row] = status == Status.TRUNCATED
        if is_reset or status != Status.PLAYING:
            if not is_reset:
                copy_record(game, finals[row])
                seeds[row] = next_seed(seeds[row])
            seeds[row] = _deal_playable(game, blank[0], seeds[row])
        prefetch(next_game, 1)

        # Describe the next decision.
        seat[row] = game.seat
        engine.observe(game, game.seat, sight[0], carriers, observation[row], action_mask[row])
        copy_legal(game, legal[row])
    threads.await_helpers(job_counts)


@kernel
def random_actions(legal: Array, streams: Array, actions: Array) -> None:
    """Fill `actions` with a random legal action for each game, from its generator in `streams`."""
    for row in range(len(legal)):
        actions[row] = engine.random_action(legal[row], advance(streams, row))


def checked_actions(
    setup: Setup, games: Array, actions: ArrayLike, legal: Array | None = None
) -> Array:
    """Check a user's actions before any of them is played.

    Args:
        setup: The game with its options.
        games: The game records.
        actions: One action for each game.
        legal: The games' legal actions, if the caller has that quicker copy.

    Returns:
        The actions as a contiguous int64 array.

    Raises:
        TwelveError: If they are not one whole number for each game.
        IllegalAction: If one is illegal, and the option `on_illegal` is "raise".
    """
    array = np.asarray(actions)
    if array.shape != games.shape or array.dtype.kind not in "iu":
        raise TwelveError(
            f"actions must be {len(games)} whole numbers, "
            f"not an array of shape {array.shape} and type {array.dtype}"
        )
    checked = np.ascontiguousarray(array, np.int64)
    if setup.on_illegal == "raise":
        row = first_illegal(games if legal is None else legal, None, checked)
        if row >= 0:
            raise setup.illegal(array[row], games, row, f"game {row}: ")
    return checked
