"""A champion's decisions as chat-format rows, for fine-tuning a language model.

python examples/fine_tuning_rows.py brothers 100 > rows.jsonl
"""

import json
import sys

from twelve import analysis


def rows(game, games):
    """Each row is what `chat:MODEL` would be sent in the champion's seat, and the answer."""
    for replay in analysis.record_games(game, "champion", "greedy", games=games):
        champion = f"player_{replay.agents.index('champion')}"
        for env, action in replay.steps():
            if action is not None and env.agent_selection == champion:
                answer = {"role": "assistant", "content": f"Answer: {action}"}
                yield {"messages": [*env.messages(champion), answer]}


if __name__ == "__main__":
    for row in rows(sys.argv[1], int(sys.argv[2])):
        print(json.dumps(row))
