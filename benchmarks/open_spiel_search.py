"""OpenSpiel's Python ISMCTS beside `ismcts`, at equal time a decision and against `greedy`."""

import argparse
import time

import twelve
from twelve.evaluation.matches import evaluate
from twelve.open_spiel import ISMCTS

# Random play never finishes Labors, so random rollouts have nothing to tell there.
ROLLOUTS = {"labors": ["greedy"], "brothers": ["greedy", "random"]}
CALIBRATION_SEED, MATCH_SEED = 0, 1


class Timed(twelve.Agent):
    """Counts CPU time, which other work on the machine hardly changes."""

    games_at_once = 8

    def __init__(self, agent):
        self.agent, self.seconds, self.decisions = agent, 0.0, 0

    def choose(self, decisions):
        started = time.process_time()
        actions = self.agent.act(decisions)
        self.seconds += time.process_time() - started
        self.decisions += len(decisions)
        return actions


def play(game, agent, games, seed):
    """The match, and the agent's milliseconds a decision."""
    timed = Timed(agent)
    match = evaluate(game, timed, "greedy", games=games, seed=seed)
    return match, 1000 * timed.seconds / timed.decisions


def pace(game, agent):
    evaluate(game, agent, "greedy", games=1, max_turns=8)  # loads the compiled code
    return play(game, agent, 1, CALIBRATION_SEED)[1]


def simulations_in(milliseconds, game, rollouts):
    simulations = 4
    for _ in range(2):  # twice, since a part of the time does not grow with the simulations
        taken = pace(game, ISMCTS(simulations, rollouts=rollouts))
        simulations = max(2, round(simulations * milliseconds / taken))
    return simulations


def main(game, games):
    print("| Game | Search | Simulations | ms a decision | Win rate | Gain over `greedy` |")
    print("|---|---|---|---|---|---|")
    ours = twelve.agent("ismcts", game)
    searches, budget = [("`ismcts`", ours, ours.simulations)], pace(game, ours)
    for rollouts in ROLLOUTS[game]:
        count = simulations_in(budget, game, rollouts)
        label = f"OpenSpiel, {rollouts} rollouts"
        searches.append((label, ISMCTS(count, rollouts=rollouts), count))
    par = evaluate(game, "greedy", "greedy", games=games, seed=MATCH_SEED)
    for label, agent, count in searches:
        match, taken = play(game, agent, games, MATCH_SEED)
        figures = f"{count} | {taken:.1f} | {match.win_rate()} | {match.gain_over(par)}"
        print(f"| {match.setup} | {label} | {figures} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=ROLLOUTS)
    parser.add_argument("--games", type=int, default=60, help="for each row")
    main(**vars(parser.parse_args()))
