"""Plots for notebooks. They need the `notebooks` extra. Each returns its axes."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from twelve.envs.render import canvas
from twelve.evaluation.benchmark.report import Benchmark
from twelve.evaluation.statistics.intervals import interquartile_mean

_BAND_QUANTILE = 0.985  # at 0.975, two or three skewed seeds would cover only 93% of the time
_COLORS = (
    canvas.BLUE,
    canvas.ORANGE,
    canvas.GREEN,
    canvas.PINK,
    canvas.RED,
    canvas.SKY,
    canvas.INK,
)


def _axes(axes: Axes | None, height: float = 3.5) -> Axes:
    if axes is None:
        axes = plt.subplots(figsize=(6.5, height), layout="constrained")[1]
        axes.set_prop_cycle(color=_COLORS)
    return axes


def _at_common_steps(seeds: pd.DataFrame) -> pd.DataFrame:
    """Self-play's rollouts vary in length, so seeds are read at the steps of the shortest one."""
    curves = [curve.dropna() for _, curve in seeds.items()]
    steps = min(curves, key=lambda curve: curve.index[-1]).index
    return pd.DataFrame(np.transpose([np.interp(steps, c.index, c) for c in curves]), steps)


def learning_curve(
    metrics: pd.DataFrame,
    column: str = "win_rate",
    label: str | None = None,
    axes: Axes | None = None,
    par: float | None = None,
) -> Axes:
    """A line for each config in `load_metrics`: the interquartile mean of its seeds, as far as
    all have come, in its 95% band. `par` is drawn as a dotted line."""
    axes = _axes(axes)
    configs = metrics.dropna(subset=column).groupby("config", sort=False)
    for _, rows in configs:
        seeds = _at_common_steps(rows.pivot_table(column, "step", ["run", "seed"]))
        folders = (re.sub(r"/seed-\d+$", "", run) for run in rows["run"].unique())
        runs = ", ".join(dict.fromkeys(folders)) if len(configs) > 1 else None
        name = ": ".join(part for part in (label, runs) if part)
        if seeds.shape[1] < 2:
            axes.plot(seeds.index, seeds.mean(axis=1), label=name or None)
            continue
        bounds = (0.0, 1.0) if "win_rate" in column else (-np.inf, np.inf)
        found = [interquartile_mean(row, *bounds, _BAND_QUANTILE) for row in seeds.to_numpy()]
        middle, *band = np.transpose(found)
        (line,) = axes.plot(seeds.index, middle, label=name or None)
        axes.fill_between(seeds.index, *band, color=line.get_color(), alpha=0.2)
    if par is not None:
        axes.axhline(par, color=canvas.MUTED, linestyle=":", label="par")
    axes.set(xlabel="steps", ylabel=column)
    if label or len(configs) > 1 or par is not None:
        axes.legend()
    return axes


def mean_curves(
    frame: pd.DataFrame, x: str, y: str, by: str, axes: Axes | None = None, par: float | None = None
) -> Axes:
    """A line for each value of `by`, in a band of two standard errors, and a dotted one at `par`.

    The rows count as independent, so average the games of a deal first.
    """
    axes = _axes(axes)
    for label, rows in frame.groupby(by, sort=False):
        curve = rows.groupby(x)[y].agg(["mean", "sem"])
        (line,) = axes.plot(curve.index, curve["mean"], marker="o", markersize=3, label=str(label))
        low, high = curve["mean"] - 2 * curve["sem"], curve["mean"] + 2 * curve["sem"]
        axes.fill_between(curve.index, low, high, color=line.get_color(), alpha=0.2)
    if par is not None:
        axes.axhline(par, color=canvas.MUTED, linestyle=":")
    axes.set(xlabel=x, ylabel=y)
    axes.legend()
    return axes


def intervals(
    table: pd.DataFrame, column: str, par: float | None = None, axes: Axes | None = None
) -> Axes:
    """A dot and a bar for each row of a table with `low` and `high`, such as ratings."""
    axes = _axes(axes, 1 + 0.28 * len(table))
    rows = np.arange(len(table))[::-1]
    axes.hlines(rows, table["low"], table["high"], color=canvas.BLUE)
    axes.plot(table[column], rows, "o", color=canvas.BLUE, markersize=4)
    axes.set_yticks(rows, [str(name) for name in table.index], parse_math=False)
    axes.set_xlabel(column)
    if par is not None:
        axes.axvline(par, color=canvas.MUTED, linestyle=":")
    return axes


def benchmark(result: Benchmark, axes: Axes | None = None) -> Axes:
    """Each agent's core score, in orange, among the references. `result.curves()` has how they
    learned, for `learning_curve`."""
    table = result.table()
    axes = intervals(table, "score", axes=axes)
    own = table.assign(row=axes.get_yticks())[~table["is_reference"]]
    axes.hlines(own["row"], own["low"], own["high"], color=canvas.ORANGE)
    axes.plot(own["score"], own["row"], "o", color=canvas.ORANGE)
    for end in (0, 1):
        axes.axvline(end, color=canvas.MUTED, linestyle=":")
    axes.set(title=result.suite.name, xlabel="score: random has 0, and champion-v2 has 1")
    return axes


def heat_map(matrix: pd.DataFrame, center: float = 0.5, axes: Axes | None = None) -> Axes:
    """A matrix such as cross-play: orange below `center` and purple above."""
    axes = _axes(axes, 1.6 + 0.45 * len(matrix))
    values = matrix.to_numpy()
    reach = max(np.abs(values - center).max(), 1e-9)
    axes.imshow(values, cmap="PuOr", vmin=center - reach, vmax=center + reach, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        color = "white" if abs(value - center) > 0.6 * reach else "black"
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", color=color)
    axes.set_xticks(
        range(values.shape[1]), matrix.columns, rotation=30, ha="right", parse_math=False
    )
    axes.set_yticks(range(len(values)), matrix.index, parse_math=False)
    return axes
