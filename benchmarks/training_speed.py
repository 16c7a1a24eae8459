"""Measure how much of PPO's training time goes to the games and the opponents.

The same learner runs against a VecEnv that does nothing, against scripted opponents, and against a
league of its own snapshots.
"""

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
    """Returns the same real positions for ever, so that only the learner's own work is left."""

    def reset(self) -> Array:
        observations = self.venv.reset()
        for _ in range(100):
            observations = self.venv.step(self.venv.action_masks().argmax(axis=1))[0]
        rewards = np.zeros(self.num_envs, np.float32)
        dones = np.zeros(self.num_envs, bool)
        infos = [{}] * self.num_envs
        self.result = observations, rewards, dones, infos
        return observations

    def step_async(self, actions: Array) -> None:
        """Ignore the actions."""

    def step_wait(self) -> VecEnvStepReturn:
        return self.result


def training(source: str, opponents: str) -> Workload:
    """Return a workload of PPO updates. `opponents` is "idle", "scripted" or "league"."""
    has_league = opponents == "league"
    config = load_config(source, "league.snapshot_every=1" if has_league else "league=null")
    torch.set_num_threads(config.threads)
    learner = PpoLearner(config, LoadedConfig(config).agents())
    loop = Loop(learner, Path("unused"))
    if opponents == "idle":
        learner.model.env = Idle(learner.env)
    list(learner.warm_up(0))  # After imitation, the games are like those of a real run.
    loop.begin()

    def run() -> int:
        before = loop.progress.step
        loop.update()
        return loop.progress.step - before

    # A league needs some updates to fill up, and to give every snapshot games.
    for _ in range(20 if has_league else 1):
        run()
    return Workload(opponents, 0, run)


if __name__ == "__main__":
    print("| Config | Steps a second | Scripted opponents / idle VecEnv | League / scripted |")
    print("|---|---|---|---|")
    for name in sys.argv[1:] or ("labors", "brothers"):
        workloads = [training(name, opponents) for opponents in ("idle", "scripted", "league")]
        rates = measure(workloads, rounds=7, seconds=0.3, clock=time.process_time)
        scripted = rates["scripted"]
        print(
            f"| {name} | {scripted / 1000:.0f} k | {scripted / rates['idle']:.2f} "
            f"| {rates['league'] / scripted:.2f} |"
        )
