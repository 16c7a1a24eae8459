"""A person's game, in the terminal and as the class that the web page shares."""

import io
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import RELEASED
from web_support import Passer, Rememberer, retrain, saved_attack

from twelve.envs.options import Setup
from twelve.evaluation.replays import Replay
from twelve.play import human_game, pacing
from twelve.play.human_game import resumed, started

TABLE = Setup("brothers", players=3)


def answer(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.StringIO(text))


def make_moves(game, count, with_hints=False):
    for _ in range(count):
        for _ in range(2 * with_hints):
            game.hint()
        game.move(max(game.choices().values()))
    return game.replay()


def test_play_asks_again_gives_hints_saves_and_resumes(command, monkeypatch):
    answer(monkeypatch, "x\n0\nh\nr\n" + "2\n" * 12)
    options = "--players 3 --seat 1 --seed 4 --set hand_limit=6 --set max_turns=60"
    screen = command(f"play brothers {options}")
    assert screen.count("is not one of the choices") == 2 and "champion would choose" in screen
    assert "discard down to 6 cards" in screen
    saved = Replay.load("brothers-1.json")
    secrets = set(saved.narrate("all")) - set(saved.narrate("player_1"))
    assert secrets and not secrets & set(screen.splitlines())
    assert all(line in screen for line in saved.env().log("player_1"))
    for change in ("--set hand_limit=5", "--seed 5", "--seat 0", "--players 4"):
        command(f"play brothers --resume brothers-1.json {change}", fails="a resumed game keeps")
    answer(monkeypatch, "1\n" * 200)
    assert "The game is cut off" in command(f"play brothers --resume brothers-1.json {options}")
    assert Replay.load("brothers-1.json").actions[: len(saved.actions)] == saved.actions
    command("play brothers --save brothers-1.json", fails="already exists")
    assert [file.name for file in Path().iterdir()] == ["brothers-1.json"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("play labors --no-browser", "need --web"),
        ("play labors --web --port 70000", "--port must be"),
        ("play labors --set speed=1", "unknown option"),
        ("play labors --set reward=margin", "no bearing"),
        ("play labors --players 2 --set players=3", "not both"),
        ("play labors --against human", "only one person"),
        ("play labors --hints nobody --save deep/game.json", "unknown agent"),
        ("play labors --save=", "the path is empty"),
        ("play labors --resume deep/game.json", "cannot read"),
        ("replay game.json --review greedy", "need --html"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, line, message):
    command(line, fails=message)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_process_keeps_its_file_to_itself_and_loses_no_move(command, monkeypatch, stop):
    line = [sys.executable, "-u", "-m", "twelve", "play", "labors", "--seed", "1"]
    with subprocess.Popen(
        line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        process.stdin.write("1\n" * 15)
        process.stdin.flush()
        menus = (row for row in process.stdout if row.startswith("2. "))
        for _ in range(16):
            next(menus)
        command("play labors --resume labors-1.json", fails="another process is using")
        process.send_signal(stop)
        said = process.stdout.read()
    if stop == signal.SIGINT:
        assert process.returncode == 0 and "--resume labors-1.json" in said
    with resumed(Path("labors-1.json"), (), "greedy") as game:
        assert game.decisions_made == 15


def test_a_game_that_has_yet_to_save_keeps_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with started(TABLE, ["greedy"], "greedy") as first:
        first.path.unlink()
        with started(TABLE, ["greedy"], "greedy") as second:
            assert (first.path.name, second.path.name) == ("brothers-1.json", "brothers-2.json")


def test_neither_hints_nor_a_resume_change_what_opponents_remember_or_do(tmp_path):
    shared = Rememberer()
    against = [shared, "champion"]
    with started(TABLE, against, "greedy", 1, seed=3, path=tmp_path / "a.json") as game:
        undisturbed = make_moves(game, 14)
        late_hint = game.hint()
    with started(TABLE, against, shared, 1, seed=3, path=tmp_path / "b.json") as game:
        make_moves(game, 7, with_hints=True)
    with resumed(tmp_path / "b.json", against, shared) as game:
        assert make_moves(game, 7, with_hints=True).text() == undisturbed.text()
        assert game.hint().value == 15 and late_hint.value is None
    assert len({value for _, value in undisturbed.assessments.values()}) > 14


def test_a_resumed_game_keeps_its_opponents(command, monkeypatch):
    shutil.copytree(RELEASED / "run", "run")
    game = json.loads(Path("run/policy.json").read_text())["game"]
    answer(monkeypatch, "1\n")
    command(f"play {game} --against run --save game.json")
    command(f"play {game} --resume game.json --against greedy", fails="has changed since game.json")
    retrain("run")
    command(f"play {game} --resume game.json")  # with the checkpoint that began the game
    shutil.rmtree("run/checkpoints")
    command(f"play {game} --resume game.json", fails="run has changed since this game")


@pytest.mark.parametrize("name", ["this:s", "sb3:model.zip"])
def test_a_saved_game_cannot_make_play_run_code(command, name):
    Replay(Setup("labors"), 0, [], ["human", name]).save("game.json")
    command("play labors --resume game.json", fails=f"would import {name}")
    assert "this" not in sys.modules


def test_the_printed_command_resumes_against_ones_own_agent(command, monkeypatch):
    Path("own_rival.py").write_text("def act(observation, mask):\n    return mask.argmax()\n")
    answer(monkeypatch, "1\n1\n1\n")
    screen = command("play labors --against own_rival:act")
    assert "Your choice" in command(screen.partition("Go on with: twelve ")[2].splitlines()[0])


def test_the_wait_after_a_move_does_not_tell_who_passed(tmp_path, monkeypatch):
    """On a clock that only the opponents' thinking and the pace move."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    for module in (pacing, human_game):
        monkeypatch.setattr(module, "time", clock)

    class Slow(Passer):
        def choose(self, decisions):
            clock.sleep(1.0)
            return super().choose(decisions)

    waits, passes = [], []
    for card in ("save", "plot"):
        with resumed(saved_attack(tmp_path, card), [Slow()], "greedy", same_agents=True) as game:
            before = clock.now
            game.move(game.choices()["kill:ivan"])
            waits.append(clock.now - before)
            passes.append(len(game.env.actions))
    assert passes[0] == passes[1] + 2 and waits[0] == pytest.approx(waits[1])
