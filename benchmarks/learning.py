"""Measure the win rate and time of `twelve train labors`, with and without its main parts.

With arguments, only the rows whose names begin with one of them are measured.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from twelve.evaluation.matches import evaluate

GAMES = 12_000
RUNS = {
    **{f"Default, seed {seed}": f"labors --seed {seed}" for seed in range(3)},
    "No warm start": "labors --set warm_start=null",
    "Flat network": "labors-steady --set network.kind=flat",
}
_FILLS_THE_COMPILE_CACHE = (
    "labors "
    "--steps 1 --set warm_start.decisions=1 --set evaluation.games=2 --set evaluation.final_games=2"
)


def train(folder: Path, arguments: str) -> float:
    """Run `twelve train`, and return the seconds that the whole command takes."""
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "twelve", "train", "--out", folder, *arguments.split()],
        check=True,
        capture_output=True,
    )
    return time.perf_counter() - started


def steps_to_beat_greedy(folder: Path) -> str:
    """Return the steps of the first checkpoint whose win rate is clearly above one half."""
    for policy in sorted(folder.glob("checkpoints/*/policy.json")):
        match = evaluate("labors", policy.parent, "greedy", games=GAMES, seed=1)
        if match.win_rate().low > 0.5:
            steps = json.loads(policy.read_text())["steps"]
            return f"{steps / 1e6:.1f} M"
    return "never"


def table_row(name: str, scratch: Path) -> str:
    """Train and evaluate one of `RUNS` in the folder `scratch`."""
    folder = scratch / "run"
    train(scratch / "first", _FILLS_THE_COMPILE_CACHE)
    seconds = train(folder, RUNS[name])
    rate = evaluate("labors", folder, "greedy", games=GAMES, seed=2).win_rate()
    steps = steps_to_beat_greedy(folder) if rate.low > 0.5 else "never"
    return f"| {name} | {rate} | {seconds:.0f} | {steps} |"


if __name__ == "__main__":
    print("| Run | Win rate against `greedy` | Seconds | Steps to beat it |\n|---|---|---|---|")
    prefixes = tuple(sys.argv[1:])
    for run in RUNS:
        if not prefixes or run.startswith(prefixes):
            with tempfile.TemporaryDirectory() as temporary:
                print(table_row(run, Path(temporary)), flush=True)
