"""Rebuild the reader of the built-in `hunter`, which guesses its prey's secret Favorites.

It is fitted to several kinds of prey under the default rules, and written into the package.
"""

import twelve
from twelve.agents.brothers.hunter import READER_FILE
from twelve.agents.brothers.reader_fitting import fitted
from twelve.agents.neural.storage import safetensors_bytes
from twelve.agents.specs.spec import AgentSpec
from twelve.evaluation.hunting import FINAL_STEPS, examples_in, hunter_for
from twelve.support.execution import Execution

PREY = ["greedy", "bluffer", "champion-v2"]
SEED = 12

if __name__ == "__main__":
    setup = twelve.Setup("brothers")
    games = []
    for prey in PREY:
        _, played = hunter_for(AgentSpec(prey, setup), SEED, Execution())
        games += played
    weights = fitted(examples_in(setup, games), FINAL_STEPS)
    READER_FILE.write_bytes(safetensors_bytes(weights))
