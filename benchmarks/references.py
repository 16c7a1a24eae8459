"""Rebuilds a reference result of the benchmark: python benchmarks/references.py GAME NAME...

It trains into runs/references/, plays into results/references/, goes on with what is there, and
writes the result into the package. With --check it plays other deals too, and tests the suite.
"""

import argparse
import json
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy import stats

import twelve
from twelve.evaluation.benchmark.report import REFERENCES
from twelve.support.machine import core_count

DECISIONS = 10_000_000
_BUDGET = [
    f"steps={DECISIONS}",
    "threads=1",
    "evaluation={every: 1e6, games: 1000, final_games: 200}",
]
# By name, a shipped config and its changes.
TRAINED = {
    "selfplay-flat": ["{game}-selfplay", *_BUDGET, "network={kind: flat, width: 128}"],
    "selfplay-entities": ["{game}-selfplay", *_BUDGET],
    "scorer": ["{game}", *_BUDGET, "warm_start=null"],
    "scorer-with-teacher": ["{game}"],
    "lookahead": ["labors-from-nothing", *_BUDGET],
}
STOCK = "maskable-ppo"
SEEDS = range(5)
SLOW_GAMES = {"ismcts": 200}  # against each field
OTHER_DEALS = 1


def train_stock(game: str, seed: int, folder: Path) -> None:
    """sb3-contrib's own loop and policy, against `greedy`, with batches that suit a processor."""
    import torch
    from sb3_contrib import MaskablePPO

    torch.set_num_threads(1)
    env = twelve.vec_env(game, 250, reward="shaped", seed=seed)
    settings = {"n_steps": 80, "batch_size": 2000, "n_epochs": 2, "learning_rate": 1e-3}
    network = {"net_arch": [128, 128]}
    model = MaskablePPO(
        "MlpPolicy", env, ent_coef=0.01, policy_kwargs=network, seed=seed, **settings
    )
    curve = []
    while model.num_timesteps < DECISIONS:
        model.learn(DECISIONS // 10, reset_num_timesteps=False)
        rate = twelve.evaluate(game, model, "greedy", seed=seed).win_rate().value
        curve.append([model.num_timesteps, rate])
    folder.mkdir(parents=True, exist_ok=True)
    model.save(folder / "model.zip")
    (folder / "curve.json").write_text(json.dumps(curve))


def trained(game: str, name: str, workers: int | None) -> str | list[str]:
    """The agent, folder of seeds or list of runs that stands for `name`."""
    folder = Path("runs/references", game, name)
    if name == STOCK:
        for seed in (seed for seed in SEEDS if not (folder / f"seed-{seed}/curve.json").exists()):
            train_stock(game, seed, folder / f"seed-{seed}")
        return [f"sb3:{folder}/seed-{seed}/model.zip" for seed in SEEDS]
    if name not in TRAINED:
        return name
    source, *changes = TRAINED[name]
    config = twelve.load_config(source.format(game=game), *changes)
    twelve.train_seeds(config, SEEDS, folder, resume=True, workers=workers)
    return str(folder)


def played(game: str, name: str, workers: int, seed: int | None = None) -> dict:
    """The result in the form that is published, under the reference's own name."""
    agent, is_slow = trained(game, name, workers), name in SLOW_GAMES
    document = twelve.run_benchmark(
        game,
        agent,
        folder=Path("results/references", game, name if seed is None else f"{name}-deals-{seed}"),
        transfer=seed is None and not is_slow,
        games=SLOW_GAMES.get(name),
        seed=seed,
        workers=workers,
        show_progress=True,
    ).to_json()
    (result,) = document["results"]
    result["agent"] = name
    for run in result["seeds"] if name == STOCK else ():  # a zip does not say how it learned
        curve = Path(run["agent"].removeprefix("sb3:")).with_name("curve.json").read_text()
        run |= {"curve": json.loads(curve), "track": "10M", "used_held_out": False}
    return document


def rebuild(game: str, name: str, workers: int) -> None:
    text = json.dumps(played(game, name, workers))
    rounded = json.loads(text, parse_float=lambda number: round(float(number), 6))
    (REFERENCES / f"{game}-{name}.json").write_text(json.dumps(rounded) + "\n")


def check(game: str, workers: int) -> None:
    """Which references the suite separates, whether other deals agree, and what repeats."""
    stored = twelve.Benchmark.of_references(game)
    results = sorted(stored.references, key=lambda each: -each["score"])
    pairs = list(combinations(results, 2))
    close = [(a["agent"], b["agent"]) for a, b in pairs if a["low"] <= b["high"]]
    print(f"{len(pairs) - len(close)} of {len(pairs)} pairs have intervals apart. Not: {close}")

    # Those no better than `random` have no order, and those with few games too rough a one.
    first = {r["agent"]: r for r in results if r["is_standard"] and r["low"] > 0}
    second = {name: played(game, name, workers, OTHER_DEALS)["results"][0] for name in first}
    scores = [[each["score"] for each in deals.values()] for deals in (first, second)]
    swapped = [(a, b) for a, b in combinations(first, 2) if second[a]["score"] < second[b]["score"]]
    print(f"Other deals, for {len(first)} references:")
    print(f"  Kendall's tau is {stats.kendalltau(*scores).statistic:.2f}. Swapped: {swapped}")
    print(f"  No score moves by more than {np.abs(np.subtract(*scores)).max():.3f}.")

    for pair in combinations(stored.suite.core | stored.suite.transfer, 2):
        sets = (first, second) if pair[1] in stored.suite.core else (first,)
        sides = ({side(deals[name], *pair) for deals in sets} for name in first)
        if not any(each in ({1}, {-1}) for each in sides):
            print(f"No reference scores apart in {pair[0]} and {pair[1]}.")


def side(result: dict, scenario: str, other: str) -> int:
    """1 if the score's interval in `scenario` lies above that in `other`, -1 if below, else 0."""
    a, b = (result["scenarios"][each].get("score") for each in (scenario, other))
    return (a["low"] > b["high"]) - (a["high"] < b["low"]) if a and b else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument(
        "names", nargs="*", help=f"an agent, {STOCK}, or one of {', '.join(TRAINED)}"
    )
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--workers", type=int, default=core_count())
    arguments = parser.parse_args()
    for each in arguments.names:
        rebuild(arguments.game, each, arguments.workers)
    if arguments.check:
        check(arguments.game, arguments.workers)
