import io
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import twelve
from twelve.evaluation.replays import Replay
from twelve.training.runs import load_config


@pytest.mark.parametrize("name", ["train", "evaluate", "tournament", "exploit", "play", "replay"])
def test_help_has_an_example(command, name):
    assert f"example: twelve {name}" in command(f"{name} --help")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train chess", "no config file 'chess'; give a YAML file or one of"),
        ("train labors --set players=5", "players must be a whole number from 2 to 4, not 5"),
        ("train labors --set ppo.gama=0.9", "unknown key 'ppo.gama'; did you mean 'gamma'?"),
        (
            "train labors --set ppo.gamma=2",
            "ppo.gamma: Input should be less than or equal to 1, not 2",
        ),
        ("train labors --set steps=true", "steps: Input should be a number"),
        ("train labors --set network.kind=lstm", "scorer, flat or module:Class"),
        ("train labors --set opponents=nobody", "unknown agent for labors: 'nobody'"),
        ("train labors --set options.speed=1", "unknown option for labors: 'speed'"),
        ("train labors --set gamma", "key=value"),
        ("train labors --steps 1.5", "'1.5' is not a whole number"),
        ("train labors --ray local", "needs --seeds"),
        ("train labors --set seed=", "key=value"),
        ("train labors --out=", "the path is empty"),
        ("train labors --seed 1 --set seed=2", "not both"),
        ("train labors --seeds 1 2 --set seed=2", "not both"),
        ("train labors --set initial_policy=thief", "make it warm_start.teacher"),
        ("train labors --set initial_policy=champion --set network.width=8", "width=96, not"),
        ("train labors --set initial_policy=champion --set warm_start={}", "would overwrite"),
        ("exploit labors greedy --set opponents=thief", "cannot be set"),
        ("exploit labors greedy --set evaluation.opponents=thief", "cannot be set"),
        ("exploit labors greedy --set game=brothers", "cannot be set"),
        ("evaluate labors greedy greedy --players 1", "from 2 to 4, not 1"),
        ("evaluate labors greedy greedy greedy", "2 opponents were named for 1"),
        ("evaluate labors greedy nowhere:act", "cannot load agent 'nowhere:act'"),
        ("evaluate labors greedy . ", "holds no policy.json"),
        ("evaluate labors greedy greedy --games 0", "games must be"),
        ("evaluate labors greedy greedy --set seed=1", "unknown option"),
        ("tournament labors", "unknown key"),
        ("exploit chess greedy", "unknown game"),
        ("play labors --seat 2", "--seat must be"),
        ("replay missing.json", "cannot read missing.json"),
        ("dance", "invalid choice"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, line, message):
    command(line, fails=message)
    assert not list(Path().iterdir())


CONFIG = "game: labors\nsteps: 1000000\nppo:\n  learning_rate: 0.0003\n"


@pytest.mark.parametrize(
    "content",
    [
        CONFIG.encode("utf-8-sig"),
        CONFIG.encode("utf-16"),
        CONFIG.replace("\n", "\r\n").encode(),
        CONFIG.replace("0.0003", "3e-4").replace("1000000", "1e6").encode(),
        CONFIG.replace("1000000", "1_000_000").encode(),
    ],
)
def test_configs_read_as_people_save_them(content, tmp_path):
    (tmp_path / "c.yaml").write_bytes(content)
    config = load_config(tmp_path / "c.yaml")
    assert (config.game, config.steps, config.ppo.learning_rate) == ("labors", 10**6, 0.0003)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CONFIG + "steps: 5\n", 'line 5: found duplicate key "steps"'),
        (CONFIG.replace("game", "gmae"), "unknown key 'gmae'; did you mean 'game'"),
        (CONFIG.replace("  ", "\t"), "line 4"),
        (CONFIG.replace("1000000", "1,000,000"), "steps: Input should be a valid integer"),
        ("game: !!python/object/apply:os.getcwd []", "could not determine a constructor"),
        (CONFIG.replace("game: ", "game:\xa0"), "no-break space"),
        ("", "must hold `key: value` lines"),
    ],
)
def test_a_faulty_config_is_named(content, message, tmp_path):
    (tmp_path / "c.yaml").write_text(content)
    with pytest.raises(twelve.TwelveError, match=message):
        load_config(tmp_path / "c.yaml")


def test_evaluate_reports_each_agent_and_records(command):
    Path("first_choice.py").write_text("def act(observation, mask):\n    return mask.argmax()\n")
    report = json.loads(
        command(
            "evaluate brothers greedy first_choice:act random --games 8 --json "
            "--compare random --record games"
        )
    )
    assert [result["agent"] for result in report["results"]] == [
        "greedy",
        "first_choice:act",
        "random",
    ]
    assert all(
        result["low"] <= result["win_rate"] <= result["high"] for result in report["results"]
    )
    assert report["games"] == 8 == len(list(Path("games").iterdir()))
    assert (
        report["comparison"]["difference"]["value"]
        == report["results"][0]["win_rate"] - report["comparison"]["win_rate"]
    )
    assert "player_1 is first_choice:act." in command("replay games/game-000000.json")
    command("evaluate brothers greedy random --record games", fails="not empty")


def test_play_asks_again_gives_hints_saves_and_resumes(command, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("x\n0\nh\n" + "2\n" * 20))
    screen = command("play brothers --players 3 --seat 1 --seed 4")
    assert screen.count("is not one of the choices") == 2 and "champion would choose" in screen
    saved = Replay.load("brothers-1.json")
    secrets = set(saved.narrate("all")) - set(saved.narrate("player_1"))
    assert secrets and not secrets & set(screen.splitlines())
    assert all(line in screen for line in saved.env().log("player_1"))
    monkeypatch.setattr(sys, "stdin", io.StringIO("1\n" * 2000))
    assert "The game is over" in command("play brothers --resume brothers-1.json")
    assert Replay.load("brothers-1.json").actions[: len(saved.actions)] == saved.actions
    command("play brothers --save brothers-1.json", fails="already exists")


def test_ctrl_c_saves_the_game(tmp_path):
    line = [sys.executable, "-u", "-m", "twelve", "play", "labors", "--seed", "1"]
    with subprocess.Popen(
        line, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        process.stdin.write("1\n")
        process.stdin.flush()
        menus = (row for row in process.stdout if row.startswith("2. "))
        next(menus), next(menus)
        process.send_signal(signal.SIGINT)
        assert "--resume labors-1.json" in process.stdout.read()
    assert process.returncode == 0 and Replay.load(tmp_path / "labors-1.json").actions


def test_a_saved_game_cannot_make_play_import_a_module(command):
    env = twelve.env("labors")
    env.reset(seed=0)
    Replay.of(env, ["human", "this:s"]).save("game.json")
    command("play labors --resume game.json", fails="would import this:s")
