"""OpenSpiel's DQN or NFSP learns a small game of Brothers by self-play, one learner a seat."""

import argparse

import torch
from open_spiel.python import rl_environment
from open_spiel.python.pytorch import dqn, nfsp

import twelve
import twelve.open_spiel

TABLE = {"players": 2, "brothers": 6, "max_turns": 200}


def make_learner(algorithm, env, seat, steps, seed):
    """`steps` is about how many decisions this seat will take."""
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    shared = {
        "hidden_layers_sizes": [128],
        "optimizer_str": "adam",
        "learn_every": 8,
        "min_buffer_size_to_learn": 128,
        "update_target_network_every": 250,
        "discount_factor": 0.8,
        "epsilon_decay_schedule_str": "linear",
        "seed": seed,
    }
    if algorithm == "dqn":
        decay = 1 + steps // 2
        return dqn.DQN(seat, *sizes, learning_rate=1e-3, epsilon_decay_duration=decay, **shared)
    return nfsp.NFSP(
        seat,
        *sizes,
        reservoir_buffer_capacity=20_000,
        anticipatory_param=0.5,  # the usual 0.1 suits runs of millions of steps
        rl_learning_rate=1e-3,
        sl_learning_rate=3e-3,
        epsilon_decay_duration=1 + steps // 10,
        **shared,
    )


def train(env, learners, steps):
    while steps > 0:
        step = env.reset()  # a new deal
        while not step.last():
            step = env.step([learners[step.current_player()].step(step).action])
            steps -= 1
        for learner in learners:
            learner.step(step)


class Learned(twelve.Agent):
    """Each seat's learner as it plays in evaluation: for NFSP, that is the average policy."""

    def __init__(self, learners):
        self.learners = learners

    def choose(self, decisions):
        seen = zip(decisions.seat, decisions.observation, decisions.action_mask, strict=True)
        return [self.action(*each) for each in seen]

    def action(self, seat, observation, mask):
        seen = {
            "info_state": {seat: observation},
            "legal_actions": {seat: mask.nonzero()[0]},
            "current_player": seat,
        }
        step = rl_environment.TimeStep(seen, None, None, rl_environment.StepType.MID)
        learner = self.learners[seat]
        if isinstance(learner, nfsp.NFSP):
            with learner.temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
                return learner.step(step, is_evaluation=True).action
        return learner.step(step, is_evaluation=True).action


def main(algorithm, steps, games, seed):
    def report(name, agent):
        match = twelve.evaluate("brothers", agent, "random", games=games, seed=seed, **TABLE)
        print(f"{name} against random: {match.win_rate()}", flush=True)

    env = rl_environment.Environment("twelve_brothers", reward="shaped", **TABLE)
    env.seed(seed)
    seats = range(env.num_players)
    learners = [
        make_learner(algorithm, env, seat, steps // len(seats), seed * len(seats) + seat)
        for seat in seats
    ]
    report("random", "random")
    report("greedy", "greedy")
    report(f"{algorithm} untrained", Learned(learners))
    train(env, learners, steps)
    report(f"{algorithm} after {steps} steps", Learned(learners))
    return learners


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithm", choices=["dqn", "nfsp"])
    parser.add_argument("--steps", type=int, default=80_000, help="decisions of all seats")
    parser.add_argument("--games", type=int, default=1000, help="in each evaluation")
    parser.add_argument("--seed", type=int, default=0)
    # The networks are too small to gain from threads or oneDNN, which on ARM costs 0.7 ms a layer.
    torch.set_num_threads(1)
    torch.backends.mkldnn.enabled = False
    main(**vars(parser.parse_args()))
