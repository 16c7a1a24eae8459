"""The learner takes `MaskablePPO.learn` apart, and must stay true to it."""

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from twelve.support.process import one_blas_thread, seed_global_generators
from twelve.training.config.loading import LoadedConfig
from twelve.training.league import League
from twelve.training.runs import learner_for, load_config

CONSTANT = {
    "warm_start": None,
    "league": None,
    "steps": 192,
    "shaping": {"weight": 0},
    "network": {"width": 8},
    "ppo": {"num_envs": 8, "n_steps": 8, "batch_size": 32, "learning_rate": 1e-4, "ent_coef": 0},
}


class Diary(BaseCallback):
    def __init__(self):
        super().__init__()
        self.entries = []

    def _note(self, what):
        model = self.model
        progress = model._total_timesteps, model._current_progress_remaining
        self.entries.append((what, self.num_timesteps, self.locals["total_timesteps"], *progress))
        return True

    def _on_training_start(self):
        self._note("start")

    def _on_rollout_start(self):
        self._note("rollout")

    def _on_step(self):
        return self._note("step")

    def _on_training_end(self):
        self._note("end")


def test_the_parts_add_up_to_stable_baselines_own_learn(tmp_path):
    (tmp_path / "c.yaml").write_text("game: brothers\n")
    config = load_config(tmp_path / "c.yaml", **CONSTANT)

    def in_parts(learner, league, diary):
        learner.attach(diary)
        learner.begin(0, league)
        for step in range(0, config.steps, 64):
            learner.update(step, league)
        learner.end()

    def at_once(learner, league, diary):
        league.seat(learner.env)
        learner.env.seed(config.derived_seed(1, 0))
        with one_blas_thread():
            learner.model.learn(config.steps, diary)

    def trained(way):
        with learner_for(LoadedConfig(config)) as learner:
            seed_global_generators(0)
            league = League(config, learner.agents, first := learner.weights(), learner.agent)
            way(learner, league, diary := Diary())
            assert not np.array_equal(first["logit"], learner.weights()["logit"])
            return learner.weights(), diary.entries

    np.testing.assert_equal(trained(in_parts), trained(at_once))
