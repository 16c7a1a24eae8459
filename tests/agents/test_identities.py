"""A result knows who produced it and at which table, and a name means one thing."""

import copy
import json
import shutil
import time
import warnings
from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
from helpers import CHAMPIONS
from own_agents import Careless, Everything, First
from pettingzoo.utils import random_demo

import twelve
from twelve.envs.core import single
from twelve.evaluation.matches import evaluate
from twelve.evaluation.replays import Replay
from twelve.evaluation.tournament.running import run_tournament
from twelve.evaluation.tournament.standings import Standings

POLICY = CHAMPIONS / "labors-2"


def cup(*agents, **more):
    config = {"game": "labors", "agents": agents, "games": 2, "options": {"max_turns": 4}}
    Path("cup.yaml").write_text(json.dumps(config | more))
    return "tournament cup.yaml --out cup --workers 1"


def in_a_notebook(text):
    cell = {"__name__": "__main__"}
    exec(text, cell)
    return cell["act"]


def with_network(seed, activation=torch.nn.ReLU):
    agent = Everything()
    agent.network = torch.nn.Sequential(torch.nn.Linear(2, 2), activation())
    for weights in agent.network.parameters():
        torch.nn.init.constant_(weights, seed)
    return agent


def test_identities_differ_with_code_options_and_weights_and_repeat_otherwise():
    def sources():
        return [
            *("greedy", "thief", "ismcts", "ismcts:turns=1", POLICY, f"{POLICY}:deterministic=yes"),
            *(CHAMPIONS / "labors-4", Everything(), "own_agents:Everything:salt=1"),
            *(with_network(0), with_network(1), with_network(0, torch.nn.Tanh)),
            *(partial(lambda shift, *seen: shift, shift) for shift in (1, 2)),
            *(Everything(Namespace(level=n)) for n in (1, 2)),
            *(in_a_notebook(f"f = lambda: {n}\nact = lambda *seen: f()") for n in (1, 2)),
        ]

    first, second = ([twelve.agent(each, "labors").identity() for each in sources()] for _ in "12")
    assert first == second and len(set(first)) == len(first)


def test_what_an_agent_notes_while_it_plays_is_no_part_of_its_identity():
    agent = Careless()
    agent.started, agent.rng = time.time(), np.random.default_rng(0)
    before = agent.identity()
    evaluate("labors", agent, "greedy", games=2, max_turns=4)
    agent.started += agent.rng.random()
    twelve.Agent.seed(agent, 5)
    assert agent.calls and agent.identity() == before


def test_sparse_weights_count():
    first, second = Everything(), Everything()
    first.table, second.table = torch.eye(3).to_sparse_csr(), (2 * torch.eye(3)).to_sparse()
    assert first.identity() != second.identity()


def test_what_a_later_python_adds_to_a_class_is_no_part_of_its_identity():
    """Since 3.14, a class with annotations has a function that gives them."""
    cell = {"__name__": "__main__", "First": First}
    exec("class Mine(First):\n    level: int = 1\n    def level_up(self): return 2", cell)
    before = cell["Mine"]().identity()
    exec("def __annotate__(format): return {'level': int}", cell)
    cell["Mine"].__annotate_func__ = cell["__annotate__"]
    assert cell["Mine"]().identity() == before


def test_a_name_attribute_is_used_and_two_of_one_name_are_told_apart(command):
    Path("named.py").write_text("import own_agents as o\nclass Bot(o.Careless): name = 'Ada'")
    line = "evaluate labors named:Bot named:Bot:seed=1 --games 2 --set max_turns=4 --workers 1"
    results = json.loads(command(line, "--json"))["results"]
    assert [each["agent"] for each in results] == ["Ada", "Ada #2"]
    command(cup("named:Bot", "named:Bot:seed=1", field="named:Bot:seed=1"))
    standings = Standings("cup")
    assert standings.agents == ["Ada", "Ada #2"] and len({*standings.identities.values()}) == 2
    assert standings.leaderboard().loc["Ada #2", "gain"] == 0


def test_a_match_names_its_table_and_where_an_agent_trained(command):
    line = f"evaluate labors {POLICY} greedy --games 3 --players 3 --set open_hands=yes"
    heading, *_, note = command(line, "--set", "max_turns=1e1").splitlines()
    assert heading == "labors-v0, 3 players, max_turns=10, open_hands=true"
    assert note == f"{POLICY} was trained at labors-v0, 2 players."
    report = json.loads(command(line, "--json"))
    assert (report["game"], report["players"], report["options"]["open_hands"]) == (
        "labors",
        3,
        True,
    )
    assert [each.get("trained_at", {}).get("players") for each in report["results"]] == [2, None]
    assert "trained at" not in command(f"evaluate labors {POLICY} greedy --games 2")
    assert "was trained at labors-v0, 2 players." in command(cup(str(POLICY)))


def test_a_match_refuses_options_that_it_would_ignore(command):
    line = "evaluate labors greedy greedy --set"
    command(line, "reward=shaped", fails="counts wins")
    command(line, "on_illegal=terminate", fails="counts wins")
    command(line, "players=3", "--players", 2, fails="not both")
    with pytest.raises(twelve.TwelveError, match="fixed"):
        twelve.env("labors").setup.max_turns = 5


def test_final_scores_are_in_match_and_tournament_results(tmp_path):
    replays = []
    match = evaluate(
        "labors", "thief", "greedy", games=6, reward="margin", on_replay=replays.append
    )
    seats = [replay.agents.index("thief") for replay in replays]
    scores = np.array(
        [r.env().infos[f"player_{s}"]["scores"] for r, s in zip(replays, seats, strict=True)]
    )
    wins = [single.final_rewards(r.env().games)[s] for r, s in zip(replays, seats, strict=True)]
    result = match.to_json()["results"][0]
    assert match.scores.tolist() == scores.tolist() and result["win_rate"] == np.mean(wins)
    assert result["mean_margin"] == pytest.approx(np.mean(scores[:, 0] - scores[:, 1]))
    config = {"game": "labors", "agents": "thief", "games": 6}
    games = run_tournament(config, tmp_path, 1, show_progress=False).games()
    assert games.query("focal == 'thief' != field")["score"].tolist() == scores.ravel().tolist()


def test_a_replay_carries_the_identities_of_those_who_played(command):
    command(cup(str(POLICY), record="yes"))
    replay = next(each for each in Standings("cup").replays() if len({*each.agents}) == 2)
    identities = [twelve.agent(name, "labors").identity() for name in replay.agents]
    assert replay.identities == Replay.of(replay.env(), replay.agents).identities == identities
    assert Replay.of(replay.env(), ["Ann", "never:imported"]).identities == [None, None]


def sweep(folder, finished, unfinished=()):
    for seed in (*finished, *unfinished):
        place = Path(folder, f"seed-{seed}")
        shutil.copytree(POLICY, place) if seed != 9 else place.mkdir()
        if seed in finished:
            (place / "results.json").touch()
    Path(folder, "seeds.json").touch()


@pytest.mark.parametrize("entry", ["runs/sweep", "runs/*", "runs", "runs/sweep/seed-*"])
def test_unfinished_runs_are_named_and_nothing_is_dropped(entry, command):
    sweep("runs/sweep", [0, 1], [2, 9])
    command(cup(entry), fails="unfinished runs: runs/sweep/seed-2, runs/sweep/seed-9;")
    group = {"mine": ["runs/sweep/seed-0", "runs/sweep/seed-2"]}
    command(cup("greedy", groups=group), fails="unfinished runs: runs/sweep/seed-2;")
    shutil.rmtree("runs")
    sweep("runs/sweep", [0, 1])
    command(cup(entry))
    assert Standings("cup").groups == {entry: ["runs/sweep/seed-0", "runs/sweep/seed-1"]}


@pytest.mark.parametrize("folder", ["runs/lr=0.1,gamma=0.9", "runs/a:lr=0.1", "~runs/a", "os:sep"])
def test_a_path_is_a_path(folder, command):
    shutil.copytree(POLICY, folder)
    for options in ("", ":deterministic=true"):
        command("evaluate labors", folder + options, "greedy", "--games", 2, "--set", "max_turns=4")
    command("evaluate labors", f"{folder}:lr=1", "greedy", fails="unknown option")


def test_a_folder_with_a_baselines_name_is_not_taken_for_it(command):
    shutil.copytree(POLICY, "thief")
    assert (
        twelve.agent(Path("thief"), "labors").identity()
        == twelve.agent(POLICY, "labors").identity()
    )
    command(cup("th*"))
    assert Standings("cup").agents == ["./thief", "greedy"]
    command("evaluate labors ismcts:turns=1,turns=2 greedy", fails="an option twice")


def test_paths_may_start_at_the_home_folder(command, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    command("evaluate labors greedy greedy --games 2 --record=~/games")
    Replay.load("~/games/game-000000.json").save("~/copy.json")
    run_tournament({"game": "labors", "agents": "greedy", "games": 2}, "~/cup", 1, None, False)
    assert {each.name for each in Path("home").iterdir()} >= {"games", "copy.json", "cup"}
    assert not Path("~").exists()


@pytest.mark.filterwarnings("ignore:.* encountered in")
@pytest.mark.parametrize(("scale", "cause"), [(np.nan, "hold NaN"), (1e30, "gives NaN")])
def test_weights_that_diverged_are_named_as_the_cause(scale, cause, command):
    file = shutil.copytree(POLICY, Path("policy")) / "policy.safetensors"
    weights = safetensors.numpy.load_file(file)
    safetensors.numpy.save_file({k: v * np.float32(scale) for k, v in weights.items()}, file)
    command("evaluate labors policy greedy", fails=cause)


def test_pettingzoos_demo_runs_without_a_render_mode():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        random_demo(twelve.env("brothers", max_turns=3))
    assert "needs a render_mode" in str(caught[0].message)


def test_the_history_at_every_step_costs_one_more_pass_over_the_game(monkeypatch):
    resolved, resolve = [], single.resolve
    monkeypatch.setattr(single, "resolve", lambda *given: resolved.append(1) or resolve(*given))
    env, agent = twelve.env("labors", max_turns=40, render_mode="ansi"), Everything()
    env.reset(0)
    resolved.clear()
    while not env.is_over:
        env.log("all"), env.render()
        env.step(agent.act(env))
    at_every_step, resolved[:] = len(resolved), []
    copy.deepcopy(env).log("all")  # which, unlike a clone, takes over no logs
    assert at_every_step < 1.1 * len(resolved)
