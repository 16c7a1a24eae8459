"""What users stored with release 0.1.0 opens whole. The files in released/ are never rewritten."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors.numpy import load_file

import twelve
from twelve.analysis import Standings, load_metrics
from twelve.evaluation.replays import Replay

RELEASED = Path(__file__).with_name("released")
EXPECTED = json.loads((RELEASED / "expected.json").read_text())
SWEEP = "--seeds 0 1 --steps 256 --set network.critic=observation"


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("[!.]*") if file.is_file()}


@pytest.mark.parametrize(("name", "game", "players", "actions"), EXPECTED["choices"], ids=range(5))
def test_a_policy_makes_the_same_choices(name, game, players, actions):
    name = name.replace("champion", "champion-v1")
    env, agent = twelve.env(game, players), twelve.agent(name, game, players, seed=1)
    env.reset(seed=1)
    for action in bytes.fromhex(actions):
        assert agent.act(env) == action
        env.step(action)


@pytest.mark.parametrize(("folder", "more"), [("run", ""), ("sweep", SWEEP)])
def test_finished_runs_give_their_results_and_stay_as_they_are(command, folder, more):
    before = contents(folder)
    table = command(f"train tiny.yaml --out {folder} --resume {more}")
    for file in Path(folder).rglob("results.json"):
        for match in json.loads(file.read_text())["matches"]:
            assert "{win_rate:.3f} [{low:.3f}, {high:.3f}]".format(**match["results"][0]) in table
    metrics = EXPECTED["metrics"][folder]
    assert load_metrics(folder)[list(metrics)].to_dict("list") == metrics
    assert contents(folder) == before


def test_an_interrupted_run_goes_on_from_its_checkpoint(command):
    kept = Path("interrupted/metrics.jsonl").read_text().splitlines()[:6]
    command("train tiny.yaml --out interrupted --steps 8192 --resume")
    assert Path("interrupted/metrics.jsonl").read_text().splitlines()[:6] == kept
    assert load_metrics("interrupted")["step"].tolist() == list(range(256, 8193, 256))
    assert load_file("interrupted/resume.safetensors")["optimizer/0/step"] == 2 * 32


def test_a_finished_run_is_extended(command):
    results = Path("run/results.json").read_bytes()
    command("train tiny.yaml --out run --steps 2304 --resume")
    assert Path("run/results-2048.json").read_bytes() == results
    assert load_file("run/resume.safetensors")["optimizer/0/step"] == 2 * 9


def test_a_sweep_takes_another_seed_and_enters_a_tournament(command):
    command(f"train tiny.yaml --out sweep --resume {SWEEP.replace('0 1', '0 1 2')}")
    Path("seeds.yaml").write_text("{game: brothers, agents: sweep, games: 4}")
    command("tournament seeds.yaml --out seeds --workers 1")
    assert Standings("seeds").aggregates().loc["sweep", "seeds"] == 3


def test_a_tournament_opens_and_resumes_to_the_same_games(command):
    standings, games = Standings("cup"), Standings("cup").games()
    assert standings.leaderboard(3)["win_rate"].to_dict() == pytest.approx(EXPECTED["leaderboard"])
    assert standings.ratings()["rating"].to_dict() == pytest.approx(EXPECTED["ratings"], abs=0.01)
    assert sum(replay.env().is_over for replay in standings.replays()) == games["is_focal"].sum()
    for chunk in sorted(Path("cup/games").iterdir())[::2]:
        chunk.unlink()
    command("tournament cup.yaml --out cup --workers 1")
    assert Standings("cup").games()[games.columns].equals(games)


@pytest.mark.parametrize("file", EXPECTED["last_lines"])
def test_a_replay_tells_the_same_game(command, file):
    expected = EXPECTED["last_lines"][file] + twelve.Replay.load(file).why_it_stops()
    assert command(f"replay {file}").splitlines()[-len(expected) :] == expected
    command(f"replay {file} --html page.html")


def test_a_saved_game_is_played_on(command, monkeypatch):
    before, answers = Replay.load("played.json").actions, iter("1q")
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    command("play brothers --resume played.json")
    after = Replay.load("played.json").actions
    assert after[: len(before)] == before != after


@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_a_position_goes_on_to_the_same_future(game):
    position = json.loads(Path(f"position-{game}.json").read_text())
    env = twelve.env(game, **position["options"])
    env.reset(options={"position": position})
    for _ in range(40):
        env.step(env.last()[0]["action_mask"].argmax())
    reached, expected = env.position(), EXPECTED["positions_40_decisions_on"][game]
    for key in expected.keys() - {"version", "options"}:
        assert reached[key] == expected[key], key
