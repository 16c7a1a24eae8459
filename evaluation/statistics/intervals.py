"""Intervals. The unit of evidence is a deal: games that share one are not independent."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from twelve.envs.jit.compiled import Array
from twelve.support.errors import TwelveError

CONFIDENCE = 0.95
_QUANTILE = 0.5 + CONFIDENCE / 2
_RESAMPLES = 2000
_STAKES = np.array([0.95, 0.7, 0.4, 0.2, 0.1, 0.05, 0.02, 0.01])  # shares of a bettor's wealth


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} [{self.low:.3f}, {self.high:.3f}]"

    def negated(self) -> "Estimate":
        return Estimate(-self.value, -self.high, -self.low)


def widened(estimate: Estimate, others: Iterable[Estimate], least: float, most: float) -> Estimate:
    """With the independent errors of `others` added to its own, in quadrature on each side."""
    errors = np.array(
        [(each.value - each.low, each.high - each.value) for each in (estimate, *others)]
    )
    below, above = np.sqrt(np.square(errors).sum(axis=0)).tolist()
    return Estimate(
        estimate.value, max(estimate.value - below, least), min(estimate.value + above, most)
    )


def upper_bound(values: Array) -> float:
    """The high end of an interval for a mean. `values` include one imagined at the most possible.

    This is Gaffke's bound: a quantile of the mean under the Bayesian bootstrap's weights. The
    imagined value stands for whatever is too rare to have been seen. A beta distribution with the
    same range, mean and variance replaces the resampling. For wins and losses that is exact, and
    gives the Clopper-Pearson bound.
    """
    least, span = values.min(), np.ptp(values)
    if span < 1e-12:
        return float(values.max())
    shares = (values - least) / span
    mean = shares.mean()
    size = mean * (1 - mean) / shares.var() * (len(values) + 1) - 1
    return float(least + span * special.betaincinv(mean * size, (1 - mean) * size, _QUANTILE))


def _bounded_mean(values: Array, least: float, most: float) -> Estimate:
    low, high = -upper_bound(-np.append(values, least)), upper_bound(np.append(values, most))
    return Estimate(float(values.mean()), low, high)


def win_rate(by_deal: Array) -> Estimate:
    """From each deal's mean win reward."""
    return _bounded_mean(by_deal, 0.0, 1.0)


def paired_difference(first: Array, second: Array) -> Estimate:
    """From two agents' mean win rewards on the same deals."""
    return _bounded_mean(first - second, -1.0, 1.0)


def anytime_mean(values: Array, least: float, most: float) -> Estimate:
    """A confidence sequence: its intervals hold all at once, so a match may stop on seeing one.

    A mean is ruled out if betting against it, deal after deal, would have made a fortune
    (Waudby-Smith and Ramdas). Each bettor stakes a fixed share, and their wealth is averaged.
    """

    def lowest(room: Array) -> float:
        """Of the mean of values that are 0 or more."""
        distinct, counts = np.unique(room, return_counts=True)

        def surplus(mean: float) -> float:
            wealth = np.log1p(np.outer(_STAKES, distinct / mean - 1)) @ counts
            return float(special.logsumexp(wealth) - np.log(len(_STAKES) / (1 - _QUANTILE)))

        return float(optimize.brentq(surplus, 1e-9, room.mean())) if surplus(1e-9) > 0 else 0.0

    return Estimate(
        float(values.mean()), least + lowest(values - least), most - lowest(most - values)
    )


def middle_half(scores: Array) -> Array:
    """The indices of the scores that an interquartile mean keeps."""
    trimmed = len(scores) // 4
    return np.argsort(scores, kind="stable")[trimmed : len(scores) - trimmed]


def _resampled_upper_bound(scores: Array) -> float:
    """Of the interquartile mean, by a Bayesian bootstrap in which the best score counts twice."""
    ordered = np.sort(np.append(scores, scores.max()))
    weights = np.random.default_rng(0).dirichlet(np.ones(len(ordered)), _RESAMPLES)
    kept = np.diff(weights.cumsum(axis=1).clip(0.25, 0.75), prepend=0.25)
    return float(np.quantile(2 * kept @ ordered, _QUANTILE))


def interquartile_mean(
    scores: Array, least: float = 0.0, most: float = 1.0, quantile: float = _QUANTILE
) -> Estimate:
    """Of one exact score for each training seed.

    Each end is the farther of two. A bootstrap over a handful of seeds is far too narrow, and
    Tukey and McLaughlin's t interval is blind to the seeds that it trims, such as failed runs.
    """
    if len(scores) < 2:
        raise TwelveError("an interquartile mean needs at least two training seeds")
    middle = scores[middle_half(scores)]
    winsorized, kept = np.clip(scores, middle[0], middle[-1]), len(middle)
    error = np.sqrt(winsorized.var() * len(scores) / (kept * (kept - 1)))
    mean, margin = float(middle.mean()), float(special.stdtrit(kept - 1, quantile) * error)
    low = min(mean - margin, -_resampled_upper_bound(-scores))
    high = max(mean + margin, _resampled_upper_bound(scores))
    return Estimate(mean, max(low, least), min(high, most))


def interquartile_win_rate(by_seed_and_deal: Array) -> Estimate:
    """The seeds played the same deals, so their spread does not show the luck that they share."""
    rates = by_seed_and_deal.mean(axis=1)
    deals = win_rate(by_seed_and_deal[middle_half(rates)].mean(axis=0))
    return widened(interquartile_mean(rates), [deals], 0.0, 1.0)
