"""Stored work goes on with the agent that began it, and with no other."""

import random
import shutil
import sys
from argparse import Namespace
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest
import torch
from chat_server import serving
from helpers import CHAMPIONS, python
from own_agents import Careless, Connected, First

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
        return "a branch that no game reaches"
    return (mask * (WEIGHTS + SHIFT + SETTINGS["slope"] * np.arange(62))).argmax()

class Bot(twelve.Agent):
    def choose(self, decisions):
        return [act(None, mask) for mask in decisions.action_mask]
"""
EDITS = {
    "code": lambda: Path("edited.py").write_text(MINE.replace("> 99", "> 999")),
    "an import": lambda: Path("edited_constants.py").write_text("SHIFT = range(62)"),
    "weights": lambda: np.save("weights.npy", np.arange(1, 63)),
    "settings": lambda: Path("settings.json").write_text('{"slope": 1}'),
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
    typed = cycle("111111q")
    monkeypatch.setattr("builtins.input", lambda prompt: next(typed))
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
            for edit in ("code", "settings")
        ),
    ],
)
def test_only_the_unchanged_agent_goes_on(work, agent, edit, command, edited):
    line = WORK[work].replace("AGENT", f"edited:{agent}")
    command(line.replace("--resume out.json", "--save out.json"))
    first = command(line)  # what it noted while it played is no change
    forget_modules()
    assert command(line) == first or work == "game"
    EDITS[edit]()
    forget_modules()
    if edit == "code":
        command(line, "--same-agents", fails="the difference is in its code")
    else:
        command(line, fails=f"'edited:{agent}' may have changed: in out")
        command(line, "--same-agents")
        assert any('"same_agents"' in file.read_text() for file in Path().glob("**/*.json"))


def test_code_that_was_edited_after_its_import_is_not_taken_for_the_file(command, edited):
    __import__("edited")
    Path("edited.py").write_text(MINE.replace("argmax()", "nonzero()[0][-1]"))
    command(line := WORK["match"].replace("AGENT", "edited:act"))
    forget_modules()
    command(line, fails="now goes differently")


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
    with pytest.raises(twelve.TwelveError, match="now goes differently"):
        twelve.evaluate("labors", picker(*slopes), "greedy", **terms)


def test_a_match_without_a_folder_and_a_class_with_its_own_identity_play_nothing_again(tmp_path):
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


SHORT_GAME = {"brothers": 4, "players": 2}


class Late(twelve.Agent):
    """Its play follows `SETTINGS` only from its 130th decision in a game on."""

    def choose(self, decisions):
        actions = twelve.agent("greedy", "labors").act(decisions)
        for index, memory in enumerate(decisions.memory):
            memory["count"] = memory.get("count", 0) + 1
            if memory["count"] >= 130 and SETTINGS["is_changed"]:
                actions[index] = decisions.action_mask[index].argmax()
        return actions


SETTINGS = {"is_changed": False}


def test_a_change_that_shows_only_late_in_a_game_is_refused(tmp_path, monkeypatch):
    twelve.evaluate("labors", Late(), "greedy", games=4, folder=tmp_path)
    monkeypatch.setitem(SETTINGS, "is_changed", True)
    with pytest.raises(twelve.TwelveError, match="now goes differently"):
        twelve.evaluate("labors", Late(), "greedy", games=4, folder=tmp_path)


class Counter(First):
    games = []

    def finish(self, endings):
        Counter.games.append(len(endings))


@pytest.mark.parametrize("games_at_once", [None, 2048])
def test_only_a_repeated_command_plays_again_and_only_128_games(games_at_once, tmp_path):
    agent = Counter()
    agent.games_at_once = games_at_once
    config = {"game": "brothers", "players": 2, "agents": agent, "games": 300, "field": agent}
    for expected in (300, 128):
        Counter.games.clear()
        twelve.run_tournament(config | {"options": {"brothers": 3}}, tmp_path, 1, None, False)
        str(twelve.Standings(tmp_path))
        assert sum(Counter.games) == 2 * expected  # It has both seats.


def at_random(observation, action_mask):
    return np.random.choice(np.flatnonzero(action_mask))  # noqa: NPY002


@pytest.mark.parametrize("workers", [None, 1])
@pytest.mark.parametrize("new_agent", [Careless, lambda: at_random], ids=["state", "np.random"])
def test_an_unchanged_agent_resumes_whatever_it_keeps_or_draws(new_agent, workers, tmp_path):
    for games in (8, 40, 40, 300, 300):
        terms = {"games": games, "workers": workers, "folder": tmp_path, **SHORT_GAME}
        assert twelve.evaluate("brothers", new_agent(), "greedy", **terms).games == games


def test_fewer_games_than_are_stored_give_what_a_fresh_run_gives(tmp_path):
    def results(games, folder):
        config = {"game": "brothers", "agents": at_random, "games": games}
        cup = twelve.run_tournament(config, folder / "cup", 1, show_progress=False)
        match = twelve.evaluate("brothers", at_random, "greedy", games=games, folder=folder / "m")
        return cup.games().to_dict("list"), match.to_json()

    whole = results(120, tmp_path / "both")
    files = {file: file.read_bytes() for file in tmp_path.glob("both/*/games/*")}
    assert results(60, tmp_path / "both") == results(60, tmp_path / "fresh")
    assert results(120, tmp_path / "both") == whole
    assert files == {file: file.read_bytes() for file in tmp_path.glob("both/*/games/*")}


class Unrepeatable(twelve.Agent):
    def identity(self):
        return "1"

    def choose(self, decisions):
        noise = np.random.default_rng().random(decisions.action_mask.shape)
        return (decisions.action_mask * (1 + noise)).argmax(axis=1)


@pytest.mark.parametrize("opponent", [Unrepeatable(), "chat:m"], ids=["unrepeatable", "chat"])
def test_an_agent_is_checked_though_its_games_cannot_be_played_again(
    opponent, chat_server, tmp_path
):
    terms = {"games": 2, "max_turns": 6, "folder": tmp_path}
    twelve.evaluate("labors", picker(1, 1), opponent, **terms)
    calls = len(chat_server.requests)
    twelve.evaluate("labors", picker(1, 1), opponent, **terms)
    with pytest.raises(twelve.TwelveError, match="short match against greedy now goes differently"):
        twelve.evaluate("labors", picker(-1, 1), opponent, **terms)
    assert len(chat_server.requests) == calls


class Holder(twelve.Agent):
    def __init__(self, held):
        self.helpers = {"first": [held]}

    def choose(self, decisions):
        return self.helpers["first"][0].act(decisions)


@pytest.mark.parametrize(
    "names", [("chat:a", "chat:b"), ("greedy", "hoarder"), ("ismcts", "ismcts:simulations=9")]
)
def test_an_agent_that_holds_another_agent_than_before_is_refused(names, chat_server, tmp_path):
    first, second = (Holder(twelve.agent(name, "brothers")) for name in names)
    terms = {"games": 2, "max_turns": 4, "players": 2, "folder": tmp_path}
    twelve.evaluate("brothers", first, "greedy", **terms)
    with pytest.raises(twelve.TwelveError, match="difference is in its held agents"):
        twelve.evaluate("brothers", second, "greedy", same_agents=True, **terms)


def test_agents_that_hold_each_other_have_an_identity():
    outer = Holder(inner := Holder(None))
    before = outer.identity()
    inner.owner = outer
    assert outer.identity() == before


@pytest.mark.parametrize("work", [*WORK, "stopped match"])
def test_a_model_behind_another_address_is_refused(work, command, edited, chat_server, monkeypatch):
    line = WORK[work.split()[-1]].replace("AGENT", "chat:m")
    monkeypatch.setenv("OPENAI_BASE_URL", chat_server.url.replace("//", "//me:secret-word@"))
    if work == "stopped match":
        command(line.replace("chat:m", "chat:m:max_calls=1"), fails="max_calls")
    else:
        command(line.replace("--resume out.json", "--save out.json"))
    stored = "".join(file.read_text() for file in Path().glob("**/*.json"))
    assert chat_server.url in stored and "secret-word" not in stored
    with serving() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        command(line, fails=f"answers of chat:m at {chat_server.url}, and not of chat:m at")
        assert not other.requests
        command(line, "--same-agents")
        command(line)


@pytest.mark.parametrize("agent", ["own_agents:Careless", "test_changed_agents:at_random"])
def test_a_saved_game_resumes_whatever_its_opponent_keeps_or_draws(agent, command, edited):
    line = WORK["game"].replace("AGENT", agent)
    command(line.replace("--resume", "--save"))
    for _ in range(2):
        before = twelve.Replay.load("out.json").actions
        command(line)
        assert len(twelve.Replay.load("out.json").actions) > len(before)


@pytest.mark.parametrize("other", ["--seed 1", "--set hand_limit=6", "weights"])
@pytest.mark.parametrize("kind", ["evaluate", "dataset"])
def test_games_that_were_copied_in_from_other_work_are_refused(kind, other, command):
    line = f"{kind} labors policy greedy --games 2 --set max_turns=6 --workers 1 --out"
    shutil.copytree(CHAMPIONS / ("labors-4" if other == "weights" else "labors-2"), "policy")
    command(f"{line} other {other.removesuffix('weights')}")
    shutil.copytree(CHAMPIONS / "labors-2", "policy", dirs_exist_ok=True)
    command(f"{line} out")
    for file in Path("other").glob("*/*.parquet"):
        shutil.copy(file, Path("out", *file.parts[1:]))
    command(f"{line} out", fails="holds other games than its name says")
