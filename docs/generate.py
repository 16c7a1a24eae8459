"""Rewrite the tables of actions, observations, features and references, and the pictures.

The screenshot of the page needs chromium on PATH.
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


def action_table(game: Game) -> list[str]:
    rows = ["| Index | Action | In order |", "|---|---|---|"]
    for verb, group in groupby(enumerate(game.action_names), lambda pair: pair[1].split(":")[0]):
        indices, names = zip(*group, strict=True)
        if len(names) == 1:
            rows.append(f"| {indices[0]} | `{verb}` | |")
        else:
            objects = ", ".join(name.split(":")[1] for name in names)
            rows.append(f"| {indices[0]}–{indices[-1]} | `{verb}:` | {objects} |")
    return rows


def observation_table(game: Game) -> list[str]:
    rows = ["| Slice | Part | Divided by | Meaning |", "|---|---|---|---|"]
    slices = game.layout.slices(2)
    for name, part in game.layout.parts(2).items():
        rows.append(
            f"| {slices[name].start}:{slices[name].stop} | `{name}` | {part.unit} "
            f"| {part.meaning} |"
        )
    sizes = ", ".join(
        f"{len(game.layout.scales(count))} at {count}" for count in game.player_counts
    )
    phases = ", ".join(f"`{phase.name.lower()}`" for phase in game.phases)
    return [
        *rows,
        "",
        f"Each further opponent adds a block like `opponent_1`. Length by players: {sizes}.",
        "",
        f"The phases, in order: {phases}.",
    ]


def reference_table(game: str) -> list[str]:
    stored = twelve.Benchmark.of_references(game)
    results = {each["agent"]: each for each in stored.references}
    rows = [
        "| Reference | Core score | Worst case | Transfer | Against `greedy` | Seeds | Track |",
        "|---|---|---|---|---|---|---|",
    ]
    for name, row in stored.table().iterrows():
        result = results[name]
        cells = [
            f"`{name}`" + f", {row['games']} games" * (not result["is_standard"]),
            Estimate(row["score"], row["low"], row["high"]),
            f"{row['worst_case']:.2f}",
            f"{result['transfer']['value']:.2f}" if result["transfer"] else "-",
            f"{result['scenarios']['greedy']['win_rate']['value']:.3f}",
            row["seeds"],
            row["track"],
        ]
        rows.append(f"| {' | '.join(map(str, cells))} |")
    return rows


def with_tables(page: str, **tables: list[str]) -> str:
    """The page, with fresh tables between its markers."""
    text = (DOCS / f"{page}.md").read_text("utf-8")
    for name, rows in tables.items():
        block = "\n".join([f"<!-- {name} -->", *rows, "<!-- end -->"])
        text = re.sub(f"<!-- {name} -->.*?<!-- end -->", block, text, flags=re.DOTALL)
    return text


def pages() -> dict[str, str]:
    """Each page that has generated tables, by name."""
    found = {
        name: with_tables(name, actions=action_table(game), observation=observation_table(game))
        for name, game in GAMES.items()
    }
    found["features"] = with_tables("features", features=feature_tables())
    found["references"] = with_tables("references", **{g: reference_table(g) for g in GAMES})
    return found


def feature_tables() -> list[str]:
    rows = []
    for game in GAMES:
        features = features_of(game)
        for title, each in (("the summary", features.summary), ("an action", features.action)):
            rows += [
                f"## {game.title()}: {title}",
                "",
                "| Slice | Feature | Meaning |",
                "|---|---|---|",
            ]
            rows += [
                f"| {place.start}:{place.stop} | `{name}` | {each.meanings[name]} |"
                for name, place in each.layout.items()
            ]
            rows.append("")
    return rows


def picture(game: str, players: int, phase: str) -> bytes:
    env, agent = twelve.env(game, players), twelve.agent("greedy", game, seed=0)
    env.reset(seed=3)
    while (view := env.view(env.agent_selection))["turn"] < 70 or view["phase"] != phase:
        env.step(agent.act(env))
    return env.scene().png()


def screenshot() -> bytes:
    """A game in which the champion reviews its opponents, at a move that it would not have made."""
    replay = record_games("labors", "champion", "greedy", "thief", players=3, games=1, seed=1)[0]
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1366, "height": 800})
        tab.set_content(replay.page(review="champion").html)
        tab.locator("#review button", has_text="Move to").first.click()
        tab.locator("#log-tab").click()
        return tab.screenshot()


def references_chart() -> Figure:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for game, axes in zip(GAMES, figure.subplots(1, len(GAMES)), strict=True):
        plots.benchmark(twelve.Benchmark.of_references(game), axes)
    return figure


def curves_chart() -> Figure:
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    for game, axes in zip(GAMES, figure.subplots(1, len(GAMES)), strict=True):
        plots.learning_curve(twelve.Benchmark.of_references(game).curves(), axes=axes)
        axes.set(title=game.title(), xlabel="decisions", ylabel="win rate against greedy")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=3, fontsize="small")
    return figure


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / f"{name}.md").write_text(text, "utf-8")
    references_chart().savefig(DOCS / "images/references.png", dpi=100)
    curves_chart().savefig(DOCS / "images/reference-curves.png", dpi=100)
    (DOCS / "images/labors.png").write_bytes(picture("labors", 4, "move"))
    (DOCS / "images/brothers.png").write_bytes(picture("brothers", 5, "save"))
    (DOCS / "images/page.png").write_bytes(screenshot())
