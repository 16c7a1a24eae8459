"""Make two PPO updates with TorchRL on Brothers, with one masked policy for all players.

The env raises an error on an illegal action, so a clean run shows that the masks are used.
"""

import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import twelve

game = twelve.env("brothers", players=3, reward="shaped")
size = game.observation_space("player_0")["observation"].shape[0]
env = PettingZooWrapper(
    game, use_mask=True, categorical_actions=True, group_map={"seats": game.possible_agents}, seed=0
)

# The nested key of the vector in PettingZoo's observation, which is a dict.
OBSERVATION = ("observation", "observation")


def network(outputs):
    return torch.nn.Sequential(
        torch.nn.Linear(size, 128), torch.nn.ReLU(), torch.nn.Linear(128, outputs)
    )


actor = ProbabilisticActor(
    TensorDictModule(network(len(game.action_names)), [OBSERVATION], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = TensorDictModule(network(1), [OBSERVATION], ["state_value"])
ppo = ClipPPOLoss(actor, critic)
optimizer = torch.optim.Adam(ppo.parameters(), 3e-4)


def policy(step: TensorDict) -> TensorDict:
    """Add an action for every player. The wrapper plays only that of the player to move."""
    actor(step["seats"])
    return step


for _ in range(2):
    with torch.no_grad():
        rollout = env.rollout(20_000, policy)  # one game
        seats = critic(rollout["seats"])
        rewards = rollout["next", "seats", "reward"]
        seats["value_target"] = rewards.flip(0).cumsum(0).flip(0)  # the undiscounted returns
        seats["advantage"] = seats["value_target"] - seats["state_value"]
    losses = ppo(seats[seats["mask"]])  # Learn only from the player who was to move.
    loss = losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(f"TorchRL: {len(rollout)} decisions in the last game, loss {loss.item():.3f}")
