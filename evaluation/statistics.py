"""Intervals. The unit of evidence is a deal: games that share one are not independent."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from twelve.envs.jit.compiled import Array
from twelve.support.errors import TwelveError

CONFIDENCE = 0.95
_Z = float(stats.norm.ppf(0.5 + CONFIDENCE / 2))
_PRIOR_DEALS = 2.0


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} [{self.low:.3f}, {self.high:.3f}]"


def rate_from_moments(deals: int, mean: float, variance: float) -> Estimate:
    """A Wilson interval for a mean in [0, 1], at the deals' effective sample size.

    That size follows from how far the deals' variance falls short of a coin's. Two imagined deals
    as noisy as a coin keep it sane when nearly all deals come out alike.
    """
    coin = mean * (1 - mean)
    share = (deals * variance / coin + _PRIOR_DEALS) / (deals + _PRIOR_DEALS - 1) if coin > 0 else 1
    size = deals / min(share, 1.0)
    center = (mean + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    margin = _Z * np.sqrt(coin / size + (_Z / (2 * size)) ** 2) / (1 + _Z**2 / size)
    low, high = np.clip([center - margin, center + margin], [0, mean], [mean, 1]).tolist()
    return Estimate(mean, low, high)


def win_rate(by_deal: Array) -> Estimate:
    """From each deal's mean win reward."""
    return rate_from_moments(len(by_deal), float(by_deal.mean()), float(by_deal.var()))


def paired_difference(first: Array, second: Array) -> Estimate:
    """From two agents' mean win rewards on the same deals."""
    differences = first - second
    deals, mean = len(differences), float(differences.mean())
    # One imagined deal, split between the extremes, keeps the interval open when none differ.
    variance = (float(differences.var()) * deals + 1) / deals
    margin = float(stats.t.ppf(0.5 + CONFIDENCE / 2, max(deals - 1, 1)) * np.sqrt(variance / deals))
    return Estimate(mean, max(mean - margin, -1.0), min(mean + margin, 1.0))


def interquartile_mean(scores: Array) -> Estimate:
    """Of one win rate for each training seed, with Tukey and McLaughlin's t interval.

    A bootstrap over a handful of seeds is far too narrow.
    """
    count, trimmed = len(scores), len(scores) // 4
    if count < 2:
        raise TwelveError("an interquartile mean needs at least two training seeds")
    middle = np.sort(scores)[trimmed : count - trimmed]
    winsorized, kept = np.clip(scores, middle[0], middle[-1]), len(middle)
    error = np.sqrt(winsorized.var() * count / (kept * (kept - 1)))
    mean, margin = float(middle.mean()), float(stats.t.ppf(0.5 + CONFIDENCE / 2, kept - 1) * error)
    return Estimate(mean, max(mean - margin, 0.0), min(mean + margin, 1.0))
