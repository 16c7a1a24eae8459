"""TorchRL: PPO updates of one masked policy shared by all seats. An illegal action would raise."""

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
    """The wrapper wants an action for every seat, and plays that of the seat to move."""
    actor(step["seats"])
    return step


for _ in range(2):
    with torch.no_grad():
        rollout = env.rollout(20_000, policy)  # one game
        seats = critic(rollout["seats"])
        seats["value_target"] = rollout["next", "seats", "reward"].flip(0).cumsum(0).flip(0)
        seats["advantage"] = seats["value_target"] - seats["state_value"]
    losses = ppo(seats[seats["mask"]])  # only the seats that were to move
    loss = losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(f"TorchRL: {len(rollout)} decisions in the last game, loss {loss.item():.3f}")
