"""Agents can be labelled, and results become tables in which users' text stays text."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

import twelve
from twelve import plots
from twelve.support import progress
from twelve.support.tables import Table

LABEL = r"[Ours] *50%* a_b & $x$ #1 {\input{gone}} ~^ <b>|`c` --"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    benchmark = twelve.run_benchmark("labors", {LABEL: "thief", "Plain": "greedy"}, games=2)
    match = twelve.evaluate(
        "labors", "thief", "greedy", compare={LABEL: "greedy"}, games=8, sees="all"
    )
    config = {"game": "labors", "agents": ["thief"], "games": 8, "options": {"sees": "all"}}
    folder = tmp_path_factory.mktemp("cup")
    standings = twelve.run_tournament(config, folder, workers=1, show_progress=False)
    return benchmark, match, standings


def cells_of(markdown):
    """The table's cells as a Markdown reader shows them. Each must be plain text."""
    rows = []
    for token in MarkdownIt().enable("table").parse(markdown):
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            assert {child.type for child in token.children} <= {"text"}
            rows[-1].append("".join(child.content for child in token.children))
    return rows


def test_a_benchmark_has_a_column_for_each_scenario(results):
    benchmark = results[0]
    headings, ours, plain, best, *_ = cells_of(benchmark.to_markdown())
    assert headings == ["agent", "seeds", "core score [95%]", *benchmark.suite.core]
    assert ours[:3] == [f"{LABEL} (2 games)", "1", str(benchmark.score(LABEL))]
    assert plain[3:] == [f"{score:.3f}" for score in benchmark.scenarios("Plain")["score"]]
    assert best[0] == "champion-v2" and len(cells_of(benchmark.to_markdown(references=False))) == 3
    assert benchmark.to_json()["results"][0]["agent"] == LABEL and f"> {LABEL}" in str(benchmark)
    assert benchmark.scenarios("champion-v2")["score"].to_numpy() == pytest.approx(1, abs=1e-4)


def test_a_match_and_standings_give_tables(results):
    _, match, standings = results
    assert cells_of(match.to_markdown())[2:] == [
        [LABEL, "1", str(match.rival.win_rate())],
        ["difference", "", str(match.comparison.difference)],
    ]
    headings, *rows = cells_of(standings.to_markdown(labels={"thief": LABEL}))
    (thief,) = (row for row in rows if row[0] == LABEL)
    rate = standings.cross_play().loc["thief", "greedy"]
    assert thief[headings.index("against greedy")] == f"{rate:.3f}" == thief[1].split()[0]
    for result in (match, standings):
        assert "sees=" in result.to_markdown() and "sees=" in result.to_latex()
    with pytest.raises(twelve.TwelveError, match="theif"):
        standings.to_latex(labels={"theif": "Ours"})


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, which CI installs")
def test_the_latex_compiles(results, tmp_path):
    benchmark, match, standings = results
    tables = [each.to_latex() for each in (benchmark, match, match.comparison)]
    tables.append(standings.to_latex(labels={"thief": LABEL}))
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n".join([start, *tables, r"\end{document}"]))
    line = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper.tex"]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_commands_take_labels_and_a_new_label_reuses_the_games(command, tmp_path):
    line = "evaluate labors thief greedy --compare greedy --games 4 --workers 1 --out out"
    command(line)
    files = sorted(tmp_path.rglob("*.parquet"))
    assert "Theirs in the same seat" in command(line, "--label", "Ours", "--label", "Theirs")
    assert sorted(tmp_path.rglob("*.parquet")) == files
    command(line, "--label", "Ours", fails="once for each of thief, greedy")
    text = command("benchmark labors thief --games 2 --workers 1 --label Ours --json")
    assert json.loads(text)["results"][0]["agent"] == "Ours"
    command("benchmark labors thief greedy --label A --label A", fails="named twice")


def test_an_interval_joins_the_column_of_its_value():
    frame = pd.DataFrame(
        {"win_rate": [0.5, np.nan], "low": [0.25, np.nan], "high": [0.75, np.nan]}, ["a", "b"]
    )
    frame["too_low"] = pd.array([3, None], "Int64")
    assert str(Table.of_frame(frame)).splitlines() == [
        "agent  win rate [95%]        too low",
        "a      0.500 [0.250, 0.750]  3",
        "b",
    ]


def test_a_legend_lies_outside_its_axes_and_inside_the_figure(results):
    figure = Figure((4.2, 3.5), layout="constrained")
    axes = plots.learning_curve(results[0].curves(), label="$x", axes=figure.subplots())
    figure.draw_without_rendering()
    legend = axes.get_legend().get_window_extent()
    assert 0 <= legend.y0 < legend.y1 < axes.xaxis.label.get_window_extent().y0


def test_progress_without_a_terminal_is_whole_lines(capsys, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 1e-9)
    with progress.progress_bar("playing", True, total=2) as bar:
        bar.update()
        bar.update()
    errors = capsys.readouterr().err
    assert "\r" not in errors and errors.splitlines()[-1].startswith("playing: 100% 2/2")
