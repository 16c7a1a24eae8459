"""How soon `twelve train labors` beats greedy, and what each part of its recipe is worth."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from twelve.evaluation.matches import evaluate

GAMES = 4000
ABLATIONS = {
    "No warm start": "warm_start=null",
    "Flat network": "network.kind=flat",
    "Critic without hidden cards": "network.critic=observation",
    "Entropy from 0.1, not 0.02": "ppo.ent_coef=0.1",
}


def train(folder: Path, *arguments: str) -> tuple[float, float]:
    """Returns the clock's time at the start and the minutes taken."""
    started = time.time()
    line = [sys.executable, "-m", "twelve", "train", "labors", "--out", str(folder), *arguments]
    subprocess.run(line, check=True, capture_output=True)
    return started, (time.time() - started) / 60


def minutes_to_beat_greedy(folder: Path, started: float) -> str:
    """Until the first checkpoint whose whole interval, on fresh deals, lies above one half."""
    for policy in sorted(folder.glob("checkpoints/*/policy.json")):
        if evaluate("labors", policy.parent, "greedy", games=GAMES, seed=1).win_rate().low > 0.5:
            steps = json.loads(policy.read_text())["steps"]
            return f"{(policy.stat().st_mtime - started) / 60:.1f} ({steps / 1e6:.1f} M steps)"
    return "never"


if __name__ == "__main__":
    runs = {f"Default, seed {seed}": ("--seed", str(seed)) for seed in range(3)}
    runs |= {name: ("--set", change) for name, change in ABLATIONS.items()}
    print(
        "| Run | Win rate against `greedy` | Minutes | Minutes to beat `greedy` |"
        "\n|---|---|---|---|"
    )
    for name, arguments in runs.items():
        with tempfile.TemporaryDirectory() as scratch:
            start, minutes = train(Path(scratch), *arguments)
            rate = evaluate("labors", scratch, "greedy", games=GAMES, seed=2).win_rate()
            beaten = minutes_to_beat_greedy(Path(scratch), start)
            print(f"| {name} | {rate} | {minutes:.1f} | {beaten} |", flush=True)
