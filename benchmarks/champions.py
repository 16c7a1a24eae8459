"""Measure how fast the trained champions decide on one core, with and without search."""

import time

import twelve
from twelve.evaluation.results.deals import play_deals

# The game, the players, the agent and the number of deals. A deal is one game for each player.
ROWS = [
    ("labors", 2, "champion", 150),
    ("labors", 4, "champion", 40),
    ("brothers", 4, "champion", 500),
    ("brothers", 8, "champion", 100),
    ("labors", 2, "champion-v1:search=true", 2),
    ("labors", 2, "champion:search=true", 1),
    ("brothers", 4, "champion-v1:search=true", 2),
    ("brothers", 4, "champion:search=true", 1),
]


def decisions_a_second(game: str, players: int, name: str, deals: int) -> float:
    """Return the decisions for each second of CPU time, in games with the agent in every seat."""
    lineup = [twelve.agent(name, game, players)] * players
    short_games = twelve.Setup(game, players=players, max_turns=20)
    play_deals(short_games, lineup, 0, range(1))  # This compiles the kernels.
    started = time.process_time()
    games = play_deals(twelve.Setup(game, players=players), lineup, 0, range(deals), record=True)
    seconds = time.process_time() - started
    return sum(map(len, games.actions)) / seconds


if __name__ == "__main__":
    print("| Setup | Agent | Decisions a second | Milliseconds each |\n|---|---|---|---|")
    for game, players, name, deals in ROWS:
        rate = decisions_a_second(game, players, name, deals)
        setup = f"{game.title()}, {players} players"
        print(f"| {setup} | `{name}` | {rate:,.0f} | {1000 / rate:.2g} |", flush=True)
