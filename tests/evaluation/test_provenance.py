"""A benchmark result claims no more about an agent's training than its policy records."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import RELEASED

import twelve
from twelve.analysis import load_metrics
from twelve.evaluation.benchmark import results
from twelve.evaluation.benchmark.suite import FOLDER, opponent

TINY = """
game: brothers
steps: 32
ppo: {num_envs: 4, n_steps: 4}
network: {width: 4}
options: {max_turns: 9}
evaluation: {every: 16, games: 2, final_games: 2}
"""


@pytest.fixture(autouse=True)
def tiny(command):
    Path("tiny.yaml").write_text(TINY)


def train(folder, *changes, **values):
    return twelve.train(twelve.load_config("tiny.yaml", *changes, **values), folder, False, False)


def recorded(agent):
    """Return the decisions, the track and the mark of a held-out opponent."""
    (result,) = twelve.run_benchmark("brothers", agent, games=1).results
    (run,) = result["seeds"]
    assert result["used_held_out"] is run["used_held_out"]
    return run["decisions"], run["track"], run["used_held_out"]


def own_steps(folder):
    return json.loads(Path(folder, "policy.json").read_text())["steps"]


def test_a_folder_of_seeds_has_its_training(command):
    command("train tiny.yaml --out fair --seeds 0 1 --workers 1 --set network.kind=flat")
    (fair,) = twelve.run_benchmark("brothers", "fair", games=1, transfer=True).results
    for run in fair["seeds"]:
        assert run["decisions"] == own_steps(run["agent"]) and run["track"] == "10M"
        assert [step for step, _ in run["curve"]] == [16, 32]
    assert fair["used_held_out"] is False
    assert "flat network for 4 players" in fair["scenarios"]["two-players"]["cannot_play"]


def test_the_mark_goes_wherever_the_weights_go(monkeypatch, tmp_path):
    train("runs/a", opponents="schemer")
    train("runs/b", initial_policy="runs/a")
    train("pupil", warm_start={"teacher": "runs/b", "decisions": 1})
    shutil.rmtree("runs/a")
    Path("elsewhere").mkdir()
    for file in Path("runs/b").glob("policy.*"):
        shutil.copy(file, "elsewhere")
    monkeypatch.chdir("elsewhere")
    assert recorded(".") == recorded(twelve.agent(".", "brothers")) == (None, "open", True)
    assert recorded(tmp_path / "pupil")[1:] == ("open", True)
    assert "breaks the protocol" in str(twelve.run_benchmark("brothers", ".", games=1))


class Wrapper(twelve.Agent):
    def __init__(self, name):
        self.inner = twelve.agent(name, "brothers")

    def choose(self, decisions):
        return self.inner.act(decisions)


@pytest.mark.parametrize(
    "values",
    [
        {"opponents": opponent("staller")},
        {"opponents": f"{FOLDER}/opponents/reader:deterministic=true"},
        {"opponents": f"{FOLDER}/opponents/reader:search=6"},
        {"opponents": Wrapper("schemer")},
        {"evaluation": {"opponents": "schemer", "games": 2, "final_games": 2}},
    ],
    ids=["object", "deterministic", "search", "wrapped", "judge"],
)
def test_a_held_out_opponent_is_marked_in_any_guise(values):
    train("run", **values)
    assert recorded("run")[2] is True
    assert recorded(Wrapper("run"))[2] is True


def test_what_cannot_be_known_is_null():
    assert recorded(lambda observation, mask: mask.argmax()) == (None, None, None)
    assert recorded("greedy") == recorded("champion") == (None, None, False)
    Path("old").mkdir()
    for file in (RELEASED / "run").glob("policy.*"):
        shutil.copy(file, "old")
    train("heir", "initial_policy=old")
    assert recorded("old") == (None, None, None)
    assert recorded("heir") == (None, "open", None)


def test_a_borrowed_belief_is_a_trained_prior():
    train("plain")
    train("believer", "network.belief=true")
    assert recorded("plain")[1] == recorded("believer:search=6")[1] == "10M"
    assert recorded("plain:search=6")[1] == "open"


def test_the_count_is_the_policys_own_and_the_track_covers_the_whole_run(monkeypatch):
    train("run", steps=64)
    metrics = Path("run/metrics.jsonl")
    metrics.write_text(metrics.read_text().splitlines(True)[0])
    monkeypatch.setattr(results, "BUDGET", 48)
    assert recorded("run") == (own_steps("run"), "open", False)
    assert recorded("run/checkpoints/000000000032") == (32, "10M", False)


def test_a_run_of_the_first_release_tells_its_training():
    folder = shutil.copytree(RELEASED / "run", Path("run"))
    (run,) = twelve.run_benchmark("brothers", folder, games=1).results[0]["seeds"]
    assert (run["decisions"], run["track"]) == (own_steps("run"), "open")
    assert run["used_held_out"] is False and run["curve"]


def test_the_final_table_has_no_held_out_opponent():
    opponents = [match["results"][1]["agent"] for match in train("run")]
    assert opponents == ["random", "greedy", "bluffer", "hoarder"]


def test_the_report_says_why_the_worst_case_has_its_own_interval(command):
    report = command("benchmark brothers greedy --games 1 --workers 1")
    assert "differs from the scenario's own" in report


def test_a_damaged_transfer_folder_stops_the_benchmark(command):
    line = "benchmark brothers greedy --games 1 --transfer --workers 1 --out out"
    command(line)
    Path("out/two-players/match.json").write_text('{"format": "twel')
    command(line, fails="out/two-players/match.json is cut off")


def damage_the_seeds(how):
    if how == "backup":
        shutil.copytree("seeds/seed-0", "seeds/seed-0.bak")
    elif how == "copy":
        shutil.copytree("seeds/seed-0", "seeds/seed-7")
    elif how == "config":
        train("seeds/seed-7", "ppo.gamma=0.5", seed=7)
    else:
        train("seeds/seed-7", seed=7)
        for name in how.split():
            path = Path("seeds/seed-7", name)
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ("backup", "seeds/seed-0.bak is not one of the seeds"),
        ("copy", "seeds/seed-7 is not one of the seeds"),
        ("config", "seeds/seed-7 is not one of the seeds"),
        ("policy.json", "seeds/seed-7 lacks policy.json"),
        ("policy.safetensors", "seeds/seed-7 lacks policy.safetensors"),
        ("run.json", "seeds/seed-7 lacks run.json"),
        ("policy.json checkpoints", "seeds/seed-7 lacks policy.json"),
        ("run.json policy.json results.json", "unfinished runs: seeds/seed-7"),
    ],
)
def test_a_stray_or_incomplete_seed_is_refused_by_name(how, message, command):
    command("train tiny.yaml --out seeds --seeds 0 1 --workers 1")
    damage_the_seeds(how)
    command("evaluate brothers seeds greedy", fails=message)
    command("benchmark brothers seeds", fails=message)
    command("tournament tournament-brothers --set agents=seeds/seed-*", fails=message)
    if how in ("backup", "copy"):
        command("train tiny.yaml --out seeds --seeds 0 1 --resume", fails=message)
        with pytest.raises(twelve.TwelveError, match=message):
            load_metrics("seeds")
