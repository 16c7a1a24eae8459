"""Measure how `champion-v2`, which learned under the printed rules, plays under other options.

Its gain is its win rate against `greedy`, minus that of `greedy` itself in the same games.
"""

from typing import Any

from twelve.envs.options import Setup
from twelve.evaluation.matches import evaluate

GAMES = 2000
SEED = 11
VARIANTS: list[tuple[str, dict[str, Any]]] = [
    ("labors", {}),
    ("labors", {"hand_limit": 5}),
    ("labors", {"hand_limit": 10}),
    ("labors", {"revealed_labors": 1}),
    ("labors", {"mycenae": "optional"}),
    ("brothers", {}),
    ("brothers", {"hand_limit": 2}),
    ("brothers", {"deck": {"save": 30}}),
    ("brothers", {"favorites": 1}),
    ("brothers", {"fooled_again": "attacker"}),
]

if __name__ == "__main__":
    print("| Setup | `champion-v2` | `greedy` | Gain | Truncated |\n|---|---|---|---|---|")
    for game, options in VARIANTS:
        champion = evaluate(game, "champion-v2", "greedy", games=GAMES, seed=SEED, **options)
        greedy = evaluate(game, "greedy", "greedy", games=GAMES, seed=SEED, **options)
        gain = "{:+.3f} [{:+.3f}, {:+.3f}]".format(*champion.gain_over(greedy))
        rates = f"{champion.win_rate().value:.3f} | {greedy.win_rate().value:.3f}"
        print(f"| {Setup(game, **options)} | {rates} | {gain} | {champion.truncated / GAMES:.0%} |")
