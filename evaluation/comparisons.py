"""Decides whether one agent or training method is better than another.

Both sides have played the same deals (shuffles) against the same opponents. Each side is an array
of mean win rewards with shape (runs, deals). A method has one run for each training seed, and a
single agent is one run.

A win reward is 1 for a win and 0 for a loss, and players who tie on points share the 1.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from twelve.envs.jit.compiled import Array
from twelve.evaluation.statistics.intervals import (
    TAIL,
    Estimate,
    add_errors,
    anytime_mean,
    interquartile_mean,
    middle_half,
    paired_difference,
)
from twelve.support.tables import Table

# The columns that a comparison has in a data frame.
COLUMNS = (
    "difference",
    "difference_low",
    "difference_high",
    "probability_of_improvement",
    "probability_low",
    "probability_high",
    "verdict",
)
_TIE_DECIMALS = 12  # Two win rates that agree to this many decimals are a tie.


class Comparison(NamedTuple):
    """The result of comparing two agents or training methods on the same deals."""

    difference: Estimate
    """The first side's win rate less the second's. A method's win rate is the interquartile mean
    over its training seeds, and the 95% interval covers both the seeds and the deals."""
    probability_of_improvement: Estimate | None
    """The chance that a run of the first side is better than a run of the second. It is None if
    both sides are single agents."""
    decided: bool
    """Whether the difference's interval excludes 0."""
    verdict: str
    """The conclusion, in one sentence."""

    def to_json(self) -> dict[str, Any]:
        """Return the fields that are not None, with each estimate as `value`, `low` and `high`."""
        document: dict[str, Any] = {"difference": self.difference._asdict()}
        if self.probability_of_improvement is not None:
            document["probability_of_improvement"] = self.probability_of_improvement._asdict()
        return document | {"decided": self.decided, "verdict": self.verdict}

    def to_latex(self) -> str:
        """Return the figures as a LaTeX `tabular`. `Match.to_latex` also has both win rates."""
        return self._table().to_latex()

    def to_markdown(self) -> str:
        """Return the figures as a Markdown table. `Match.to_markdown` also has both win rates."""
        return self._table().to_markdown()

    def _table(self) -> Table:
        rows = [("difference", self.difference)]
        if self.probability_of_improvement is not None:
            rows.append(("probability of improvement", self.probability_of_improvement))
        return Table(["measure", "value [95%]"], rows)

    def to_row(self) -> dict[str, Any]:
        """Return the figures and the verdict as a flat dict, for one row of a data frame."""
        probability = self.probability_of_improvement or Estimate(np.nan, np.nan, np.nan)
        return dict(zip(COLUMNS, (*self.difference, *probability, self.verdict), strict=True))


def compare(
    first: Array,
    second: Array,
    names: tuple[str, str],
    anytime: bool = False,
    measure: str = "win rate",
    scale: float = 1.0,
) -> Comparison:
    """Compare two sides, and put the conclusion into words.

    Args:
        first: One side's mean win rewards. Shape (runs, deals).
        second: The other side's, on the same deals.
        names: What the verdict calls the two sides.
        anytime: Whether play may have been stopped early because of the results so far. The
            interval is then a wider one that stays valid under such stopping. Both sides must be
            single agents.
        measure: What the verdict calls the quantity that is compared.
        scale: The factor that turns a difference in win rate into one in `measure`.
    """
    unscaled = (
        anytime_mean(first[0] - second[0], -1.0, 1.0) if anytime else difference(first, second)
    )
    gap = Estimate(scale * unscaled.value, scale * unscaled.low, scale * unscaled.high)
    has_seeds = len(first) > 1 or len(second) > 1
    probability = probability_of_improvement(first, second) if has_seeds else None

    first_name, second_name = names
    is_decided = gap.low > 0 or gap.high < 0
    if gap.low > 0:
        verdict = f"{first_name} is better than {second_name}: its {measure} is higher by {gap}."
    elif gap.high < 0:
        lead = gap.negated()
        verdict = f"{second_name} is better than {first_name}: its {measure} is higher by {lead}."
    else:
        lacking = "seeds" if has_seeds and _seeds_would_help_more(first, second) else "games"
        verdict = (
            f"Cannot tell whether {first_name} or {second_name} is better: the difference is "
            f"{gap}, and more {lacking} would help most."
        )
    return Comparison(gap, probability, is_decided, verdict)


def difference(first: Array, second: Array) -> Estimate:
    """Return the first side's win rate less the second's.

    The interval combines three independent errors: the luck of the deals, and how much each side's
    training seeds differ.
    """
    seed_errors = [_estimate_over_seeds(first), _estimate_over_seeds(second).negated()]
    return add_errors(_difference_over_deals(first, second), seed_errors, -1.0, 1.0)


def _estimate_over_seeds(side: Array) -> Estimate:
    """Return a side's win rate, with an interval that covers only how its seeds differ."""
    win_rates = side.mean(axis=1)
    if len(side) > 1:
        return interquartile_mean(win_rates)
    only_rate = float(win_rates[0])
    return Estimate(only_rate, only_rate, only_rate)


def _difference_over_deals(first: Array, second: Array) -> Estimate:
    """Return the difference, with an interval that covers only the luck of the deals."""
    return paired_difference(_mean_of_middle_runs(first), _mean_of_middle_runs(second))


def _mean_of_middle_runs(side: Array) -> Array:
    """Return each deal's mean over the runs that the interquartile mean keeps."""
    by_deal: Array = side[middle_half(side.mean(axis=1))].mean(axis=0)
    return by_deal


def probability_of_improvement(first: Array, second: Array) -> Estimate:
    """Return the share of all pairs of runs in which the first side's run is the better one.

    A tie counts half. The interval's low end counts only the pairs that the first side wins by more
    than luck explains, and its high end counts every pair except those that the first side loses by
    more than luck explains.

    Pairs that share a run are not independent. But Birnbaum and Klose showed that the share varies
    no more than a share of n independent trials, where n is the smaller number of seeds. So the
    Clopper-Pearson interval for n trials holds, however the runs' win rates are distributed.
    """
    gaps = first.mean(axis=1)[:, None] - second.mean(axis=1)
    margins = _margins_of_pairs(first, second)
    trials = min(len(side) for side in (first, second) if len(side) > 1)
    share = float(np.mean(np.sign(gaps.round(_TIE_DECIMALS)) + 1) / 2)
    low = _clopper_pearson_low(np.mean(gaps > margins), trials)
    high = 1 - _clopper_pearson_low(np.mean(gaps < -margins), trials)
    return Estimate(share, low, high)


def _margins_of_pairs(first: Array, second: Array) -> Array:
    """Return how large a gap the luck of the deals could make, for each pair of runs.

    The margins are normal ones with a Bonferroni correction, so they hold for all pairs at once.
    """
    deals = first.shape[1]
    sums_of_squares = np.empty((len(first), len(second)))
    for i, j in np.ndindex(sums_of_squares.shape):
        # The 2 adds one imaginary deal won by each run. Otherwise a few deals with the same result
        # would give a margin of 0.
        sums_of_squares[i, j] = np.var(first[i] - second[j]) * deals + 2
    z = special.ndtri(1 - TAIL / sums_of_squares.size)
    margins: Array = np.sqrt(sums_of_squares) / deals * z
    return margins


def _clopper_pearson_low(share: float, trials: int) -> float:
    """Return the low end of the interval for a probability, given a `share` of successes."""
    successes = share * trials
    if not successes:
        return 0.0
    return float(special.betaincinv(successes, trials - successes + 1, TAIL))


def _seeds_would_help_more(first: Array, second: Array) -> bool:
    """Return whether more of the uncertainty comes from the training seeds than from the deals.

    Runs' win rates differ partly because the runs really do, and partly by each run's own luck in
    its games. More games remove that luck, so only the real differences count as uncertainty from
    the seeds.
    """
    squared_width_from_seeds = 0.0
    for side in (first, second):
        if len(side) == 1:
            continue
        observed_variance = side.mean(axis=1).var(ddof=1)
        residuals = side - side.mean(axis=1, keepdims=True)
        variance_from_luck = residuals.var(axis=0, ddof=1).mean() / side.shape[1]
        real_share = 1 - variance_from_luck / observed_variance if observed_variance else 0.0
        over_seeds = _estimate_over_seeds(side)
        squared_width_from_seeds += max(real_share, 0.0) * (over_seeds.high - over_seeds.low) ** 2
    over_deals = _difference_over_deals(first, second)
    return bool(squared_width_from_seeds > (over_deals.high - over_deals.low) ** 2)
