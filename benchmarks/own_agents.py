"""What `Agent.choose` costs: for each decision in a match, and for reading a long history."""

import time

import numpy as np

import twelve
from twelve.evaluation.matches import evaluate

ROUNDS = 5


class First(twelve.Agent):
    """Takes its first legal action."""

    decisions = 0

    def choose(self, decisions: twelve.Decisions) -> np.ndarray:
        self.decisions += len(decisions)
        return decisions.action_mask.argmax(axis=1)


class Historian(First):
    def choose(self, decisions: twelve.Decisions) -> np.ndarray:
        for index in range(len(decisions)):
            decisions.events(index)
        return super().choose(decisions)


def seconds(game: str, *agents: twelve.Agent | str, **arguments: int) -> float:
    started = time.process_time()
    evaluate(game, *agents, **arguments)
    return time.process_time() - started


def cost_of_a_decision(game: str, games: int) -> float:
    """With the agent in every seat and nothing taken off, so the rules' own cost is included."""
    costs = []
    for _ in range(ROUNDS):
        agent = First()
        costs.append(seconds(game, agent, agent, games=games, max_turns=200) / agent.decisions)
    return float(np.median(costs))


def cost_of_history(game: str, turns: int) -> float:
    costs = []
    for _ in range(ROUNDS):
        agent = Historian()
        agent.games_at_once = 8
        # With first legal actions, a game runs until it is cut off.
        spent = seconds(game, agent, agent, games=8, max_turns=turns)
        costs.append(spent / agent.decisions)
    return float(np.median(costs))


if __name__ == "__main__":
    print("| Measure | Labors | Brothers |\n|---|---|---|")
    for games in (1000, 4000, 32_000):
        costs = [
            f"{cost_of_a_decision(game, games) * 1e6:.2f} µs" for game in ("labors", "brothers")
        ]
        print(f"| A decision in a match of {games:,} games, rules included | {' | '.join(costs)} |")
    ratios = [
        f"{cost_of_history(game, 2000) / cost_of_history(game, 100):.2f}"
        for game in ("labors", "brothers")
    ]
    print(f"| Cost of a decision that reads `events`, 2,000 turns / 100 | {' | '.join(ratios)} |")
