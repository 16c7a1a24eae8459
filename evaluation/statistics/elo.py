"""Elo-scale ratings from one Bradley-Terry fit, so the order of games plays no part."""

import choix
import numpy as np
from scipy import optimize, special

from twelve.envs.jit.compiled import Array
from twelve.evaluation.statistics.intervals import Estimate, upper_bound

_ELO = 400 / np.log(10)
_IMAGINED_WINS = 0.5  # for each side of each pair: keeps an unbeaten agent's rating finite
# Those wins pull a short tournament's ratings toward 0. The intervals are for ratings with no more
# of that pull than this many games a pairing leave. With none, an agent that never won would make
# every interval endless, since the ratings' mean is 0.
_LONG_TOURNAMENT = 10_000


def fit_ratings(wins: Array, imagined_wins: float = _IMAGINED_WINS) -> Array:
    """From `wins[i, j]`, how often i beat j. The ratings' mean is 0."""
    if len(wins) == 1:
        return np.zeros(1)
    counts = (wins + imagined_wins) * (1 - np.eye(len(wins)))
    ratings: Array = _ELO * choix.ilsr_pairwise_dense(counts, max_iter=10_000)
    return ratings


def _weights_at_upper_bound(values: Array) -> Array:
    """The likeliest weights, averaging 1, under which the mean of `values` is its upper bound."""
    excess = values - upper_bound(values)
    if excess.max() < 1e-12:
        return np.ones(len(values))
    excess /= excess.max()
    tilt = optimize.brentq(lambda tilt: (excess / (1 - tilt * excess)).sum(), 0, 1 - 1e-12)
    weights: Array = 1 / (1 - tilt * excess)
    return weights


def estimate_ratings(wins: Array, most_wins: float, games: int) -> list[Estimate]:
    """From `wins[i, j, deal]`, with at most `most_wins` in each, and `games` for each pairing.

    Each deal pushes a rating up or down by some amount, and the mean push has an interval like any
    mean over deals. Each end of a rating's interval is the fit to deals that are reweighted to
    reach that end, because a rating is far from linear in the wins when these are few or lopsided.
    """
    if len(wins) == 1:
        return [Estimate(0.0, 0.0, 0.0)]
    totals = wins.sum(axis=2, dtype=float)
    ratings = fit_ratings(totals)
    surprise = special.expit((ratings - ratings[:, None]) / _ELO)  # of a win of i over j
    pushes = np.einsum("ijd,ij->id", wins, surprise) - np.einsum("ijd,ij->jd", wins, surprise)
    information = (totals + totals.T + 2 * _IMAGINED_WINS) * surprise * surprise.T
    # The constant pins the mean, which no game informs.
    responses = np.linalg.inv(np.diag(information.sum(axis=1)) - information + 1)
    imagined_wins = _IMAGINED_WINS * min(games / _LONG_TOURNAMENT, 1)
    unproven = min(2 / np.sqrt(wins.shape[2]), 1)

    def farthest(response: Array) -> Array:
        gains = response[:, None] - response  # from a win of i over j
        # In the imagined deal, every game goes the way that moves the rating most. Once there are
        # deals enough to show how much luck the pairings share, it shrinks toward their sharing
        # none, or it would widen the intervals in proportion to the number of agents.
        best_deal = most_wins * (gains > 1e-9 * gains.max())
        by_pair, by_deal = best_deal * gains * surprise, response @ pushes
        best_push = max(np.linalg.norm(by_pair), by_deal.max(), unproven * by_pair.sum())
        weights = _weights_at_upper_bound(np.append(by_deal, best_push))
        reweighted = wins @ weights[:-1].astype(wins.dtype)
        reweighted = reweighted + weights[-1] * best_deal * best_push / by_pair.sum()
        return fit_ratings(reweighted, imagined_wins)

    return [
        Estimate(
            rating,
            min(float(farthest(-response)[agent]), rating),
            max(float(farthest(response)[agent]), rating),
        )
        for agent, (rating, response) in enumerate(zip(ratings.tolist(), responses, strict=True))
    ]
