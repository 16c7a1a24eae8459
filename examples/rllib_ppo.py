"""Train RLlib's PPO briefly on Brothers, with one masked policy for all players.

The env raises an error on an illegal action, so a clean run shows that the masks are used.
"""

import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune.registry import register_env

import twelve


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """A small actor and critic, in which illegal actions get a very low logit."""

    def setup(self):
        size = self.observation_space["observation"].shape[0]
        self.trunk = torch.nn.Sequential(torch.nn.Linear(size, 128), torch.nn.ReLU())
        self.logits = torch.nn.Linear(128, self.action_space.n)
        self.value = torch.nn.Linear(128, 1)

    def _forward(self, batch, **kwargs):
        observation = batch[Columns.OBS]["observation"]
        action_mask = batch[Columns.OBS]["action_mask"]
        logits = self.logits(self.trunk(observation))
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(action_mask == 0, -1e9)}

    def compute_values(self, batch, embeddings=None):
        return self.value(self.trunk(batch[Columns.OBS]["observation"])).squeeze(-1)


def make_env(_config):
    return PettingZooEnv(twelve.env("brothers", players=3, reward="shaped"))


if __name__ == "__main__":
    ray.init("local", include_dashboard=False)
    register_env("brothers", make_env)
    config = (
        PPOConfig()
        # RLlib's env checker ignores masks. To keep it, make the env with on_illegal="terminate".
        .environment("brothers", disable_env_checking=True)
        .env_runners(num_env_runners=0)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *args, **kwargs: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        .training(train_batch_size_per_learner=2000, num_epochs=2)
    )
    algorithm = config.build_algo()
    for _ in range(2):
        result = algorithm.train()
    games = result["env_runners"]["num_episodes_lifetime"]
    loss = result["learners"]["shared"]["total_loss"]
    print(f"RLlib: {games:.0f} games, loss {loss:.3f}")
    algorithm.stop()
