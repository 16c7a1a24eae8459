"""Measure the environments' speed and memory, and compare them with other libraries' in one run.

This works only on Linux, because it pins itself to cores.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from workloads import Workload, aec_loop, batch_loop, measure, resampling, rules_only, searching

import twelve

GAMES = ("labors", "brothers")
ROUNDS = 7
SECONDS = 0.25


def pin(cores: set[int]) -> None:
    """Restrict every thread of this process to these cores."""
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), cores)


def seconds_to_first_step(game: str, **variables: str) -> float:
    """Time a new process that makes one step, with these extra environment variables."""
    code = f"import twelve; e = twelve.env('{game}'); e.reset(); "
    code += "e.step(e.last()[0]['action_mask'].argmax())"
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", code], check=True, env=os.environ | variables, capture_output=True
    )
    return time.perf_counter() - started


def bytes_a_game(game: str, size: int) -> float:
    """Return how much a batch raises a new process's peak memory, for each of its games."""
    code = (
        "import resource, twelve\n"
        "peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024\n"
        f"twelve.batch('{game}', 1).reset(); before = peak()\n"
        f"batch = twelve.batch('{game}', {size}, reuse_buffers=True, max_turns=5); batch.reset()\n"
        "for _ in range(20): batch.step(batch.random_actions())\n"
        "print(peak() - before)"
    )
    # A child process inherits its parent's peak memory, so start it from a small shell instead.
    command = ["sh", "-c", '"$0" -c "$1"; :', sys.executable, code]
    return int(subprocess.run(command, check=True, capture_output=True).stdout) / size


def chart(rates: dict[str, float], sizes: dict[str, int], path: Path) -> None:
    """Draw the rates of the environments whose observation `sizes` are given."""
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


def our_environments(game: str) -> list[Workload]:
    """Return the workloads that are compared with other libraries'."""
    return [
        aec_loop(f"{game} AEC", twelve.env(game)),
        batch_loop(f"{game} batch 1024", game, 1024),
        batch_loop(f"{game} batch 1024, uint8", game, 1024, observation_dtype="uint8"),
    ]


def other_workloads(game: str) -> list[Workload]:
    """Return the one-core workloads that only the second table uses."""
    return [
        batch_loop(f"{game} batch 10240", game, 10_240),
        batch_loop(f"{game} batch 100000", game, 100_000),
        batch_loop(f"{game} 30 turns", game, 1024, max_turns=30),
        batch_loop(f"{game} 300 turns", game, 1024, max_turns=300),
        rules_only(f"{game} rules", game, 1024),
        resampling(f"{game} resample", game),
        searching(f"{game} ismcts", game),
    ]


def threaded_workloads() -> list[Workload]:
    """Return batches of two sizes, each with one thread and with two."""
    return [
        batch_loop(f"{game} {size} x{threads}", game, size, threads=threads)
        for game in GAMES
        for size in (1024, 10_240)
        for threads in (1, 2)
    ]


def print_row(title: str, template: str, values: Iterable[float]) -> None:
    print(f"| {title} | {' | '.join(map(template.format, values))} |")


def print_rate_rows(rates: dict[str, float]) -> None:
    """Print the rows of the second table that follow from the workloads' rates."""

    def print_ratio(title: str, numerator: str, denominator: str) -> None:
        """In the two workloads' names, `{}` stands for the game."""
        ratios = [rates[numerator.format(game)] / rates[denominator.format(game)] for game in GAMES]
        print_row(title, "{:.2f}", ratios)

    pgx = "Pgx Leduc, batch 1024"
    print_ratio("AEC loop / PettingZoo Leduc", "{} AEC", "PettingZoo Leduc")
    print_ratio("Batch of 1,024 / Pgx Leduc", "{} batch 1024", pgx)
    print_ratio("The same with `uint8` observations", "{} batch 1024, uint8", pgx)
    for title, name in (("The rules alone", "rules"), ("The whole step", "batch 1024")):
        nanoseconds = [1e9 / rates[f"{game} {name}"] for game in GAMES]
        print_row(f"{title}, a decision", "{:.0f} ns", nanoseconds)
    print_ratio("Two threads / one, batch of 1,024", "{} 1024 x2", "{} 1024 x1")
    print_ratio("Two threads / one, batch of 10,240", "{} 10240 x2", "{} 10240 x1")
    print_ratio("Cost of a decision, batch of 10,240 / 1,024", "{} batch 1024", "{} batch 10240")
    print_ratio("Cost of a decision, batch of 100,000 / 1,024", "{} batch 1024", "{} batch 100000")
    print_ratio("Cost of a decision, games of 300 turns / 30", "{} 30 turns", "{} 300 turns")
    thousands = [rates[f"{game} resample"] / 1000 for game in GAMES]
    print_row("`env.resample` calls a second", "{:,.0f} k", thousands)
    milliseconds = [1000 / rates[f"{game} ismcts"] for game in GAMES]
    print_row("`ismcts`, a decision", "{:.0f} ms", milliseconds)


def print_memory_and_start_rows() -> None:
    """Measure and print the remaining rows of the second table."""
    for size in (10_240, 100_000):
        memory = [bytes_a_game(game, size) for game in GAMES]
        print_row(f"Memory a game, batch of {size:,}", "{:,.0f} B", memory)
    print_row("A game's state", "{:,} B", [twelve.env(game).games.itemsize for game in GAMES])
    with tempfile.TemporaryDirectory() as cache:  # The first pass fills it for the second.
        for title in ("Start to first step, compiling", "Start to first step, cached"):
            seconds = [seconds_to_first_step(game, NUMBA_CACHE_DIR=cache) for game in GAMES]
            print_row(title, "{:.1f} s", seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chart", type=Path, help="write a chart of the first table to this PNG")
    arguments = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    pin({cores[0]})
    from peers import all_peers  # after pinning, since JAX sizes its thread pool from the cores

    compared = all_peers()
    others = []
    for game in GAMES:
        compared += our_environments(game)
        others += other_workloads(game)
    rates = measure(compared + others, ROUNDS, SECONDS)
    # Unpin before the threads start, since some Linux kernels would leave them on one core.
    pin(set(cores[:2]))
    rates |= measure(threaded_workloads(), ROUNDS, SECONDS)

    sizes = {workload.name: workload.observation_size for workload in compared}
    print("| Environment | Observation size | Decisions a second |\n|---|---|---|")
    for name, size in sizes.items():
        print(f"| {name} | {size} | {rates[name] / 1000:,.0f} k |")
    print("\n| Measure | Labors | Brothers |\n|---|---|---|")
    print_rate_rows(rates)
    print_memory_and_start_rows()
    if arguments.chart:
        chart(rates, sizes, arguments.chart)


if __name__ == "__main__":
    main()
