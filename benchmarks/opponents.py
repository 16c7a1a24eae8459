"""Train the benchmark's own opponents again, and print how each one plays.

    python benchmarks/opponents.py [NAME...]

This trains into runs/opponents/, and never changes the copies that the benchmark uses. `reader` and
`staller` are small PPO agents with a bonus added to their reward. `loner` only ever plays itself.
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

HABIT_GAMES = 100
# The events that are counted to show how an agent plays.
HABITS = {"brothers": ["attack", "save"], "labors": ["steal", "adventure", "take_discard"]}


def opponents_lose(games: Array, seats: Array) -> Array:
    """Return, for the given seat of each game, minus its opponents' mean reward (1 for a win)."""
    wins = single.outcomes(games).wins
    own_wins = wins[np.arange(len(games)), seats]
    opponent_count = wins.shape[1] - 1
    return -(wins.sum(axis=1) - own_wins) / opponent_count


def game_lasts(games: Array, seats: Array) -> Array:
    """Return a bonus for each turn that a game has lasted, up to 400 turns."""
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
BONUSES = {"reader": opponents_lose, "staller": game_lasts}


class WithBonus(PpoLearner):
    """PPO with a bonus from `BONUSES` added to the total reward that the learner has earned."""

    keys = (*PpoLearner.keys, "settings")

    def __init__(self, config, agents):
        super().__init__(config, agents)
        bonus = BONUSES[config.settings["name"]]
        runner = self.env.runner
        games = runner.games
        earned = runner.earned
        runner.earned = lambda seats, shaping: earned(seats, shaping) + bonus(games, seats)


def habits(game: str, agent: str | Path) -> dict[str, float]:
    """Return the turns of a game among copies of the agent, and one player's events in it."""
    replays = record_games(game, agent, agent, games=HABIT_GAMES, seed=1, max_turns=1000)
    events = events_frame(replays)
    counts = events["event"].value_counts() / HABIT_GAMES / events["seat"].nunique()
    return {"turns": events.groupby("game")["turn"].max().mean(), **counts[HABITS[game]]}


if __name__ == "__main__":
    rows = {}
    for name in sys.argv[1:] or CONFIGS:
        learner = {"learner": WithBonus, "settings": {"name": name}} if name in BONUSES else {}
        config = twelve.load_config(*CONFIGS[name], **learner)
        folder = Path("runs/opponents", name)
        twelve.train(config, folder, resume=True)
        for agent in ("greedy", "champion-v2", folder):
            rows[config.game, Path(agent).name] = habits(config.game, agent)
    print(pd.DataFrame(rows).T.sort_index().round(1).to_string(na_rep=""))
