"""Measure how often a stored match notices a change to an agent whose code has not changed.

Each trial stores a match under a seed of its own. A setting is then changed so that the agent makes
one different move in a given share of its games, and the match is repeated.
"""

import argparse
import tempfile

import twelve

GAMES = 256
CHECKED_GAMES = 128  # how many stored games a command plays again
SHARES = (0.0, 0.01, 0.03, 0.1)
settings = {"share": 0.0}


class Planted(twelve.Agent):
    """Plays like `greedy`, except for its first move in a share of the games."""

    games_at_once = GAMES

    def __init__(self) -> None:
        self.greedy = twelve.agent("greedy", "brothers")

    def choose(self, decisions: twelve.Decisions):
        actions = self.greedy.act(decisions)
        for index, memory in enumerate(decisions.memory):
            if not memory and decisions.rng(index).random() < settings["share"]:
                other_actions = set(decisions.choices(index)) - {actions[index]}
                actions[index] = min(other_actions)
            memory["has_moved"] = True
        return actions


def is_refused(folder: str, seed: int, share: float) -> bool:
    """Return whether the folder refuses the agent once that share of its games is altered."""
    settings["share"] = share
    try:
        twelve.evaluate("brothers", Planted(), "greedy", games=GAMES, seed=seed, folder=folder)
    except twelve.TwelveError as error:
        if "may have changed" not in str(error):
            raise
        return True
    return False


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    trials = parser.parse_args().trials
    caught = dict.fromkeys(SHARES, 0)
    for seed in range(trials):
        with tempfile.TemporaryDirectory() as folder:
            is_refused(folder, seed, share=0.0)  # This stores the games.
            for share in SHARES:
                caught[share] += is_refused(folder, seed, share)
    for share, count in caught.items():
        expected = 1 - (1 - share) ** CHECKED_GAMES
        print(f"{share:4.0%} of games altered: caught {count} of {trials}, expected {expected:.1%}")
