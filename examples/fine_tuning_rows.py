"""Print the trained agent `champion`'s decisions as chat rows, for fine-tuning a language model.

The arguments are the game and the number of games:

    python examples/fine_tuning_rows.py brothers 100 > rows.jsonl
"""

import json
import sys

from twelve import analysis


def rows(game, games):
    """Yield, for each of the champion's decisions, a chat model's prompt and the right answer."""
    for replay in analysis.record_games(game, "champion", "greedy", games=games):
        champion_seat = f"player_{replay.agents.index('champion')}"
        for env, action in replay.steps():
            if action is not None and env.agent_selection == champion_seat:
                answer = {"role": "assistant", "content": f"Answer: {action}"}
                yield {"messages": [*env.messages(champion_seat), answer]}


if __name__ == "__main__":
    for row in rows(sys.argv[1], int(sys.argv[2])):
        print(json.dumps(row))
