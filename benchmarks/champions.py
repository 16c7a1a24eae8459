"""How fast the champions decide in `evaluate`, on one core, with and without search."""

import time
from unittest import mock

import twelve
from twelve.evaluation.matches import evaluate

# The game, the players, the agent and the number of games.
ROWS = [
    ("labors", 2, "champion", 500),
    ("labors", 4, "champion", 400),
    ("brothers", 4, "champion", 2000),
    ("brothers", 8, "champion", 2000),
    ("labors", 2, "champion-v1:search=true", 8),
    ("labors", 2, "champion:search=true", 4),
    ("brothers", 4, "champion-v1:search=true", 24),
    ("brothers", 4, "champion:search=true", 16),
]


def decisions_a_second(game: str, players: int, name: str, games: int) -> float:
    """The whole match's time counts, with the rules and the opponents, who are `greedy`."""
    agent = twelve.agent(name, game, players)
    evaluate(game, agent, "greedy", games=1, players=players, max_turns=20)  # compiles
    with mock.patch.object(agent, "decide", wraps=agent.decide) as decide:
        started = time.process_time()
        evaluate(game, agent, "greedy", games=games, players=players)
        seconds = time.process_time() - started
    return sum(len(call.args[2]) for call in decide.call_args_list) / seconds


if __name__ == "__main__":
    print("| Table | Agent | Decisions a second | Milliseconds each |\n|---|---|---|---|")
    for row in ROWS:
        rate = decisions_a_second(*row)
        table = f"{row[0].title()}, {row[1]} players"
        print(f"| {table} | `{row[2]}` | {rate:,.0f} | {1000 / rate:.2g} |", flush=True)
