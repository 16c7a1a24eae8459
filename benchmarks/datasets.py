"""Measure the time, memory and disk that `twelve dataset` takes, with `greedy` on one worker."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.dataset

# With this deck nobody dies, so every game lasts until it is cut off.
ENDLESS = "--set=deck={kill: 1, plot: 1, accomplice: 0, save: 60}"
CASES = {
    "Brothers, 330 games": ["brothers", "--games=330"],
    "Brothers, 3,300 games": ["brothers", "--games=3300"],
    "Labors, 2,100 games": ["labors", "--games=2100"],
    "Brothers, 4 games of 300,000 turns": ["brothers", "--games=4", "--set=max_turns=3e5", ENDLESS],
}


def table_row(title: str, game: str, *options: str) -> str:
    """Write one dataset in a new process, and return a row of what it cost."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "twelve", "dataset", game, "greedy", "greedy", *options]
        started = time.perf_counter()
        process = subprocess.Popen(
            [*command, "--workers=1", "--out", folder], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        seconds = time.perf_counter() - started
        cpu_seconds = usage.ru_utime + usage.ru_stime
        rows = pyarrow.dataset.dataset(Path(folder, "decisions")).count_rows()
        disk = sum(file.stat().st_size for file in Path(folder).rglob("*.parquet"))
    figures = f"{rows:,} | {seconds:.0f} | {cpu_seconds:.0f} | {usage.ru_maxrss / 1024:.0f} MB"
    return f"| {title} | {figures} | {disk / 2**20:.0f} MB |"


if __name__ == "__main__":
    for game in ("labors", "brothers"):
        table_row("", game, "--games=1")  # fills the compile cache
    print("| Games | Decisions | Seconds | CPU seconds | Memory | Disk |")
    print("|---|---|---|---|---|---|")
    for title, arguments in CASES.items():
        print(table_row(title, *arguments), flush=True)
