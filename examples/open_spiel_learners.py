"""Train OpenSpiel's DQN or NFSP on a small game of Brothers, with one learner for each player."""

import argparse

import torch
from open_spiel.python import rl_environment
from open_spiel.python.pytorch import dqn, nfsp

import twelve
import twelve.open_spiel

GAME_OPTIONS = {"players": 2, "brothers": 6, "max_turns": 200}


def make_learner(algorithm, env, seat, steps, seed):
    """Return the learner for one player, who will make about `steps` decisions."""
    observation_size = env.observation_spec()["info_state"][0]
    action_count = env.action_spec()["num_actions"]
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
        return dqn.DQN(
            seat,
            observation_size,
            action_count,
            learning_rate=1e-3,
            epsilon_decay_duration=1 + steps // 2,
            **shared,
        )
    return nfsp.NFSP(
        seat,
        observation_size,
        action_count,
        reservoir_buffer_capacity=20_000,
        anticipatory_param=0.5,  # The usual 0.1 suits runs of millions of steps.
        rl_learning_rate=1e-3,
        sl_learning_rate=3e-3,
        epsilon_decay_duration=1 + steps // 10,
        **shared,
    )


def train(env, learners, steps):
    """Play whole games until the learners have made at least `steps` decisions in all."""
    while steps > 0:
        time_step = env.reset()
        while not time_step.last():
            learner = learners[time_step.current_player()]
            time_step = env.step([learner.step(time_step).action])
            steps -= 1
        for learner in learners:
            learner.step(time_step)  # Every learner must see its final reward.


class Learned(twelve.Agent):
    """The learners as an agent that Twelve can evaluate. NFSP plays its average policy."""

    def __init__(self, learners):
        self.learners = learners

    def choose(self, decisions):
        rows = zip(decisions.seat, decisions.observation, decisions.action_mask, strict=True)
        return [self.action(seat, observation, mask) for seat, observation, mask in rows]

    def action(self, seat, observation, action_mask):
        """Return the action of this seat's learner, without letting it learn."""
        observations = {
            "info_state": {seat: observation},
            "legal_actions": {seat: action_mask.nonzero()[0]},
            "current_player": seat,
        }
        time_step = rl_environment.TimeStep(observations, None, None, rl_environment.StepType.MID)
        learner = self.learners[seat]
        if isinstance(learner, nfsp.NFSP):
            with learner.temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
                return learner.step(time_step, is_evaluation=True).action
        return learner.step(time_step, is_evaluation=True).action


def main(algorithm, steps, games, seed):
    """Train the learners, print their win rates before and after, and return them."""

    def report(name, agent):
        match = twelve.evaluate("brothers", agent, "random", games=games, seed=seed, **GAME_OPTIONS)
        print(f"{name} against random: {match.win_rate()}", flush=True)

    env = rl_environment.Environment("twelve_brothers", reward="shaped", **GAME_OPTIONS)
    env.seed(seed)
    players = env.num_players
    learners = [
        make_learner(algorithm, env, seat, steps // players, seed * players + seat)
        for seat in range(players)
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
    parser.add_argument("--steps", type=int, default=80_000, help="decisions of all players")
    parser.add_argument("--games", type=int, default=1000, help="games in each evaluation")
    parser.add_argument("--seed", type=int, default=0)
    # The networks are too small to gain from threads or oneDNN, which on ARM costs 0.7 ms a layer.
    torch.set_num_threads(1)
    torch.backends.mkldnn.enabled = False
    main(**vars(parser.parse_args()))
