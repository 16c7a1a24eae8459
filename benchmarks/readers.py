"""Check that the hunters' reader is strong enough: a larger one should read little more.

    python benchmarks/readers.py AGENT...

For each agent, this fits the usual hunter of the suite "secrets", and plays fresh games against it.
It prints the bits that three readers gain in those games: the usual one, the same fitted to other
games, and one that is three times as wide and is fitted for twice as long to twice as many games.
"""

import sys

from twelve.agents.brothers import reader, reader_fitting
from twelve.agents.specs.spec import AgentSpec
from twelve.envs.options import Setup
from twelve.evaluation import hunting
from twelve.evaluation.benchmark.secrets import bits_leaked
from twelve.evaluation.statistics.intervals import mean_over_deals
from twelve.support.execution import Execution

SETUP = Setup("brothers", favorites=2)
TEST_GAMES = 6000
FIT_SEED, EXTRA_SEED, TEST_SEED, OTHER_FIT_SEED = range(4)


def compare_readers(name: str) -> None:
    """Print what each reader reads of an agent, and how often the agent wins against it."""
    prey = AgentSpec(name, SETUP)
    usual, played = hunting.hunter_for(prey, FIT_SEED, Execution())
    extra_games = hunting.ROUNDS * hunting.GAMES_PER_ROUND
    played += hunting.hunt(prey, usual, extra_games, EXTRA_SEED, Execution())
    examples = hunting.examples_in(SETUP, played)
    weights = reader_fitting.fitted(examples, 2 * hunting.FINAL_STEPS, 3 * reader.WIDTH)
    again, _ = hunting.hunter_for(prey, OTHER_FIT_SEED, Execution())

    test_games = hunting.hunt(prey, usual, TEST_GAMES, TEST_SEED, Execution())
    hunters = {"usual": usual, "refitted": again, "larger": hunting.hunter_with(weights)}
    for label, hunter in hunters.items():
        bits = mean_over_deals(bits_leaked(SETUP, hunter.weights, test_games)[None], limit=120)
        hunted = hunting.hunt(prey, hunter, TEST_GAMES, TEST_SEED, Execution())
        wins = sum(chunk.rewards[..., 0].sum() for chunk in hunted)
        print(f"{name}, {label} reader: {bits} bits, win rate {wins / TEST_GAMES:.3f}", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        compare_readers(name)
