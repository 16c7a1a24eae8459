"""Compare OpenSpiel's Python ISMCTS with our `ismcts` against `greedy`, at equal thinking time."""

import argparse
import time

import twelve
from twelve.evaluation.matches import evaluate
from twelve.open_spiel import ISMCTS

# Random play never finishes Labors, so random rollouts have nothing to tell there.
ROLLOUTS = {"labors": ["greedy"], "brothers": ["greedy", "random"]}
CALIBRATION_SEED = 0
MATCH_SEED = 1


class Timed(twelve.Agent):
    """Wraps an agent and adds up its CPU time, which other work on the machine hardly changes."""

    games_at_once = 8

    def __init__(self, agent):
        self.agent = agent
        self.seconds = 0.0
        self.decisions = 0

    def choose(self, decisions):
        started = time.process_time()
        actions = self.agent.act(decisions)
        self.seconds += time.process_time() - started
        self.decisions += len(decisions)
        return actions


def play(game, agent, games, seed):
    """Return a match against `greedy`, and the agent's milliseconds a decision in it."""
    timed = Timed(agent)
    match = evaluate(game, timed, "greedy", games=games, seed=seed)
    return match, 1000 * timed.seconds / timed.decisions


def milliseconds_a_decision(game, agent):
    evaluate(game, agent, "greedy", games=1, max_turns=8)  # loads the compiled code
    _, milliseconds = play(game, agent, 1, CALIBRATION_SEED)
    return milliseconds


def simulations_in(budget, game, rollouts):
    """Return how many simulations OpenSpiel's search makes in `budget` milliseconds."""
    simulations = 4
    for _ in range(2):  # twice, since a part of the time does not grow with the simulations
        milliseconds = milliseconds_a_decision(game, ISMCTS(simulations, rollouts=rollouts))
        simulations = max(2, round(simulations * budget / milliseconds))
    return simulations


def main(game, games):
    print("| Game | Search | Simulations | ms a decision | Win rate | Gain over `greedy` |")
    print("|---|---|---|---|---|---|")
    ours = twelve.agent("ismcts", game)
    budget = milliseconds_a_decision(game, ours)
    searches = [("`ismcts`", ours, ours.simulations)]
    for rollouts in ROLLOUTS[game]:
        simulations = simulations_in(budget, game, rollouts)
        label = f"OpenSpiel, {rollouts} rollouts"
        searches.append((label, ISMCTS(simulations, rollouts=rollouts), simulations))
    baseline = evaluate(game, "greedy", "greedy", games=games, seed=MATCH_SEED)
    for label, agent, simulations in searches:
        match, milliseconds = play(game, agent, games, MATCH_SEED)
        cost = f"{simulations} | {milliseconds:.1f}"
        strength = f"{match.win_rate()} | {match.gain_over(baseline)}"
        print(f"| {match.setup} | {label} | {cost} | {strength} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=ROLLOUTS)
    parser.add_argument("--games", type=int, default=60, help="for each row")
    main(**vars(parser.parse_args()))
