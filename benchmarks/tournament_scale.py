"""Time and peak memory of tournaments between greedy agents."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

if __name__ == "__main__":
    print("| Game | Games | Seconds | Largest process |\n|---|---|---|---|")
    for game, games in (("labors", 10**5), ("brothers", 10**5), ("labors", 10**6)):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "t.yaml").write_text(f"game: {game}\nagents: [greedy]\ngames: {games}\n")
            started, line = (
                time.perf_counter(),
                [sys.executable, "-m", "twelve", "tournament", "t.yaml"],
            )
            process = subprocess.Popen(line, cwd=folder, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0
            seconds, megabytes = time.perf_counter() - started, usage.ru_maxrss / 1024
            print(f"| {game} | {games:,} | {seconds:.0f} | {megabytes:.0f} MB |")
