"""The figures and plots that the notebooks rest on."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.stats import mannwhitneyu

from twelve import TwelveError, analysis, plots
from twelve.evaluation.statistics import Estimate


def test_favorite_auc_is_the_mann_whitney_statistic_of_each_row():
    rng = np.random.default_rng(0)
    scores = rng.integers(4, size=(20, 12), dtype=np.uint8)  # with ties, and no room below zero
    held = rng.permuted(np.arange(12) < rng.integers(1, 5, (20, 1)), axis=1)
    expected = [
        mannwhitneyu(row[mine], row[~mine]).statistic / (mine.sum() * (~mine).sum())
        for row, mine in zip(scores, held, strict=True)
    ]
    assert analysis.favorite_auc(scores, held) == pytest.approx(expected)


def test_counting_reads_greedy_once_it_has_played():
    replays = analysis.record_games("brothers", "greedy", "greedy", games=4)
    clues = analysis.favorite_clues(replays, turns=[0, 10**6])
    start, end = (rows["auc"] for _, rows in clues.groupby("turn"))
    assert len(start) == len(end) == 16 and (start == 0.5).all() and end.mean() > 0.75
    with pytest.raises(TwelveError, match="only Brothers"):
        analysis.favorite_clues(analysis.record_games("labors", "greedy", "greedy", games=1), [1])


def test_estimates_are_drawn_beside_their_names():
    estimates = {"a": Estimate(0.2, 0.1, 0.3), "b": Estimate(0.6, 0.5, 0.8)}
    table = analysis.estimates_frame(estimates, "rate")
    axes = plots.intervals(table, "rate", axes=Figure().subplots())
    names = {label.get_position()[1]: label.get_text() for label in axes.get_yticklabels()}
    bars = {names[y]: (low, high) for (low, y), (high, _) in axes.collections[0].get_segments()}
    assert bars == {"a": (0.1, 0.3), "b": (0.5, 0.8)}
    assert {names[y]: x for x, y in axes.lines[0].get_xydata()} == {"a": 0.2, "b": 0.6}


def test_curves_draw_par():
    rows = pd.DataFrame({"config": "c", "run": "r", "seed": 0, "step": [1, 2], "win_rate": 0.1})
    for axes in (
        plots.learning_curve(rows, axes=Figure().subplots(), par=0.6),
        plots.mean_curves(rows, "step", "win_rate", "run", Figure().subplots(), par=0.6),
    ):
        assert [list(line.get_ydata()) for line in axes.lines] == [[0.1, 0.1], [0.6, 0.6]]
