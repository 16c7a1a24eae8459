import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import CHAMPIONS, python, wait_for

import twelve
from twelve.evaluation.tournament.running import run_tournament
from twelve.evaluation.tournament.standings import Standings

# A user's agent that kills its worker, once, if it finds the file `fuse`.
FRAGILE = """
import os, pathlib, signal
FUSE = pathlib.Path({fuse!r})
def act(observation, mask):
    if FUSE.exists() and "ray" in __import__("sys").modules:
        FUSE.unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    return mask.argmax()
act = (lambda inner: lambda *seen: inner(*seen))(act)
"""


def run(folder, workers=1, **config):
    return run_tournament(
        {"game": "labors", "games": 200, **config}, folder, workers, show_progress=False
    )


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder, "games").iterdir()}


def test_rows_tables_and_ratings_agree(tmp_path):
    standings = run(tmp_path, agents=["random", "thief"], players=[2, 3], record=True)
    games = standings.games()
    assert len(games) == 6 * 200 * 2 + 9 * 201 * 3
    thief = games.query("players == 3 and focal == 'thief' and field == 'greedy' and is_focal")
    assert standings.leaderboard(3).loc["thief", "win_rate"] == pytest.approx(
        thief["reward"].mean()
    )
    assert standings.cross_play(3).loc["thief", "greedy"] == pytest.approx(thief["reward"].mean())
    assert standings.cross_play(2).loc["greedy", "thief"] + standings.cross_play(2).loc[
        "thief", "greedy"
    ] == pytest.approx(1)
    ratings = standings.ratings()
    assert ratings.index[-1] == "random" and ratings.abs().max().max() < 2000
    assert (ratings["low"] <= ratings["rating"]).all() and (
        ratings["rating"] <= ratings["high"]
    ).all()
    assert standings.outcomes().loc[(2, "random", "random"), "truncated"] == 200
    replay = next(each for each in standings.replays() if "thief" in each.agents)
    assert replay.env().rewards[f"player_{replay.agents.index('thief')}"] == 1


def test_brothers_is_ranked_in_a_field_and_shows_who_helps_whom(tmp_path):
    standings = run(tmp_path, game="brothers", agents=["random"], games=800)
    assert list(standings.leaderboard().index) == ["greedy", "random"]
    assert (
        standings.help_matrix().loc["greedy", "greedy"]
        == 0
        < standings.help_matrix().loc["random", "greedy"]
    )
    assert "Elo" not in str(standings)
    with pytest.raises(twelve.TwelveError, match="not zero-sum"):
        standings.ratings()


def test_a_folder_of_another_config_or_policy_is_left_alone(tmp_path):
    policy = shutil.copytree(CHAMPIONS / "labors-2", tmp_path / "policy")
    config = {"agents": [str(policy)], "games": 4}
    run(tmp_path / "out", **config)
    before = contents(tmp_path / "out")
    with pytest.raises(twelve.TwelveError, match=r"config\.seed was 0 and is now 1"):
        run(tmp_path / "out", seed=1, **config)
    shutil.copytree(CHAMPIONS / "labors-4", policy, dirs_exist_ok=True)
    with pytest.raises(twelve.TwelveError, match="weights"):
        run(tmp_path / "out", **config)
    with pytest.raises(twelve.TwelveError, match="is not empty"):
        run(policy, **config)
    assert contents(tmp_path / "out") == before


def test_results_are_identical_on_any_back_end_even_when_a_ray_worker_is_killed(tmp_path):
    (tmp_path / "mine.py").write_text(FRAGILE.format(fuse=str(tmp_path / "fuse")))
    shutil.copytree(CHAMPIONS / "labors-2", tmp_path / "policy")
    (tmp_path / "t.yaml").write_text(
        "game: labors\nagents: [policy, 'mine:act']\ngames: 20\noptions: {max_turns: 300}"
    )
    (tmp_path / "fuse").touch()
    ways = {"one": ["--workers", 1], "three": ["--workers", 3], "ray": ["--ray", "local"]}
    tables = {
        python("-m", "twelve", "tournament", "t.yaml", "--out", out, *way, cwd=tmp_path).stdout
        for out, way in ways.items()
    }
    assert not (tmp_path / "fuse").exists()
    assert len(tables) == 1 and contents(tmp_path / "one") == contents(
        tmp_path / "three"
    ) == contents(tmp_path / "ray")


def test_ray_workers_need_no_files(tmp_path):
    """The agent's module and the policy are deleted before any worker starts."""
    (tmp_path / "mine.py").write_text("def act(observation, mask):\n    return mask.argmax()\n")
    shutil.copytree(CHAMPIONS / "labors-2", tmp_path / "policy")
    script = """
import os, shutil, twelve, twelve.evaluation.results.playing as t
run_tasks = t.run_tasks
t.run_tasks = lambda *a: (os.remove("mine.py"), shutil.rmtree("policy"), run_tasks(*a))[-1]
config = {"game": "labors", "agents": ["policy", "mine:act"], "games": 2}
print(len(twelve.run_tournament(config, "out", ray="local").games()))
"""
    assert python("-c", script, cwd=tmp_path).stdout.split()[-1] == "24"


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_tournament_resumes(stop, tmp_path):
    config = {"agents": ["greedy"], "games": 40_000, "options": {"labors": 6}}
    (tmp_path / "t.yaml").write_text(str({"game": "labors", **config}))
    process = subprocess.Popen(
        [sys.executable, "-m", "twelve", "tournament", "t.yaml", "--out", "out"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
    )
    wait_for(lambda: len(list(tmp_path.glob("out/games/*.parquet"))) >= 2, process)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=60)[1]  # returns once no worker is left
    kept = {file: file.stat().st_mtime_ns for file in tmp_path.glob("out/games/*.parquet")}
    with pytest.raises(twelve.TwelveError, match="unfinished"):
        Standings(tmp_path / "out")
    pd.testing.assert_frame_equal(
        run(tmp_path / "out", **config).games(), run(tmp_path / "whole", **config).games()
    )
    assert all(file.stat().st_mtime_ns == stamp for file, stamp in kept.items())


@pytest.mark.parametrize("game", ["Brothers", "chess"])
def test_an_unknown_game_is_named(game, command):
    Path("cup.yaml").write_text(f"game: {game}\nagents: [greedy]")
    command("tournament cup.yaml", fails=f"unknown game '{game}'; choose from")
