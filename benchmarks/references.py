"""Rebuild the reference results that come with the benchmark.

    python benchmarks/references.py GAME NAME...

This trains into runs/references/, plays into results/references/, and writes each result into the
package. It continues any work that is already there. With --check it tests the benchmark itself, by
playing the references again on other deals, that is, with other shuffles and dice.
"""

import argparse
import json
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy import stats

import twelve
from twelve.evaluation.benchmark.suite import suite_of
from twelve.support.machine import core_count

DECISIONS = 10_000_000
_WITH_CURVE = ["threads=1", "evaluation={every: 1e6, games: 1000, final_games: 200}"]
_BUDGET = [f"steps={DECISIONS}", *_WITH_CURVE]
# For each method that `twelve train` trains, the config's name and the changes to it.
TRAINED = {
    "selfplay-afterstates": ["{game}-selfplay", *_WITH_CURVE],
    "selfplay-entities": ["{game}-selfplay-ppo", *_WITH_CURVE],
    "selfplay-flat": ["benchmarks/{game}-selfplay-flat.yaml", *_BUDGET],
    "scorer": ["{game}", *_BUDGET, "warm_start=null"],
    "scorer-with-teacher": ["{game}"],
    "lookahead": ["labors-from-nothing", *_BUDGET],
}
STOCK = "maskable-ppo"
SEEDS = range(5)
SLOW_GAMES = {"ismcts": 200}  # A slow agent plays only this many games against each opponent.
OTHER_DEALS_SEED = 1


def train_stock(game: str, seed: int, folder: Path) -> None:
    """Train sb3-contrib's unmodified MaskablePPO against `greedy`, with sizes that suit a CPU."""
    import torch
    from sb3_contrib import MaskablePPO

    torch.set_num_threads(1)
    env = twelve.vec_env(game, 250, reward="shaped", seed=seed)
    model = MaskablePPO(
        "MlpPolicy",
        env,
        n_steps=80,
        batch_size=2000,
        n_epochs=2,
        learning_rate=1e-3,
        ent_coef=0.01,
        policy_kwargs={"net_arch": [128, 128]},
        seed=seed,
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
    """Train `name` if it is a method, and return what `run_benchmark` takes as its agent."""
    folder = Path("runs/references", game, name)
    if name == STOCK:
        for seed in SEEDS:
            if not (folder / f"seed-{seed}/curve.json").exists():
                train_stock(game, seed, folder / f"seed-{seed}")
        return [f"sb3:{folder}/seed-{seed}/model.zip" for seed in SEEDS]
    if name not in TRAINED:
        return name
    source, *changes = TRAINED[name]
    config = twelve.load_config(source.format(game=game), *changes)
    twelve.train_seeds(config, SEEDS, folder, resume=True, workers=workers)
    return str(folder)


def played(game: str, name: str, workers: int, seed: int | None = None) -> dict:
    """Score a reference, and return its JSON. A `seed` replaces the benchmark's own deals."""
    agent = trained(game, name, workers)
    document = twelve.run_benchmark(
        game,
        agent,
        folder=Path("results/references", game, name if seed is None else f"{name}-deals-{seed}"),
        transfer=seed is None and name not in SLOW_GAMES,
        games=SLOW_GAMES.get(name),
        seed=seed,
        workers=workers,
        show_progress=True,
    ).to_json()
    (result,) = document["results"]
    result["agent"] = name
    if name == STOCK:  # A saved MaskablePPO does not record how it was trained.
        for run in result["seeds"]:
            model_file = Path(run["agent"].removeprefix("sb3:"))
            curve = json.loads(model_file.with_name("curve.json").read_text())
            run |= {"curve": curve, "track": "10M", "used_held_out": False}
    return document


def rebuild(game: str, name: str, workers: int) -> None:
    """Score a reference, and write its result into the package."""
    file = suite_of(game).references_folder / f"{game}-{name}.json"
    write_rounded(played(game, name, workers), file)


def write_rounded(document: dict, file: Path) -> None:
    """Write a result with six decimals."""
    rounded = json.loads(json.dumps(document), parse_float=lambda number: round(float(number), 6))
    file.write_text(json.dumps(rounded) + "\n")


def check(game: str, workers: int) -> None:
    """Print how well the benchmark separates and ranks the references."""
    benchmark = twelve.Benchmark.of_references(game)
    results = sorted(benchmark.references, key=lambda result: -result["score"])
    pairs = list(combinations(results, 2))
    close = [(a["agent"], b["agent"]) for a, b in pairs if a["low"] <= b["high"]]
    print(f"{len(pairs) - len(close)} of {len(pairs)} pairs have intervals apart. Not: {close}")

    # References that are no better than `random`, or that play few games, cannot be ranked.
    usual = {
        result["agent"]: result for result in results if result["is_standard"] and result["low"] > 0
    }
    other = {name: played(game, name, workers, OTHER_DEALS_SEED)["results"][0] for name in usual}
    print_agreement(usual, other)

    suite = benchmark.suite
    for first, second in combinations(suite.core | suite.transfer, 2):
        # Only the core scenarios were played on the other deals.
        result_sets = [usual, other] if second in suite.core else [usual]
        if not any(scores_apart(name, first, second, result_sets) for name in usual):
            print(f"No reference scores apart in {first} and {second}.")


def print_agreement(usual: dict[str, dict], other: dict[str, dict]) -> None:
    """Print how the ranking on other deals differs from `usual`, which has the best first."""
    usual_scores = [result["score"] for result in usual.values()]
    other_scores = [result["score"] for result in other.values()]
    tau = stats.kendalltau(usual_scores, other_scores).statistic
    swapped = [(a, b) for a, b in combinations(usual, 2) if other[a]["score"] < other[b]["score"]]
    largest_move = np.abs(np.subtract(usual_scores, other_scores)).max()
    print(f"Other deals, for {len(usual)} references:")
    print(f"  Kendall's tau is {tau:.2f}. Swapped: {swapped}")
    print(f"  No score moves by more than {largest_move:.3f}.")


def scores_apart(name: str, first: str, second: str, result_sets: list[dict[str, dict]]) -> bool:
    """Return whether a reference scores clearly higher in the same scenario in every result set."""
    sides = {side(results[name], first, second) for results in result_sets}
    return sides in ({1}, {-1})


def side(result: dict, first: str, second: str) -> int:
    """Return 1 if the interval in `first` lies above that in `second`, -1 if below, and else 0."""
    first_score = result["scenarios"][first].get("score")
    second_score = result["scenarios"][second].get("score")
    if not first_score or not second_score:
        return 0
    if first_score["low"] > second_score["high"]:
        return 1
    if first_score["high"] < second_score["low"]:
        return -1
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument(
        "names", nargs="*", help=f"an agent, {STOCK}, or one of {', '.join(TRAINED)}"
    )
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--workers", type=int, default=core_count())
    arguments = parser.parse_args()
    for name in arguments.names:
        rebuild(arguments.game, name, arguments.workers)
    if arguments.check:
        check(arguments.game, arguments.workers)
