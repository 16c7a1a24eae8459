"""Masked PPO with a GRU, in which every seat learns by self-play. Copy it and change it.

    python recurrent_ppo.py
    twelve evaluate brothers recurrent_ppo:Player greedy

Training starts from random weights, and leaves the learned ones in the working folder for `Player`.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn

import twelve

WEIGHTS = Path("recurrent_ppo.safetensors")
GAMES, ROLLOUT_STEPS = 256, 96  # an update learns from about GAMES * ROLLOUT_STEPS decisions
SEQUENCE, MINIBATCH = 8, 128  # decisions that a gradient flows back through; sequences a minibatch
UNITS, WIDTH, MEMORY = 24, 96, 48  # of an entity's row, of the trunk and of the GRU
LEARNING_RATE, GAMMA, GAE_LAMBDA = 4e-3, 0.98, 0.7
CLIP, VALUE_WEIGHT, ENTROPY_WEIGHT, MAX_GRADIENT = 0.2, 5.0, 0.02, 0.5


class Network(nn.Module):
    """Entities of a kind share a layer. An action's logit has its entity's row times a query."""

    def __init__(self, game, players, has_gru):
        super().__init__()
        self.arguments = {"game": game, "players": players, "has_gru": has_gru}
        self.entities = entities = twelve.entities(game, players)
        # Cards all differ, so they gain nothing from shared weights, and go in as they are.
        kinds = [kind for kind in entities.names if kind != "card"]
        self.layers = nn.ModuleDict({k: nn.Linear(len(entities.columns[k]), UNITS) for k in kinds})
        plain = entities.positions["table"].size + entities.positions["card"].size
        self.encoder = nn.Sequential(nn.Linear(plain + UNITS * len(kinds), WIDTH), nn.ReLU())
        self.gru = nn.GRU(WIDTH, MEMORY, batch_first=True) if has_gru else None
        self.trunk = nn.Sequential(nn.Linear(WIDTH + MEMORY * has_gru, WIDTH), nn.ReLU())
        self.actor, self.critic = nn.Linear(WIDTH, len(entities.actions)), nn.Linear(WIDTH, 1)
        self.queries = nn.ModuleDict({kind: nn.Linear(WIDTH, UNITS) for kind in kinds})
        # From the rows of all kinds, in order, to the actions that name them.
        rows = [(kind, row) for kind in kinds for row in range(len(entities.names[kind]))]
        named = [[(action.kind, action.row) == row for action in entities.actions] for row in rows]
        self.register_buffer("named", torch.tensor(named).float())

    def forward(self, observation, action_mask, memory):
        """Takes (sequences, time, ...) and the memory before them, and gives the memory after."""
        tables = self.entities.split(observation.sqrt())  # the root brings small counts near 1
        rows = {kind: layer(tables[kind]).relu() for kind, layer in self.layers.items()}
        pools = [each.sum(-2) / 2 for each in rows.values()]
        features = self.encoder(
            torch.cat([tables["table"], tables["card"].flatten(-2), *pools], -1)
        )
        if self.gru is not None:
            recalled, _ = self.gru(features, memory[None])
            features, memory = torch.cat([features, recalled], -1), recalled[:, -1]
        features = self.trunk(features)
        fits = [
            (rows[k] * query(features)[..., None, :]).sum(-1) for k, query in self.queries.items()
        ]
        logits = self.actor(features) + torch.cat(fits, -1) @ self.named
        logits = logits.masked_fill(action_mask == 0, -1e9)  # -inf would make the entropy NaN
        return logits.log_softmax(-1), self.critic(features)[..., 0], memory

    @torch.no_grad()
    def step(self, observation, action_mask, memory):
        """One decision in each of many games, from and to NumPy."""
        inputs = map(torch.tensor, (observation[:, None], action_mask[:, None], memory))
        log_probabilities, value, memory = self(*inputs)
        return log_probabilities[:, 0].numpy(), value[:, 0].numpy(), memory.numpy()


class EverySeat:
    """The policy for `SelfPlay`. Each seat of each game has a memory of its own."""

    def __init__(self, network, games, seed):
        self.network, self.random = network, np.random.default_rng(seed)
        self.memories = np.zeros((GAMES, games.players, MEMORY), np.float32)

    def __call__(self, step):
        self.memories[step.terminated | step.truncated] = 0  # these slots hold new games
        slots = np.arange(GAMES)
        before = self.memories[slots, step.seat]
        log_probabilities, value, after = self.network.step(
            step.observation, step.action_mask, before
        )
        self.memories[slots, step.seat] = after
        totals = np.exp(log_probabilities).cumsum(1)
        action = (totals > self.random.random((GAMES, 1)) * totals[:, -1:]).argmax(1)
        return {
            "action": action,
            "value": value,
            "log_probability": log_probabilities[slots, action],
            "memory": before,
            "next_memory": after,
        }


def update(network, optimizer, rollout):
    """One pass of PPO over a rollout."""
    last = rollout[rollout.truncated]  # a game that was cut off is worth what the critic says
    _, final_values, _ = network.step(
        rollout.final_observation, last["action_mask"], last["next_memory"]
    )
    advantages, returns = rollout.advantages(GAMMA, GAE_LAMBDA, final_values)
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    sequences, is_real = rollout.sequences(SEQUENCE)
    for chosen in torch.randperm(len(sequences)).tensor_split(len(sequences) // MINIBATCH or 1):
        decisions, real = sequences[chosen.numpy()], torch.from_numpy(is_real[chosen.numpy()])
        old = {name: torch.from_numpy(column) for name, column in rollout[decisions].items()}
        log_probabilities, values, _ = network(
            old["observation"], old["action_mask"], old["memory"][:, 0]
        )
        taken = log_probabilities.gather(-1, old["action"][..., None])[..., 0]
        ratio = (taken - old["log_probability"]).exp()
        advantage = torch.tensor(advantages[decisions])
        gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
        value_error = (values - torch.tensor(returns[decisions])) ** 2
        entropy = -(log_probabilities.exp() * log_probabilities).sum(-1)
        loss = (VALUE_WEIGHT * value_error - gain - ENTROPY_WEIGHT * entropy)[real].mean()
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT, error_if_nonfinite=True)
        optimizer.step()


def train(game, updates, seed, has_gru, **options):
    torch.manual_seed(seed)
    games = twelve.batch(game, GAMES, seed=seed, reward="shaped", **options)
    network = Network(game, games.players, has_gru)
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, eps=1e-5, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, updates)
    self_play, policy = twelve.SelfPlay(games), EverySeat(network, games, seed)
    for done in range(1, updates + 1):
        update(network, optimizer, self_play.collect(policy, ROLLOUT_STEPS))
        schedule.step()
        if done % 20 == 0 or done == updates:
            steps, seconds = done * GAMES * ROLLOUT_STEPS, time.process_time()
            print(f"{steps:,} decisions in {seconds:.0f} CPU seconds", flush=True)
    return network


def save(network, path):
    save_file(network.state_dict(), path, {"arguments": json.dumps(network.arguments)})


class Player(twelve.Agent):
    """The trained network as an agent, for `twelve evaluate`, tournaments and `twelve play`."""

    def __init__(self, path=WEIGHTS):
        super().__init__()
        with safe_open(path, "pt") as file:
            self.network = Network(**json.loads(file.metadata()["arguments"]))
        self.network.load_state_dict(load_file(path))

    def choose(self, decisions):
        memories = list(decisions.memory)
        before = np.stack([each.get("gru", np.zeros(MEMORY, np.float32)) for each in memories])
        log_probabilities, values, after = self.network.step(
            decisions.observation, decisions.action_mask, before
        )
        for memory, state in zip(memories, after, strict=True):
            memory["gru"] = state
        probabilities = np.exp(log_probabilities)
        return twelve.Choice(decisions.sample(probabilities), probabilities, values)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", default="brothers")
    parser.add_argument("--players", type=int)
    parser.add_argument("--recall", choices=["once"], help="leave the remembering to the network")
    parser.add_argument("--no-gru", dest="has_gru", action="store_false")
    parser.add_argument("--updates", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if WEIGHTS.exists():
        parser.error(f"{WEIGHTS} already exists; move it, or train in another folder")
    torch.set_num_threads(1)  # the network is too small to gain from more
    save(train(**vars(arguments)), WEIGHTS)


if __name__ == "__main__":
    main()
