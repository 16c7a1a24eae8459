"""The rates of a batch and of `evaluate`, beside an earlier commit's.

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

ROOT, RELEASE = Path(__file__).resolve().parents[1], "adc6201"
OPTIONS = {
    "labors": {"hand_limit": 6, "deck": {"bow": 9}},
    "brothers": {"hand_limit": 6, "deck": {"save": 14}},
}
_BATCH = """
import sys, time, twelve
batch = twelve.batch({game!r}, 1024, seed=0, reuse_buffers=True, **{options!r})
batch.reset()
for _ in sys.stdin:
    started = time.process_time()
    for _ in range(200):
        batch.step(batch.random_actions())
    print(time.process_time() - started, flush=True)
"""
_EVALUATE = """
import sys, time
from twelve.evaluation.matches import evaluate
evaluate("labors", {policy!r}, "greedy", games=2)
for seed, _ in enumerate(sys.stdin):
    started = time.process_time()
    evaluate("labors", {policy!r}, "greedy", games=2000, seed=seed)
    print(time.process_time() - started, flush=True)
"""


def checkout(commit: str, folder: Path) -> Path:
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    return folder


def relative_rates(sides: list[tuple[Path, str]], turns: int) -> list[float]:
    """Of each later side to the first. A side is a source tree and a program."""
    with ExitStack() as stack:
        processes = [
            stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-c", program],
                    cwd=source,
                    env=os.environ | {"PYTHONPATH": str(source)},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for source, program in sides
        ]

        def turn(process: subprocess.Popen[str]) -> float:
            print(file=process.stdin, flush=True)
            return float(process.stdout.readline())

        rounds = [[turn(process) for process in processes] for _ in range(turns)]
    later = range(1, len(sides))
    return [statistics.median(times[0] / times[side] for times in rounds) for side in later]


def batch_rates(game: str, earlier: Path) -> list[float]:
    sides = [(earlier, {}), (ROOT, {}), (ROOT, OPTIONS[game])]
    return relative_rates(
        [(at, _BATCH.format(game=game, options=given)) for at, given in sides], 41
    )


def evaluation_rate(earlier: Path) -> float:
    """Both sides play the release's champion of 2-player Labors against greedy."""
    with tempfile.TemporaryDirectory() as release:
        policy = checkout(RELEASE, Path(release)) / "agents/champions/labors-2"
        program = _EVALUATE.format(policy=str(policy))
        return relative_rates([(earlier, program), (ROOT, program)], 5)[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default=RELEASE, help="default: release 0.1.0")
    with tempfile.TemporaryDirectory() as name:
        earlier = checkout(parser.parse_args().commit, Path(name))
        print("| Rate / the earlier commit's | Printed rules | With options |\n|---|---|---|")
        for game in OPTIONS:
            print("| {} | {:.3f} | {:.3f} |".format(game, *batch_rates(game, earlier)))
        print(f"| `evaluate` of the released Labors champion | {evaluation_rate(earlier):.2f} | |")
