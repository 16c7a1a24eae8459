"""A person's game, in the terminal and as the class that the web page shares."""

import io
import json
import shlex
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


def printed(screen, lead):
    """The arguments of the command that follows `lead`."""
    return shlex.split(screen.partition(f"{lead}: twelve ")[2].splitlines()[0])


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
    screen = command(f"play brothers --resume brothers-1.json {options}")
    assert "Nobody wins. The game is cut off after turn 60." in screen
    assert Replay.load("brothers-1.json").actions[: len(saved.actions)] == saved.actions
    command("play brothers --save brothers-1.json", fails="already exists")
    assert [file.name for file in Path().iterdir()] == ["brothers-1.json"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("play", "name a GAME"),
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
    again = printed(command(f"play {game} --against run --save game.json"), "Go on with")
    command(f"play {game} --resume game.json --against greedy", fails="has changed since game.json")
    retrain("run")
    command(f"play {game} --resume game.json")  # with the checkpoint that began the game
    command("", *again)
    assert again[-2:] == ["--against", "run"] and Replay.load("game.json").agents[1] == "run"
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
    flags = ["--same-agents", "--hints", "thief", "--against", "own_rival:act", "greedy", "greedy"]
    again = printed(command("play labors --players 4", "--save=-my game", *flags), "Go on with")
    assert again == ["play", "--resume", "./-my game", *flags]
    answer(monkeypatch, "h\n")
    screen = command("", *again)
    assert "thief would choose" in screen and printed(screen, "Go on with") == again


def test_an_opponents_error_leaves_the_command_that_resumes(command, monkeypatch):
    Path("fragile.py").write_text(
        "from web_support import Passer\n"
        "class Bot(Passer):\n"
        "    def choose(self, decisions):\n"
        "        assert decisions.view(0)['turn'] == 1\n"
        "        return super().choose(decisions)\n"
    )
    answer(monkeypatch, "1\n" * 9)
    screen = command("play labors --seed 1 --against fragile:Bot", fails="AssertionError")
    assert printed(screen, "Go on with")[-2:] == ["--against", "fragile:Bot"]


def test_a_resumed_game_tells_all_since_the_last_decision(command, monkeypatch):
    with started(Setup("brothers", players=9), ["greedy"], "greedy", seed=1) as game:
        news = []
        while len(news) <= 20:
            before = len(game.env.log("player_0"))
            news = make_moves(game, 1).env().log("player_0")[before:]
    answer(monkeypatch, "")
    screen = command("play --resume brothers-1.json")
    assert "\n".join(["", "", *news, ""]) in screen
    assert f"{game.env.scene('player_0').tabletop().question()}\n1. " in screen


def test_the_end_says_who_won_shows_the_secrets_and_offers_a_review(command, monkeypatch):
    answer(monkeypatch, "1\n" * 500)
    screen = command("play brothers --players 3 --seed 2 --set brothers=2 --hints greedy")
    env = Replay.load("brothers-1.json").env()
    assert ("You win" in screen, "You lose" in screen) == (
        env.rewards["player_0"] == 1,
        env.rewards["player_0"] == 0,
    )
    assert "is the last one alive" in screen
    for seat in env.possible_agents:
        row = screen.rpartition(f"  {seat}: ")[2].splitlines()[0].partition("; Favorites ")[2]
        assert all(name.title() in row.split(";")[0] for name in env.view(seat)["favorites"])
    command("", *printed(screen, "Review it with"))
    assert Path("brothers-1.html").exists()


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
        with resumed(saved_attack(tmp_path / card, card), [Slow()], "greedy") as game:
            before = clock.now
            game.move(game.choices()["kill:ivan"])
            waits.append(clock.now - before)
            passes.append(len(game.env.actions))
    assert passes[0] == passes[1] + 2 and waits[0] == pytest.approx(waits[1])
