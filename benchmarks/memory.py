"""Whether the recurrent example gains from its GRU when a seat is shown each secret only once."""

import sys
import tempfile
from pathlib import Path

import torch

import twelve

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from recurrent_ppo import Player, save, train

SEEDS, UPDATES, GAMES, DEALS = range(3), 100, 2000, 2029


def trained(seed: int, has_gru: bool, folder: str) -> Player:
    file = Path(folder, f"{seed}-{has_gru}.safetensors")
    save(train("brothers", UPDATES, seed, has_gru, recall="once"), file)
    return Player(file)


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        gru, plain = ([trained(s, has_gru, folder) for s in SEEDS] for has_gru in (True, False))
    terms = {"games": GAMES, "seed": DEALS, "recall": "once"}
    match = twelve.evaluate("brothers", gru, "greedy", compare=plain, **terms)
    print("The first method has the GRU.", match, match.runs_frame().to_string(), sep="\n")
