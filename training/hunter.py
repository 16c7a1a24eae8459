"""The `hunter` of a training run, whose reader keeps learning from the games that it plays.

A hunter guesses its prey's secret Favorites with a small network, the reader, and plays against
them. A learner soon finds out how to mislead a reader that never changes. Against one that keeps
up, it gains only by being hard to predict.
"""

import numpy as np

from twelve.agents.brothers.hunter import Hunter
from twelve.agents.brothers.reader import Examples
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup

_DECISIONS_PER_EXAMPLE = 16  # Consecutive decisions are nearly alike, so only some are kept.
_RECENT_EXAMPLES = 50_000  # About 2,000 games. The reader is fitted to this many of the latest.
_MIN_EXAMPLES = 5_000  # It would overfit to fewer.
_EXAMPLES_PER_STEP = 256
_LEARNING_RATE = 1e-3


class LearningHunter(Hunter):
    """A copy of a hunter that collects examples as it plays, and learns from them in `keep_up`."""

    def __init__(self, hunter: Hunter) -> None:
        super().__init__(hunter.name, hunter.weights)
        self._recent: list[Examples] = []
        self._new: list[tuple[int, Examples]] = []

    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        is_kept = noise % _DECISIONS_PER_EXAMPLE == 0
        if is_kept.any():
            self._new.append((int(noise[0]), Examples.of(setup, games, rows[is_kept])))
        return super().decide(setup, games, rows, noise)

    def keep_up(self, step: int) -> None:
        """Learn from the recent games. `step` is the run's, and seeds the minibatches."""
        from twelve.agents.brothers.reader_fitting import refitted  # Torch is slow to import.

        if not self._new:
            return
        # Threads add examples in any order. Sorting by their noise makes the run repeatable.
        new = [examples for _, examples in sorted(self._new, key=lambda pair: pair[0])]
        self._new = []
        recent = Examples.joined(self._recent + new).take(slice(-_RECENT_EXAMPLES, None))
        self._recent = [recent]
        if len(recent) >= _MIN_EXAMPLES:
            steps = sum(map(len, new)) // _EXAMPLES_PER_STEP + 1
            self.weights = refitted(self.weights, recent, np.full(steps, _LEARNING_RATE), step)
