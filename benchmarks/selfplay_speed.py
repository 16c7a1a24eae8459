"""The whole loop of the learner `selfplay`: beside its limit, on two cores, and beside SB3.

It goes by the clock, so run it on an idle machine.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from workloads import Workload, measure

import twelve
from twelve.agents.neural.inputs import AnyInputs, converted
from twelve.training.config.schema import TrainConfig
from twelve.training.loop import Loop
from twelve.training.policy_gradient import network_for
from twelve.training.selfplay.learner import SelfPlayLearner


def loop(name: str, config: TrainConfig) -> Workload:
    """All that a run does between its checkpoints."""
    running = Loop(SelfPlayLearner(config, {}), Path("unused"))
    running.begin()

    def run() -> int:
        before = running.progress.step
        running.update()
        return running.progress.step - before

    return Workload(name, 0, run)


def limit(config: TrainConfig) -> Workload:
    """The network alone: each row goes forward to act, and forward and backward to learn."""
    network = network_for(config)
    setup = config.setup
    ppo = config.ppo
    module = network.build(setup)

    def ready(size: int) -> AnyInputs:
        games = twelve.batch(config.game, size, config.players, seed=0)
        step = games.reset()
        for _ in range(32):
            step = games.step(games.random_actions())
        arrays = network.inputs(setup, step.observation, step.action_mask)
        return converted(arrays, torch.from_numpy)

    acting, learning = ready(ppo.num_envs), ready(ppo.batch_size)

    def run() -> int:
        with torch.no_grad():
            for _ in range(ppo.n_steps):
                network.forward(setup, module, acting)
        for _ in range(ppo.num_envs * ppo.n_steps // ppo.batch_size):
            logits, values, _ = network.forward(setup, module, learning)
            torch.autograd.grad(logits.sum() + values.sum(), list(module.parameters()))
        return ppo.num_envs * ppo.n_steps

    return Workload("limit", 0, run)


def stock_maskable_ppo(config: TrainConfig) -> Workload:
    """With the layers of `flat`, shared by actor and critic, in our `VecEnv` against `random`."""
    ppo, width = config.ppo, config.network.width

    class Trunk(torch.nn.Sequential):
        def __init__(self, space: np.ndarray) -> None:
            linear, relu = torch.nn.Linear, torch.nn.ReLU
            super().__init__(linear(space.shape[0], width), relu(), linear(width, width), relu())
            self.features_dim = width

    model = MaskablePPO(
        "MlpPolicy",
        twelve.vec_env(config.game, ppo.num_envs, config.players, "random", 0, reward="shaped"),
        policy_kwargs={"features_extractor_class": Trunk, "net_arch": []},
        device="cpu",
        **ppo.model_dump(include={"n_steps", "batch_size", "n_epochs"}),
    )

    def run() -> int:
        model.learn(ppo.num_envs * ppo.n_steps, reset_num_timesteps=False)
        return ppo.num_envs * ppo.n_steps

    return Workload("MaskablePPO", 0, run)


if __name__ == "__main__":
    torch.set_num_threads(1)
    print("| Game | Network | Steps a second | Of the limit | Two cores / one | Over MaskablePPO |")
    print("|---|---|---|---|---|---|")
    for game in sys.argv[1:] or ("labors", "brothers"):
        for kind in ("flat", "entities"):
            one = twelve.load_config(f"{game}-selfplay-ppo", f"network.kind={kind}", "threads=1")
            workloads = [loop("one", one), limit(one), loop("two", one.changed(threads=2))]
            workloads += [stock_maskable_ppo(one)] if kind == "flat" else []
            rates = measure(workloads, 5, 0.3)
            ratios = [rates["one"] / rates["limit"], rates["two"] / rates["one"]]
            ratios += [rates["one"] / rates["MaskablePPO"]] if kind == "flat" else []
            figures = " | ".join(f"{ratio:.2f}" for ratio in ratios)
            print(f"| {game} | `{kind}` | {rates['one'] / 1000:.0f} k | {figures} |", flush=True)
        one = twelve.load_config(f"{game}-selfplay", "threads=1")
        rates = measure([loop("one", one), loop("two", one.changed(threads=2))], 5, 0.3)
        figures = f"{rates['one'] / 1000:.0f} k | | {rates['two'] / rates['one']:.2f}"
        print(f"| {game} | `entities` with afterstates | {figures} |", flush=True)
