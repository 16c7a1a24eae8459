"""Matplotlib plots of curves, intervals, habits and matrices. They need the `notebooks` extra."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from twelve.envs.render import canvas
from twelve.evaluation.benchmark.report import Benchmark
from twelve.evaluation.statistics.intervals import interquartile_mean
from twelve.support.errors import TwelveError, unknown

# The quantile that sets the width of a 95% band. With the usual 0.975, a band over two or three
# seeds with skewed results would contain the true value only 93% of the time.
_BAND_QUANTILE = 0.985
_BAND_OPACITY = 0.2
_MARKED_MOVES = 5
_WIDTH = 4.2  # In inches. Scaled to a paper's column of 3.3, the text is still about 8 points.
_LEGEND_OFFSET = 3.5  # In font sizes below the axes, which leaves room for the ticks and the label.
_COLORS = (
    canvas.BLUE,
    canvas.ORANGE,
    canvas.GREEN,
    canvas.PINK,
    canvas.RED,
    canvas.SKY,
    canvas.INK,
)


def learning_curve(
    metrics: pd.DataFrame,
    column: str = "win_rate",
    label: str | None = None,
    axes: Axes | None = None,
    par: float | None = None,
) -> Axes:
    """Plot a metric over the course of training, with one line for each config.

    With several seeds, the line is their interquartile mean in a 95% band. It ends where the
    shortest of those runs does.

    Args:
        metrics: A frame from `analysis.load_metrics` or `Benchmark.curves`.
        column: The metric to plot.
        label: A name for the legend. With several configs, each line also names its runs.
        axes: Where to draw. By default a new figure is made.
        par: A value to mark with a dotted line, such as the win rate of an equal player.

    Returns:
        The axes that were drawn on.

    Example:
        >>> plots.learning_curve(analysis.load_metrics("runs/labors"), par=0.5)
    """
    axes = _axes_or_new(axes)
    configs = metrics.dropna(subset=column).groupby("config", sort=False)
    least, most = (0.0, 1.0) if "win_rate" in column else (-np.inf, np.inf)
    for _, rows in configs:
        name_parts = [label, _run_folders(rows) if len(configs) > 1 else None]
        name = ": ".join(part for part in name_parts if part)
        by_seed = _at_common_steps(rows.pivot_table(column, index="step", columns=["run", "seed"]))
        _draw_over_seeds(axes, by_seed, name or None, least, most)
    if par is not None:
        axes.axhline(par, color=canvas.MUTED, linestyle=":", label="par")
    axes.set(xlabel="steps", ylabel=column.replace("_", " "))
    if label or len(configs) > 1 or par is not None:
        _legend_below(axes)
    return axes


def _run_folders(rows: pd.DataFrame) -> str:
    """Return the names of these rows' runs, with the runs `X/seed-N` named once, as `X`."""
    folders = (re.sub(r"/seed-\d+$", "", run) for run in rows["run"].unique())
    return ", ".join(dict.fromkeys(folders))


def _at_common_steps(by_seed: pd.DataFrame) -> pd.DataFrame:
    """Interpolate every seed's column at the steps of the seed that ends first.

    Seeds may log at different steps, since the rollouts of self-play vary in length.
    """
    curves = [curve.dropna() for _, curve in by_seed.items()]
    steps = min(curves, key=lambda curve: curve.index[-1]).index
    interpolated = [np.interp(steps, curve.index, curve) for curve in curves]
    return pd.DataFrame(np.transpose(interpolated), index=steps)


def _draw_over_seeds(
    axes: Axes, by_seed: pd.DataFrame, label: str | None, least: float, most: float
) -> None:
    """Draw one seed as a line, or several as their interquartile mean in a band."""
    if by_seed.shape[1] < 2:
        axes.plot(by_seed.index, by_seed.mean(axis=1), label=label)
        return
    estimates = [interquartile_mean(row, least, most, _BAND_QUANTILE) for row in by_seed.to_numpy()]
    mean, low, high = np.transpose(estimates)
    (line,) = axes.plot(by_seed.index, mean, label=label)
    axes.fill_between(by_seed.index, low, high, color=line.get_color(), alpha=_BAND_OPACITY)


def mean_curves(
    frame: pd.DataFrame, x: str, y: str, by: str, axes: Axes | None = None, par: float | None = None
) -> Axes:
    """Plot the mean of one column against another, in a band of two standard errors each way.

    Args:
        frame: The data. Its rows count as independent samples, so first average any games that were
            played with the same shuffle and dice.
        x: The column for the horizontal axis.
        y: The column to average.
        by: The column whose values each get a line.
        axes: Where to draw. By default a new figure is made.
        par: A value of `y` to mark with a dotted line.

    Returns:
        The axes that were drawn on.
    """
    axes = _axes_or_new(axes)
    for label, rows in frame.groupby(by, sort=False):
        curve = rows.groupby(x)[y].agg(["mean", "sem"])
        (line,) = axes.plot(curve.index, curve["mean"], marker="o", markersize=3, label=str(label))
        low = curve["mean"] - 2 * curve["sem"]
        high = curve["mean"] + 2 * curve["sem"]
        axes.fill_between(curve.index, low, high, color=line.get_color(), alpha=_BAND_OPACITY)
    if par is not None:
        axes.axhline(par, color=canvas.MUTED, linestyle=":")
    axes.set(xlabel=x, ylabel=y)
    _legend_below(axes)
    return axes


def intervals(
    table: pd.DataFrame, column: str, par: float | None = None, axes: Axes | None = None
) -> Axes:
    """Plot each row of a table as a dot on a horizontal bar, with the first row at the top.

    Args:
        table: A frame with the bars' ends in `low` and `high`, such as `Standings.leaderboard()`.
            Its index gives the labels.
        column: The column with the dots' values.
        par: A value to mark with a dotted line.
        axes: Where to draw. By default a new figure is made.

    Returns:
        The axes that were drawn on.
    """
    axes = _axes_or_new(axes, height=1 + 0.28 * len(table))
    heights = np.arange(len(table))[::-1]
    axes.hlines(heights, table["low"], table["high"], color=canvas.BLUE)
    axes.plot(table[column], heights, "o", color=canvas.BLUE, markersize=4)
    axes.set_yticks(heights, [str(name) for name in table.index], parse_math=False)
    axes.set_xlabel(column.replace("_", " "))
    if par is not None:
        axes.axvline(par, color=canvas.MUTED, linestyle=":")
    return axes


def win_chances(frame: pd.DataFrame, game: int | None = None, axes: Axes | None = None) -> Axes:
    """Plot each seat's chance of winning through one game, and mark the five costliest moves.

    Args:
        frame: A frame from `analysis.decisions_frame`, made with a reviewer.
        game: A value of its column `game`. The default is the first.
        axes: Where to draw. By default a new figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        TwelveError: If the frame was made without a reviewer, or has no such game.
    """
    if "win_chance" not in frame:
        raise TwelveError("the frame has no win chances; give decisions_frame a reviewer")
    rows = frame[frame["game"] == (frame["game"].min() if game is None else game)]
    if rows.empty:
        raise TwelveError(f"the frame has no decisions of game {game}")
    axes = _axes_or_new(axes)
    for (seat, agent), own in rows.groupby(["seat", "agent"]):
        axes.plot(own["turn"], own["win_chance"], linewidth=1, label=f"seat {seat}: {agent}")
    costliest = rows[rows["cost"] > 0].nlargest(_MARKED_MOVES, "cost")
    axes.plot(
        costliest["turn"], costliest["win_chance"], "v", color=canvas.INK, label="costliest moves"
    )
    axes.set(xlabel="turn", ylabel="chance of winning", ylim=(0, 1))
    _legend_below(axes)
    return axes


def habits(table: pd.DataFrame, measure: str = "rate", axes: Axes | None = None) -> Axes:
    """Plot the agents' habits side by side, each as a dot on its interval.

    Args:
        table: A frame from `analysis.habits`.
        measure: "rate" for how often each kind of move is made, or "cost" for the chance of winning
            that is given up in each phase.
        axes: Where to draw. By default a new figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        TwelveError: If the table lacks that measure, as it lacks "cost" without a reviewer.
    """
    rows = table[table["measure"] == measure]
    if rows.empty:
        raise unknown("measure", measure, table["measure"].unique().tolist())
    names = list(rows["name"].unique())
    by_agent = rows.groupby("agent", sort=False)
    axes = _axes_or_new(axes, height=1.4 + len(names) * (0.15 + 0.08 * len(by_agent)))
    for index, (agent, own) in enumerate(by_agent):
        offset = 0.7 * ((index + 0.5) / len(by_agent) - 0.5)
        heights = [names.index(name) + offset for name in own["name"]]
        (dots,) = axes.plot(own["value"], heights, "o", markersize=4, label=str(agent))
        axes.hlines(heights, own["low"], own["high"], color=dots.get_color())
    labels = [name.replace("_", " ") for name in names]
    axes.set_yticks(range(len(names)), labels, parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xlabel("share of opportunities" if measure == "rate" else "chance given up in a game")
    _legend_below(axes)
    return axes


def benchmark(result: Benchmark, axes: Axes | None = None, part: str | None = None) -> Axes:
    """Plot your agents' benchmark scores in orange, among the package's reference results in blue.

    To plot how your agents learned, pass `result.curves()` to `learning_curve`.

    Args:
        result: What `twelve.run_benchmark` or `twelve.Benchmark.load` returned.
        axes: Where to draw. By default a new figure is made.
        part: In the suite "secrets", "reading" (the default) or "hiding". In the other suites the
            plot shows the core scores, which cover only the default rules.

    Returns:
        The axes that were drawn on.

    Raises:
        TwelveError: If the suite has no such part to plot.
    """
    table = result.table()
    parts = [name for name in result.suite.parts if name in table] or ["core"]
    part = parts[0] if part is None else part
    if part not in parts:
        raise unknown("part", part, parts)
    columns = {part: "score", f"{part}_low": "low", f"{part}_high": "high"}
    table = table.rename(columns=columns).dropna(subset="score")
    table = table.sort_values("score", ascending=False, kind="stable")

    axes = intervals(table, "score", axes=axes)
    scored = table.assign(height=axes.get_yticks())[~table["is_reference"]]
    axes.hlines(scored["height"], scored["low"], scored["high"], color=canvas.ORANGE)
    axes.plot(scored["score"], scored["height"], "o", color=canvas.ORANGE)
    for end_of_scale in (0, 1):
        axes.axvline(end_of_scale, color=canvas.MUTED, linestyle=":")
    axes.set(title=result.suite.name, xlabel=f"{part} score")
    return axes


def heat_map(matrix: pd.DataFrame, center: float = 0.5, axes: Axes | None = None) -> Axes:
    """Plot a matrix as colored cells, each with its value written in it.

    Args:
        matrix: A frame of numbers, such as `Standings.cross_play()`.
        center: The value that is white. Lower ones are orange, and higher ones are purple.
        axes: Where to draw. By default a new figure is made.

    Returns:
        The axes that were drawn on.
    """
    size = 1.6 + 0.45 * len(matrix)
    axes = _axes_or_new(axes, height=size, width=max(size + 0.5, _WIDTH))
    values = matrix.to_numpy()
    half_range = max(np.abs(values - center).max(), 1e-9)  # A color scale must not be empty.
    axes.imshow(
        values, cmap="PuOr", vmin=center - half_range, vmax=center + half_range, aspect="auto"
    )
    for (row, column), value in np.ndenumerate(values):
        is_dark_cell = abs(value - center) > 0.6 * half_range
        color = "white" if is_dark_cell else "black"
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", color=color)
    axes.set_xticks(
        range(values.shape[1]), matrix.columns, rotation=30, ha="right", parse_math=False
    )
    axes.set_yticks(range(len(values)), matrix.index, parse_math=False)
    return axes


def _legend_below(axes: Axes) -> None:
    """Put the legend under the axes, where it covers no curve. Its labels are shown as typed."""
    legend = axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=_LEGEND_OFFSET,
        frameon=False,
        ncols=2,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)


def _axes_or_new(axes: Axes | None, height: float = 3.5, width: float = _WIDTH) -> Axes:
    """Return `axes`, or if that is None those of a new figure of this size in inches."""
    if axes is None:
        _, axes = plt.subplots(figsize=(width, height), layout="constrained")
        axes.set_prop_cycle(color=_COLORS)
    return axes
