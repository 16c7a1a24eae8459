"""A run's machinery serves any learner, and PPO serves Stable-Baselines3's callbacks."""

import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import twelve
from twelve.agents.base import FunctionAgent
from twelve.analysis import load_metrics
from twelve.training.learner import Learner, Update
from twelve.training.runs import load_config, train

TINY = """
game: brothers
players: 3
options: {brothers: 4}
steps: 512
checkpoint_seconds: 0
league: {snapshot_every: 128, pool: 2}
evaluation: {every: 256, games: 12, final_games: 12}
"""


@pytest.fixture(autouse=True)
def tiny(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiny.yaml").write_text(TINY)


class Tally(Learner):
    """Likes each action by the rewards that followed it."""

    keys = ("opponents", "league", "settings")
    fails_at = None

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
        if step == self.fails_at:
            self.liking[0] = np.nan
        return Update(128, {"spread": self.liking.std()})

    def weights(self):
        return {"liking": self.liking.copy()}

    def restore(self, state):
        self.liking = state["liking"]

    def agent(self, weights):
        liking = weights["liking"]
        return FunctionAgent("it", "brothers", lambda _, m: np.where(m, liking, -np.inf).argmax())


def tally(*changes, **values):
    return load_config("tiny.yaml", "learner=test_learners:Tally", *changes, **values)


def test_another_learner_gets_the_whole_run(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Tally, "fails_at", 256)
        with pytest.raises(
            twelve.TwelveError, match="after step 256: the weights 'liking' are NaN"
        ):
            train(tally(), "run", show_progress=False)
    saved = load_file("run/resume.safetensors")
    assert np.array_equal(saved["liking"], saved["league/past-1/liking"]) and saved["liking"].any()
    matches = train(tally(), "run", resume=True, show_progress=False)
    assert [match["results"][1]["agent"] for match in matches][:2] == ["random", "greedy"]
    metrics = load_metrics("run")
    assert metrics["step"].tolist() == [128, 256, 384, 512] and metrics["spread"].all()
    best = metrics.loc[metrics["win_rate"][::-1].idxmax(), "step"]
    assert json.loads(Path("run/policy.json").read_text())["steps"] == best


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("ppo.gamma=0.5", "has no use for the key 'ppo'"),
        ("learner=ppo settings.rate=2", "has no use for the key 'settings'"),
        ("learner=pop", "should be ppo"),
        ("learner=json:loads", "must subclass"),
    ],
)
def test_a_learner_refuses_what_it_would_ignore(change, message):
    with pytest.raises(twelve.TwelveError, match=message):
        train(tally(*change.split()), "run")
    assert not Path("run").exists()
