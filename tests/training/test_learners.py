"""A run's machinery serves any learner, and PPO serves Stable-Baselines3's callbacks."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback
from stable_baselines3.common.logger import CSVOutputFormat

import twelve
from twelve.analysis import load_metrics
from twelve.evaluation.matches import evaluate
from twelve.training.exploit import exploit, exploiter_config
from twelve.training.learner import Learner, Update
from twelve.training.runs import load_config, train

TINY = """
game: brothers
players: 3
options: {brothers: 4, max_turns: 60}
steps: 512
checkpoint_seconds: 0
league: {snapshot_every: 128, pool: 2}
evaluation: {every: 256, games: 12, final_games: 12}
"""


@pytest.fixture(autouse=True)
def tiny(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiny.yaml").write_text(TINY)


class Liker(twelve.Agent):
    def __init__(self, weights):
        self.liking = weights["liking"]

    def choose(self, decisions):
        return np.where(decisions.action_mask, self.liking, -np.inf).argmax(axis=1)


class Tally(Learner):
    """Likes each action by the rewards that followed it."""

    keys = ("opponents", "league", "settings")

    def __init__(self, config, agents):
        super().__init__(config, agents)
        self.env = twelve.vec_env(config.game, 16, reward="shaped", **config.setup.rule_options)
        self.liking = np.zeros(self.env.action_space.n)

    def begin(self, step, league):
        league.seat(self.env)
        self.env.seed(self.config.derived_seed(1, step))
        self.env.reset()

    def update(self, step, league):
        league.seat(self.env)
        for _ in range(8):
            ratings = self.liking + np.random.gumbel(size=(16, len(self.liking)))  # noqa: NPY002
            actions = np.where(self.env.action_masks(), ratings, -np.inf).argmax(axis=1)
            _, rewards, dones, infos = self.env.step(actions)
            np.add.at(self.liking, actions, self.config.settings.get("rate", 1) * rewards)
            for row in np.flatnonzero(dones):
                league.record(infos[row]["opponent"], infos[row]["win"])
        if step == 256 and Path("fail").exists():
            self.liking[0] = np.nan
        return Update(128, {"spread": self.liking.std()})

    def weights(self):
        return {"liking": self.liking.copy()}

    def restore(self, state):
        self.liking = state["liking"]

    def agent(self, weights):
        return Liker(weights)


def tally(*changes, **values):
    return load_config("tiny.yaml", "learner=test_learners:Tally", *changes, **values)


def test_another_learner_gets_the_whole_run():
    Path("fail").touch()
    with pytest.raises(twelve.TwelveError, match="after step 256: the weights 'liking' are NaN"):
        train(tally(), "run", show_progress=False)
    Path("fail").unlink()
    saved = load_file("run/resume.safetensors")
    assert np.array_equal(saved["liking"], saved["league/past-1/liking"]) and saved["liking"].any()
    matches = train(tally(), "run", resume=True, show_progress=False)
    assert [match["results"][1]["agent"] for match in matches][:2] == ["random", "greedy"]
    metrics = load_metrics("run")
    assert metrics["step"].tolist() == [128, 256, 384, 512] and metrics["spread"].all()
    best = metrics.loc[metrics["win_rate"][::-1].idxmax(), "step"]
    assert json.loads(Path("run/policy.json").read_text())["steps"] == best
    stored = twelve.agent("run:network=test_learners:Liker", "brothers", 3)
    assert np.array_equal(stored.liking, load_file("run/policy.safetensors")["liking"])


def test_another_learner_can_be_the_exploiter():
    config = exploiter_config("brothers", "hoarder", base="tiny.yaml", learner=Tally, steps=128)
    report = exploit(config, "run", show_progress=False, games=6)
    assert (report["agent"], report["games"], config.opponents) == ("hoarder", 6, {"hoarder": 1})
    with pytest.raises(twelve.TwelveError, match="a config for brothers, not labors"):
        exploiter_config("labors", "greedy", base="tiny.yaml")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("ppo.gamma=0.5", "has no use for the key 'ppo'"),
        ("learner=ppo settings.rate=2", "has no use for the key 'settings'"),
        ("game=labors options={} options.reward=margin", "has no use for the key 'options.reward'"),
        ("learner=pop", "should be ppo"),
        ("learner=json:JSONDecoder", "must subclass"),
    ],
)
def test_a_learner_refuses_what_it_would_ignore(change, message):
    with pytest.raises(twelve.TwelveError, match=message):
        train(tally(*change.split(" ")), "run")
    assert not Path("run").exists()


def ppo(**values):
    sizes = {"num_envs": 16, "n_steps": 8, "batch_size": 128}
    return load_config("tiny.yaml", "network.width=8", ppo=sizes, **values)


class Tracker(BaseCallback):
    def __init__(self, stop_at=None):
        super().__init__()
        self.stop_at, self.heard, self.shown = stop_at, [], []

    def _on_training_start(self):
        self.heard.append(("start", self.num_timesteps, self.locals["total_timesteps"]))
        self.logger.output_formats.append(CSVOutputFormat("log.csv"))

    def _on_step(self):
        return self.num_timesteps != self.stop_at

    def _on_rollout_end(self):
        self.shown.append(set(self.logger.name_to_value))
        self.logger.record("mine/calls", self.n_calls)
        self.logger.record("mine/constant", 1)
        self.logger.record("mine/text", "no number")

    def _on_training_end(self):
        self.heard.append(("end", self.num_timesteps))
        self.logger.close()


def test_callbacks_get_the_life_cycle_and_the_logger_of_sb3():
    tracker = Tracker()
    train(ppo(), "run", show_progress=False, callbacks=[tracker, CheckpointCallback(32, "zips")])
    assert tracker.heard == [("start", 0, 512), ("end", 512)] and list(Path("zips").iterdir())
    assert {"train/value_loss", "win_rate"} <= tracker.shown[2]
    metrics, log = load_metrics("run"), pd.read_csv("log.csv")
    assert metrics["mine/calls"].tolist() == log["mine/calls"].tolist() == [8, 16, 24, 32]
    assert metrics["mine/constant"].tolist() == [1] * 4 and "train/loss" not in metrics
    assert log["time/total_timesteps"].tolist() == metrics["step"].tolist()
    np.testing.assert_allclose(log["win_rate"], metrics["win_rate"])
    train(ppo(), "plain", show_progress=False)
    weights = [Path(each, "policy.safetensors").read_bytes() for each in ("run", "plain")]
    assert weights[0] == weights[1]
    live, stored = (
        evaluate("brothers", each, "greedy", games=8).by_deal
        for each in (tracker.model, "run/checkpoints/000000000512")
    )
    assert np.array_equal(live, stored)


def test_sb3_s_evaluation_callback_works_beside_a_critic_of_hidden_cards():
    env = twelve.vec_env("brothers", 2, 3, max_turns=9, seed=0)
    judge = MaskableEvalCallback(env, eval_freq=12, n_eval_episodes=2, verbose=0, warn=False)
    train(ppo(network={"critic": "state"}), "run", show_progress=False, callbacks=judge)
    assert load_metrics("run")["eval/mean_ep_length"].notna().tolist() == [False, True, True, False]


def test_a_callback_stops_a_run_that_can_be_used_and_resumed():
    first, second = Tracker(stop_at=160), Tracker()
    config = ppo(checkpoint_seconds=1000)
    assert train(config, "run", show_progress=False, callbacks=first) == []
    assert first.heard[1:] == [("end", 160)] and twelve.agent("run", "brothers")
    assert train(config, "run", resume=True, show_progress=False, callbacks=second)
    assert second.heard == [("start", 128, 512), ("end", 512)]
    assert load_metrics("run")["step"].tolist() == [128, 256, 384, 512]
    for config, callback, message in ((ppo(), print, "BaseCallback"), (tally(), first, "takes no")):
        with pytest.raises(twelve.TwelveError, match=message):
            train(config, "other", callbacks=callback)
