"""Trains the benchmark's own opponents, and shows how each plays.

python benchmarks/opponents.py NAME... trains into runs/opponents/. The suite's copies never change.
Two are small scorers with something added to their reward, and one only ever played itself.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import twelve
from twelve.analysis import events_frame, record_games
from twelve.envs.core import single
from twelve.envs.jit.compiled import Array
from twelve.training.ppo.learner import PpoLearner

HABITS = {"brothers": ["attack", "save"], "labors": ["steal", "adventure", "take_discard"]}


def rivals_lose(games: Array, seats: Array) -> Array:
    wins = single.outcomes(games).wins
    return -(wins.sum(axis=1) - wins[np.arange(len(games)), seats]) / (wins.shape[1] - 1)


def game_lasts(games: Array, seats: Array) -> Array:
    return 0.004 * np.minimum(games["turn"], 400)


LAST_ONLY = "evaluation={every: 1e12, games: 4, final_games: 4}"
SMALL = ["network.width=32", "warm_start=null", LAST_ONLY]
CONFIGS = {
    "reader": [
        "brothers",
        *SMALL,
        "steps=6e6",
        "network.belief=true",
        "opponents=[greedy, bluffer, champion-v1]",
    ],
    "staller": ["brothers", *SMALL, "steps=4e6", "options.max_turns=600"],
    "loner": ["labors-from-nothing", LAST_ONLY, "steps=3e6", "lookahead.width=8"],
}
BONUSES = {"reader": rivals_lose, "staller": game_lasts}  # added to all that a seat has earned


class WithBonus(PpoLearner):
    keys = (*PpoLearner.keys, "settings")

    def __init__(self, config, agents):
        super().__init__(config, agents)
        runner, bonus = self.env.runner, BONUSES[config.settings["name"]]
        games, earned = runner.games, runner.earned
        runner.earned = lambda seats, shaping: earned(seats, shaping) + bonus(games, seats)


def habits(game: str, agent: str | Path) -> dict[str, float]:
    """Among its own kind: a game's turns, and how often a seat does each thing in one."""
    limit = {"max_turns": 1000}
    events = events_frame(record_games(game, agent, agent, games=100, seed=1, **limit))
    counts = events["event"].value_counts() / 100 / events["seat"].nunique()
    return {"turns": events.groupby("game")["turn"].max().mean(), **counts[HABITS[game]]}


if __name__ == "__main__":
    rows = {}
    for name in sys.argv[1:] or CONFIGS:
        learner = {"learner": WithBonus, "settings": {"name": name}} if name in BONUSES else {}
        config, folder = twelve.load_config(*CONFIGS[name], **learner), Path("runs/opponents", name)
        twelve.train(config, folder, resume=True)
        for agent in ("greedy", "champion-v2", folder):
            rows[config.game, Path(agent).name] = habits(config.game, agent)
    print(pd.DataFrame(rows).T.sort_index().round(1).to_string(na_rep=""))
