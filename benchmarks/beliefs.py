"""The log loss of the Brothers champion's belief about Favorites, and of the estimates before it.

Each is judged at the champion's decisions, on every opponent and living brother that is in doubt.
An argument names another agent with a learned belief.
"""

import sys

import numpy as np

import twelve
from twelve.agents.arena.runner import CALLER, GameRunner
from twelve.agents.brothers.reading import chance_held
from twelve.agents.neural.belief import beliefs
from twelve.envs.brothers.favorites import copies_held
from twelve.envs.observing import observe_rows, sights_in
from twelve.envs.options import Setup
from twelve.evaluation.statistics import paired_difference

GAMES, SAMPLED = 600, 0.03
TABLES = [(4, "champion-v2"), (4, "champion-v1"), (4, "greedy"), (4, "schemer")]


def losses_at(setup, champion, games, rows):
    """For each decision: the summed losses of the three estimates, and the number of questions."""
    observations, _ = observe_rows(setup, games, rows)
    chances, priors = beliefs(setup, champion.weights, observations)
    uniform = chances / (chances + priors * (1 - chances))
    sums = np.zeros((len(rows), 4))
    for index, sight in enumerate(sights_in(setup, observations)):
        game = games[rows[index]]
        is_open = (chances[index] > 0) & (chances[index] < 1) & (game.dead == 0)
        for opponent, brother in np.argwhere(is_open).tolist():
            by_hand = chance_held(sight, sight.opponents[opponent], brother, game.favorite_count)
            place = index, opponent, brother
            estimates = np.array([uniform[place], by_hand, chances[place]])
            is_held = copies_held(game, (game.seat + opponent + 1) % setup.players, brother)
            sums[index] += [*-np.log(estimates if is_held else 1 - estimates), 1]
    return sums


def measure(name, players, field):
    setup, random = Setup("brothers", players=players), np.random.default_rng(0)
    champion = twelve.agent(name, "brothers", players)
    count = GAMES
    runner, rows = (
        GameRunner(setup, count, [twelve.agent(field, "brothers", players)]),
        np.arange(count),
    )
    runner.seeds[:], runner.seated[:], runner.seated[rows, rows % players] = rows, 0, CALLER
    runner.deal(rows)
    runner.play(rows)
    sums = np.zeros((count, 4))
    while len(rows := np.flatnonzero(runner.games["status"] == 0)):
        if len(sampled := rows[random.random(len(rows)) < SAMPLED]):
            sums[sampled] += losses_at(setup, champion, runner.games, sampled)
        noise = random.integers(2**64, size=len(rows), dtype=np.uint64)
        runner.play(rows, champion.decide(setup, runner.games, rows, noise))
    by_game = sums[sums[:, 3] > 0]
    by_game = by_game[:, :3] / by_game[:, 3:]
    gain = "{:.3f} [{:.3f}, {:.3f}]".format(*paired_difference(by_game[:, 1], by_game[:, 2]))
    means = " | ".join(f"{mean:.3f}" for mean in by_game.mean(axis=0))
    return f"| {players} | `{field}` | {means} | {gain} |"


if __name__ == "__main__":
    print(
        "| Players | Field | Uniform | `chance_held` | Learned | Gain |\n|---|---|---|---|---|---|"
    )
    for table in TABLES:
        print(measure(sys.argv[1] if sys.argv[1:] else "champion-v2", *table), flush=True)
