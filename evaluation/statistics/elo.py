"""Ratings on the Elo scale, with confidence intervals.

The ratings come from one maximum-likelihood fit of the Bradley-Terry model to all games, so the
order of the games plays no part. In that model, a lead of 400 points means odds of 10 to 1. A deal
is one shuffle, which every pair of agents plays, and is the independent sample of the intervals.
"""

import choix
import numpy as np
from scipy import optimize, special

from twelve.envs.jit.compiled import Array
from twelve.evaluation.statistics.intervals import Estimate, upper_bound

_POINTS_PER_LOGIT = 400 / np.log(10)
# The prior: each agent gets this many wins over each other. It keeps an unbeaten agent's rating
# finite, but pulls the ratings of a short tournament toward 0.
_PRIOR_WINS = 0.5
# The intervals' ends are fitted with a weaker prior. It pulls the ratings only as much as the usual
# prior would if each pair had played this many games. With no prior, an agent that never won would
# make every interval infinite, since the ratings' mean is fixed at 0.
_LONG_TOURNAMENT_GAMES = 10_000
_NEARLY_ZERO = 1e-12
_NO_EFFECT = 1e-9  # An effect below this share of the largest one is a rounding error.


def fit_ratings(wins: Array, prior_wins: float = _PRIOR_WINS) -> Array:
    """Return each agent's rating, with a mean of 0. `wins[i, j]` says how often i beat j."""
    if len(wins) == 1:
        return np.zeros(1)
    counts = (wins + prior_wins) * (1 - np.eye(len(wins)))
    ratings: Array = _POINTS_PER_LOGIT * choix.ilsr_pairwise_dense(counts, max_iter=10_000)
    return ratings


def estimate_ratings(wins: Array, most_wins: float, games: int) -> list[Estimate]:
    """Return each agent's rating with its 95% interval.

    Each deal moves a rating up or down by some amount, its influence. The mean influence has a
    confidence bound like any mean over deals. The deals are reweighted until their mean influence
    reaches that bound, and the rating that is fitted to them is the interval's end. Fitting again
    is needed because a rating is far from linear in the wins when these are few or lopsided.

    Args:
        wins: How often agent i beat agent j in each deal. Shape (agents, agents, deals).
        most_wins: The largest value that an entry of `wins` can have.
        games: The number of games that each pair has played.
    """
    if len(wins) == 1:
        return [Estimate(0.0, 0.0, 0.0)]
    fit = _Fit(wins, most_wins, games)
    estimates = []
    for agent, rating in enumerate(fit.ratings.tolist()):
        low = float(fit.refit_at_bound(-fit.sensitivities[agent])[agent])
        high = float(fit.refit_at_bound(fit.sensitivities[agent])[agent])
        estimates.append(Estimate(rating, min(low, rating), max(high, rating)))
    return estimates


class _Fit:
    """The fitted ratings, and how they would change with other results.

    Attributes:
        ratings: Each agent's rating.
        sensitivities: The inverse of the Fisher information. Row i says how far rating i moves for
            each win more than expected that each agent gets.
    """

    def __init__(self, wins: Array, most_wins: float, games: int) -> None:
        self._wins = wins
        self._most_wins = most_wins
        self._weak_prior_wins = _PRIOR_WINS * min(games / _LONG_TOURNAMENT_GAMES, 1)
        total_wins = wins.sum(axis=2, dtype=float)
        self.ratings = fit_ratings(total_wins)

        # Entry [i, j] is the model's chance that i loses to j, and so how much a win of i counts.
        loss_chance = special.expit((self.ratings - self.ratings[:, None]) / _POINTS_PER_LOGIT)
        self._loss_chance = loss_chance
        # The gradient of each deal's log-likelihood: an agent's wins less its expected wins.
        from_wins = np.einsum("ijd,ij->id", wins, loss_chance)
        from_losses = np.einsum("ijd,ij->jd", wins, loss_chance)
        self._gradients = from_wins - from_losses

        games_by_pair = total_wins + total_wins.T + 2 * _PRIOR_WINS
        variances = games_by_pair * loss_chance * loss_chance.T
        information = np.diag(variances.sum(axis=1)) - variances
        # Games determine only differences of ratings, so the matrix is singular. Adding 1 to every
        # entry pins the ratings' mean and makes it invertible.
        self.sensitivities = np.linalg.inv(information + 1)

    def refit_at_bound(self, sensitivity: Array) -> Array:
        """Return the ratings when the deals are reweighted to push one rating to its bound.

        `sensitivity` is that agent's row of `sensitivities` for the upper bound, and the row's
        negative for the lower bound.
        """
        influences = sensitivity @ self._gradients
        # Gaffke's confidence bound for a mean adds one imaginary sample with the largest possible
        # value. Here that is an extra deal in which every game goes the way that raises the rating.
        effect_of_win = sensitivity[:, None] - sensitivity
        extra_wins = self._most_wins * (effect_of_win > _NO_EFFECT * effect_of_win.max())
        influence_by_pair = extra_wins * effect_of_win * self._loss_chance
        # Taking the extra deal's influence as the sum over all pairs of agents assumes that their
        # results are perfectly correlated, and would widen the interval in proportion to the number
        # of agents. With many deals, the data show the real correlation. So the influence shrinks
        # with the number of deals toward the Euclidean norm, which assumes independent pairs.
        share_of_sum = min(2 / np.sqrt(self._wins.shape[2]), 1)
        extra_influence = max(
            np.linalg.norm(influence_by_pair),
            influences.max(),
            share_of_sum * influence_by_pair.sum(),
        )

        weights = _weights_at_upper_bound(np.append(influences, extra_influence))
        from_real_deals = self._wins @ weights[:-1].astype(self._wins.dtype)
        from_extra_deal = weights[-1] * extra_wins * extra_influence / influence_by_pair.sum()
        return fit_ratings(from_real_deals + from_extra_deal, self._weak_prior_wins)


def _weights_at_upper_bound(values: Array) -> Array:
    """Return weights under which the mean of `values` equals its upper confidence bound.

    These are the weights of empirical likelihood: among all that average 1 and give that mean, they
    have the largest product.
    """
    excess = values - upper_bound(values)
    if excess.max() < _NEARLY_ZERO:
        return np.ones(len(values))
    excess /= excess.max()

    def weighted_excess(multiplier: float) -> float:
        return float((excess / (1 - multiplier * excess)).sum())

    multiplier = optimize.brentq(weighted_excess, 0, 1 - _NEARLY_ZERO)
    weights: Array = 1 / (1 - multiplier * excess)
    return weights
