"""Measure how far win chances, the costs of moves and error rates can be trusted.

All games are on other seeds than those that the win-chance network was fitted to.
"""

import argparse
import time
from functools import partial
from itertools import product

import numpy as np
from fit_win_chance import CALIBRATION_GAMES, judged_positions
from scipy.stats import kendalltau

import twelve
from twelve import analysis
from twelve.agents.review.win_chance import estimated_chances
from twelve.support.process import one_blas_thread

SEED = 2027
BINS = 10
OTHER_RULES = {
    "labors": [{"labors": 4}, {"hand_limit": 5}, {"open_hands": True}],
    "brothers": [{"favorites": 2}, {"hand_limit": 2}, {"deck": {"save": 8}}, {"open_hands": True}],
}
REVIEWED_GAMES = 50
ORDERING_SEEDS = 5
# The references that come with the package and score below the champion.
REFERENCES = {
    "labors": ["champion-v1", "ismcts", "thief", "greedy", "planner", "adventurer", "random"],
    "brothers": ["champion-v1", "ismcts", "greedy", "hoarder", "schemer", "bluffer", "random"],
}


def calibration(game):
    """Print the expected calibration error: the mean gap between chance and result in ten bins."""
    counts = twelve.Setup(game).game.player_counts
    setups = [twelve.Setup(game, players=players) for players in counts]
    setups += [twelve.Setup(game, **options) for options in OTHER_RULES[game]]
    print("| Setup | Calibration error | Brier score | That of a constant |\n|---|---|---|---|")
    for setup in setups:
        judge = partial(estimated_chances, setup)
        games = CALIBRATION_GAMES[game]
        games = games if setup.changes.keys() <= {"players"} else games // 2
        chances, results = judged_positions(setup, games, SEED, judge)
        bins = np.minimum(chances * BINS, BINS - 1).astype(int)
        error = abs(np.bincount(bins, results - chances)).sum() / len(results)
        brier = np.mean((results - chances) ** 2)
        print(f"| {setup} | {error:.3f} | {brier:.3f} | {results.var():.3f} |", flush=True)


def ordering(game, with_search):
    """Print Kendall's tau between error rates and core scores, for several sets of deals."""
    names = [name for name in REFERENCES[game] if with_search or name != "ismcts"]
    references = twelve.Benchmark.of_references(game)
    scores = [references.score(name).value for name in names]
    # The search agent is slow, so with it there is one match for each agent.
    fields = ["greedy"] if with_search else ["greedy", "champion-v2"]
    seeds = range(SEED, SEED + (1 if with_search else ORDERING_SEEDS))
    print("| Field | Seed | Tau |", " | ".join(names), "|\n|---|---|---|" + "---|" * len(names))
    for field, seed in product(fields, seeds):
        rates = []
        for name in names:
            match = twelve.evaluate(game, name, field, games=REVIEWED_GAMES, seed=seed, review=True)
            rates.append(match.review.error_rate.value)
        tau = -kendalltau(rates, scores).statistic
        cells = " | ".join(f"{rate:.5f}" for rate in rates)
        print(f"| {field} | {seed} | {tau:.2f} | {cells} |", flush=True)


def can_complete_a_labor(view):
    return view["phase"] == "labor"


def can_save_the_last_favorite(view):
    living_favorites = set(view["favorites"]) - set(view["dead"])
    return view["phase"] == "save" and living_favorites == {view["target"]}


def can_save_the_game(view):
    """Return whether the last Favorite is under attack, and his death would end the game."""
    return can_save_the_last_favorite(view) and len(view["dead"]) == 10


def rank_of_planted_pass(game, seed, is_occasion):
    """Let champions play, but make `player_0` pass once. Return that move's rank in its review."""
    champion = twelve.agent("champion-v2", game, seed=seed)
    env = twelve.env(game)
    env.reset(seed)
    planted = None
    while not env.is_over:
        action = champion.act(env)
        is_due = planted is None and env.agent_selection == "player_0"
        if is_due and env.action_names[action] != "pass" and is_occasion(env.view("player_0")):
            planted = len(env.actions)
            action = env.action_names.index("pass")
        env.step(action)
    if planted is None:
        return None
    frame = analysis.decisions_frame(twelve.Replay.of(env), "champion-v2", agent="player_0")
    costs = frame.set_index("step")["cost"]
    return (costs >= costs[planted]).sum()


def blunders(game):
    """Print how often a pass that is planted in a champion's game is its costliest move."""
    occasions = {
        "labors": [can_complete_a_labor],
        "brothers": [can_save_the_game, can_save_the_last_favorite],
    }
    for is_occasion in occasions[game]:
        ranks = [rank_of_planted_pass(game, SEED + index, is_occasion) for index in range(200)]
        ranks = [rank for rank in ranks if rank is not None]
        print(f"{is_occasion.__name__}: {ranks.count(1)} of {len(ranks)} come first", flush=True)


def speed(game):
    """Print the processor time of `decisions_frame`."""
    replays = analysis.record_games(game, "thief" if game == "labors" else "hoarder", "greedy")
    for reviewer, games in ((None, 1000), ("champion", 100)):
        analysis.decisions_frame(replays[:1], reviewer)  # compiles
        started = time.process_time()
        frame = analysis.decisions_frame(replays[:games], reviewer)
        seconds = time.process_time() - started
        print(f"{games} games, {len(frame)} decisions, reviewer {reviewer}: {seconds:.1f} s")


if __name__ == "__main__":
    measures = {
        "calibration": calibration,
        "ordering": partial(ordering, with_search=False),
        "ordering-with-ismcts": partial(ordering, with_search=True),
        "blunders": blunders,
        "speed": speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=REFERENCES)
    parser.add_argument("measures", nargs="+", choices=measures)
    arguments = parser.parse_args()
    with one_blas_thread():
        for name in arguments.measures:
            measures[name](arguments.game)
