"""What `twelve train labors` reaches and costs, and what its parts are worth.

Arguments choose the rows whose names begin with them.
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
    """Returns the seconds that the whole command takes."""
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "twelve", "train", "--out", folder, *arguments.split()],
        check=True,
        capture_output=True,
    )
    return time.perf_counter() - started


def steps_to_beat_greedy(folder: Path) -> str:
    """Until the first checkpoint whose whole interval, on fresh deals, lies above one half."""
    for policy in sorted(folder.glob("checkpoints/*/policy.json")):
        if evaluate("labors", policy.parent, "greedy", games=GAMES, seed=1).win_rate().low > 0.5:
            return f"{json.loads(policy.read_text())['steps'] / 1e6:.1f} M"
    return "never"


def row(name: str, scratch: Path) -> str:
    folder = scratch / "run"
    train(scratch / "first", _FILLS_THE_COMPILE_CACHE)
    seconds = train(folder, RUNS[name])
    rate = evaluate("labors", folder, "greedy", games=GAMES, seed=2).win_rate()
    beaten = steps_to_beat_greedy(folder) if rate.low > 0.5 else "never"
    return f"| {name} | {rate} | {seconds:.0f} | {beaten} |"


if __name__ == "__main__":
    print("| Run | Win rate against `greedy` | Seconds | Steps to beat it |\n|---|---|---|---|")
    for run in RUNS:
        if run.startswith(tuple(sys.argv[1:]) or ""):
            with tempfile.TemporaryDirectory() as temporary:
                print(row(run, Path(temporary)), flush=True)
