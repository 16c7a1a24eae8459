"""95% intervals for a ratio of two totals over deals, such as the mean cost of a decision.

A deal is one shuffle with its dice. Deals are independent, but they differ in how many decisions
they have, so the denominator is random too.
"""

import numpy as np
from scipy import special

from twelve.envs.jit.compiled import Array
from twelve.evaluation.statistics.intervals import (
    TAIL,
    Estimate,
    add_errors,
    interquartile_mean,
    mean_over_deals,
    middle_half,
)


def linearized(totals: Array, counts: Array) -> Array:
    """Return a value for each deal whose mean is the ratio, with the same sampling error.

    This is the delta method. The last axis of both arrays is the deal.
    """
    mean_counts = counts.mean(axis=-1, keepdims=True)
    ratios = totals.mean(axis=-1, keepdims=True) / mean_counts
    values: Array = ratios + (totals - ratios * counts) / mean_counts
    return values


def nonnegative_ratio(totals: Array, counts: Array, limit: float = 1.0) -> Estimate:
    """Return a ratio from 0 to `limit`. Both arrays have the shape (training seeds, deals)."""
    value, low, high = mean_over_deals(linearized(totals, counts), limit)
    return Estimate(value, max(low, 0.0), high)


def paired_gap(first: Array, second: Array) -> Estimate:
    """Return one ratio less another on the same deals, given the `linearized` values of each.

    A side with several training seeds counts as their interquartile mean, and the interval then
    also covers how they differ.
    """
    middles = []
    seed_errors = []
    for side, sign in ((first, 1), (second, -1)):
        by_seed = side.mean(axis=1)
        middles.append(side[middle_half(by_seed)].mean(axis=0))
        if len(side) > 1:
            seed_errors.append(interquartile_mean(sign * by_seed, -1.0, 1.0))
    over_deals = mean_over_deals((middles[0] - middles[1])[None], limit=1.0)
    return add_errors(over_deals, seed_errors, -1.0, 1.0)


def proportion(successes: Array, trials: Array) -> Estimate:
    """Return the share of successes, given each deal's, with Korn and Graubard's interval.

    That is Clopper and Pearson's interval for as many independent trials as would give the variance
    that the deals show. If the deals show none, each counts as one trial.
    """
    deals = len(trials)
    share = float(successes.sum() / trials.sum())
    variance = linearized(successes, trials).var(ddof=1) / deals if deals > 1 else 0.0
    if np.isclose(variance, 0, atol=1e-15):
        effective_trials = float(deals)
    else:
        # The variance is itself uncertain if there are few deals.
        correction = (special.ndtri(TAIL) / special.stdtrit(deals - 1, TAIL)) ** 2
        effective_trials = correction * min(share * (1 - share) / variance, trials.sum())
    hits = share * effective_trials
    misses = effective_trials - hits
    low = special.betaincinv(hits, misses + 1, TAIL) if share > 0 else 0.0
    high = special.betaincinv(hits + 1, misses, 1 - TAIL) if share < 1 else 1.0
    return Estimate(share, float(low), float(high))
