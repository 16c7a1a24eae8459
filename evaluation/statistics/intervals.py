"""95% confidence intervals for win rates, their differences, and means over training seeds.

A deal is one shuffle with its dice, and is played once in each seating of the agents. Those games
share their luck, so the functions here take one mean for each deal as an independent sample.

A win reward is 1 for a win and 0 for a loss, and players who tie on points share the 1.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from twelve.envs.jit.compiled import Array
from twelve.support.errors import TwelveError

CONFIDENCE = 0.95
TAIL = (1 - CONFIDENCE) / 2  # The chance that an interval misses on one given side.
_UPPER_QUANTILE = 0.5 + CONFIDENCE / 2
_BOOTSTRAP_SAMPLES = 2000
_NO_SPREAD = 1e-12  # Values that lie closer together than this count as equal.
# The share of its wealth that each bettor of `anytime_mean` stakes on every deal.
_STAKES = np.array([0.95, 0.7, 0.4, 0.2, 0.1, 0.05, 0.02, 0.01])
_SMALLEST_MEAN = 1e-9  # Stands in for 0, since a bet's payout divides by the mean.


class Estimate(NamedTuple):
    """An estimated value, and the low and high ends of its 95% confidence interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return format(self)

    def __format__(self, spec: str) -> str:
        """Apply a format such as ".5f" to all three numbers. The default has three decimals."""
        value, low, high = (format(number, spec or ".3f") for number in self)
        return f"{value} [{low}, {high}]"

    def negated(self) -> "Estimate":
        """Return the estimate of the value's negative."""
        return Estimate(-self.value, -self.high, -self.low)


def win_rate(by_deal: Array) -> Estimate:
    """Return an agent's win rate, with Gaffke's interval for a bounded mean.

    The interval is valid for any number of deals, even one. For plain wins and losses it equals the
    Clopper-Pearson interval.

    Args:
        by_deal: The agent's mean win reward in each deal, from 0 to 1. Shape (deals,).

    Returns:
        The mean and its 95% interval.

    Example:
        >>> print(win_rate(np.array([1.0, 0.5, 0.5, 0.0, 1.0])))
    """
    return _bounded_mean(by_deal, 0.0, 1.0)


def paired_difference(first: Array, second: Array) -> Estimate:
    """Return how much higher one win rate is than another on the same deals.

    The difference is taken deal by deal, so luck that both agents shared cancels. The interval is
    Gaffke's, as in `win_rate`.

    Args:
        first: One agent's mean win reward in each deal, from 0 to 1. Shape (deals,).
        second: The other agent's, for the same deals in the same order.

    Returns:
        The mean of `first - second` and its 95% interval.

    Example:
        >>> thief = twelve.evaluate("labors", "thief", "greedy")
        >>> greedy = twelve.evaluate("labors", "greedy", "greedy")
        >>> print(paired_difference(thief.by_deal[:, 0], greedy.by_deal[:, 0]))
    """
    return _bounded_mean(first - second, -1.0, 1.0)


def _bounded_mean(values: Array, least: float, most: float) -> Estimate:
    """Return the mean of values that must lie from `least` to `most`, with Gaffke's interval."""
    low = -upper_bound(-np.append(values, least))
    high = upper_bound(np.append(values, most))
    return Estimate(float(values.mean()), low, high)


def mean_over_deals(by_seed_and_deal: Array, limit: float) -> Estimate:
    """Return the mean of a measure that is no win rate, with Student's t interval.

    With several training seeds it is their interquartile mean, as in `interquartile_win_rate`.

    Args:
        by_seed_and_deal: Each seed's value in each deal. Shape (seeds, deals).
        limit: The largest size that a value can have. A single deal gives no narrower interval.
    """
    means = by_seed_and_deal.mean(axis=1)
    by_deal = by_seed_and_deal[middle_half(means)].mean(axis=0)
    mean = float(by_deal.mean())
    if len(by_deal) == 1:
        return Estimate(mean, -limit, limit)
    standard_error = by_deal.std(ddof=1) / np.sqrt(len(by_deal))
    margin = float(special.stdtrit(len(by_deal) - 1, _UPPER_QUANTILE) * standard_error)
    over_deals = Estimate(mean, mean - margin, mean + margin)
    if len(means) == 1:
        return over_deals
    return add_errors(interquartile_mean(means, -limit, limit), [over_deals], -limit, limit)


def upper_bound(values: Array) -> float:
    """Return Gaffke's upper confidence bound for a mean.

    The bound is the 97.5% quantile of the mean under the Bayesian bootstrap, which gives the values
    random weights that sum to 1. In place of resampling, this uses the beta distribution that has
    the same range, mean and variance. That is exact if every value is 0 or 1.

    Args:
        values: The samples, and one extra value that is the largest possible. The extra one allows
            for outcomes that are too rare to have been seen.
    """
    smallest = values.min()
    span = np.ptp(values)
    if span < _NO_SPREAD:
        return float(values.max())
    scaled = (values - smallest) / span
    mean = scaled.mean()
    concentration = mean * (1 - mean) / scaled.var() * (len(values) + 1) - 1
    alpha = mean * concentration
    beta = (1 - mean) * concentration
    return float(smallest + span * special.betaincinv(alpha, beta, _UPPER_QUANTILE))


def anytime_mean(values: Array, least: float, most: float) -> Estimate:
    """Return a mean with an interval that stays valid if the results decide when play stops.

    This is a confidence sequence by betting (Waudby-Smith and Ramdas). It is wider than an ordinary
    interval, but holds after every number of deals at once.

    Args:
        values: One sample for each deal so far.
        least: The smallest value that is possible.
        most: The largest value that is possible.
    """
    low = least + _betting_lower_bound(values - least)
    high = most - _betting_lower_bound(most - values)
    return Estimate(float(values.mean()), low, high)


def _betting_lower_bound(values: Array) -> float:
    """Return the smallest mean of these non-negative values that betting does not rule out.

    To test a candidate mean, imagined bettors stake a fixed share of their wealth on each value,
    and get back value / mean times the stake. If the candidate is the true mean the bet is fair,
    so their average wealth is unlikely ever to grow 40-fold (1 / 2.5%). If it has grown that much,
    the candidate is too low.
    """
    distinct_values, counts = np.unique(values, return_counts=True)
    log_threshold = np.log(len(_STAKES) / (1 - _UPPER_QUANTILE))  # For the sum over the bettors.

    def log_wealth_over_threshold(mean: float) -> float:
        log_wealth = np.log1p(np.outer(_STAKES, distinct_values / mean - 1)) @ counts
        return float(special.logsumexp(log_wealth) - log_threshold)

    if log_wealth_over_threshold(_SMALLEST_MEAN) > 0:
        return float(optimize.brentq(log_wealth_over_threshold, _SMALLEST_MEAN, values.mean()))
    return 0.0


def interquartile_mean(
    scores: Array, least: float = 0.0, most: float = 1.0, quantile: float = _UPPER_QUANTILE
) -> Estimate:
    """Return the mean of training seeds' scores without the best and the worst quarter.

    Two intervals are computed, and the result reaches as far as either does on each side. One is
    Tukey and McLaughlin's t interval for a trimmed mean, which ignores the trimmed seeds even if
    they are failed runs. The other is a Bayesian bootstrap, which takes those seeds into account
    but is far too narrow for a handful of seeds.

    Args:
        scores: One score for each training seed. They are taken to be exact. For win rates that
            were measured in games, use `interquartile_win_rate`.
        least: The smallest possible score, at which the interval is cut off.
        most: The largest possible score, at which the interval is cut off.
        quantile: The quantile of Student's t distribution that sets the t interval's width.

    Returns:
        The interquartile mean and its 95% interval. With two or three seeds it is the plain mean.

    Raises:
        TwelveError: If there are fewer than two scores.
    """
    if len(scores) < 2:
        raise TwelveError("an interquartile mean needs at least two training seeds")
    middle = scores[middle_half(scores)]
    kept = len(middle)
    mean = float(middle.mean())
    winsorized = np.clip(scores, middle[0], middle[-1])
    standard_error = np.sqrt(winsorized.var() * len(scores) / (kept * (kept - 1)))
    t_margin = float(special.stdtrit(kept - 1, quantile) * standard_error)
    low = min(mean - t_margin, -_bootstrap_upper_bound(-scores))
    high = max(mean + t_margin, _bootstrap_upper_bound(scores))
    return Estimate(mean, max(low, least), min(high, most))


def middle_half(scores: Array) -> Array:
    """Return the indices of the scores that an interquartile mean keeps, lowest score first."""
    trimmed = len(scores) // 4
    return np.argsort(scores, kind="stable")[trimmed : len(scores) - trimmed]


def _bootstrap_upper_bound(scores: Array) -> float:
    """Return the Bayesian bootstrap's upper bound for an interquartile mean.

    The best score is entered twice, to allow for a good run that these seeds did not show.
    """
    ordered = np.sort(np.append(scores, scores.max()))
    weights = np.random.default_rng(0).dirichlet(np.ones(len(ordered)), _BOOTSTRAP_SAMPLES)
    # Keep the part of each weight that lies between the quartiles. Those parts sum to a half.
    middle_weights = np.diff(weights.cumsum(axis=1).clip(0.25, 0.75), prepend=0.25)
    return float(np.quantile(2 * middle_weights @ ordered, _UPPER_QUANTILE))


def interquartile_win_rate(by_seed_and_deal: Array) -> Estimate:
    """Return the interquartile mean of the win rates of several training seeds.

    The interval covers two errors: how much the seeds differ, and the luck of the deals. All seeds
    played the same deals, so that luck does not show in their spread and is added separately.

    Args:
        by_seed_and_deal: Each seed's mean win reward in each deal. Shape (seeds, deals).

    Returns:
        The interquartile mean and its 95% interval.

    Raises:
        TwelveError: If there are fewer than two seeds.
    """
    win_rates = by_seed_and_deal.mean(axis=1)
    over_deals = win_rate(by_seed_and_deal[middle_half(win_rates)].mean(axis=0))
    return add_errors(interquartile_mean(win_rates), [over_deals], 0.0, 1.0)


def add_errors(
    estimate: Estimate, others: Iterable[Estimate], least: float, most: float
) -> Estimate:
    """Return `estimate` with its interval widened by the independent errors of `others`.

    On each side, the new margin is the root of the sum of the squared margins. The interval is cut
    off at `least` and `most`.
    """
    margins = np.array([(value - low, high - value) for value, low, high in (estimate, *others)])
    below, above = np.sqrt(np.square(margins).sum(axis=0)).tolist()
    low = max(estimate.value - below, least)
    high = min(estimate.value + above, most)
    return Estimate(estimate.value, low, high)
