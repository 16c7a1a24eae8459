"""Measure how well the Brothers champion guesses its opponents' secret Favorites.

The log loss of its learned belief is compared with that of a uniform deal and of the hand-made
estimate `chance_held`. All three are judged at a sample of the champion's decisions, for every
opponent and living brother about whom it is not certain. An argument names another agent to judge.
"""

import sys

import numpy as np

import twelve
from twelve.agents.arena.runner import CALLER, GameRunner
from twelve.agents.brothers.reading import chance_held
from twelve.agents.neural.belief import beliefs
from twelve.envs.brothers.favorites import copies_held
from twelve.envs.core.state import Status
from twelve.envs.observing import observe_rows, sights_in
from twelve.envs.options import Setup
from twelve.evaluation.statistics import paired_difference

GAMES = 600
PLAYERS = 4
SAMPLED_SHARE = 0.03  # of the decisions
OPPONENTS = ["champion-v2", "champion-v1", "greedy", "schemer"]


def losses_at(setup, champion, games, rows):
    """Return, for each game in `rows`, the three estimates' summed losses and their count."""
    observations, _ = observe_rows(setup, games, rows)
    learned, odds_ratios = beliefs(setup, champion.weights, observations)
    uniform = learned / (learned + odds_ratios * (1 - learned))
    sums = np.zeros((len(rows), 4))
    for index, sight in enumerate(sights_in(setup, observations)):
        game = games[rows[index]]
        is_uncertain = (learned[index] > 0) & (learned[index] < 1) & (game.dead == 0)
        for opponent, brother in np.argwhere(is_uncertain).tolist():
            hand_made = chance_held(sight, sight.opponents[opponent], brother, game.favorite_count)
            estimates = np.array(
                [uniform[index, opponent, brother], hand_made, learned[index, opponent, brother]]
            )
            opponent_seat = (game.seat + opponent + 1) % setup.players
            is_held = copies_held(game, opponent_seat, brother)
            losses = -np.log(estimates if is_held else 1 - estimates)
            sums[index] += [*losses, 1]
    return sums


def table_row(name, opponent):
    """Play the agent `name` against copies of `opponent`, and return a row of mean losses."""
    setup = Setup("brothers", players=PLAYERS)
    rng = np.random.default_rng(0)
    champion = twelve.agent(name, "brothers", PLAYERS)
    runner = GameRunner(setup, GAMES, [twelve.agent(opponent, "brothers", PLAYERS)])
    rows = np.arange(GAMES)
    runner.seeds[:] = rows
    runner.seated[:] = 0
    runner.seated[rows, rows % PLAYERS] = CALLER  # The runner stops for us to play this seat.
    runner.deal(rows)
    runner.play(rows)

    sums = np.zeros((GAMES, 4))
    while len(rows := np.flatnonzero(runner.games["status"] == Status.PLAYING)):
        sampled = rows[rng.random(len(rows)) < SAMPLED_SHARE]
        if len(sampled):
            sums[sampled] += losses_at(setup, champion, runner.games, sampled)
        noise = rng.integers(2**64, size=len(rows), dtype=np.uint64)
        runner.play(rows, champion.decide(setup, runner.games, rows, noise))

    sums = sums[sums[:, 3] > 0]
    losses = sums[:, :3] / sums[:, 3:]  # by game and estimate
    gain = "{:.3f} [{:.3f}, {:.3f}]".format(*paired_difference(losses[:, 1], losses[:, 2]))
    means = " | ".join(f"{mean:.3f}" for mean in losses.mean(axis=0))
    return f"| {PLAYERS} | `{opponent}` | {means} | {gain} |"


if __name__ == "__main__":
    agent = sys.argv[1] if len(sys.argv) > 1 else "champion-v2"
    print("| Players | Opponents | Uniform | `chance_held` | Learned | Gain |")
    print("|---|---|---|---|---|---|")
    for opponent in OPPONENTS:
        print(table_row(agent, opponent), flush=True)
