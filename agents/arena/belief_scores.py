"""Scores the beliefs that an agent gives with its moves, against what its opponents really hold.

A belief is a probability that an opponent holds a secret, such as a Favorite in Brothers. The score
is computed after the agent has answered, and the agent is never told of it.
"""

import numpy as np

from twelve.agents.neural import belief
from twelve.envs.jit.compiled import Array
from twelve.envs.observing import hidden_labels, observe_rows
from twelve.envs.options import Setup

# The name of the note that holds a game's score. A note takes only whole numbers.
NOTE = "microbits_inferred"
MICROBITS_PER_BIT = 10**6
_MIN_PROBABILITY = 1e-3  # One wrong certainty would otherwise make a score minus infinity.


def bits_gained(probabilities: Array, baseline: Array, is_true: Array) -> Array:
    """Return how much lower each probability's log loss is than the baseline's, in bits."""

    def log_likelihood(of_true: Array) -> Array:
        of_outcome = np.where(is_true, of_true, 1 - of_true)
        bits: Array = np.log2(of_outcome.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY))
        return bits

    gain: Array = log_likelihood(probabilities) - log_likelihood(baseline)
    return gain


class BeliefScores:
    """Adds up the gain of the focal seat's beliefs over a uniform deal, in each of `size` games.

    That baseline already uses every card that the seat has seen, so counting cards gains nothing.
    A decision's gain is summed over the secrets, and averaged over the opponents.
    """

    def __init__(self, setup: Setup, size: int) -> None:
        self._setup = setup
        self._bits = np.zeros(size)
        self._decisions = np.zeros(size, np.int64)
        self._has_beliefs = np.zeros(size, bool)
        # A belief network whose weights are all zero gives the uniform deal.
        shapes = belief.shapes(setup)
        self._zeros = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}

    def add(self, games: Array, rows: Array, beliefs: Array | None) -> None:
        """Score the beliefs of the seats to move in `games[rows]`. Giving none gains 0 bits."""
        is_focal = games["seat"][rows] == games["focal_seat"][rows]
        rows = rows[is_focal]
        self._decisions[rows] += 1
        if beliefs is None or not len(rows):
            return
        setup = self._setup
        observations, _ = observe_rows(setup, games, rows)
        uniform = belief.beliefs(setup, self._zeros, observations).chances
        label, _ = setup.game.main_secret
        is_held = hidden_labels(setup, setup.copy_of(games, rows))[label] > 0
        gains = bits_gained(beliefs[is_focal], uniform, is_held)
        self._bits[rows] += gains.sum(axis=2).mean(axis=1)
        self._has_beliefs[rows] = True

    def microbits(self) -> dict[int, int]:
        """Return the mean gain of a decision, by row, for each game in which there were beliefs."""
        rows = np.flatnonzero(self._has_beliefs)
        means = MICROBITS_PER_BIT * self._bits[rows] / self._decisions[rows]
        return dict(zip(rows.tolist(), means.round().astype(int).tolist(), strict=True))
