"""Rebuild the network that estimates a seat's chance of winning, and write it into the package.

Champions play each other at every player count, and the network learns by TD(lambda) from what two
seats of each game observe. A few moves are random, so that it also meets the positions that
follow a mistake. No target looks past such a move, so it still learns the chance under champions.
Last, a slope and an offset for each player count are fitted to the results of whole games (Platt
scaling), which removes most of the bias that bootstrapping leaves.
"""

import argparse

import numpy as np
import torch
from scipy.optimize import minimize
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm, trange

import twelve
from twelve.agents.arena.runner import GameRunner
from twelve.agents.neural.backend import NUMPY
from twelve.agents.neural.storage import safetensors_bytes
from twelve.agents.neural.torch_backend import TORCH, to_array
from twelve.agents.review.win_chance import NETWORK, calibration_name, network_inputs, weights_file
from twelve.envs.core import single
from twelve.envs.core.state import Status
from twelve.envs.observing import observe_rows
from twelve.support.process import one_blas_thread
from twelve.training.selfplay.optimizers import Soap

ROUNDS = {"labors": 200, "brothers": 150}  # A round has one rollout at each player count.
CALIBRATION_GAMES = {"labors": 2000, "brothers": 3000}  # At each player count.
GAMES_AT_ONCE = 256
ROLLOUT_STEPS = 64
TD_LAMBDA = 0.98
SEED = 36
CALIBRATION_SEED = 3600
FOLLOWED_SEATS = 2
RANDOM_MOVES = 0.02
LEARNED_SHARE = 0.25  # Consecutive positions are much alike, so only some are learned from.
BATCH_SIZE = 1024
LEARNING_RATE = 4e-3
SAMPLED_SHARE = 0.03  # Of the pairs of a position and a seat in whole games.


class ChampionGames:
    """A batch of the champion's games at one player count."""

    def __init__(self, game, players, rng):
        self.rng = rng
        self.batch = twelve.batch(game, GAMES_AT_ONCE, players=players, seed=SEED + players)
        self.batch.reset()
        self.champion = twelve.agent("champion-v2", game, players=players, seed=SEED)
        self.slots = np.arange(GAMES_AT_ONCE).repeat(FOLLOWED_SEATS)
        self.seats = np.arange(len(self.slots)) % players

    def observe(self, weights):
        """Return the network's inputs for the followed seats, and their estimated chances."""
        setup = self.batch.setup
        observations, _ = observe_rows(setup, self.batch.games, self.slots, self.seats)
        inputs = network_inputs(setup, observations)
        return inputs, NUMPY.sigmoid(NETWORK.values(setup, weights, inputs, NUMPY))

    def step(self, is_random):
        """Play on, and return whether each followed seat's game has ended, and with what result.

        Games with many players are far longer, so one step there covers several decisions.
        """
        has_ended = np.zeros(self.batch.size, bool)
        results = np.zeros((self.batch.size, self.batch.players), np.float32)
        for index in range(max(self.batch.players - 3, 1)):
            actions = self.champion.act(self.batch)
            if index == 0:
                actions = np.where(is_random, self.batch.random_actions(), actions)
            step = self.batch.step(actions)
            has_ended |= step.terminated | step.truncated
            results += step.rewards
        return has_ended[self.slots], results[self.slots, self.seats]

    def rollout(self, weights):
        """Play on, and return observations with their lambda-returns."""
        history = []
        for _ in range(ROLLOUT_STEPS):
            observations, chances = self.observe(weights)
            is_random = self.rng.random(self.batch.size) < RANDOM_MOVES
            history.append((observations, chances, is_random[self.slots], *self.step(is_random)))

        _, next_returns = self.observe(weights)
        examples = []
        for observations, chances, is_random, has_ended, results in reversed(history):
            targets = np.where(has_ended, results, next_returns)
            is_learned = ~is_random & (self.rng.random(len(targets)) < LEARNED_SHARE)
            examples.append((observations[is_learned], targets[is_learned]))
            mixed = TD_LAMBDA * targets + (1 - TD_LAMBDA) * chances
            next_returns = np.where(is_random, chances, mixed)
        return [np.concatenate(column, dtype=np.float32) for column in zip(*examples, strict=True)]


def minibatches(tables, weights, rng):
    """Return a rollout of every player count, as shuffled (setup, observations, targets)."""
    batches = []
    for table in tables:
        observations, targets = map(torch.from_numpy, table.rollout(weights))
        order = torch.from_numpy(rng.permutation(len(targets)))
        for rows in order.tensor_split(round(len(order) / BATCH_SIZE)):
            batches.append((table.batch.setup, observations[rows], targets[rows]))
    rng.shuffle(batches)
    return batches


def fit(game):
    rng = np.random.default_rng(SEED)
    torch.manual_seed(SEED)
    setup = twelve.Setup(game)
    tables = [ChampionGames(game, players, rng) for players in setup.game.player_counts]
    parameters = dict(NETWORK.build(setup))
    optimizer = Soap(list(parameters.values()))
    rounds = ROUNDS[game]
    for index in trange(rounds, mininterval=30):
        weights = {name: to_array(tensor) for name, tensor in parameters.items()}
        for setup, observations, targets in minibatches(tables, weights, rng):
            for parameter in parameters.values():
                parameter.grad = None
            log_odds = NETWORK.values(setup, parameters, observations, TORCH)
            binary_cross_entropy_with_logits(log_odds, targets).backward()
            optimizer.step(LEARNING_RATE * (1 - index / rounds))
    # The layers that give a policy's logits got no gradient, and are left out.
    return {name: to_array(each) for name, each in parameters.items() if each.grad is not None}


def judged_positions(setup, games, seed, judge):
    """Let champions play whole games, and judge a sample of what their seats observe.

    Returns:
        What `judge(observations)` gave for each sample, and the final result of that seat.
    """
    rng = np.random.default_rng(seed)
    champion = twelve.agent("champion-v2", setup.game.name, players=setup.players)
    runner = GameRunner(setup, games, [champion])
    runner.seeds[:] = rng.integers(2**64, size=games, dtype=np.uint64)
    runner.deal(np.arange(games))
    runner.play(np.arange(games))
    samples = []
    while len(playing := np.flatnonzero(runner.games["status"] == Status.PLAYING)):
        indices, seats = np.nonzero(rng.random((len(playing), setup.players)) < SAMPLED_SHARE)
        if len(seats):
            observations, _ = observe_rows(setup, runner.games, playing[indices], seats)
            samples.append((playing[indices], seats, judge(observations)))
        noise = rng.integers(2**64, size=len(playing), dtype=np.uint64)
        runner.play(playing, champion.decide(setup, runner.games, playing, noise))
    rows, seats, judgements = map(np.concatenate, zip(*samples, strict=True))
    return judgements, single.outcomes(runner.games).wins[rows, seats]


def slope_and_offset(setup, weights):
    """Return the linear map of the network's log odds that best predicts whole games' results."""
    games = CALIBRATION_GAMES[setup.game.name]

    def judge(observations):
        return NETWORK.values(setup, weights, network_inputs(setup, observations), NUMPY)

    log_odds, results = judged_positions(setup, games, CALIBRATION_SEED, judge)

    def log_loss(line):
        mapped = line[0] * log_odds.astype(float) + line[1]
        return np.mean(np.logaddexp(0, mapped) - results * mapped)

    return minimize(log_loss, [1.0, 0.0]).x.astype(np.float32)


def calibrate(game, weights):
    for players in tqdm(twelve.Setup(game).game.player_counts):
        setup = twelve.Setup(game, players=players)
        weights[calibration_name(players)] = slope_and_offset(setup, weights)
    return weights


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=ROUNDS)
    game = parser.parse_args().game
    torch.set_num_threads(1)
    with one_blas_thread():
        weights_file(game).write_bytes(safetensors_bytes(calibrate(game, fit(game))))
