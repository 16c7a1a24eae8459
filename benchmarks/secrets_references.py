"""Rebuild the reference results of the benchmark suite "secrets", or measure its scale again.

    python benchmarks/secrets_references.py NAME...
    python benchmarks/secrets_references.py --scale

This trains into runs/references/secrets/, plays into results/references/secrets/, and writes each
result into the package. It continues any work that is already there.
"""

import argparse
from pathlib import Path

import numpy as np
from references import write_rounded

import twelve
from twelve.agents.brothers import reader
from twelve.evaluation.benchmark.suite import opponent, suite_of
from twelve.evaluation.hunting import hunter_with
from twelve.support.machine import core_count

SUITE = suite_of("brothers", "secrets")
SEEDS = range(3)
_SELFPLAY = ["brothers-secrets", "threads=1", "evaluation.final_games=200"]
_BELIEF = ["network.belief=true"]
# The learner has one seat against hunters and four in self-play, so each gives half its decisions.
_HUNTED = ["opponents=hunter", "league={current: 0.2, past: 0}"]
_TUNED = ["benchmarks/brothers-champion-tuned.yaml"]
# For each training method, the config's name and the changes to it.
TRAINED = {
    "selfplay": _SELFPLAY,
    "selfplay-belief": _SELFPLAY + _BELIEF,
    "selfplay-hunted": _SELFPLAY + _HUNTED,
    "selfplay-belief-hunted": _SELFPLAY + _BELIEF + _HUNTED,
    "champion-tuned": _TUNED,
    "blind": [*_TUNED, "options.sees=blind"],
    "all": [*_TUNED, "options.sees=all"],
}
SLOW_GAMES = {"ismcts": 200}  # A slow agent plays only this many games against each opponent.


def trained(name: str, workers: int) -> str:
    """Train `name` if it is a method, and return what `run_benchmark` takes as its agent."""
    if name not in TRAINED:
        return name
    folder = Path("runs/references/secrets", name)
    config = twelve.load_config(*TRAINED[name])
    twelve.train_seeds(config, SEEDS, folder, resume=True, workers=workers)
    return str(folder)


def played(name: str, workers: int) -> twelve.Benchmark:
    """Score a reference on the suite."""
    return twelve.run_benchmark(
        "brothers",
        trained(name, workers),
        suite="secrets",
        folder=Path("results/references/secrets", name),
        games=SLOW_GAMES.get(name),
        workers=workers,
    )


def rebuild(name: str, workers: int) -> None:
    """Score a reference, and write its result into the package."""
    document = played(name, workers).to_json()
    document["results"][0]["agent"] = name
    write_rounded(document, SUITE.references_folder / f"brothers-{name}.json")


def print_scale(workers: int) -> None:
    """Print the win rates that score 0 and 1 in each scenario, with those of each training seed."""

    def print_end(label: str, by_seed: list[float]) -> None:
        print(f"{label}: {np.mean(by_seed):.4f}, from {np.round(by_seed, 4)}", flush=True)

    def win_rates(method: str, field: object, **options: object) -> list[float]:
        folder = trained(method, workers)
        terms = {"games": SUITE.games, "seed": SUITE.seed, "workers": workers, **options}
        matches = [twelve.evaluate("brothers", f"{folder}/seed-{n}", field, **terms) for n in SEEDS]
        return [match.win_rate().value for match in matches]

    for name, scenario in SUITE.reading.items():
        for sees in ("blind", "all"):
            field = opponent(scenario.fields[0][0])
            print_end(f"{name}, {sees}", win_rates(sees, field, sees=sees, **scenario.options))
    for name, scenario in SUITE.hiding.items():
        runs = played("selfplay", workers).results[0]["seeds"]
        print_end(f"{name}, read", [run["win_rates"][name] for run in runs])
        guessing = hunter_with(reader.unfitted())
        print_end(f"{name}, not read", win_rates("selfplay", guessing, **scenario.options))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"an agent, or one of {', '.join(TRAINED)}")
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("--workers", type=int, default=core_count())
    arguments = parser.parse_args()
    if arguments.scale:
        print_scale(arguments.workers)
    for name in arguments.names:
        rebuild(name, arguments.workers)
