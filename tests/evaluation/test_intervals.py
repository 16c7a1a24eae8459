"""Every interval that we print holds the truth, from the smallest size that we accept."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy import stats

from twelve.evaluation.statistics.elo import estimate_ratings
from twelve.evaluation.statistics.intervals import (
    interquartile_mean,
    interquartile_win_rate,
    paired_difference,
    win_rate,
)

NORMAL_WIDTH = 2 * stats.norm.ppf(0.975)  # in standard errors


def holds(estimates, truth):
    estimates = np.asarray(estimates)
    return (estimates[..., 1] <= truth) & (truth <= estimates[..., 2])


def width(estimates):
    estimates = np.asarray(estimates)
    return np.mean(estimates[..., 2] - estimates[..., 1])


def least_coverage(interval, outcomes, deals):
    """Exactly, over a grid of distributions of a deal on three outcomes."""

    def splits(total):
        cuts = np.array(list(combinations_with_replacement(range(total + 1), 2)))
        return np.diff(cuts, prepend=0, append=total)

    samples, odds = splits(deals), splits(50) / 50
    estimates = np.array([interval(np.repeat(outcomes, counts)) for counts in samples])
    chances = stats.multinomial.pmf(samples[:, None], deals, odds)
    return (chances * holds(estimates[:, None], odds @ outcomes)).sum(axis=0).min()


@pytest.mark.parametrize("deals", [1, 2, 5, 10, 20])
@pytest.mark.parametrize("outcomes", [(0, 0.5, 1), (0, 0.25, 1), (0, 1 / 9, 2 / 9), (0.25, 0.5, 1)])
def test_win_rates_cover_from_one_deal(outcomes, deals):
    assert least_coverage(win_rate, outcomes, deals) >= 0.95


@pytest.mark.parametrize("deals", [1, 2, 5, 10, 20])
@pytest.mark.parametrize("outcomes", [(-1, 0, 1), (-0.5, 0, 0.5), (-1, 0, 0.25), (0, 0.5, 1)])
def test_paired_differences_cover_from_one_deal(outcomes, deals):
    def interval(gains):
        return paired_difference(gains.clip(0), (-gains).clip(0))

    assert least_coverage(interval, outcomes, deals) >= 0.95


@pytest.mark.parametrize(("wins", "deals"), [(0, 1), (3, 10), (10, 10), (1, 1000)])
def test_plain_wins_and_losses_get_the_exact_binomial_interval(wins, deals):
    exact = stats.binomtest(wins, deals).proportion_ci()
    assert win_rate(1.0 * (np.arange(deals) < wins)) == pytest.approx((wins / deals, *exact))


def test_thousands_of_games_get_the_normal_interval_to_the_last_printed_digit():
    first, second = np.random.default_rng(0).binomial(2, 0.6, (2, 2000)) / 2
    for estimate, values in (
        (win_rate(first), first),
        (paired_difference(first, second), first - second),
    ):
        normal = stats.norm.interval(0.95, values.mean(), stats.sem(values))
        assert estimate[1:] == pytest.approx(normal, abs=0.001)


def simulated_ratings(truth, games, luck, trials):
    """With probability `luck`, one throw decides a deal's every game, in every pairing."""
    random, agents, deals = np.random.default_rng(0), len(truth), games // 2
    odds = 1 / (1 + 10 ** ((truth - truth[:, None]) / 400))
    is_played = np.triu(np.ones((agents, agents)), 1)[..., None]
    estimates = []
    for _ in range(trials):
        throws = random.random((agents, agents, deals, 2))
        throws = np.where(random.random((deals, 1)) < luck, throws[0, 0, :, :1], throws)
        won = (throws < odds[..., None, None]).sum(axis=3)
        wins = won * is_played + ((2 - won) * is_played).swapaxes(0, 1)
        estimates.append(estimate_ratings(wins, 2, games))
    return np.array(estimates)


STRENGTHS = {
    "even": [0, 0],
    "apart": [0, 300],
    "unbeaten": [0, 30, 1200],
    "lopsided": [0, 300, 600, 900],
    "many": range(0, 1000, 100),
}


@pytest.mark.parametrize(
    ("games", "luck"), [(2, 0), (4, 1), (10, 0), (10, 0.7), (20, 0), (200, 0.3)]
)
@pytest.mark.parametrize("strengths", STRENGTHS.values(), ids=STRENGTHS)
def test_ratings_cover_from_one_deal(strengths, games, luck):
    truth = strengths - np.mean(strengths)
    estimates = simulated_ratings(truth, games, luck, trials=120 // len(truth))
    assert holds(estimates, truth).mean() >= 0.93


def test_ratings_from_thousands_of_games_are_as_sharp_as_their_spread():
    truth = np.arange(-100, 101, 50)
    estimates = simulated_ratings(truth, 2000, 0, trials=40)
    assert holds(estimates, truth).mean() >= 0.93
    assert width(estimates) < 1.2 * NORMAL_WIDTH * (estimates[..., 0] - truth).std()


def test_ratings_with_no_finished_game_are_wide_open():
    for estimate in estimate_ratings(np.zeros((3, 3, 5)), 2, 10):
        assert estimate.low < -500 < 500 < estimate.high


SEEDS = {
    "alike": lambda random, shape: np.full(shape, 0.6),
    "unbeaten": lambda random, shape: np.full(shape, 0.998),
    "bell": lambda random, shape: random.normal(0.6, 0.05, shape),
    "skewed": lambda random, shape: 0.8 * random.beta(15, 1, shape),
    "some_fail": lambda random, shape: (
        random.normal(0.7, 0.02, shape) - 0.5 * (random.random(shape) < 0.15)
    ),
}


@pytest.mark.parametrize(("seeds", "deals"), [(2, 1), (2, 500), (3, 500), (5, 10), (8, 500)])
@pytest.mark.parametrize("rates", SEEDS.values(), ids=SEEDS)
def test_interquartile_means_cover_from_two_seeds(rates, seeds, deals):
    """Half of the deals treat every seed alike."""
    random, trials = np.random.default_rng(0), 100
    truth = stats.trim_mean(rates(random, 100_000), 0.25)
    throws = random.random((trials, seeds, deals))
    throws[..., ::2] = throws[:, :1, ::2]
    wins = 1.0 * (throws < rates(random, (trials, seeds, 1)))
    assert holds([interquartile_win_rate(each) for each in wins], truth).mean() >= 0.93


def test_the_interquartile_mean_sees_failed_runs_that_it_trims():
    scores = np.array([0.2, 0.2, *np.linspace(0.69, 0.71, 8)])
    assert interquartile_mean(scores).low < 0.55


def test_twenty_seeds_are_about_as_sharp_as_their_spread():
    samples = np.random.default_rng(0).normal(0.6, 0.05, (100, 20))
    estimates = np.array([interquartile_mean(scores) for scores in samples])
    assert width(estimates) < 1.4 * NORMAL_WIDTH * estimates[:, 0].std()
