"""Masked PPO with a GRU, in which one network plays and learns in every seat. Copy and change it.

    python recurrent_ppo.py
    twelve evaluate brothers recurrent_ppo:Player greedy

Training starts from random weights, and saves the learned ones in the working folder for `Player`.
`twelve.SelfPlay` steps many games at once, and sorts their steps into each player's trajectories.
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

GAMES = 256  # played at once
ROLLOUT_STEPS = 96  # An update learns from about GAMES * ROLLOUT_STEPS decisions.
SEQUENCE_LENGTH = 8  # the decisions that a gradient flows back through
MINIBATCH_SEQUENCES = 128
LEARNING_RATE = 4e-3  # It falls linearly to 0.
GAMMA = 0.98
GAE_LAMBDA = 0.7
CLIP_COEF = 0.2
VF_COEF = 5.0
ENT_COEF = 0.02
MAX_GRAD_NORM = 0.5

ENTITY_SIZE = 24  # units in the embedding of one entity
HIDDEN_SIZE = 96
MEMORY_SIZE = 48  # units in the GRU's state


class Network(nn.Module):
    """An actor and a critic that share weights among the entities of a kind.

    An entity is a brother, a space, a Labor or a seat. `twelve.entities` splits an observation
    into a table for each kind, with a row for each entity. An action that names an entity, such as
    attacking one brother, gets a part of its logit from that entity's embedding.
    """

    def __init__(self, game, players, has_gru):
        super().__init__()
        self.arguments = {"game": game, "players": players, "has_gru": has_gru}
        entities = twelve.entities(game, players)
        self.entities = entities
        # Every card has its own effect, so cards gain nothing from shared weights. They go straight
        # into the encoder, like the values that belong to no entity, whose key is "table".
        kinds = [kind for kind in entities.names if kind != "card"]
        direct_size = entities.positions["table"].size + entities.positions["card"].size
        encoder_input_size = direct_size + ENTITY_SIZE * len(kinds)
        trunk_input_size = HIDDEN_SIZE + MEMORY_SIZE if has_gru else HIDDEN_SIZE

        self.layers = nn.ModuleDict(
            {kind: nn.Linear(len(entities.columns[kind]), ENTITY_SIZE) for kind in kinds}
        )
        self.encoder = nn.Sequential(nn.Linear(encoder_input_size, HIDDEN_SIZE), nn.ReLU())
        self.gru = nn.GRU(HIDDEN_SIZE, MEMORY_SIZE, batch_first=True) if has_gru else None
        self.trunk = nn.Sequential(nn.Linear(trunk_input_size, HIDDEN_SIZE), nn.ReLU())
        self.actor = nn.Linear(HIDDEN_SIZE, len(entities.actions))
        self.critic = nn.Linear(HIDDEN_SIZE, 1)
        self.queries = nn.ModuleDict({kind: nn.Linear(HIDDEN_SIZE, ENTITY_SIZE) for kind in kinds})

        # An (entities, actions) matrix that is 1 where the action names the entity.
        named = []
        for kind in kinds:
            for row in range(len(entities.names[kind])):
                named.append([a.kind == kind and a.row == row for a in entities.actions])
        self.register_buffer("named", torch.tensor(named).float())

    def forward(self, observation, action_mask, memory):
        """Run the network along sequences of decisions.

        Args:
            observation: A tensor of shape (sequences, time, observation size).
            action_mask: A tensor of shape (sequences, time, actions).
            memory: The GRU's state before each sequence, of shape (sequences, MEMORY_SIZE).

        Returns:
            The log-probabilities of all actions, the values, and the state after each sequence.
        """
        tables = self.entities.split(observation.sqrt())  # The root brings small counts near 1.
        embeddings = {kind: layer(tables[kind]).relu() for kind, layer in self.layers.items()}
        pooled = [embedding.sum(-2) / 2 for embedding in embeddings.values()]
        hidden = self.encoder(torch.cat([tables["table"], tables["card"].flatten(-2), *pooled], -1))
        if self.gru is not None:
            gru_states, _ = self.gru(hidden, memory[None])
            hidden = torch.cat([hidden, gru_states], -1)
            memory = gru_states[:, -1]
        hidden = self.trunk(hidden)

        # An entity's score is the dot product of its embedding and a query from the trunk.
        entity_scores = []
        for kind, query in self.queries.items():
            entity_scores.append((embeddings[kind] * query(hidden)[..., None, :]).sum(-1))
        logits = self.actor(hidden) + torch.cat(entity_scores, -1) @ self.named
        logits = logits.masked_fill(action_mask == 0, -1e9)  # -inf would make the entropy NaN.
        return logits.log_softmax(-1), self.critic(hidden)[..., 0], memory

    @torch.no_grad()
    def step(self, observation, action_mask, memory):
        """Do what `forward` does for one decision in each of many games, with NumPy arrays."""
        log_probs, values, next_memory = self(
            torch.tensor(observation[:, None]),
            torch.tensor(action_mask[:, None]),
            torch.tensor(memory),
        )
        return log_probs[:, 0].numpy(), values[:, 0].numpy(), next_memory.numpy()


class EverySeat:
    """The policy that `SelfPlay` calls. It keeps a GRU state for each seat of each game."""

    def __init__(self, network, games, seed):
        self.network = network
        self.rng = np.random.default_rng(seed)
        self.memories = np.zeros((GAMES, games.players, MEMORY_SIZE), np.float32)

    def __call__(self, step):
        """Return an action for each game, and the arrays to store with it in the rollout."""
        self.memories[step.terminated | step.truncated] = 0  # A new game has started there.
        game_indices = np.arange(GAMES)
        memory = self.memories[game_indices, step.seat]
        log_probs, values, next_memory = self.network.step(
            step.observation, step.action_mask, memory
        )
        self.memories[game_indices, step.seat] = next_memory

        # Sample the first action whose cumulative probability exceeds a uniform draw.
        cumulative = np.exp(log_probs).cumsum(1)
        thresholds = self.rng.random((GAMES, 1)) * cumulative[:, -1:]
        actions = (cumulative > thresholds).argmax(1)
        return {
            "action": actions,
            "value": values,
            "log_prob": log_probs[game_indices, actions],
            "memory": memory,
            "next_memory": next_memory,
        }


def update(network, optimizer, rollout):
    """Train the network for one epoch of PPO on a rollout."""
    # Where the turn limit cut a game off, bootstrap from the value of its final observation.
    truncated = rollout[rollout.truncated]
    _, final_values, _ = network.step(
        rollout.final_observation, truncated["action_mask"], truncated["next_memory"]
    )
    advantages, returns = rollout.advantages(GAMMA, GAE_LAMBDA, final_values)
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

    # A sequence holds the indices of one seat's consecutive decisions, padded at its end.
    sequences, sequence_masks = rollout.sequences(SEQUENCE_LENGTH)
    minibatch_count = max(len(sequences) // MINIBATCH_SEQUENCES, 1)
    for sequence_indices in torch.randperm(len(sequences)).tensor_split(minibatch_count):
        indices = sequences[sequence_indices.numpy()]
        not_padding = torch.from_numpy(sequence_masks[sequence_indices.numpy()])
        minibatch = {name: torch.from_numpy(array) for name, array in rollout[indices].items()}
        minibatch_advantages = torch.tensor(advantages[indices])
        minibatch_returns = torch.tensor(returns[indices])

        log_probs, values, _ = network(
            minibatch["observation"], minibatch["action_mask"], minibatch["memory"][:, 0]
        )
        log_prob = log_probs.gather(-1, minibatch["action"][..., None])[..., 0]
        log_ratio = log_prob - minibatch["log_prob"]
        ratio = log_ratio.exp()

        unclipped = ratio * minibatch_advantages
        clipped = ratio.clamp(1 - CLIP_COEF, 1 + CLIP_COEF) * minibatch_advantages
        policy_loss = -torch.min(unclipped, clipped)
        value_loss = (values - minibatch_returns) ** 2
        entropy = -(log_probs.exp() * log_probs).sum(-1)
        losses = VF_COEF * value_loss + policy_loss - ENT_COEF * entropy
        loss = losses[not_padding].mean()

        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), MAX_GRAD_NORM, error_if_nonfinite=True)
        optimizer.step()


def train(game, updates, seed, has_gru, **options):
    """Return a network that has learned by self-play. `options` are those of the game."""
    torch.manual_seed(seed)
    games = twelve.batch(game, GAMES, seed=seed, reward="shaped", **options)
    network = Network(game, games.players, has_gru)
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, eps=1e-5, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(
        optimizer, start_factor=1, end_factor=0, total_iters=updates
    )
    self_play = twelve.SelfPlay(games)
    policy = EverySeat(network, games, seed)

    for iteration in range(1, updates + 1):
        rollout = self_play.collect(policy, ROLLOUT_STEPS)
        update(network, optimizer, rollout)
        schedule.step()
        if iteration % 20 == 0 or iteration == updates:
            decisions = iteration * GAMES * ROLLOUT_STEPS
            print(f"{decisions:,} decisions in {time.process_time():.0f} CPU seconds", flush=True)
    return network


def save(network, path):
    """Write the weights, together with the arguments that `Player` needs to rebuild the network."""
    save_file(network.state_dict(), path, {"arguments": json.dumps(network.arguments)})


class Player(twelve.Agent):
    """The trained network as an agent, for `twelve evaluate`, tournaments and `twelve play`."""

    def __init__(self, path=WEIGHTS):
        super().__init__()
        with safe_open(path, "pt") as file:
            self.network = Network(**json.loads(file.metadata()["arguments"]))
        self.network.load_state_dict(load_file(path))

    def choose(self, decisions):
        # Twelve keeps a dict for each game and seat, in which we store the GRU's state.
        seat_dicts = list(decisions.memory)
        initial_memory = np.zeros(MEMORY_SIZE, np.float32)
        memory = np.stack([seat_dict.get("gru", initial_memory) for seat_dict in seat_dicts])
        log_probs, values, next_memory = self.network.step(
            decisions.observation, decisions.action_mask, memory
        )
        for seat_dict, state in zip(seat_dicts, next_memory, strict=True):
            seat_dict["gru"] = state
        probabilities = np.exp(log_probs)
        return twelve.Choice(decisions.sample(probabilities), probabilities, values)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", default="brothers")
    parser.add_argument("--players", type=int)
    parser.add_argument(
        "--recall", choices=["once"], help="show each secret once, so the network must remember it"
    )
    parser.add_argument("--no-gru", dest="has_gru", action="store_false")
    parser.add_argument("--updates", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if WEIGHTS.exists():
        parser.error(f"{WEIGHTS} already exists; move it, or train in another folder")
    torch.set_num_threads(1)  # The network is too small to gain from more.
    network = train(**vars(arguments))
    save(network, WEIGHTS)


if __name__ == "__main__":
    main()
