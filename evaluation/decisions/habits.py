"""`habits`, which sums up a frame of decisions by agent, with intervals over deals.

A deal is one shuffle with its dice. The games of a deal share their luck, and so do the decisions
of a game, so only whole deals count as independent samples.
"""

import math
import warnings
from collections.abc import Iterator

import pandas as pd

from twelve.evaluation.decisions.rows import HABIT_PREFIX
from twelve.evaluation.statistics.intervals import Estimate
from twelve.evaluation.statistics.ratios import nonnegative_ratio, proportion
from twelve.support.errors import TwelveError

_NEEDED_COLUMNS = ("game", "deal", "seat", "decision", "agent", "phase")
_ONE_SEAT_OF_A_GAME = ["deal", "game", "seat"]
_COLUMNS = ["agent", "measure", "name", "value", "low", "high", "decisions"]
_Row = tuple[str, str, Estimate, int]


def habits(frame: pd.DataFrame) -> pd.DataFrame:
    """Say how often each agent makes each kind of move, and what it loses in each phase.

    Args:
        frame: Rows from `decisions_frame`. To count a kind of move of your own, add a column whose
            name starts with `habit_`, and that is true, false, or missing without an opportunity.

    Returns:
        A frame with `agent`, `measure`, `name` and `value`, the `low` and `high` ends of a 95%
        interval, and the number of `decisions` behind it. Where `measure` is "rate", the value is
        the share of its opportunities in which the agent made the move `name`. If the frame was
        reviewed, there are also rows whose `measure` is "cost". Their value is the chance of
        winning that the agent gives up in the phase `name`, summed over one game in one seat.

    Raises:
        TwelveError: If the frame is empty, has a decision twice, or is not from `decisions_frame`.

    Warns:
        UserWarning: If a filter, such as one by phase, may have left out whole games, which a cost
            for each game would need.

    Example:
        >>> replays = analysis.record_games("brothers", "champion", "greedy", games=100)
        >>> print(analysis.habits(analysis.decisions_frame(replays)))
    """
    for column in _NEEDED_COLUMNS:
        if column not in frame:
            raise TwelveError(f"habits needs a frame from decisions_frame; this has no {column!r}")
    if frame.empty:
        raise TwelveError("the frame has no decisions")
    if frame.duplicated(["agent", *_ONE_SEAT_OF_A_GAME, "decision"]).any():
        raise TwelveError(
            "the frame has a decision twice; to join frames of one agent and seed, give their "
            "games different numbers, or pass all replays to decisions_frame at once"
        )
    if "cost" in frame and frame.groupby(_ONE_SEAT_OF_A_GAME)["decision"].min().any():
        message = "The frame is filtered, so costs are averaged over only the games that are left."
        warnings.warn(message, stacklevel=2)
    rows = []
    for agent, decisions in frame.groupby("agent", sort=False):
        for measure, name, estimate, count in (*_rates(decisions), *_costs(decisions)):
            rows.append((agent, measure, name, *estimate, count))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _rates(decisions: pd.DataFrame) -> Iterator[_Row]:
    for column in decisions.columns:
        if not column.startswith(HABIT_PREFIX):
            continue
        opportunities = decisions[["deal", column]].dropna().astype({column: float})
        if len(opportunities):
            by_deal = opportunities.groupby("deal")[column]
            rate = proportion(by_deal.sum().to_numpy(), by_deal.size().to_numpy())
            yield "rate", column.removeprefix(HABIT_PREFIX), rate, len(opportunities)


def _costs(decisions: pd.DataFrame) -> Iterator[_Row]:
    if "cost" not in decisions:
        return
    reviewed = decisions.dropna(subset="cost")  # A joined frame may have parts without a reviewer.
    games_by_deal = reviewed.drop_duplicates(_ONE_SEAT_OF_A_GAME).groupby("deal").size()
    for phase, rows in reviewed.groupby("phase"):
        totals = rows.groupby("deal")["cost"].sum().reindex(games_by_deal.index, fill_value=0.0)
        # A game can give up its chance several times over, so this sum has no upper limit.
        cost = nonnegative_ratio(totals.to_numpy()[None], games_by_deal.to_numpy()[None], math.inf)
        yield "cost", str(phase), cost, len(rows)
