"""Rewrite the parts of the manual that are generated from the code: some tables, and the pictures.

A generated table lies between the comments `<!-- NAME -->` and `<!-- end -->` in its page. The
screenshot of the replay page needs chromium on PATH.
"""

import re
import shutil
from itertools import groupby
from pathlib import Path

from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

import twelve
from twelve import plots
from twelve.agents.roster import features_of
from twelve.analysis import record_games
from twelve.envs.core.game import Game
from twelve.envs.registry import GAMES
from twelve.evaluation.statistics import Estimate

DOCS = Path(__file__).parent
PICTURE_TURN = 70  # The pictures show a game from this turn on, when there is something to see.


def action_table(game: Game) -> list[str]:
    """Return the lines of a table of the game's actions, with one row for each verb."""
    rows = ["| Index | Verb | Objects, in order |", "|---|---|---|"]
    for verb, group in groupby(enumerate(game.action_names), lambda pair: pair[1].split(":")[0]):
        indices, names = zip(*group, strict=True)
        if len(names) == 1:
            rows.append(f"| {indices[0]} | `{verb}` | |")
        else:
            objects = ", ".join(name.split(":")[1] for name in names)
            rows.append(f"| {indices[0]}–{indices[-1]} | `{verb}:` | {objects} |")
    return rows


def observation_table(game: Game) -> list[str]:
    """Return the lines that describe the two-player observation, and its length for more."""
    rows = ["| Slice | Part | Divided by | Meaning |", "|---|---|---|---|"]
    slices = game.layout.slices(2)
    for name, part in game.layout.parts(2).items():
        span = slices[name]
        rows.append(f"| {span.start}:{span.stop} | `{name}` | {part.unit} | {part.meaning} |")
    fewest, *_, most = game.player_counts
    shortest = len(game.layout.scales(fewest))
    longest = len(game.layout.scales(most))
    block = (longest - shortest) // (most - fewest)
    phases = ", ".join(f"`{phase.name.lower()}`" for phase in game.phases)
    return [
        *rows,
        "",
        f"Each further opponent adds {block} values like those of `opponent_1`, so the length runs "
        f"from {shortest} with {fewest} players to {longest} with {most}.",
        "",
        f"`phase` is a one-hot over these kinds of decision: {phases}.",
    ]


def reference_table(game: str) -> list[str]:
    """Return the lines of a table of the benchmark's reference results."""
    benchmark = twelve.Benchmark.of_references(game)
    results = {result["agent"]: result for result in benchmark.references}
    rows = [
        "| Reference | Core score | Worst case | Transfer | Against `greedy` | Seeds | Track |",
        "|---|---|---|---|---|---|---|",
    ]
    for name, row in benchmark.table().iterrows():
        result = results[name]
        cells = [
            f"`{name}`" if result["is_standard"] else f"`{name}`, {row['games']} games",
            Estimate(row["score"], row["low"], row["high"]),
            f"{row['worst_case']:.2f}",
            f"{result['transfer']['value']:.2f}" if result["transfer"] else "-",
            f"{result['scenarios']['greedy']['win_rate']['value']:.3f}",
            row["seeds"],
            row["track"],
        ]
        rows.append(f"| {' | '.join(map(str, cells))} |")
    return rows


def secrets_table() -> list[str]:
    """Return the lines of a table of the reference results of the suite "secrets"."""
    benchmark = twelve.Benchmark.of_references("brothers", "secrets")
    results = {result["agent"]: result for result in benchmark.references}
    rows = [
        "| Reference | Reading | Hiding | Bits inferred | Bits leaked | Seeds | Track |",
        "|---|---|---|---|---|---|---|",
    ]
    for name, row in benchmark.table().iterrows():
        result = results[name]
        cells = [f"`{name}`" if result["is_standard"] else f"`{name}`, {row['games']} games"]
        for key in ("reading", "hiding", "bits_inferred", "bits_leaked"):
            figure = result[key]
            cells.append("{value:.2f} [{low:.2f}, {high:.2f}]".format(**figure) if figure else "-")
        rows.append(f"| {' | '.join(cells)} | {row['seeds']} | {row['track']} |")
    return rows


def feature_tables() -> list[str]:
    """Return the lines of a section for each game's summary features and action features."""
    rows = []
    for game in GAMES:
        features = features_of(game)
        for title, vector in (("the summary", features.summary), ("an action", features.action)):
            rows += [f"## {game.title()}: {title}", ""]
            rows += ["| Slice | Feature | Meaning |", "|---|---|---|"]
            for name, span in vector.layout.items():
                rows.append(f"| {span.start}:{span.stop} | `{name}` | {vector.meanings[name]} |")
            rows.append("")
    return rows


def with_tables(page: str, **tables: list[str]) -> str:
    """Return the page's text, with each table put between the comments that name it."""
    text = (DOCS / f"{page}.md").read_text("utf-8")
    for name, rows in tables.items():
        block = "\n".join([f"<!-- {name} -->", *rows, "<!-- end -->"])
        text = re.sub(f"<!-- {name} -->.*?<!-- end -->", block, text, flags=re.DOTALL)
    return text


def pages() -> dict[str, str]:
    """Return the up-to-date text of each page that has generated tables, by the page's name."""
    texts = {
        name: with_tables(name, actions=action_table(game), observation=observation_table(game))
        for name, game in GAMES.items()
    }
    texts["features"] = with_tables("features", features=feature_tables())
    texts["benchmark"] = with_tables("benchmark", **{game: reference_table(game) for game in GAMES})
    texts["secrets"] = with_tables("secrets", secrets=secrets_table())
    return texts


def picture(game: str, players: int, phase: str) -> bytes:
    """Return a PNG of a game among `greedy` agents, at a decision in the given phase."""
    env = twelve.env(game, players)
    agent = twelve.agent("greedy", game, seed=0)
    env.reset(seed=3)
    while True:
        view = env.view(env.agent_selection)
        if view["turn"] >= PICTURE_TURN and view["phase"] == phase:
            return env.scene().png()
        env.step(agent.act(env))


def screenshot() -> bytes:
    """Return a PNG of the replay page, at a move that the reviewing champion would not make."""
    replay = record_games("labors", "champion", "greedy", "thief", players=3, games=1, seed=1)[0]
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1366, "height": 800})
        tab.set_content(replay.page(review="champion").html)
        tab.locator("#review button", has_text="Move to").first.click()
        tab.locator("#log-tab").click()
        return tab.screenshot()


def references_chart() -> Figure:
    """Return a chart of the references' scores in each game."""
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for game, axes in zip(GAMES, figure.subplots(1, len(GAMES)), strict=True):
        plots.benchmark(twelve.Benchmark.of_references(game), axes)
    return figure


def secrets_chart() -> Figure:
    """Return a chart of the references' scores in each part of the suite "secrets"."""
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    references = twelve.Benchmark.of_references("brothers", "secrets")
    for part, axes in zip(references.suite.parts, figure.subplots(1, 2), strict=True):
        plots.benchmark(references, axes, part)
    return figure


def curves_chart() -> Figure:
    """Return a chart of the reference methods' learning curves in each game."""
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    for game, axes in zip(GAMES, figure.subplots(1, len(GAMES)), strict=True):
        plots.learning_curve(twelve.Benchmark.of_references(game).curves(), axes=axes)
        axes.set(title=game.title(), xlabel="decisions", ylabel="win rate against greedy")
    return figure


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / f"{name}.md").write_text(text, "utf-8")
    references_chart().savefig(DOCS / "images/references.png", dpi=100)
    secrets_chart().savefig(DOCS / "images/secrets.png", dpi=100)
    curves_chart().savefig(DOCS / "images/reference-curves.png", dpi=100)
    (DOCS / "images/labors.png").write_bytes(picture("labors", 4, "move"))
    (DOCS / "images/brothers.png").write_bytes(picture("brothers", 5, "save"))
    (DOCS / "images/page.png").write_bytes(screenshot())
