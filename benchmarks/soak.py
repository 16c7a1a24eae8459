"""Play 100 million decisions of each game, over all player counts, and look for rare faults.

The checks in tests/invariants.py require that no card is lost and that all knowledge is true. The
script also reports whether memory grows.
"""

import math
import resource
import sys
from pathlib import Path

import numpy as np

import twelve
from twelve.envs.registry import GAMES

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import invariants

DECISIONS = 10**8
BATCH_SIZE = 1000
CHECK_EVERY = 25  # steps. A lost or doubled card stays so, and is found at the next check.


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def soak(game: str, players: int, steps: int) -> tuple[int, float]:
    """Step a batch in which `greedy` plays half of the games, and the rest are random.

    Returns:
        The number of games that ended, and the megabytes gained after the first tenth of the steps.
    """
    batch = twelve.batch(game, BATCH_SIZE, players=players, seed=1, reuse_buffers=True)
    greedy = twelve.agent("greedy", game)
    greedy_rows = np.arange(BATCH_SIZE // 2)
    rng = np.random.default_rng(0)
    games_ended = 0
    early_peak = 0.0
    batch.reset()
    for index in range(steps):
        actions = batch.random_actions()
        noise = rng.integers(2**64, size=len(greedy_rows), dtype=np.uint64)
        actions[greedy_rows] = greedy.decide(batch.setup, batch.games, greedy_rows, noise)
        step = batch.step(actions)
        games_ended += np.count_nonzero(step.terminated | step.truncated)
        if index % CHECK_EVERY == 0:
            invariants.check(batch.setup, batch.games)
            assert (step.observation <= batch.observation_space.high).all()
        if index == steps // 10:
            early_peak = peak_megabytes()
    return games_ended, peak_megabytes() - early_peak


if __name__ == "__main__":
    for name, game in GAMES.items():
        decisions_a_step = BATCH_SIZE * len(game.player_counts)
        steps = math.ceil(DECISIONS / decisions_a_step)
        results = [soak(name, players, steps) for players in game.player_counts]
        games_ended, growth = zip(*results, strict=True)
        print(
            f"{name}: {steps * decisions_a_step:,} decisions, {sum(games_ended):,} games, "
            f"no fault; peak {peak_megabytes():.0f} MB, "
            f"grown by at most {max(growth):.0f} MB after the first tenth of any player count"
        )
