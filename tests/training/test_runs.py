"""A run keeps its work, says what stopped it, and leaves the user's process as it was."""

import errno
import fcntl
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import python
from matplotlib.figure import Figure
from safetensors.numpy import load_file
from sb3_contrib import MaskablePPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import twelve
from twelve import plots
from twelve.analysis import load_metrics
from twelve.evaluation.matches import Match
from twelve.evaluation.statistics import Estimate
from twelve.support.folders import Manifest
from twelve.training import seeds
from twelve.training.config.loading import LoadedConfig
from twelve.training.exploit import exploit, exploiter_config
from twelve.training.folder.places import run_folder
from twelve.training.loop import Loop
from twelve.training.ppo.learner import PpoLearner
from twelve.training.runs import load_config, train

TINY = """
game: brothers
players: 3
options: {brothers: 4}
steps: 512
checkpoint_seconds: 0
network: {width: 8}
ppo: {num_envs: 16, n_steps: 8, batch_size: 128}
evaluation: {every: 256, games: 12, final_games: 12}
"""
TABLE = "brothers-v0, 3 players, brothers=4"


@pytest.fixture(autouse=True)
def tiny(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiny.yaml").write_text(TINY)


def run(folder, *changes):
    train(load_config("tiny.yaml", *changes), folder, show_progress=False)
    return Path(folder, "policy.safetensors").read_bytes()


def test_a_run_goes_on_from_its_initial_policy(command):
    Path("tiny.yaml").write_text(TINY.replace("network: {width: 8}", "warm_start:"))
    command(
        "train tiny.yaml --out run --set initial_policy=champion-v1 --set ppo.learning_rate=1e-9"
    )
    weights = load_file("run/policy.safetensors")
    for name, array in twelve.agent("champion-v1", "brothers", 3).weights.items():
        assert weights[name] == pytest.approx(array, abs=1e-6)


@pytest.mark.parametrize("steps", [250, 384, 500])
def test_a_length_that_was_raised_by_mistake_can_be_lowered(steps, command, monkeypatch):
    command("train tiny.yaml --steps 250")
    update, reached = Loop.update, max(256, steps // 128 * 128)

    def interrupted(loop):
        if loop.progress.step >= reached:
            raise KeyboardInterrupt
        return update(loop)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Loop, "update", interrupted)
        train(load_config("tiny.yaml", "steps=2e10"), "runs/tiny", resume=True, show_progress=False)
    assert TABLE in command(f"train tiny.yaml --resume --steps {steps}")
    last = -(-steps // 128) * 128
    assert load_metrics("runs")["step"].max() == last
    assert Path(f"runs/tiny/checkpoints/{last:012d}").exists()


def test_where_a_run_goes_is_no_part_of_its_meaning(command):
    command("train tiny.yaml --steps 128")
    places = "--set device=cpu --set threads=2 --set checkpoint_seconds=9"
    command(f"train tiny.yaml --resume --steps 256 {places}")
    assert [folder.name for folder in Path("runs").iterdir()] == ["tiny"]
    assert load_config("runs/tiny/config.yaml").device == "cpu"
    run("alike/a", "steps=128"), run("alike/b", "steps=128", "seed=1", "device=cpu")
    assert load_metrics("alike")["config"].nunique() == 1


def test_an_extension_that_wins_no_more_names_the_step_of_the_policy(command, monkeypatch, capsys):
    command("train tiny.yaml --out run --steps 256")
    monkeypatch.setattr(Match, "win_rate", lambda self, index=0: Estimate(-1.0, -1.0, -1.0))
    train(load_config("tiny.yaml"), "run", resume=True, show_progress=False)
    assert "is from step 256: no later one won more" in capsys.readouterr().err
    assert "the policy from step 256" in command("train tiny.yaml --out run --resume")
    assert (
        json.loads(command("train tiny.yaml --out run --resume --json"))["runs"][0]["policy_step"]
        == 256
    )


def test_a_packed_run_or_a_part_of_one_is_told_what_to_name(command):
    run("run", "steps=128")
    for kind, advice in (("zip", "unzip it"), ("gztar", "unpacked")):
        archive = shutil.make_archive("packed", kind, base_dir="run")
        command("evaluate brothers", archive, "greedy", fails=advice)
    command("evaluate brothers run/policy.safetensors greedy", fails="name its folder, run")


@pytest.mark.parametrize("name", ["policy.safetensors", "resume.safetensors"])
def test_a_zeroed_block_of_weights_is_noticed(name, command):
    run("run", "steps=128")
    content = Path("run", name).read_bytes()
    Path("run", name).write_bytes(content[:-512] + bytes(512))
    line = (
        "evaluate brothers run greedy" if "policy" in name else "train tiny.yaml --out run --resume"
    )
    command(line, fails="does not match its checksum")


def test_results_name_their_table(command):
    assert TABLE in command("train tiny.yaml --out run")
    line = (
        "exploit brothers run --out best --resume --steps 128 --games 12 --workers 1 "
        "--set players=3 "
        "--set options.brothers=4 --set ppo.num_envs=4 --set ppo.batch_size=128 "
        "--set evaluation.games=12 --set evaluation.final_games=12"
    )
    assert TABLE in command(line)
    for text in (command(line, "--json"), Path("run/results.json").read_text()):
        result = json.loads(text)
        assert (result["game"], result["env_version"], result["players"]) == ("brothers", 0, 3)
        assert result["options"]["brothers"] == 4


def test_more_steps_extend_a_run_even_if_that_is_interrupted(command, monkeypatch, capsys):
    command("train tiny.yaml --steps 256")
    folder = Path("runs/tiny")
    results, rows = ((folder / name).read_text() for name in ("results.json", "metrics.jsonl"))

    def interrupt(*_):
        raise KeyboardInterrupt

    for place, name in ((Manifest, "save"), (Loop, "update")):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(place, name, interrupt)
            train(load_config("tiny.yaml"), folder, resume=True, show_progress=False)
        assert not (folder / "results.json").exists()
    assert "at step 256 learning_rate is 0.00155, not 0.0001" in capsys.readouterr().err
    command("train tiny.yaml --resume --steps 128", fails="to resume it, give --steps 512")
    command("train tiny.yaml --resume --steps 640")
    assert (folder / "results-256.json").read_text() == results
    assert (folder / "metrics.jsonl").read_text().startswith(rows)
    assert load_metrics("runs")["step"].tolist() == [128, 256, 384, 512, 640]
    assert load_file(folder / "resume.safetensors")["optimizer/0/step"] == 5
    assert load_config(folder / "config.yaml").steps == 640


def test_seeds_are_extended_together(command, monkeypatch):
    monkeypatch.setattr(seeds, "core_count", lambda: 1)
    command("train tiny.yaml --seeds 0 1 --steps 128")
    command("train tiny.yaml --seeds 0 --steps 256 --resume", fails="add 1 to --seeds")
    command("train tiny.yaml --seeds 0 1 --steps 256 --resume")
    assert load_metrics("runs")["step"].tolist() == [128, 256] * 2
    command("train tiny.yaml --seeds 0 1 --steps 128 --resume", fails="give --steps 256")


def test_a_run_refuses_an_agent_that_has_changed(command, monkeypatch):
    monkeypatch.setattr(seeds, "core_count", lambda: 1)
    run("frozen", "steps=128"), run("other", "steps=128", "seed=1")
    aimed = "exploit brothers frozen --config tiny.yaml --games 6 --workers 1 --json"
    lines = [aimed, "train tiny.yaml --seeds 0 --set opponents=frozen"]
    command(f"{lines[1]} --steps 128 --resume")
    command(f"{aimed} --steps 128")
    report = json.loads(command(f"{aimed} --steps 256 --resume"))
    identity = twelve.agent("frozen", "brothers").identity()
    assert (report["steps"], report["identities"]["frozen"]) == (256, identity)
    results = json.loads(Path("runs/exploit-brothers/results.json").read_text())
    assert results["identities"] == {"frozen": identity}
    shutil.copy("other/policy.safetensors", "frozen")
    for line in lines:
        command(f"{line} --steps 256 --resume", fails="'frozen' has changed since runs/")
    command(f"{aimed} --games 0 --out never", fails="games must be")
    assert not Path("never").exists()


@dataclass
class Recaller(twelve.Agent):
    """It has no hash, and fails if its memory is not that of one game and seat."""

    name: str = "current"

    def choose(self, decisions):
        for index, memory in enumerate(decisions.memory):
            events = decisions.events(index)
            assert memory.setdefault("events", events) is events
        return decisions.sample(decisions.action_mask)


def test_objects_take_every_part_in_a_run():
    mine, twin = Recaller(), Recaller("league:past-0")
    env = twelve.vec_env("brothers", 2, 3, brothers=4)
    model = MaskablePPO("MlpPolicy", env, policy_kwargs={"net_arch": []})
    config = load_config(
        "tiny.yaml",
        "options.max_turns=20",
        steps=256,
        opponents=[mine, twin, model, "greedy"],
        warm_start={"teacher": mine, "decisions": 1024},
        league={"snapshot_every": 128},
        evaluation={"opponents": [mine, model], "games": 3, "final_games": 3},
    )
    train(config, "run", show_progress=False)
    assert {"win_rate/<current>", "win_rate/<MaskablePPO>"} <= set(load_metrics("run"))
    names = [
        each.name
        for each in Loop(PpoLearner(config, LoadedConfig(config).agents()), None).league.agents()
    ]
    assert len(set(names)) == len(names)
    with pytest.raises(twelve.TwelveError, match="<current> was a Python object"):
        train(load_config("run/config.yaml"), "run", resume=True)
    aimed = exploiter_config("brothers", model, "warm_start.decisions=1", base="tiny.yaml", steps=1)
    report = exploit(aimed, "best", show_progress=False, games=3)
    assert report["identities"]["frozen"] == twelve.agent(model, "brothers", 3).identity()


def test_the_margin_is_learned_from_and_the_win_is_judged():
    changes = "game=labors", "options={reward: margin, max_turns: 9}", "steps=128"
    config = load_config("tiny.yaml", *changes)
    assert PpoLearner(config, LoadedConfig(config).agents()).env.setup.reward == "margin"
    run("run", *changes)
    assert "reward" not in json.loads(Path("run/results.json").read_text())["options"]
    with pytest.raises(twelve.TwelveError, match="see the key shaping"):
        load_config("labors", "options.reward=shaped")


def test_a_judge_named_twice_counts_twice():
    run("run", "evaluation.opponents=[random, random, greedy]", "evaluation.games=90")
    last = load_metrics("run").iloc[-1]
    assert last["win_rate/random"] != last["win_rate/greedy"]
    assert 3 * last["win_rate"] == pytest.approx(
        2 * last["win_rate/random"] + last["win_rate/greedy"]
    )


def test_metrics_name_their_run_and_only_seeds_are_averaged():
    run("all/slow")
    run("all/sweep/seed-0", "ppo.learning_rate=0.01")
    run("all/sweep/seed-1", "ppo.learning_rate=0.01", "seed=1")
    metrics = load_metrics("all")
    assert list(metrics["run"].unique()) == ["slow", "sweep/seed-0", "sweep/seed-1"]
    assert set(load_metrics("all/slow")["run"]) == {"slow"}
    lines = plots.learning_curve(metrics, "learning_rate", axes=Figure().subplots()).lines
    assert {line.get_label(): line.get_ydata()[0] for line in lines} == {
        "slow": 0.003,
        "sweep": 0.01,
    }
    board = EventAccumulator("all/slow/tensorboard").Reload()
    assert [(each.step, each.value) for each in board.Scalars("shaping")] == [
        (step, 1) for step in (128, 256, 384, 512)
    ]


def test_a_tilde_is_the_home_folder(command, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    Path("home").mkdir()
    shutil.move("tiny.yaml", "home")
    command("train ~/tiny.yaml --out=~/one")
    train(load_config("~/tiny.yaml"), "~/two", show_progress=False)
    assert set(load_metrics("~")["run"]) == {"one", "two"} and not Path("~").exists()
    command("train ~no-such-user/tiny.yaml", fails="no config file")


def test_runs_that_start_together_get_a_folder_each_and_find_it_again():
    configs = [load_config("tiny.yaml", seed=seed) for seed in (1, 2)]
    with (
        run_folder(None, "tiny", configs[0], resume=False) as first,
        run_folder(None, "tiny", configs[1], resume=False) as second,
    ):
        assert (first, second) == (Path("runs/tiny"), Path("runs/tiny-2"))
        run(first, "seed=1"), run(second, "seed=2")
    for config, folder in zip(configs, (first, second), strict=True):
        with run_folder(None, "tiny", config, resume=True) as found:
            assert found == folder


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_lock_left_by_another_node_says_how_to_go_on(code, command, monkeypatch):
    with (
        Manifest(Path("held"), "run", 1).claim({}),
        pytest.raises(twelve.TwelveError, match=r"using held$"),
    ):
        Manifest(Path("held"), "run", 1).claim({}).__enter__()

    def no_flock(*_):
        raise OSError(code, "No locks here")

    monkeypatch.setattr(fcntl, "flock", no_flock)
    with (
        Manifest(Path("held"), "run", 1).claim({}),
        pytest.raises(twelve.TwelveError, match="using held, or was killed"),
    ):
        Manifest(Path("held"), "run", 1).claim({}).__enter__()
    Path("run").mkdir()
    Path("run/.lock").write_text("4321\nanother-node\n")
    command("train tiny.yaml --out run --resume", fails="If it no longer runs, remove run/.lock")
    Path("run/.lock").unlink()
    assert TABLE in command("train tiny.yaml --out run --resume")


def test_divergence_is_named_and_the_last_good_checkpoint_is_kept(command):
    rising = "--set ppo.final_learning_rate=1e9 --set evaluation.every=128"
    command(f"train tiny.yaml --out run {rising}", fails="diverged after step 128")
    assert max(abs(each).max() for each in load_file("run/resume.safetensors").values()) < 100
    assert twelve.agent("run", "brothers", 3).network.width == 8
    command("train tiny.yaml --set ppo.learning_rate=1e9", fails="lower ppo.learning_rate")


def test_too_little_memory_gets_one_line(command, monkeypatch):
    monkeypatch.setattr("twelve.training.policy_gradient.memory_limit", lambda: 10**9)
    command("train labors --set ppo.n_steps=4096", fails="there are 1.0 GB; lower ppo.num_envs")
    assert not Path("runs").exists()
    monkeypatch.setattr(MaskablePPO, "train", lambda _: torch.empty(2**55))
    command("train tiny.yaml", fails="out of memory: lower ppo.batch_size")


@pytest.mark.parametrize("file", ["resume.safetensors", "tensorboard"])
def test_a_disk_that_fills_gets_one_line_and_loses_nothing(command, monkeypatch, file):
    """A limit on the size of files stands in for the disk, from the third update on."""
    update, limits = Loop.update, resource.getrlimit(resource.RLIMIT_FSIZE)

    def update_and_fill(self):
        if self.progress.step == 256:
            size = 100 if file == "tensorboard" else 5000
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        return update(self)

    with monkeypatch.context() as patch:
        patch.setattr(Loop, "update", update_and_fill)
        try:
            command("train tiny.yaml --out run", fails=f"run/{file}")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(Path("run").glob(".*.partial"))
    kept = Path("run/metrics.jsonl").read_text().splitlines()[:2]
    command("train tiny.yaml --out run --resume")
    assert Path("run/metrics.jsonl").read_text().splitlines()[:2] == kept
    assert load_metrics("run")["step"].tolist() == [128, 256, 384, 512]


def process_state():
    generators = random.getstate(), str(np.random.get_state()), torch.get_rng_state().tolist()  # noqa: NPY002
    return generators, torch.get_num_threads(), dict(os.environ), list(sys.path), sys.stdout


def test_training_neither_changes_nor_depends_on_the_process():
    Path("my_first.py").write_text("def act(observation, mask):\n    return mask.argmax()\n")
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        before = process_state()
        weights = run("one", "opponents=my_first:act")
        assert process_state() == before
        with pytest.raises(twelve.TwelveError, match="diverged"):
            run("failed", "ppo.learning_rate=1e9")
        assert process_state() == before
    finally:
        torch.set_num_threads(threads)
    torch.rand(1), random.random(), np.random.random()  # noqa: NPY002
    with torch.no_grad():
        assert run("two", "opponents=my_first:act") == weights


INTERRUPTER = """
import os, signal, sys
def interrupt(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        os.kill(os.getpid(), signal.SIGINT)
sys.addaudithook(interrupt)
"""


@pytest.mark.parametrize(
    ("start", "module"),
    [("-m twelve", "gymnasium"), ("bin/twelve", "numpy"), ("-m twelve", "pydantic")],
)
def test_ctrl_c_during_the_imports_gets_one_line(start, module, tmp_path):
    Path("bin").mkdir()
    Path("bin/twelve").write_text("from twelve.cli import main\nraise SystemExit(main())")
    Path("sitecustomize.py").write_text(INTERRUPTER.format(module=module))
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    line = [sys.executable, *start.split(), "train", "tiny.yaml"]
    done = subprocess.run(
        line, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.strip()) == (128 + signal.SIGINT, "twelve: interrupted")


def test_importing_leaves_another_program_its_ctrl_c():
    Path("mine").mkdir()
    Path("mine/__init__.py").write_text("import twelve")
    Path("mine/__main__.py").write_text("import signal; print(signal.getsignal(signal.SIGINT))")
    assert "default_int_handler" in python("-m", "mine", "twelve").stdout
