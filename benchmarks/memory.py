"""Test whether examples/recurrent_ppo.py gains from its GRU when each secret is shown only once."""

import sys
import tempfile
from pathlib import Path

import torch

import twelve

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from recurrent_ppo import Player, save, train

SEEDS = range(3)
UPDATES = 100
GAMES = 2000
MATCH_SEED = 2029


def trained(seed: int, has_gru: bool, folder: str) -> Player:
    """Train one network, and return it as an agent."""
    file = Path(folder, f"{seed}-{has_gru}.safetensors")
    save(train("brothers", UPDATES, seed, has_gru, recall="once"), file)
    return Player(file)


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        with_gru = [trained(seed, True, folder) for seed in SEEDS]
        without_gru = [trained(seed, False, folder) for seed in SEEDS]
    match = twelve.evaluate(
        "brothers",
        with_gru,
        "greedy",
        compare=without_gru,
        games=GAMES,
        seed=MATCH_SEED,
        recall="once",
    )
    print("The first method has the GRU.", match, match.runs_frame().to_string(), sep="\n")
