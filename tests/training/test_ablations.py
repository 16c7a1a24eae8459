"""Each combination is trained with each seed, and compared with the first."""

import json
from pathlib import Path

import pytest

import twelve
from twelve import plots
from twelve.analysis import load_metrics
from twelve.training.ablations import combinations
from twelve.training.config.schema import TrainConfig
from twelve.training.loop import Loop

TINY = """
game: brothers
players: 3
options: {brothers: 3, max_turns: 30}
steps: 64
network: {width: 4}
ppo: {num_envs: 8, n_steps: 4}
evaluation: {every: 32, games: 3, final_games: 6}
"""
LINE = "train tiny.yaml --seeds 0 1 --workers 1 --vary ppo.gamma=0.9,0.99 --vary players=3,2"


@pytest.fixture(autouse=True)
def tiny(command):
    Path("tiny.yaml").write_text(TINY)


def test_an_ablation_resumes_and_ends_with_a_table_against_the_first(command, monkeypatch):
    begin, begun = Loop.begin, []

    def interrupted(loop):
        begun.append(loop.folder)
        if len(begun) == 4:
            raise KeyboardInterrupt
        begin(loop)

    monkeypatch.setattr(Loop, "begin", interrupted)
    vary = {"ppo.gamma": [0.9, 0.99], "players": [3, 2]}
    with pytest.raises(KeyboardInterrupt):
        twelve.run_ablation("tiny.yaml", "runs/tiny", vary, [0, 1], workers=1, show_progress=False)
    command(LINE, "--out", "runs/tiny", fails="add --resume")
    assert command(LINE, "--resume").count("Cannot tell whether") == 2 and len(begun) == 9
    rows = json.loads(command(LINE, "--resume", "--json"))["combinations"]
    assert rows[0]["combination"] == "ppo.gamma=0.9,players=3"
    for first, row, players in zip(rows[:2], rows[2:], (3, 2), strict=True):
        assert first["difference"] is None and first["verdict"] is None
        assert first["setup"] == row["setup"] and f"{players} players" in row["setup"]
        assert row["difference"] == pytest.approx(row["win_rate"] - first["win_rate"])
    metrics = load_metrics("runs/tiny")
    assert (metrics["ppo.gamma"] == metrics["gamma"]).all() and set(metrics["players"]) == {2, 3}
    assert metrics.groupby("config")["seed"].nunique().tolist() == [2] * 4
    assert len(plots.learning_curve(metrics).collections) == 4
    folders = sorted(Path("runs/tiny").glob("players=2*"))
    command(
        "evaluate brothers --players 2 --games 2", folders[0], "greedy", "--compare", folders[1]
    )


def test_one_seed_of_each_settles_nothing():
    table = twelve.run_ablation(
        "tiny.yaml", "out", {"league": [None, {"pool": 1}]}, workers=1, show_progress=False
    )
    assert "from one run of each" in table["verdict"].iloc[1]
    assert load_metrics("out")["league"].nunique(dropna=False) == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("ppo.gamma=0.9,1.5", "ppo.gamma: Input should be less"),
        ("ppo.gama=0.9,0.8", "did you mean 'gamma'"),
        ("ppo.gamma=0.9,0.90", "the same config"),
        ("ppo.gamma", "takes KEY=A,B"),
        ("ppo.gamma=0.9 --vary ppo.gamma=0.8", "once for each key"),
        ("ppo.gamma=0.9,0.8 --set ppo.gamma=0.7", "both set and varied"),
        ("steps=32,64 --steps 32", "both set and varied"),
        ("seed=0,1", "cannot be varied"),
        ("opponents=greedy,nobody", "unknown agent"),
        ("network.belief=false,true --set network.kind=flat", "is for the scorer"),
        ("lookahead.gamma=0.98,0.5", "no use for the key"),
    ],
)
def test_a_bad_value_is_refused_before_anything_trains(words, message, command):
    command(f"train tiny.yaml --out out --vary {words}", fails=message)
    assert not Path("out").exists()


def test_different_tables_get_no_verdict(command):
    text = command("train tiny.yaml --seeds 0 1 --workers 1 --vary options.favorites=1,2")
    assert "better" not in text and "Cannot tell" not in text
    heading, _, first, second = text.splitlines()
    assert "players" not in heading and "favorites=1" in first and "favorites=2" in second


def test_checking_a_grid_reads_each_config_a_fixed_number_of_times(monkeypatch):
    dumps, dump = [], TrainConfig.model_dump
    monkeypatch.setattr(TrainConfig, "model_dump", lambda *a, **k: dumps.append(1) or dump(*a, **k))
    combinations("tiny.yaml", {"steps": range(1, 61)}, [])
    assert len(dumps) <= 2 * 60
