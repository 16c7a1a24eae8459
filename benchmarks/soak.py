"""Play 100 million decisions of each game, over all player counts, checking the invariants."""

import resource
import sys
from pathlib import Path

import numpy as np

import twelve
from twelve.envs.registry import GAMES

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import invariants

DECISIONS, SIZE = 10**8, 1000
CHECK_EVERY = 25  # steps; a lost or doubled card stays so, and is found at the next check


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def soak(game: str, players: int, steps: int) -> tuple[int, float]:
    """Half of the games are greedy's and half random. Returns games ended and memory gained."""
    batch, greedy = (
        twelve.batch(game, SIZE, players=players, seed=1, reuse_buffers=True),
        twelve.agent("greedy", game),
    )
    rows, random, ended, early = np.arange(SIZE // 2), np.random.default_rng(0), 0, 0.0
    batch.reset()
    for index in range(steps):
        actions = batch.random_actions()
        actions[rows] = greedy.decide(
            batch.setup, batch.games, rows, random.integers(2**64, size=len(rows), dtype=np.uint64)
        )
        step = batch.step(actions)
        ended += np.count_nonzero(step.terminated | step.truncated)
        if index % CHECK_EVERY == 0:
            invariants.check(batch.setup, batch.games)
            assert (step.observation <= batch.observation_space.high).all()
        if index == steps // 10:
            early = peak_megabytes()
    return ended, peak_megabytes() - early


if __name__ == "__main__":
    for name, each in GAMES.items():
        length = -(-DECISIONS // (SIZE * len(each.player_counts)))
        games, growth = zip(
            *(soak(name, count, length) for count in each.player_counts), strict=True
        )
        print(
            f"{name}: {length * SIZE * len(games):,} decisions, {sum(games):,} games, no fault; "
            f"peak {peak_megabytes():.0f} MB, "
            f"grown by at most {max(growth):.0f} MB after a table's first tenth"
        )
