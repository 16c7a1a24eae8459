"""How much of training the games and their opponents cost, beside a VecEnv that does nothing."""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from workloads import Workload, measure

from twelve.envs.jit.compiled import Array
from twelve.training.config.loading import LoadedConfig
from twelve.training.loop import Loop
from twelve.training.ppo.learner import PpoLearner
from twelve.training.runs import load_config


class Idle(VecEnvWrapper):
    """Returns the same real positions for ever, so that the learner's work stays the same."""

    def reset(self) -> Array:
        observations = self.venv.reset()
        for _ in range(100):
            observations = self.venv.step(self.venv.action_masks().argmax(axis=1))[0]
        count = self.num_envs
        self.result = observations, np.zeros(count, np.float32), np.zeros(count, bool), [{}] * count
        return observations

    def step_async(self, actions: Array) -> None:
        """Ignore them."""

    def step_wait(self) -> VecEnvStepReturn:
        return self.result


def training(source: str, kind: str) -> Workload:
    config = load_config(source, "league.snapshot_every=1" if kind == "league" else "league=null")
    torch.set_num_threads(config.threads)
    learner = PpoLearner(config, LoadedConfig(config).agents())
    loop = Loop(learner, Path("unused"))
    if kind == "idle":
        learner.model.env = Idle(learner.env)
    list(learner.warm_up(0))  # so that the games are like those of a real run
    loop.begin()

    def run() -> int:
        before = loop.progress.step
        loop.update()
        return loop.progress.step - before

    for _ in range(
        20 if kind == "league" else 1
    ):  # fills the league, and gives every snapshot games
        run()
    return Workload(kind, 0, run)


if __name__ == "__main__":
    print("| Config | Steps a second | Scripted opponents / idle VecEnv | League / scripted |")
    print("|---|---|---|---|")
    for name in sys.argv[1:] or ("labors", "brothers"):
        workloads = [training(name, kind) for kind in ("idle", "scripted", "league")]
        rates = measure(workloads, 7, 0.3, time.process_time)
        scripted = rates["scripted"]
        print(
            f"| {name} | {scripted / 1000:.0f} k | {scripted / rates['idle']:.2f} "
            f"| {rates['league'] / scripted:.2f} |"
        )
