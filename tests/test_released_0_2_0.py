"""What users stored with release 0.2.0 opens, resumes and extends."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyspiel
import pytest

import twelve
import twelve.open_spiel
from twelve.analysis import Standings, load_metrics
from twelve.evaluation.replays import Replay

RELEASED = Path(__file__).with_name("released") / "0.2.0"
EXPECTED = json.loads((RELEASED / "expected.json").read_text())
DATASET = "dataset brothers mine:Bot greedy --players 2 --set brothers=3 --games 64 --workers 1"


@pytest.fixture(autouse=True)
def stored(tmp_path, command):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("[!.]*") if file.is_file()}


@pytest.mark.parametrize("choices", EXPECTED["choices"], ids=lambda each: "-".join(each[:2]))
def test_an_agent_makes_the_same_choices_and_ours_keep_their_identities(choices):
    name, game, players, identity, actions = choices
    env, agent = twelve.env(game, players), twelve.agent(name, game, players, seed=1)
    assert "mine:" in name or agent.identity() == identity
    env.reset(seed=1)
    for action in bytes.fromhex(actions):
        assert agent.act(env) == action
        env.step(action)


@pytest.mark.parametrize("folder", EXPECTED["metrics"])
def test_a_runs_metrics_read_the_same(folder):
    metrics = EXPECTED["metrics"][folder]
    assert load_metrics(folder)[list(metrics)].to_dict("list") == metrics


@pytest.mark.parametrize("name", ["belief", "lookahead", "own"])
def test_a_run_gives_its_results_and_is_extended(name, command):
    before, steps = contents(name), int(load_metrics(name)["step"].max())
    if name == "own":
        command("train own.yaml --out own --resume", fails="--same-agents")
        assert contents(name) == before
        command("train own.yaml --out own --resume --same-agents")
        before[Path("own/run.json")] = Path("own/run.json").read_bytes()
    assert "greedy" in command(f"train {name}.yaml --out {name} --resume")
    assert contents(name) == before
    command(f"train {name}.yaml --out {name} --resume --steps {steps + 1}")
    assert Path(name, f"results-{steps}.json").read_bytes() == before[Path(name, "results.json")]
    assert load_metrics(name)["step"].max() > steps


def test_a_folder_of_seeds_takes_another(command):
    command("train own.yaml --out own-seeds --resume --seeds 0 1 2 --steps 256 --same-agents")
    metrics = load_metrics("own-seeds")
    assert sorted(metrics["seed"]) == [0, 1, 2] and metrics["config"].nunique() == 1


def test_a_run_from_the_steady_config_resumes_under_that_name(command):
    changes = "network.width=4 warm_start=null ppo.num_envs=8 options.max_turns=20"
    changes += " evaluation.games=4 evaluation.final_games=4"
    line = "--out steady --resume --steps 512 --set " + " --set ".join(changes.split())
    command(f"train labors {line}", fails="to resume it, give --set")
    command(f"train labors-steady {line}")
    assert load_metrics("steady")["step"].max() == 512


def cells(tables):
    """Each table's title, names and figures. The headings and the layout may change."""
    found = []
    for table in tables.strip().split("\n\n"):
        title, *lines = table.splitlines()
        rows = [line for line in lines[1:] if line.strip() != "players"]
        found += [title, *([cell.strip("[],") for cell in row.split()] for row in rows)]
    return found


def test_a_finished_tournament_gives_the_same_tables():
    assert cells(str(Standings("duel"))) == cells(EXPECTED["duel"])


def test_an_interrupted_tournament_resumes_to_the_same_tables(command):
    before = contents("cup/games")
    line = "tournament cup.yaml --out cup --workers 1"
    assert cells(command(line)) == cells(EXPECTED["cup"])
    assert contents("cup/games").items() > before.items()


def test_a_tournament_takes_more_games_and_another_agent(command):
    line = "tournament duel.yaml --workers 1 --games 16 --set"
    agents = "agents=[champion, thief, 'mine:act', 'ismcts:simulations=8']"
    grown = command(line, agents, "--out", "duel")
    assert grown == command(line, agents, "--out", "fresh")


def test_an_interrupted_dataset_resumes_to_the_same_rows(command):
    command(f"{DATASET} --out data")
    assert bytes(pd.read_parquet("data/decisions")["action"].tolist()).hex() == EXPECTED["actions"]
    assert len(pd.read_parquet("data/hidden")) == len(EXPECTED["actions"]) // 2


def test_a_finished_dataset_keeps_its_rows(command):
    rows = pd.read_parquet("champion-data/decisions")
    command(f"{DATASET.replace('mine:Bot', 'champion')} --out champion-data --games 4")
    assert pd.read_parquet("champion-data/decisions")["action"].equals(rows["action"])


def test_a_replay_keeps_its_figures(command):
    replay = Replay.load("recorded/game-000000.json")
    assert {str(k): list(v) for k, v in replay.assessments.items()} == EXPECTED["assessments"]
    assert replay.page().notes == []


def test_a_saved_game_is_played_on(command, monkeypatch):
    before, answers = Replay.load("played.json").actions, iter("1q")
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    line = "play brothers --resume played.json --against mine:Bot champion"
    command(line)
    after = Replay.load("played.json").actions
    assert after[: len(before)] == before != after


def test_an_open_spiel_state_goes_on_to_the_same_end():
    _, state = pyspiel.deserialize_game_and_state(Path("open-spiel-state.txt").read_text())
    assert state.information_state_string() == EXPECTED["open_spiel"]["information"]
    while not state.is_terminal():
        state.apply_action(state.legal_actions()[-1])
    assert state.history() == EXPECTED["open_spiel"]["history"]
