"""Stored work goes on with the agent that began it, and with no other."""

import json
import random
import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import python
from own_agents import Connected, First

import twelve
from twelve.analysis import load_metrics, record_games

MINE = """
import json
import numpy as np
import twelve
from edited_constants import SHIFT

WEIGHTS, SETTINGS, LAST_TURN = np.load("weights.npy"), json.load(open("settings.json")), 900
CALLS, COUNT = [], 0

def act(observation, mask):
    import edited_lazily
    global COUNT

    COUNT += 1
    CALLS.append(LAST_TURN)
    if mask.sum() > 99:
        return "a branch that no probe reaches"
    return (mask * (WEIGHTS + SHIFT + SETTINGS["slope"] * np.arange(62))).argmax()

class Bot(twelve.Agent):
    def choose(self, decisions):
        return [act(None, mask) for mask in decisions.action_mask]
"""
EDITS = {
    "code": lambda: Path("edited.py").write_text(MINE.replace("> 99", "> 999")),
    "code (an import)": lambda: Path("edited_constants.py").write_text("SHIFT = 22"),
    "code (a lazy import)": lambda: Path("edited_lazily.py").write_text("x = 1"),
    "weights": lambda: np.save("weights.npy", np.full(62, 1.5)),
    "probe": lambda: Path("settings.json").write_text('{"slope": 1}'),
}
RUN = """game: labors
options: {max_turns: 6}
steps: 16
network: {width: 4}
ppo: {num_envs: 4, n_steps: 4}
evaluation: {games: 2, final_games: 2}
"""
SHORT = "--games 2 --set max_turns=6 --workers 1 --out out"
WORK = {
    "match": f"evaluate labors AGENT greedy {SHORT}",
    "dataset": f"dataset labors greedy AGENT {SHORT}",
    "tournament": "tournament cup.yaml --out out --workers 1 --set agents=AGENT",
    "run": "train run.yaml --out out --resume --set opponents=AGENT",
    "seeds": "train run.yaml --out out --resume --seeds 0 --set opponents=AGENT",
    "game": "play labors --against AGENT --hints greedy --resume out.json",
}


def forget_modules():
    for name in [name for name in sys.modules if name.startswith("edited")]:
        del sys.modules[name]


@pytest.fixture
def edited(command, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("builtins.input", lambda prompt: "q")
    monkeypatch.syspath_prepend(Path.cwd())
    Path("edited.py").write_text(MINE)
    Path("edited_constants.py").write_text("SHIFT = 1")
    Path("edited_lazily.py").touch()
    Path("settings.json").write_text('{"slope": 0}')
    Path("cup.yaml").write_text("{game: labors, games: 2, options: {max_turns: 6}}")
    Path("run.yaml").write_text(RUN)
    np.save("weights.npy", np.ones(62))
    yield
    forget_modules()


@pytest.mark.parametrize(
    ("work", "agent", "edit"),
    [
        *(("tournament", agent, edit) for agent in ("act", "Bot") for edit in EDITS),
        *(
            (work, "Bot", edit)
            for work in WORK
            if work != "tournament"
            for edit in ("code", "probe")
        ),
    ],
)
def test_only_the_unchanged_agent_goes_on(work, agent, edit, command, edited):
    line = WORK[work].replace("AGENT", f"edited:{agent}")
    command(line.replace("--resume out.json", "--save out.json"))
    first = command(line)  # what it noted while it played is no change
    forget_modules()
    assert command(line) == first
    EDITS[edit]()
    forget_modules()
    if edit == "probe":
        command(line, fails=f"'edited:{agent}' may have changed: its probe differs")
        command(line, "--same-agents")
        assert any('"same_agents"' in file.read_text() for file in Path().glob("**/*.json"))
    else:
        command(line, "--same-agents", fails=f"the difference is in its {edit.split()[0]}")


@pytest.mark.parametrize("change", [("> 99", "> 999"), ("SHIFT + S", "SHIFT - S")])
def test_code_that_was_edited_after_its_import_is_not_taken_for_the_file(change, command, edited):
    __import__("edited")
    Path("edited.py").write_text(MINE.replace(*change))
    command(line := WORK["match"].replace("AGENT", "edited:act"))
    forget_modules()
    command(line, fails="the difference is in its code")


def actions_of(agent, **terms):
    return [each.actions for each in record_games("labors", agent, "greedy", max_turns=9, **terms)]


def test_workers_play_what_is_in_memory_or_refuse(edited):
    module = __import__("edited")
    module.SETTINGS["slope"] = 1
    Path("edited.py").write_text(MINE.replace("argmax()", "argmin()"))
    assert actions_of(module.Bot(), games=8, workers=2) == actions_of(module.Bot(), games=8)
    module.CALLS.append(Connected())  # which cannot be pickled, so a worker must import the file
    with pytest.raises(twelve.TwelveError, match="edited after it was imported"):
        actions_of(module.Bot(), games=8, workers=2)


def test_code_that_is_replaced_in_place_plays(edited):
    """IPython's autoreload does so, without a new import."""
    module, text = __import__("edited"), MINE.replace("SHIFT + S", "SHIFT + np.arange(62) + S")
    before = actions_of("edited:act", games=8, workers=1)
    Path("edited.py").write_text(text)
    exec(text, patched := {})
    module.act.__code__ = patched["act"].__code__
    assert actions_of("edited:act", games=8, workers=1) != before


class Picker(twelve.Agent):
    def choose(self, decisions):
        slope = self.settings.slope * self.network.slope
        return (decisions.action_mask * (100 + slope * np.arange(62))).argmax(axis=1)


def picker(in_settings, in_network):
    agent = Picker()
    agent.settings, agent.network = Namespace(slope=in_settings), torch.nn.ReLU()
    agent.network.slope = in_network
    return agent


@pytest.mark.parametrize("slopes", [(-1, 1), (1, -1)])
def test_agents_that_differ_only_in_a_plain_attribute_share_nothing(slopes, tmp_path):
    terms = {"folder": tmp_path, "games": 2, "max_turns": 6}
    for _ in range(2):
        twelve.evaluate("labors", picker(1, 1), "greedy", **terms)
    with pytest.raises(twelve.TwelveError, match="probe differs"):
        twelve.evaluate("labors", picker(*slopes), "greedy", **terms)


def test_a_match_without_a_folder_and_a_class_with_its_own_identity_need_no_probe(tmp_path):
    asked = []

    class Counted(First):
        def choose(self, decisions):
            asked.append(len(decisions))
            return super().choose(decisions)

    class Versioned(Counted):
        version = "1"

        def identity(self):
            return self.version

    terms = {"games": 2, "max_turns": 6}
    twelve.evaluate("labors", Counted(), "greedy", **terms)
    in_a_match = sum(asked)
    for _ in range(2):
        twelve.evaluate("labors", Versioned(), "greedy", folder=tmp_path, **terms)
    assert sum(asked) == 2 * in_a_match
    Versioned.version = "2"
    with pytest.raises(twelve.TwelveError, match="was 1 and is now 2"):
        twelve.evaluate("labors", Versioned(), "greedy", folder=tmp_path, **terms)


def test_an_agent_that_cannot_be_pickled_has_stored_results_in_its_own_process(tmp_path):
    config = {"game": "labors", "agents": Connected(), "games": 8, "options": {"max_turns": 6}}
    first, again = (twelve.run_tournament(config, tmp_path, show_progress=False) for _ in "12")
    assert first.games().equals(again.games())


class Drawer(twelve.Agent):
    games_at_once = 2

    def __init__(self, kind):
        self.kind, self.inner = kind, twelve.agent("random", "labors", seed=0)
        self.generators = np.random.default_rng(0), np.random.RandomState(0), random.Random(0)
        self.of_torch, self.of_the_library = torch.Generator().manual_seed(0), random.random

    def draw(self):
        if self.kind == "torch":
            return torch.rand((), generator=self.of_torch).item()
        if self.kind == "inner":
            return self.inner.act(self.batch()).tobytes()
        if self.kind in ("module", "library"):
            return SHARED.random() if self.kind == "module" else self.of_the_library()
        return self.generators[self.kind].random()

    def batch(self):
        (games := twelve.batch("labors", 64, seed=0)).reset()
        return games

    def choose(self, decisions):
        value = random.Random(self.draw()).random()
        return twelve.Choice(decisions.action_mask.argmax(axis=1), None, [value] * len(decisions))


SHARED = np.random.default_rng(0)
KINDS = [0, 1, 2, "torch", "inner", "module", "library"]


def first_draws(kinds, workers):
    agents = list(map(Drawer, kinds))
    games = record_games("labors", agents, "greedy", games=8, max_turns=6, workers=workers)
    return sorted(each.assessments[min(each.assessments)].value for each in games[::2])


def test_chunks_draw_apart_and_repeatably_from_any_generator():
    here = first_draws(KINDS, None)
    assert len(set(here)) == 4 * len(KINDS) - 4  # the module's is seeded as the first one is
    assert first_draws(KINDS, 1) == first_draws(KINDS, 2) == here


NETWORK = """
import json, torch
SCALE = json.load(open("scale.json"))
class Net(torch.nn.Linear):
    def __init__(self, inputs, actions):
        super().__init__(inputs, actions + 1)
    def forward(self, observation):
        outputs = super().forward(observation) * SCALE
        return outputs[:, 1:], outputs[:, 0]
"""


def test_an_edited_network_neither_resumes_nor_shares_a_curve(command, edited):
    words = ["train", "run.yaml", "--resume", "--set", "network={kind: 'edited_net:Net'}", "--out"]
    Path("edited_net.py").write_text(NETWORK)
    Path("scale.json").write_text("1")
    command("", *words, "runs/a")
    Path("scale.json").write_text("3")
    forget_modules()
    command("", *words, "runs/a", "--steps", 32, fails="does not compute what")
    assert Path("runs/a/results.json").exists()
    Path("edited_net.py").write_text(NETWORK.replace("* SCALE", "/ SCALE"))
    forget_modules()
    command("", *words, "runs/b", "--seed", 1)
    assert load_metrics("runs")["config"].nunique() == 2


def test_an_agent_in_a_script_resumes_whatever_else_in_the_script_changes(tmp_path):
    script = """
import twelve
def best(mask): return mask.argmax() if mask.sum() < 99 else 0
def act(observation, mask): return best(mask)
try: print(twelve.evaluate("labors", act, "greedy", games=2, max_turns=6, folder="out").games)
except twelve.TwelveError as error: print(error)
"""
    outputs = []
    for text in (script, script.replace("games=2", "games=4"), script.replace("99", "999")):
        (tmp_path / "study.py").write_text(text)
        outputs.append(python("study.py", cwd=tmp_path).stdout.strip())
    assert outputs[:2] == ["2", "4"] and "in its code" in outputs[2]
    assert json.loads((tmp_path / "out/match.json").read_text())["probes"]["act at 2"]
