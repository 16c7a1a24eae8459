import json
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

import pytest

import twelve
from twelve.training.runs import load_config

COMMANDS = ["train", "evaluate", "benchmark", "tournament", "exploit", "dataset", "play", "replay"]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(command, name):
    assert f"example: twelve {name}" in command(f"{name} --help")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_argument_has_a_help_text(name):
    parser = ArgumentParser()
    import_module(f"twelve.commands.{name}").add_arguments(parser)
    assert [action.dest for action in parser._actions if not action.help] == []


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
        ("train labors --set network.kind=lstm", "flat, entities or module:Class"),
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
