"""Train Tianshou's masked DQN briefly on two-player Brothers, against a random opponent.

The env raises an error on an illegal action, so a clean run shows that the masks are used.
"""

import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.env.pettingzoo_env import PettingZooEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import twelve


def make_env():
    return PettingZooEnv(twelve.env("brothers", players=2, reward="shaped"))


torch.manual_seed(0)
env = make_env()
net = Net(
    state_shape=env.observation_space["observation"].shape,
    action_shape=env.action_space.n,
    hidden_sizes=[128],
)
policy = DiscreteQLearningPolicy(model=net, action_space=env.action_space, eps_training=0.3)
learner = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), target_update_freq=100)
opponent = MARLRandomDiscreteMaskedOffPolicyAlgorithm(env.action_space)
algorithm = MultiAgentOffPolicyAlgorithm(algorithms=[learner, opponent], env=env)
collector = Collector(
    algorithm,
    DummyVectorEnv([make_env] * 2),
    VectorReplayBuffer(10_000, 2),
    exploration_noise=True,
)
collector.reset()
games = 0
with policy_within_training_step(algorithm.policy):
    for _ in range(4):
        games += collector.collect(n_step=1000).n_collected_episodes
        losses = algorithm.update(collector.buffer, 256).get_loss_stats_dict()
print(f"Tianshou: {games} games, losses {losses}")
