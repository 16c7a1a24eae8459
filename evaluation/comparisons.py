"""Whether one agent or method is better than another, from their wins in the same deals.

Each side is an array by run and deal. A method has a run for each training seed, and an agent one.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from twelve.envs.jit.compiled import Array
from twelve.evaluation.statistics.intervals import (
    CONFIDENCE,
    Estimate,
    anytime_mean,
    interquartile_mean,
    middle_half,
    paired_difference,
    widened,
)


class Comparison(NamedTuple):
    difference: Estimate
    """Of the win rates, or of methods' interquartile means, over seeds and deals."""
    probability_of_improvement: Estimate | None
    """That a run of the first beats a run of the second, if either is a method."""
    decided: bool
    """Whether the difference's interval lies on one side of 0."""
    verdict: str
    """The conclusion, in one sentence."""

    def to_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in self._asdict().items() if value is not None}
        return {k: v._asdict() if isinstance(v, Estimate) else v for k, v in fields.items()}

    def to_row(self) -> dict[str, Any]:
        chance = self.probability_of_improvement or (np.nan,) * 3
        return dict(zip(COLUMNS, (*self.difference, *chance, self.verdict), strict=True))


COLUMNS = (
    *("difference", "difference_low", "difference_high"),
    *("probability_of_improvement", "probability_low", "probability_high", "verdict"),
)


def _over_seeds(runs: Array) -> Estimate:
    rates = runs.mean(axis=1)
    return interquartile_mean(rates) if len(runs) > 1 else Estimate(*[float(rates[0])] * 3)


def _over_deals(first: Array, second: Array) -> Estimate:
    """The luck that all runs share, which their spread cannot show."""
    kept = (runs[middle_half(runs.mean(axis=1))].mean(axis=0) for runs in (first, second))
    return paired_difference(*kept)


def difference(first: Array, second: Array) -> Estimate:
    """The errors of each side's seeds and of the deals are added in quadrature."""
    deals = _over_deals(first, second)
    return widened(deals, [_over_seeds(first), _over_seeds(second).negated()], -1.0, 1.0)


def probability_of_improvement(first: Array, second: Array) -> Estimate:
    """The share of pairs of runs in which the first side's is better, with ties counted half.

    A pair that the deals leave in doubt counts against each end of the interval. Such a share
    varies no more than one of independent trials, as many as the fewer seeds (Birnbaum and Klose),
    so the Clopper-Pearson interval for those holds whatever the runs' distribution.
    """
    deals, pairs = first.shape[1], len(first) * len(second)
    gaps = first.mean(axis=1)[:, None] - second.mean(axis=1)
    # With an imagined deal at each extreme, so that a few deals that agree settle nothing.
    squares = np.array([[np.var(a - b) * deals + 2 for b in second] for a in first])
    doubt = np.sqrt(squares) / deals * special.ndtri(1 - (1 - CONFIDENCE) / 2 / pairs)
    trials, tail = min(len(runs) for runs in (first, second) if len(runs) > 1), (1 - CONFIDENCE) / 2

    def least(share: float) -> float:
        wins = share * trials
        return float(special.betaincinv(wins, trials - wins + 1, tail)) if wins else 0.0

    value = float(np.mean(np.sign(gaps.round(12)) + 1) / 2)
    return Estimate(value, least(np.mean(gaps > doubt)), 1 - least(np.mean(gaps < -doubt)))


def compare(
    first: Array,
    second: Array,
    names: tuple[str, str],
    anytime: bool = False,
    measure: str = "win rate",
    scale: float = 1.0,
) -> Comparison:
    """With `anytime`, the interval between two agents holds however often it is looked at.

    The difference is given in `measure`, which is `scale` times the win rate.
    """
    has_seeds = len(first) > 1 or len(second) > 1
    gap = anytime_mean(first[0] - second[0], -1.0, 1.0) if anytime else difference(first, second)
    gap = Estimate(*(scale * each for each in gap))
    chance = probability_of_improvement(first, second) if has_seeds else None
    if decided := gap.low > 0 or gap.high < 0:
        better, worse = names if gap.low > 0 else names[::-1]
        lead = gap if gap.low > 0 else gap.negated()
        verdict = f"{better} is better than {worse}: its {measure} is higher by {lead}."
    else:
        lacking = "seeds" if has_seeds and _lacks_seeds(first, second) else "games"
        verdict = (
            f"Cannot tell whether {names[0]} or {names[1]} is better: the difference is {gap}, "
            f"and more {lacking} would help most."
        )
    return Comparison(gap, chance, decided, verdict)


def _lacks_seeds(first: Array, second: Array) -> bool:
    """Whether endless games would leave a wider interval than endless seeds."""
    left = 0.0
    for runs in (each for each in (first, second) if len(each) > 1):
        spread, seeds = runs.mean(axis=1).var(ddof=1), _over_seeds(runs)
        own_luck = (runs - runs.mean(axis=1, keepdims=True)).var(axis=0, ddof=1).mean()
        true_share = 1 - own_luck / runs.shape[1] / spread if spread else 0.0
        left += max(true_share, 0.0) * (seeds.high - seeds.low) ** 2
    deals = _over_deals(first, second)
    return bool(left > (deals.high - deals.low) ** 2)
