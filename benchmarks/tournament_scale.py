"""Measure the time and peak memory of large tournaments between fast agents."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Brothers has five scripted agents, so the sixth is a champion that also plays in compiled code.
SIX_AGENTS = ["random", "greedy", "hoarder", "bluffer", "schemer", "champion-v1"]
CONFIGS = {
    "40,000 games of Labors": {"game": "labors", "agents": ["greedy"], "games": 40_000},
    "400,000 games of Labors": {"game": "labors", "agents": ["greedy"], "games": 400_000},
    "126 mixed lineups of Brothers": {"game": "brothers", "agents": SIX_AGENTS, "lineups": "mixed"},
}

if __name__ == "__main__":
    print("| Tournament | Seconds | Largest process |\n|---|---|---|")
    for title, config in CONFIGS.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "t.yaml").write_text(json.dumps(config))
            command = [sys.executable, "-m", "twelve", "tournament", "t.yaml"]
            started = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0
            seconds = time.perf_counter() - started
            megabytes = usage.ru_maxrss / 1024
            print(f"| {title} | {seconds:.0f} | {megabytes:.0f} MB |", flush=True)
