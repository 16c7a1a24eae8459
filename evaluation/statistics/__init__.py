"""Confidence intervals and ratings. The intervals can be imported from here."""

from twelve.evaluation.statistics.intervals import (
    Estimate,
    interquartile_mean,
    interquartile_win_rate,
    paired_difference,
    win_rate,
)

__all__ = [
    "Estimate",
    "interquartile_mean",
    "interquartile_win_rate",
    "paired_difference",
    "win_rate",
]
