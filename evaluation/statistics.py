"""Intervals. The unit of evidence is a deal: games that share one are not independent."""

from typing import NamedTuple

import numpy as np
from scipy import special

from twelve.envs.jit.compiled import Array
from twelve.support.errors import TwelveError

CONFIDENCE = 0.95
_QUANTILE = 0.5 + CONFIDENCE / 2
_RESAMPLES = 2000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} [{self.low:.3f}, {self.high:.3f}]"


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


def _middle_half(scores: Array) -> Array:
    """The indices of the scores that an interquartile mean keeps."""
    trimmed = len(scores) // 4
    return np.argsort(scores, kind="stable")[trimmed : len(scores) - trimmed]


def _resampled_upper_bound(scores: Array) -> float:
    """Of the interquartile mean, by a Bayesian bootstrap in which the best score counts twice."""
    ordered = np.sort(np.append(scores, scores.max()))
    weights = np.random.default_rng(0).dirichlet(np.ones(len(ordered)), _RESAMPLES)
    kept = np.diff(weights.cumsum(axis=1).clip(0.25, 0.75), prepend=0.25)
    return float(np.quantile(2 * kept @ ordered, _QUANTILE))


def interquartile_mean(scores: Array) -> Estimate:
    """Of one exact score in [0, 1] for each training seed.

    Each end is the farther of two. A bootstrap over a handful of seeds is far too narrow, and
    Tukey and McLaughlin's t interval is blind to the seeds that it trims, such as failed runs.
    """
    if len(scores) < 2:
        raise TwelveError("an interquartile mean needs at least two training seeds")
    middle = scores[_middle_half(scores)]
    winsorized, kept = np.clip(scores, middle[0], middle[-1]), len(middle)
    error = np.sqrt(winsorized.var() * len(scores) / (kept * (kept - 1)))
    mean, margin = float(middle.mean()), float(special.stdtrit(kept - 1, _QUANTILE) * error)
    low = min(mean - margin, -_resampled_upper_bound(-scores))
    high = max(mean + margin, _resampled_upper_bound(scores))
    return Estimate(mean, max(low, 0.0), min(high, 1.0))


def interquartile_win_rate(by_seed_and_deal: Array) -> Estimate:
    """The seeds played the same deals, so their spread does not show the luck that they share."""
    rates = by_seed_and_deal.mean(axis=1)
    seeds = interquartile_mean(rates)
    deals = win_rate(by_seed_and_deal[_middle_half(rates)].mean(axis=0))
    below, above = np.hypot(
        np.subtract(seeds[1:], seeds.value), np.subtract(deals[1:], deals.value)
    ).tolist()
    return Estimate(seeds.value, max(seeds.value - below, 0.0), min(seeds.value + above, 1.0))
