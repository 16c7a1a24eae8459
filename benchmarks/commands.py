"""Time what users call, each in a new process, with an empty compile cache or a filled one.

With `--beside`, another checkout is timed in the same run, alternating with this one. To get the
release, run `git worktree add ../release 6962dad`.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parents[1]
AGENT_FILES = {
    "my_agent.py": "def act(observation, action_mask):\n    return action_mask.argmax()\n",
    "my_network.py": """
import torch
import twelve

class Network(twelve.Agent):
    def __init__(self):
        torch.manual_seed(0)
        setup = twelve.Setup("brothers")
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(setup.observation_size, 256), torch.nn.ReLU(),
            torch.nn.Linear(256, 256), torch.nn.ReLU(),
            torch.nn.Linear(256, setup.action_count),
        )

    @torch.no_grad()
    def choose(self, decisions):
        logits = self.layers(torch.from_numpy(decisions.observation))
        return decisions.sample(logits.softmax(dim=1).numpy())

class Sized(Network):
    games_at_once = 2048
""",
}
AGENTS = {
    "scripted": "hoarder",
    "champion": "champion-v2",
    "function": "my_agent:act",
    "network": "my_network:Network",
}
FIRST_STEP = "e = twelve.env('{}'); e.reset(0); e.step(e.last()[0]['action_mask'].argmax())"
SMALL_RUN = "--steps 20000 --set warm_start=null --set evaluation.final_games=40"


class Case(NamedTuple):
    """A command line that starts with `twelve`, or else Python code.

    `OUT` in it stands for a new path. `preparation` is Python code that runs first in the same
    process, and is not timed. Without it, the whole process is timed, its start included.
    """

    work: str
    preparation: str = ""


def cases() -> dict[str, Case]:
    """Return every case by its name."""
    found = {
        "readme": Case("twelve benchmark brothers my_agent:act --out OUT"),
        "first-step/labors": Case(FIRST_STEP.format("labors")),
        "first-step/brothers": Case(FIRST_STEP.format("brothers")),
    }
    for name in ("Network", "Sized"):
        match = f"twelve.evaluate('brothers', 'my_network:{name}', 'greedy', games={{}})"
        found[f"400-games/{name.lower()}"] = Case(match.format(400), match.format(4))
    for game, games in (("labors", 300), ("brothers", 3000)):
        match = f"twelve.evaluate('{game}', 'champion-v2', 'champion-v2', games={{}})"
        found[f"champions/{game}"] = Case(match.format(games), match.format(4))

    for kind, agent in AGENTS.items():
        for size, games in (("small", 40), ("large", 4000)):
            flags = f"--games {games} --out OUT"
            arguments = f"'brothers', '{agent}', 'greedy', games={games}"
            config = {"game": "brothers", "agents": [agent], "games": games}
            pairs = {
                "evaluate": (
                    f"evaluate brothers {agent} greedy {flags}",
                    f"evaluate({arguments}, folder='OUT')",
                ),
                "dataset": (
                    f"dataset brothers {agent} greedy {flags}",
                    f"write_dataset({arguments}, folder='OUT')",
                ),
                "tournament": (
                    f"tournament tournament-brothers --set agents=[{agent}] {flags}",
                    f"run_tournament({config}, 'OUT')",
                ),
                "benchmark": (
                    f"benchmark brothers {agent} --games {games // 2} --out OUT",
                    f"run_benchmark('brothers', '{agent}', games={games // 2}, folder='OUT')",
                ),
            }
            for name, (command, call) in pairs.items():
                found[f"{name}/{kind}/{size}/command"] = Case(f"twelve {command}")
                found[f"{name}/{kind}/{size}/python"] = Case(f"twelve.{call}")

    training = "twelve.train(twelve.load_config('brothers'{}), 'OUT')"
    small_config = ", 'warm_start=null', 'evaluation.final_games=40', steps=20000"
    record = "twelve.Replay.load('games/game-000000.json')"
    return found | {
        "train/small/command": Case(f"twelve train brothers {SMALL_RUN} --out OUT"),
        "train/small/python": Case(training.format(small_config)),
        "train/large/command": Case("twelve train brothers --out OUT"),
        "train/large/python": Case(training.format("")),
        "exploit/small/command": Case(f"twelve exploit brothers greedy {SMALL_RUN} --out OUT"),
        "replay/small/command": Case("twelve replay games/game-000000.json"),
        "replay/small/python": Case(f"{record}.narrate()"),
        "review/small/command": Case(
            "twelve replay games/game-000000.json --review champion --html OUT"
        ),
        "review/small/python": Case(f"{record}.page(review='champion').save('OUT')"),
        "play/small/command": Case("twelve play brothers --against champion --save OUT"),
    }


class Checkout:
    """A copy of the source, with a working folder and a compile cache of its own."""

    def __init__(self, source: Path, folder: Path) -> None:
        self.source = source
        self.folder = folder
        folder.mkdir()
        for name, text in AGENT_FILES.items():
            (folder / name).write_text(text)

    def seconds(self, case: Case, is_cold: bool) -> tuple[float, float]:
        """Run a case, and return its time by the clock and its processor time."""
        if "games/" in case.work and not (self.folder / "games").exists():
            recording = "twelve evaluate brothers greedy greedy --games 1 --record games"
            self.seconds(Case(recording), is_cold=False)
        scratch = Path(tempfile.mkdtemp(dir=self.folder))
        work = case.work.replace("OUT", str(scratch / "out"))
        if work.startswith("twelve "):
            command = ["-m", *work.split()]
        elif case.preparation:
            clocks = "(time.perf_counter(), time.process_time())"
            lines = ["import time, twelve", case.preparation, f"start = {clocks}", work]
            lines.append(f"print(*(now - then for now, then in zip({clocks}, start)))")
            command = ["-c", "\n".join(lines)]
        else:
            command = ["-c", f"import twelve; {work}"]
        cache = scratch if is_cold else self.folder
        variables = {"PYTHONPATH": str(self.source), "NUMBA_CACHE_DIR": str(cache)}

        clock_before = time.perf_counter()
        processor_before = _processor_time_of_children()
        finished = subprocess.run(
            [sys.executable, *command],
            cwd=self.folder,
            env=os.environ | variables,
            input="q\n",
            capture_output=True,
            text=True,
        )
        if finished.returncode:
            raise RuntimeError(f"{work} failed in {self.source}:\n{finished.stderr}")
        if case.preparation:
            clock, processor = map(float, finished.stdout.split()[-2:])
            return clock, processor
        return time.perf_counter() - clock_before, _processor_time_of_children() - processor_before

    def fill_cache(self) -> None:
        """Add the kernels that cold runs have compiled to the cache for warm ones."""
        (self.folder / "twelve").mkdir(exist_ok=True)
        for file in self.folder.glob("*/twelve/*.kernel"):
            file.replace(self.folder / "twelve" / file.name)

    def warm_seconds(self, case: Case) -> tuple[float, float]:
        """Time a case with a filled cache, running it again if it had to compile."""
        self.fill_cache()
        kernels = set(self.folder.glob("twelve/*"))
        seconds = self.seconds(case, is_cold=False)
        has_compiled = kernels != set(self.folder.glob("twelve/*"))
        return self.seconds(case, is_cold=False) if has_compiled else seconds


def _processor_time_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", help="a regular expression for the cases' names, such as small")
    parser.add_argument("--cold", metavar="PATTERN", help="also time these cases without a cache")
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT")
    arguments = parser.parse_args()
    sources = [HERE, *([arguments.beside.resolve()] if arguments.beside else [])]
    with tempfile.TemporaryDirectory() as root:
        checkouts = [Checkout(each, Path(root, str(index))) for index, each in enumerate(sources)]
        print("Case, cache, then seconds by the clock (and of processor time) for each checkout")
        for name, case in cases().items():
            if not re.search(arguments.pattern, name):
                continue
            is_also_cold = arguments.cold is not None and re.search(arguments.cold, name)
            for cache in ["cold", "warm"] if is_also_cold else ["warm"]:
                times = [
                    each.seconds(case, is_cold=True) if cache == "cold" else each.warm_seconds(case)
                    for each in checkouts
                ]
                cells = [f"{clock:6.2f} ({processor:6.2f})" for clock, processor in times]
                ratio = f"{times[1][0] / times[0][0]:.2f} times as fast" if len(times) > 1 else ""
                print(f"{name:36}{cache}", *cells, ratio, sep="  ", flush=True)
