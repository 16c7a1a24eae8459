"""What users stored with release 0.3.0 opens, resumes and grows."""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pyspiel
import pytest

import twelve
import twelve.open_spiel
from twelve.analysis import load_metrics, transcripts

RELEASED = Path(__file__).with_name("released") / "0.3.0"
EXPECTED = json.loads((RELEASED / "expected.json").read_text())
COMMANDS = EXPECTED["commands"]
# These say who played and how it is worded. Every other value is a result, and must stay.
NOT_RESULTS = {"identity", "identities", "verdict", "version", "used_held_out", "tables"}


@pytest.fixture(autouse=True)
def stored(tmp_path, command):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)


def assert_holds(found, expected):
    """A later release may add keys."""
    if isinstance(expected, dict):
        for key in expected.keys() - NOT_RESULTS:
            assert_holds(found[key], expected[key])
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == pytest.approx(expected)


def printed(command, line, *more):
    return json.loads(command(line, "--json", *more))


def games_in(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*.parquet")}


@pytest.mark.parametrize("name", ["match", "chat", "mixed", "benchmark", "data", "ablation"])
def test_a_repeated_command_gives_the_same_results_from_the_same_files(name, command, chat_server):
    before = games_in(name)
    found, expected = printed(command, COMMANDS[name]), EXPECTED["printed"][name]
    assert_holds(found, expected)
    if name == "mixed":
        assert_holds(list(found["tables"].values()), list(expected["tables"].values()))
    assert games_in(name) == before and not chat_server.requests


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("match", "--games 40"),
        ("mixed", "--games 24 --set agents=[mine:Bot,hoarder]"),
        ("benchmark", "--games 8"),
    ],
)
def test_a_folder_grows_to_what_a_fresh_one_holds(name, more, command):
    line = f"{COMMANDS[name]} {more}"
    assert command(line) == command(line, "--out", "fresh")


def test_a_chat_match_keeps_the_moves_that_were_read_from_prose(command, chat_server):
    played = EXPECTED["played_by_the_model"]
    assert printed(command, COMMANDS["chat"], "--games", 8)["games"] == 8
    calls = transcripts("chat")
    assert calls.query("game < 4")["played"].tolist() == played
    assert len(chat_server.requests) == len(calls) - len(played) > 0


def test_a_stopped_chat_match_goes_on_from_its_logged_answers(command, chat_server):
    found = printed(command, COMMANDS["chat"], "--out", "stopped")
    assert_holds(found, EXPECTED["printed"]["stopped"])
    assert len(chat_server.requests) == found["results"][0]["counts"]["calls"] - 6


def test_a_benchmark_opens():
    score = twelve.Benchmark.load("benchmark").score()
    assert score.value == EXPECTED["printed"]["benchmark"]["results"][0]["score"]


def test_a_dataset_resumes_to_the_same_rows(command):
    sorted(Path("data/decisions").iterdir())[-1].unlink()
    command(COMMANDS["data"])
    assert bytes(pd.read_parquet("data/decisions")["action"].tolist()).hex() == EXPECTED["actions"]


@pytest.mark.parametrize("choices", EXPECTED["choices"], ids=lambda each: each[0])
def test_a_policy_makes_the_same_choices_and_ours_keep_their_identities(choices):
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


@pytest.mark.parametrize("name", ["selfplay-labors", "selfplay-brothers"])
def test_an_unfinished_self_play_run_goes_on_from_its_checkpoint(name, command):
    kept = Path(name, "metrics.jsonl").read_text().splitlines()[:3]
    command(f"train {name}.yaml --out {name} --resume")
    assert Path(name, "metrics.jsonl").read_text().splitlines()[:3] == kept
    steps = load_metrics(name)["step"]
    assert steps.is_monotonic_increasing and steps.max() >= 8192


def test_a_run_with_a_users_network_and_opponent_is_extended(command):
    assert_holds(printed(command, COMMANDS["own"]), EXPECTED["printed"]["own"])
    command(COMMANDS["own"], "--steps", 512)
    assert load_metrics("own")["step"].max() == 512


def test_an_ablation_takes_another_seed(command):
    rows = printed(command, COMMANDS["ablation"], "--seeds", 0, 1, 2)["combinations"]
    assert [row["seeds"] for row in rows] == [3, 3]


def test_a_saved_game_is_played_on(command, monkeypatch):
    before, answers = twelve.Replay.load("played.json").actions, iter("1q")
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    command("play --resume played.json --against mine:Bot champion")
    after = twelve.Replay.load("played.json").actions
    assert after[: len(before)] == before != after


def test_a_position_gives_the_same_observation():
    env = twelve.env("labors")
    env.reset(options={"position": json.loads(Path("position.json").read_text())})
    assert env.last()[0]["observation"].tolist() == EXPECTED["observation"]


def test_an_open_spiel_state_opens():
    _, state = pyspiel.deserialize_game_and_state(Path("open-spiel-state.txt").read_text())
    assert state.information_state_string() == EXPECTED["information_state"]


@pytest.mark.parametrize("name", ["match", "mixed", "benchmark", "data", "game"])
def test_agents_are_judged_by_their_play(name, command, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda prompt: "q")
    line = COMMANDS.get(name, "play --resume played.json --against mine:Bot champion")
    text = Path("mine.py").read_text()
    changed = text.replace("1.0 + self.slope * actions", "(999.0 - actions) ** 90")
    Path("mine.py").write_text(changed.replace("(action_mask))", "(action_mask)[:1])"))
    command(line, fails="may have changed")
    del sys.modules["mine"]
    Path("mine.py").write_text(text + "# This edit changes no move.\n")
    command(line)


def test_a_run_says_that_it_cannot_check_its_opponent_and_checks_it_from_then_on(capsys, command):
    config = twelve.load_config("own.yaml", steps=512)
    twelve.train(config, "own", resume=True, show_progress=False)
    assert "taking 'mine:Bot' to be unchanged" in capsys.readouterr().err
    sys.modules["mine"].Bot.choose = lambda self, decisions: decisions.action_mask.argmax(axis=1)
    command(COMMANDS["own"], "--steps", 512, fails="now goes differently")


def test_games_of_another_seed_are_told_apart_without_a_label(command, chat_server):
    manifest = Path("chat/match.json")
    manifest.write_text(manifest.read_text().replace('"seed": "0"', '"seed": "1"'))
    command(COMMANDS["chat"], "--seed", 1, fails="holds other games")
