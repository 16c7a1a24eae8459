import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import ROOT, wait_for
from safetensors.numpy import load_file
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback

import twelve
from twelve.analysis import load_metrics
from twelve.envs.observing import observe_rows
from twelve.evaluation.tournament.running import run_tournament
from twelve.support.configuration import SHIPPED, read_mapping
from twelve.training.config.loading import LoadedConfig
from twelve.training.config.schema import TrainConfig
from twelve.training.folder import checkpoint
from twelve.training.loop import Loop
from twelve.training.ppo.learner import PpoLearner
from twelve.training.runs import load_config, train

TINY = """
game: brothers
players: 3
options: {brothers: 4}
steps: 2048
threads: 1
checkpoint_seconds: 0
warm_start: {decisions: 1000}
league: {snapshot_every: 512, pool: 2}
network: {width: 16, critic: state}
ppo: {num_envs: 16, n_steps: 16, batch_size: 128}
shaping: {final_weight: 0, final_gamma: 1}
evaluation: {every: 1024, games: 12, final_games: 12}
"""


@pytest.fixture
def tiny(tmp_path):
    (tmp_path / "tiny.yaml").write_text(TINY)
    return tmp_path / "tiny.yaml"


def loop_for(*arguments):
    config = load_config(*arguments)
    loop = Loop(PpoLearner(config, LoadedConfig(config).agents()), Path("unused"))
    loop.begin()
    return loop


def test_a_run_folder_holds_the_whole_run_and_is_never_overwritten(command, tiny):
    table = command("train tiny.yaml")
    assert [line.split()[0] for line in table.splitlines()[2:]] == [
        "random",
        "greedy",
        "bluffer",
        "hoarder",
    ]
    folder = Path("runs/tiny")
    assert load_config(folder / "config.yaml") == load_config(tiny)
    assert json.loads((folder / "run.json").read_text())["versions"]["torch"] == torch.__version__
    assert list(folder.glob("tensorboard/events*")) and len(list(folder.glob("checkpoints/*"))) == 2
    metrics = load_metrics(folder)
    assert (metrics["shaping"].iloc[[0, -1]].tolist(), metrics["gamma"].iloc[-1]) == ([1, 0], 1)
    best = metrics.loc[metrics["win_rate"][::-1].idxmax(), "step"]
    assert json.loads((folder / "policy.json").read_text())["steps"] == best
    weights = (folder / "policy.safetensors").read_bytes()
    command("train tiny.yaml --out runs/tiny", fails="already exists")
    command(
        "train tiny.yaml --resume --set ppo.gamma=0.5",
        fails="config.ppo.gamma was 0.995 and is now 0.5",
    )
    assert command("train tiny.yaml --resume") == table
    command("train tiny.yaml")
    command("train tiny.yaml --seed 1 --resume --out other")
    assert (
        (folder / "policy.safetensors").read_bytes()
        == weights
        == Path("runs/tiny-2/policy.safetensors").read_bytes()
    )
    assert Path("other/policy.safetensors").read_bytes() != weights


def test_a_run_survives_kills(command, tiny):
    line = "train tiny.yaml --out run --steps 60000 --set evaluation.every=20000 --resume"
    metrics = Path("run/metrics.jsonl")
    for stop, rows in (
        (signal.SIGKILL, 0),
        (signal.SIGKILL, 7),
        (signal.SIGINT, 40),
        (signal.SIGKILL, 90),
    ):
        process = subprocess.Popen(
            [sys.executable, "-m", "twelve", *line.split()], stderr=subprocess.PIPE, text=True
        )
        if rows:
            wait_for(
                lambda rows=rows: metrics.exists() and metrics.read_text().count("\n") >= rows,
                process,
            )
        else:
            wait_for(Path("run/run.json").exists, process)
        process.send_signal(signal.SIGSTOP)
        command(line, fails="another process is using run")
        process.send_signal(stop)
        process.send_signal(signal.SIGCONT)
        assert "Traceback" not in process.communicate()[1] and process.returncode != 0
        kept = metrics.read_text().splitlines()[: max(rows - 2, 0)] if rows else []
    command(line)
    assert metrics.read_text().splitlines()[: len(kept)] == kept
    frame = load_metrics("run")
    assert frame["step"].tolist() == list(range(256, 60_256, 256))
    assert (
        frame["learning_rate"].is_monotonic_decreasing and frame["seconds"].is_monotonic_increasing
    )
    assert load_file("run/resume.safetensors")["optimizer/0/step"] == 2 * len(frame)


def test_a_checkpoint_restores_the_optimizer_and_the_league(tiny, tmp_path):
    first, second = loop_for(tiny), loop_for(tiny)
    for _ in range(5):
        first.update()
    checkpoint.save(tmp_path / "a", first.learner, first.league, first.progress)
    assert checkpoint.restore(tmp_path / "a", second.learner, second.league) == first.progress
    checkpoint.save(tmp_path / "b", second.learner, second.league, first.progress)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert second.league.weights() == first.league.weights() and len(second.league.win_rates) == 2


def test_the_league_favors_the_snapshots_that_win(tiny):
    league = loop_for(tiny).league
    assert league.weights() == pytest.approx([0.4, 0.6, 0, 0])
    for step in (512, 1024):
        league.follow({"step": step}, step)
    for _ in range(200):
        league.record("league:past-0", 1.0)
        league.record("league:past-1", 0.0)
        league.record("past-1", 1.0)  # a user's agent of that name
    greedy, current, beaten, feared = league.weights()
    assert (greedy, current, beaten + feared) == pytest.approx(
        (0.4, 0.3, 0.3)
    ) and feared > 5 * beaten
    league.follow({"step": 1536}, 1536)
    assert [agent.weights["step"] for agent in league.agents()[1:]] == [1536, 1536, 1024]


def test_the_critic_sees_hidden_cards_and_the_actor_does_not(tiny):
    loop = loop_for(tiny)
    loop.update()
    policy, env = loop.learner.policy, loop.learner.env
    both, masks = env.observe_rows(np.arange(16))
    size = env.setup.observation_size
    assert np.array_equal(
        both[:, :size], observe_rows(env.setup, env.runner.games, np.arange(16))[0]
    )
    assert np.array_equal(both[:, size:], env.state()[:, :size])
    swapped = np.hstack([both[:, :size], both[::-1, size:]])
    policy.set_training_mode(False)
    (_, values, log_probs), (_, other_values, other_log_probs) = (
        policy(torch.tensor(x), True, masks) for x in (both, swapped)
    )
    assert torch.equal(log_probs, other_log_probs) and not torch.equal(values, other_values)


@pytest.mark.parametrize("kind", ["scorer", "flat"])
def test_the_saved_agent_is_the_policy_that_learned_however_sharp(tiny, kind):
    loop = loop_for(tiny, f"network.kind={kind}", "network.critic=observation")
    for sharpness in (100, 1000):
        loop.learner.policy.weights["logit"].data *= sharpness
        assert np.isfinite(loop.update()["entropy_loss"])
        observations, masks = loop.learner.env.observe_rows(np.arange(16))
        actions, values, log_probs = loop.learner.policy(torch.tensor(observations), False, masks)
        agent, setup = loop.learner.agent(loop.learner.weights()), loop.learner.env.setup
        output = agent.forward(setup, observations, masks.astype(np.int8))
        odds = torch.tensor(output.table(setup.action_count)).softmax(1)[range(16), actions]
        assert odds.tolist() == pytest.approx(log_probs.exp().tolist(), abs=2e-3)
        assert output.values == pytest.approx(values.flatten().tolist(), abs=2e-3)


def test_ppo_learns_from_nothing(tmp_path):
    changes = (
        "warm_start=null",
        "opponents=random",
        "evaluation.opponents=[random]",
        "evaluation.final_games=400",
        "threads=1",
    )
    assert (
        train(load_config("brothers", *changes, steps=250_000), tmp_path, show_progress=False)[0][
            "results"
        ][0]["low"]
        > 0.6
    )


@pytest.mark.parametrize("where", ["", "--ray local"])
def test_several_seeds_train_and_aggregate(command, tiny, where):
    """With a network from the working folder, which Ray's workers get by value."""
    shutil.copy(ROOT / "examples/own_network.py", "swept.py")
    own = "--set network.kind=swept:Scorer --set options.max_turns=12"
    command(f"train tiny.yaml --seeds 1 2 --out sweep {own} {where}")
    command(f"train tiny.yaml --seed 2 --out alone {own}")
    command(f"train tiny.yaml --seed 2 --out sweep/seed-2 {own} --resume")
    assert (
        Path("sweep/seed-2/policy.safetensors").read_bytes()
        == Path("alone/policy.safetensors").read_bytes()
    )
    config = {
        "game": "brothers",
        "agents": ["sweep:network=swept:Scorer", "alone/checkpoints:network=swept:Scorer"],
        "games": 8,
        "options": {"brothers": 4, "max_turns": 12},
    }
    standings = run_tournament(config, "results", workers=1)
    assert len(standings.agents) == 5 and standings.aggregates()["seeds"].tolist() == [2]
    del sys.modules["swept"]


def test_an_exploiter_finds_the_holes_in_greedy(command):
    report = json.loads(
        command(
            "exploit brothers greedy --steps 7e5 --seed 1 --workers 1 --json "
            "--set evaluation.final_games=4"
        )
    )
    assert report["gain"]["value"] == pytest.approx(
        report["exploiter"]["value"] - report["frozen"]["value"]
    )
    assert report["gain"]["low"] > 0.02


def test_a_flat_policy_is_refused_at_another_table(tiny, tmp_path):
    train(load_config(tiny, "network.kind=flat", steps=256), tmp_path / "run", show_progress=False)
    with pytest.raises(twelve.TwelveError, match="flat network for 3 players, not 4"):
        twelve.agent(tmp_path / "run", "brothers", 4)


@pytest.mark.parametrize(
    "name", [file.stem for file in SHIPPED.rglob("*.yaml") if "tournament" not in file.stem]
)
def test_shipped_configs_never_meet_the_held_out_heuristic(name):
    # No agent is loaded, since some start from a run that must be trained first.
    resolved = json.dumps(TrainConfig.of(read_mapping(name), name).model_dump())
    assert "planner" not in resolved and "schemer" not in resolved


def test_the_update_gets_the_features_of_its_own_samples(tiny):
    class Playing(BaseCallback):
        """Its decisions are not the rollout's."""

        def _on_step(self):
            if self.n_calls % 2:
                self.model.predict(self.locals["new_obs"], action_masks=learner.env.action_masks())
            return True

    learner = loop_for(tiny).learner
    model, policy, buffer = learner.model, learner.policy, learner.model.rollout_buffer
    model.collect_rollouts(model.env, model._init_callback(Playing()), buffer, model.n_steps)

    def batches(get):
        np.random.seed(0)  # noqa: NPY002
        return list(get(buffer, 100))

    for kept, plain in zip(
        batches(type(buffer).get), batches(MaskableRolloutBuffer.get), strict=True
    ):
        numbers = [
            (*policy.evaluate_actions(each[0], each[1].flatten().long(), each[-1]), *each[2:-1])
            for each in (kept, plain)
        ]
        torch.testing.assert_close(*numbers)
