"""Work on a Ray cluster of two nodes, one of which dies. `make cluster` runs this, on Linux.

The head has no cores to offer, so all work goes to the second node, which cannot see our folders.
"""

import json
import secrets
import socket
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import python, wait_for
from pandas.testing import assert_frame_equal

import twelve
from twelve.analysis import load_metrics

ADDRESS = "127.0.0.1:6379"
RAY_START = [str(Path(sys.executable).with_name("ray")), "start", "--block"]
# Killing this command kills every process of the node at once, as a power cut does.
MACHINE = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]

MINE = """
import os
import numpy as np
import twelve
from twelve.training.selfplay.learner import SelfPlayLearner


class Dice(twelve.Agent):
    def choose(self, decisions):
        masks = decisions.action_mask
        return (masks * (1 + np.random.rand(*masks.shape))).argmax(1)


class Witnessed(SelfPlayLearner):
    keys = (*SelfPlayLearner.keys, "settings")

    def update(self, step, league):
        assert not os.path.exists(self.config.settings["hidden"])
        with open(self.config.settings["witness"], "a") as file:
            print(self.config.ppo.gamma, self.config.seed, step, file=file)
        return super().update(step, league)
"""


def stop(process):
    process.kill()
    process.wait()


@pytest.fixture(scope="module")
def head(tmp_path_factory):
    interfaces = {name for _, name in socket.if_nameindex()}
    assert interfaces == {"lo"}, "`ray start` asks cloud metadata addresses; use `make cluster`"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        options = ["--head", "--port=6379", "--num-cpus=0", "--include-dashboard=false"]
        process = subprocess.Popen([*MACHINE, *RAY_START, *options], cwd="/")
        wait_for(lambda: socket.socket().connect_ex(("127.0.0.1", 6379)) == 0, process)
        yield
        stop(process)


@pytest.fixture
def work(tmp_path, monkeypatch):
    (folder := tmp_path / "work").mkdir()
    (folder / "mine.py").write_text(MINE)
    monkeypatch.chdir(folder)
    return folder


@contextmanager
def second_node(hidden):
    covered = ["sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', hidden]
    options = [f"--address={ADDRESS}", "--node-ip-address=127.0.0.2", "--num-cpus=2"]
    node = subprocess.Popen([*MACHINE, *covered, *RAY_START, *options], cwd="/")
    try:
        yield node
    finally:
        stop(node)


def run_through_a_death(line, work, is_under_way):
    """Kill the node once `is_under_way`, and give the command another to finish on."""
    line = [sys.executable, "-m", "twelve", *line.split(), "--ray", ADDRESS]
    with (work / "output").open("w") as output:
        command = subprocess.Popen(line, stdout=output)
    try:
        with second_node(work) as node:
            wait_for(lambda: is_under_way() or command.poll() is not None, node)
        assert command.poll() is None, "it ended before its node died"
        with second_node(work):
            assert command.wait(timeout=600) == 0
    finally:
        stop(command)
    return (work / "output").read_text()


def has_games(folder):
    return lambda: len(list(Path(folder).rglob("*.parquet"))) >= 3


def test_a_tournament_equals_a_local_one(head, work):
    Path("cup.yaml").write_text("game: brothers\nagents: [mine:Dice, champion]\ngames: 400\n")
    run_through_a_death("tournament cup.yaml --out far", work, has_games("far"))
    python("-m", "twelve", "tournament", "cup.yaml", "--out", "near", "--workers", 1)
    far, near = map(twelve.Standings, ("far", "near"))
    assert_frame_equal(far.games(), near.games())


def test_a_benchmark_equals_a_local_one(head, work):
    line = "benchmark brothers mine:Dice --games 200 --json"
    far = run_through_a_death(f"{line} --out far", work, has_games("far"))
    assert json.loads(far) == json.loads(python("-m", "twelve", *line.split()).stdout)


def test_an_ablation_loses_no_more_than_its_checkpoint_interval(head, work):
    witness = work.with_name("witness")
    witness.touch()
    config = {
        "game": "brothers",
        "learner": "mine:Witnessed",
        "settings": {"witness": str(witness), "hidden": str(work / "mine.py")},
        "steps": 200_000,
        "checkpoint_seconds": 0,  # so the interval is one update
        "network": {"kind": "entities", "width": 24},
        "ppo": {"num_envs": 256},
        "evaluation": {"games": 40, "final_games": 40},
    }
    Path("tiny.yaml").write_text(json.dumps(config))
    line = "train tiny.yaml --seeds 0 1 --vary ppo.gamma=0.9,0.99 --out far"
    table = run_through_a_death(line, work, lambda: witness.read_text().count("\n") >= 12)
    assert "0.99" in table
    begun = Counter(tuple(row.split()[:2]) for row in witness.read_text().splitlines())
    runs = load_metrics("far").groupby(["ppo.gamma", "seed"])["step"]
    assert len(runs) == 4
    for (gamma, seed), steps in runs:
        assert steps.is_monotonic_increasing and steps.is_unique and steps.max() >= config["steps"]
        assert 0 <= begun[str(gamma), str(seed)] - len(steps) <= 1
