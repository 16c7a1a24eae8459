"""Pieces of work that the other scripts time, and the function that times them."""

import random
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

import twelve
from twelve.envs.core import engine
from twelve.envs.core.chance import advance
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.jit.records import prefetch


class Workload(NamedTuple):
    """Something to time. Its `observation_size` is 0 where that is not reported."""

    name: str
    observation_size: int
    run: Callable[[], int]  # does a little work, and returns how many decisions it made


def measure(
    workloads: Sequence[Workload],
    rounds: int,
    seconds: float,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """Return each workload's median decisions a second, by name.

    In each round the workloads run for `seconds` in turn, so that noise affects them all alike.
    """
    rates: dict[str, list[float]] = {workload.name: [] for workload in workloads}
    for _ in range(rounds):
        for workload in workloads:
            workload.run()  # compiles the first time, and warms the caches after that
            decisions = 0
            started = clock()
            while (elapsed := clock() - started) < seconds:
                decisions += workload.run()
            rates[workload.name].append(decisions / elapsed)
    return {name: statistics.median(samples) for name, samples in rates.items()}


def aec_loop(name: str, env: Any) -> Workload:
    """Return a workload of random legal actions in a PettingZoo env."""
    env.reset(seed=0)

    def run() -> int:
        decisions = 0
        for _ in env.agent_iter(500):
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(random.choice(observation["action_mask"].nonzero()[0]))
                decisions += 1
        if not env.agents:
            env.reset()
        return decisions

    return Workload(name, env.last()[0]["observation"].size, run)


def batch_loop(name: str, game: str, size: int, **options: Any) -> Workload:
    """Return a workload of random legal actions in a batch of `size` games."""
    batch = twelve.batch(game, size, seed=0, reuse_buffers=True, **options)
    step = batch.reset()
    for _ in range(200):  # Get past the games' openings, when hands are small.
        batch.step(batch.random_actions())

    def run() -> int:
        batch.step(batch.random_actions())
        return size

    return Workload(name, step.observation.shape[1], run)


@kernel
def _play_at_random(games: Array, blank: Array, streams: Array) -> None:
    """Make one random move in each game, and deal a finished game again."""
    for row in range(len(games)):
        game = games[row]
        following = games[min(row + 1, len(games) - 1)]
        prefetch(following, 0)
        engine.play(game, engine.random_action(game, advance(streams, row)))
        prefetch(following, 1)
        if game.status != Status.PLAYING:
            engine.deal(game, blank[0], streams[row])
            engine.settle(game)


def rules_only(name: str, game: str, size: int) -> Workload:
    """Return a workload that plays a batch's games without any observation, mask or reward."""
    batch = twelve.batch(game, size, seed=0)
    streams = np.arange(size, dtype=np.uint64)  # a random generator's state for each game
    batch.reset()

    def run() -> int:
        _play_at_random(batch.games, batch.setup.blank, streams)
        return size

    for _ in range(200):
        run()
    return Workload(name, 0, run)


def resampling(name: str, game: str) -> Workload:
    """Return a workload that deals the hidden cards of a game in mid-play again and again."""
    env = twelve.env(game)
    agent = twelve.agent("greedy", game, seed=0)
    env.reset(seed=0)
    for _ in range(100):
        env.step(agent.act(env))

    def run() -> int:
        for seed in range(500):
            env.resample(seed)
        return 500

    return Workload(name, 0, run)


def searching(name: str, game: str) -> Workload:
    """Return a workload of decisions by the search agent `ismcts`."""
    env = twelve.env(game)
    agent = twelve.agent("ismcts", game, seed=0)
    env.reset(seed=0)

    def run() -> int:
        env.step(agent.act(env))
        if env.is_over:
            env.reset()
        return 1

    return Workload(name, 0, run)
