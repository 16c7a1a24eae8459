"""Measure what the interface for a user's agent costs, with and without reading the history.

Reading the history should cost the same for each decision of a long game as of a short one. If it
took quadratic time, the last row would be near 20.
"""

import time

import numpy as np

import twelve

GAMES = ("labors", "brothers")
ROUNDS = 5


class First(twelve.Agent):
    """Takes its first legal action, and counts its decisions."""

    decisions = 0

    def choose(self, decisions: twelve.Decisions) -> np.ndarray:
        self.decisions += len(decisions)
        return decisions.action_mask.argmax(axis=1)


class Historian(First):
    """Also reads the game's history at every decision."""

    games_at_once = 8

    def choose(self, decisions: twelve.Decisions) -> np.ndarray:
        for index in range(len(decisions)):
            decisions.events(index)
        return super().choose(decisions)


def seconds_a_decision(agent_class: type[First], game: str, games: int, turns: int) -> float:
    """Return the median CPU time of a match with the agent in every seat, over its decisions.

    This includes the time of the rules. With first legal actions, a game lasts all its `turns`.
    """
    costs = []
    for _ in range(ROUNDS):
        agent = agent_class()
        started = time.process_time()
        twelve.evaluate(game, agent, agent, games=games, max_turns=turns)
        costs.append((time.process_time() - started) / agent.decisions)
    return float(np.median(costs))


if __name__ == "__main__":
    print("| Measure | Labors | Brothers |\n|---|---|---|")
    for games in (1000, 4000, 32_000):
        costs = [seconds_a_decision(First, game, games, turns=200) for game in GAMES]
        cells = " | ".join(f"{cost * 1e6:.2f} µs" for cost in costs)
        print(f"| A decision in a match of {games:,} games, rules included | {cells} |")
    ratios = []
    for game in GAMES:
        long_game = seconds_a_decision(Historian, game, games=8, turns=2000)
        short_game = seconds_a_decision(Historian, game, games=8, turns=100)
        ratios.append(f"{long_game / short_game:.2f}")
    print(f"| Cost of a decision that reads `events`, 2,000 turns / 100 | {' | '.join(ratios)} |")
