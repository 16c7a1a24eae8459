"""Turns win rates into benchmark scores.

A scenario is one test of the benchmark: a set of opponents and game options. Its score is the win
rate, scaled linearly so that the ends of the scenario's `scale` are 0 and 1. Wins come as mean win
rewards with shape (runs, deals), where a run is one training seed's agent and a deal is a shuffle.

A win reward is 1 for a win and 0 for a loss, and players who tie on points share the 1.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import special

from twelve.envs.jit.compiled import Array
from twelve.evaluation.benchmark.suite import Scenario
from twelve.evaluation.comparisons import Comparison, compare
from twelve.evaluation.statistics.intervals import (
    TAIL,
    Estimate,
    interquartile_win_rate,
    win_rate,
)


def win_rate_of_runs(wins: Array) -> Estimate:
    """Return a single run's win rate, or the interquartile mean of several runs' win rates."""
    return interquartile_win_rate(wins) if len(wins) > 1 else win_rate(wins[0])


class MeanScore(NamedTuple):
    """The mean score over some scenarios, written as `scale` * a win rate + `offset`.

    In that form it gets its interval, and is compared, in the same way as any win rate.

    Attributes:
        wins: The weighted mean of the scenarios' win rewards. Shape (runs, deals).
        scale: The score that one unit of that win rate is worth.
        offset: The score for never winning.
    """

    wins: Array
    scale: float
    offset: float

    @classmethod
    def of(cls, scenarios: Mapping[str, Scenario], wins: Mapping[str, Array]) -> "MeanScore":
        """Combine the scenarios, whose win rewards are in `wins` under the same names."""
        zero_rates, one_rates = np.transpose([s.scale for s in scenarios.values()])
        weights = 1 / (one_rates - zero_rates) / len(scenarios)
        deals = min(wins[name].shape[1] for name in scenarios)
        by_scenario = [_folded(wins[name], deals) for name in scenarios]
        weighted = np.average(by_scenario, axis=0, weights=weights).T
        return cls(weighted.clip(0, 1), float(weights.sum()), float(-weights @ zero_rates))

    def estimate(self) -> Estimate:
        """Return the score with its 95% interval."""
        return Estimate(*(self.scale * rate + self.offset for rate in win_rate_of_runs(self.wins)))

    def by_run(self) -> list[float]:
        """Return each run's score."""
        return list((self.scale * self.wins.mean(axis=1) + self.offset).tolist())

    def compare_with(self, other: "MeanScore", names: tuple[str, str], measure: str) -> Comparison:
        """Return the difference from another agent's score on the same scenarios and deals."""
        return compare(self.wins, other.wins, names, measure=measure, scale=self.scale)


def _folded(wins: Array, deals: int) -> list[Array]:
    """Shorten `wins` to `deals` entries, by averaging deal n with deal n + `deals` and so on.

    All scenarios play the same number of games, and a deal is played once for each seat, so a
    scenario with fewer players has more deals. The result has the deal as its first axis and the
    run as its second.
    """
    return [wins[:, deal::deals].mean(axis=1) for deal in range(deals)]


class WorstCase(NamedTuple):
    """The scenario with the lowest score, and an estimate of the lowest true score."""

    scenario: str
    score: Estimate


def worst_case(scores: Mapping[str, Estimate]) -> WorstCase:
    """Return the lowest of the scenarios' scores, with an interval for the true minimum.

    The lowest of several noisy scores is likely to be an unlucky one. So each upper margin is first
    widened by a Bonferroni correction for the number of scenarios, and the interval then ends at
    the lowest of the widened upper ends.
    """
    scenario = min(scores, key=lambda name: scores[name].value)
    widening = special.ndtri(TAIL / len(scores)) / special.ndtri(TAIL)
    high = min(score.value + widening * (score.high - score.value) for score in scores.values())
    low = min(score.low for score in scores.values())
    return WorstCase(scenario, Estimate(scores[scenario].value, low, float(high)))
