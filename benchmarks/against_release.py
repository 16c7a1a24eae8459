"""The batch's rate beside an earlier commit's, with the printed rules and with options.

Each side runs in a process of its own, and they take short turns, so noise falls on all alike.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

ROOT, ROUNDS = Path(__file__).parents[1], 41
OPTIONS = {
    "labors": {"hand_limit": 6, "deck": {"bow": 9}},
    "brothers": {"hand_limit": 6, "deck": {"save": 14}},
}
_SIDE = """
import sys, time, twelve
batch = twelve.batch({game!r}, 1024, seed=0, reuse_buffers=True, **{options!r})
batch.reset()
for _ in sys.stdin:
    started = time.process_time()
    for _ in range(200):
        batch.step(batch.random_actions())
    print(time.process_time() - started, flush=True)
"""


def checkout(commit: str, folder: Path) -> Path:
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    return folder


def relative_rates(game: str, earlier: Path) -> list[float]:
    sides = [(earlier, {}), (ROOT, {}), (ROOT, OPTIONS[game])]
    with ExitStack() as stack:
        processes = [
            stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-c", _SIDE.format(game=game, options=options)],
                    cwd=source,
                    env=os.environ | {"PYTHONPATH": str(source)},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for source, options in sides
        ]

        def turn(process: subprocess.Popen[str]) -> float:
            print(file=process.stdin, flush=True)
            return float(process.stdout.readline())

        rounds = [[turn(process) for process in processes] for _ in range(ROUNDS)]
    return [statistics.median(times[0] / times[side] for times in rounds) for side in (1, 2)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default="adc6201", help="default: release 0.1.0")
    with tempfile.TemporaryDirectory() as name:
        earlier = checkout(parser.parse_args().commit, Path(name))
        print("| Rate / the earlier commit's | Printed rules | With options |\n|---|---|---|")
        for game in OPTIONS:
            print("| {} | {:.3f} | {:.3f} |".format(game, *relative_rates(game, earlier)))
