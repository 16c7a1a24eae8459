"""Measure how fast the trained champions decide in a match on one core, with and without search."""

import time
from unittest import mock

import twelve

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
    """Return the agent's decisions over the CPU time of its whole match against `greedy`."""
    agent = twelve.agent(name, game, players)
    twelve.evaluate(game, agent, "greedy", games=1, players=players, max_turns=20)  # compiles
    with mock.patch.object(agent, "decide", wraps=agent.decide) as decide:
        started = time.process_time()
        twelve.evaluate(game, agent, "greedy", games=games, players=players)
        seconds = time.process_time() - started
    # The third argument of `decide` lists the games in which the agent is to move.
    decisions = sum(len(call.args[2]) for call in decide.call_args_list)
    return decisions / seconds


if __name__ == "__main__":
    print("| Setup | Agent | Decisions a second | Milliseconds each |\n|---|---|---|---|")
    for game, players, name, games in ROWS:
        rate = decisions_a_second(game, players, name, games)
        setup = f"{game.title()}, {players} players"
        print(f"| {setup} | `{name}` | {rate:,.0f} | {1000 / rate:.2g} |", flush=True)
