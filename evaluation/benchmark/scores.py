"""From wins to scores, on which `random` has 0 and `champion-v2` has 1."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from twelve.envs.jit.compiled import Array
from twelve.evaluation.benchmark.suite import Scenario
from twelve.evaluation.comparisons import Comparison, compare
from twelve.evaluation.statistics.intervals import (
    CONFIDENCE,
    Estimate,
    interquartile_win_rate,
    win_rate,
)


def rate_of(runs: Array) -> Estimate:
    """From wins by run and deal."""
    return interquartile_win_rate(runs) if len(runs) > 1 else win_rate(runs[0])


class Scored(NamedTuple):
    """The mean score of some scenarios is `slope` times a weighted win rate, plus `offset`.

    So a score has the same intervals as a win rate, with the deal as the unit of evidence.
    """

    wins: Array  # by run and deal
    slope: float
    offset: float

    @classmethod
    def of(cls, scenarios: Mapping[str, Scenario], wins: Mapping[str, Array]) -> "Scored":
        zeros, ones = np.transpose([each.scale for each in scenarios.values()])
        weights = 1 / (ones - zeros) / len(scenarios)
        # A smaller table plays more deals, so its later ones are averaged with its first.
        deals = min(wins[name].shape[1] for name in scenarios)
        folded = [
            [wins[name][:, n::deals].mean(axis=1) for n in range(deals)] for name in scenarios
        ]
        weighted = np.average(folded, 0, weights).T
        return cls(weighted.clip(0, 1), float(weights.sum()), float(-weights @ zeros))

    def score(self) -> Estimate:
        return Estimate(*(self.slope * each + self.offset for each in rate_of(self.wins)))

    def by_run(self) -> list[float]:
        return list((self.slope * self.wins.mean(axis=1) + self.offset).tolist())

    def against(self, other: "Scored", names: tuple[str, str]) -> Comparison:
        return compare(self.wins, other.wins, names, measure="score", scale=self.slope)


def worst_case(scores: Mapping[str, Estimate]) -> dict[str, Any]:
    """The least of several scores is too low on average, so its upper end allows for them all."""
    tail, name = (1 - CONFIDENCE) / 2, min(scores, key=lambda name: scores[name].value)
    stretch = special.ndtri(tail / len(scores)) / special.ndtri(tail)
    high = min(each.value + stretch * (each.high - each.value) for each in scores.values())
    low = min(each.low for each in scores.values())
    return {"scenario": name, **Estimate(scores[name].value, low, float(high))._asdict()}
