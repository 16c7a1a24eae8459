"""Elo-scale ratings from one Bradley-Terry fit, so the order of games plays no part."""

import choix
import numpy as np

from twelve.envs.jit.compiled import Array

_ELO = 400 / np.log(10)
_IMAGINED_WINS = 0.5  # for each side of each pair: keeps an unbeaten agent's rating finite


def fit_ratings(wins: Array) -> Array:
    """From `wins[i, j]`, how often i beat j. The ratings' mean is 0."""
    if len(wins) == 1:
        return np.zeros(1)
    counts = (wins + _IMAGINED_WINS) * (1 - np.eye(len(wins)))
    ratings: Array = _ELO * choix.ilsr_pairwise_dense(counts, max_iter=10_000)
    return ratings
