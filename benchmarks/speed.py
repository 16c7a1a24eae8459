"""Our speed beside the peers', interleaved in one run. Linux only: it pins itself to cores."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workloads import aec_loop, batch_loop, measure, resampling, rules_only, searching

import twelve

GAMES = ("labors", "brothers")
ROUNDS, SECONDS = 7, 0.25


def pin(cores: set[int]) -> None:
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), cores)


def seconds_to_first_step(game: str, **variables: str) -> float:
    code = f"import twelve; e = twelve.env('{game}'); e.reset(); "
    code += "e.step(e.last()[0]['action_mask'].argmax())"
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", code], check=True, env=os.environ | variables, capture_output=True
    )
    return time.perf_counter() - started


def bytes_a_game(game: str, size: int) -> float:
    code = (
        "import resource, twelve\n"
        "peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024\n"
        f"twelve.batch('{game}', 1).reset(); before = peak()\n"
        f"batch = twelve.batch('{game}', {size}, reuse_buffers=True, max_turns=5); batch.reset()\n"
        "for _ in range(20): batch.step(batch.random_actions())\n"
        "print(peak() - before)"
    )
    # A child inherits its parent's peak, so a shell's exec stands in between.
    line = ["sh", "-c", '"$0" -c "$1"; :', sys.executable, code]
    return int(subprocess.run(line, check=True, capture_output=True).stdout) / size


def chart(rates: dict[str, float], sizes: dict[str, int], path: Path) -> None:
    import matplotlib.pyplot as plt

    names = sorted(sizes, key=rates.__getitem__)
    figure, axes = plt.subplots(figsize=(8, 4.4), layout="constrained")
    colors = ["#0072b2" if name.startswith(GAMES) else "#999999" for name in names]
    bars = axes.barh(
        [f"{name} ({sizes[name]})" for name in names],
        [rates[name] for name in names],
        color=colors,
        log=True,
    )
    axes.bar_label(bars, [f"{rates[name] / 1000:,.0f} k" for name in names], padding=3)
    axes.set(
        xlabel="decisions a second on one core (observation size in brackets)", xlim=(2e3, 4e7)
    )
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chart", type=Path, help="write a PNG")
    arguments, cores = parser.parse_args(), sorted(os.sched_getaffinity(0))
    pin({cores[0]})
    from peers import all_peers  # JAX sizes its thread pool from the cores it may use

    compared, others = all_peers(), []
    for game in GAMES:
        compared += [
            aec_loop(f"{game} AEC", twelve.env(game)),
            batch_loop(f"{game} batch 1024", game, 1024),
            batch_loop(f"{game} batch 1024, uint8", game, 1024, observation_dtype="uint8"),
        ]
        others += [batch_loop(f"{game} batch {size}", game, size) for size in (10_240, 100_000)]
        others += [
            batch_loop(f"{game} {turns} turns", game, 1024, max_turns=turns) for turns in (30, 300)
        ]
        others += [
            rules_only(f"{game} limit", game, 1024),
            resampling(f"{game} resample", game),
            searching(f"{game} ismcts", game),
        ]
    rates = measure(compared + others, ROUNDS, SECONDS)
    pin(set(cores[:2]))  # before the threads start, since some kernels would leave them on one core
    threaded = [
        batch_loop(f"{game} {size} x{n}", game, size, threads=n)
        for game in GAMES
        for size in (1024, 10_240)
        for n in (1, 2)
    ]
    rates |= measure(threaded, ROUNDS, SECONDS)

    print("| Environment | Observation size | Decisions a second |\n|---|---|---|")
    for workload in compared:
        thousands = rates[workload.name] / 1000
        print(f"| {workload.name} | {workload.observation_size} | {thousands:,.0f} k |")

    def row(title: str, form: str, *values: float) -> None:
        print(f"| {title} | {' | '.join(map(form.format, values))} |")

    def ratio(title: str, top: str, bottom: str) -> None:
        row(
            title,
            "{:.2f}",
            *(rates[top.format(game)] / rates[bottom.format(game)] for game in GAMES),
        )

    print("\n| Measure | Labors | Brothers |\n|---|---|---|")
    ratio("AEC loop / PettingZoo Leduc", "{} AEC", "PettingZoo Leduc")
    ratio("Batch of 1,024 / Pgx Leduc", "{} batch 1024", "Pgx Leduc, batch 1024")
    ratio("The same with `uint8` observations", "{} batch 1024, uint8", "Pgx Leduc, batch 1024")
    for title, name in (("The rules alone", "limit"), ("The whole step", "batch 1024")):
        row(f"{title}, a decision", "{:.0f} ns", *(1e9 / rates[f"{g} {name}"] for g in GAMES))
    ratio("Two threads / one, batch of 1,024", "{} 1024 x2", "{} 1024 x1")
    ratio("Two threads / one, batch of 10,240", "{} 10240 x2", "{} 10240 x1")
    ratio("Cost of a decision, batch of 10,240 / 1,024", "{} batch 1024", "{} batch 10240")
    ratio("Cost of a decision, batch of 100,000 / 1,024", "{} batch 1024", "{} batch 100000")
    ratio("Cost of a decision, games of 300 turns / 30", "{} 30 turns", "{} 300 turns")
    for size in (10_240, 100_000):
        row(
            f"Memory a game, batch of {size:,}",
            "{:,.0f} B",
            *(bytes_a_game(game, size) for game in GAMES),
        )
    row("A game's state", "{:,} B", *(twelve.env(game).games.itemsize for game in GAMES))
    row(
        "`env.resample` calls a second",
        "{:,.0f} k",
        *(rates[f"{game} resample"] / 1000 for game in GAMES),
    )
    row("`ismcts`, a decision", "{:.0f} ms", *(1000 / rates[f"{game} ismcts"] for game in GAMES))
    with tempfile.TemporaryDirectory() as cache:
        for title in ("Start to first step, compiling", "Start to first step, cached"):
            row(
                title,
                "{:.1f} s",
                *(seconds_to_first_step(game, NUMBA_CACHE_DIR=cache) for game in GAMES),
            )
    if arguments.chart:
        chart(
            rates,
            {workload.name: workload.observation_size for workload in compared},
            arguments.chart,
        )


if __name__ == "__main__":
    main()
