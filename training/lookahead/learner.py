"""The learner `lookahead`, which trains a lookahead agent's value by TD(λ).

The value predicts the points that a seat will gain on its opponents after an ending, which is the
position at the end of its turn. `play.py` collects a target for each ending. It also plays twins,
which are copies of a game that try another action under the same luck, and a second loss fits the
gap between the two. The agent's belief about the opponents' cards learns from the same games.

A lookahead agent chooses an action by searching to the end of its own turn and applying the value
there. Its belief is a model that predicts hidden cards. Its optional prior is a policy network
whose logits are added to those from the search.
"""

import math
from collections.abc import Mapping

import numpy as np
import torch

from twelve.agents.base import Agent
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.neural.scorer_network import ScorerNetwork
from twelve.agents.neural.storage import Arrays, with_prefix
from twelve.agents.roster import lookahead_of
from twelve.agents.search.lookahead import PRIOR_PREFIX, VALUE_NAME, LookaheadAgent, neural_agent_in
from twelve.envs.jit.compiled import Array
from twelve.support.errors import TwelveError
from twelve.support.process import one_blas_thread
from twelve.training.config.schema import SeedPurpose, TrainConfig
from twelve.training.league import League
from twelve.training.learner import Diverged, Learner, Update
from twelve.training.lookahead.noise import NoiseModel
from twelve.training.lookahead.play import StepTargets, TargetCollector, Targets
from twelve.training.models.belief import BeliefModel
from twelve.training.models.embedding import EmbeddingModel

_GAME_COUNT = 256
_STEPS_PER_UPDATE = 48  # Decisions in each game.
_BATCH_SIZE = 256
_MAX_LOSS = 1e6  # In squared points. A larger loss counts as divergence.


def _concatenated(steps: list[StepTargets]) -> Targets:
    """Return all of a rollout's targets, in the order in which they became known."""
    parts = []
    for step in steps:
        parts += [step.bootstrapped, step.terminal]
    return Targets(*map(np.concatenate, zip(*parts, strict=True)))


def _lambda_errors(
    deltas: Array, steps: list[StepTargets], td_lambda: float, players: int
) -> Array:
    """Return each ending's λ-return less its value, from the one-step TD errors `deltas`.

    That is the ending's own TD error plus a decaying sum of the later ones of the same seat, as in
    GAE. `deltas` is in the order of `_concatenated(steps)`.
    """
    errors = deltas.copy()
    next_errors = np.zeros((_GAME_COUNT, players))  # The error at each seat's next ending.
    stop = len(errors)
    for step in reversed(steps):
        next_errors[step.cut_rows] = 0
        for targets in (step.terminal, step.bootstrapped):
            start = stop - len(targets.rows)
            decay = td_lambda * targets.discounts
            errors[start:stop] += decay * next_errors[targets.rows, targets.seats]
            next_errors[targets.rows, targets.seats] = errors[start:stop]
            stop = start
    return errors


def _twin_pairs(targets: Targets) -> tuple[Array, Array]:
    """Return the indices of the two endings in each pair from a game and its twin."""
    order = np.argsort(targets.twin_keys, kind="stable")
    pair_starts = np.flatnonzero(np.diff(targets.twin_keys[order]) == 0)
    return order[pair_starts], order[pair_starts + 1]


class LookaheadLearner(Learner):
    """Trains the value and the belief. The prior, if there is one, is not trained."""

    keys = ("opponents", "league", "initial_policy", "lookahead")

    def __init__(self, config: TrainConfig, agents: Mapping[str, Agent]) -> None:
        super().__init__(config, agents)
        self._setup = config.setup
        features = lookahead_of(config.game).features
        self._value = EmbeddingModel(VALUE_NAME, features, config.lookahead.width)
        self._noise = NoiseModel(features)
        self._belief = BeliefModel(self._setup)
        self._prior: NeuralAgent | None = None
        if config.initial_policy is not None:
            self._start_from(agents[config.initial_policy])
        if config.lookahead.prior is not None:
            self._prior = neural_agent_in(agents[config.lookahead.prior])
            if self._prior is None or not isinstance(self._prior.network, ScorerNetwork):
                raise TwelveError(
                    f"lookahead.prior {config.lookahead.prior!r} is not a scorer; name an agent "
                    "that was trained with network.kind=scorer"
                )

    def _start_from(self, initial: Agent) -> None:
        if not isinstance(initial, LookaheadAgent):
            raise TwelveError(
                f"initial_policy {initial.name!r} has no lookahead to go on from; "
                "a scorer can be the lookahead.prior"
            )
        width = self.config.lookahead.width
        if initial.width != width:
            raise TwelveError(
                f"initial_policy {initial.name!r} has lookahead.width={initial.width}, not {width}"
            )
        self._value.load_weights(initial.weights)
        self._belief.load_weights(initial.weights)
        self._prior = initial.prior

    def begin(self, step: int, league: League) -> None:
        seed = self.config.derived_seed(SeedPurpose.TRAINING, step)
        # The league (the pool of opponents) lists the current policy right after the fixed ones.
        current_index = len(self.config.opponents)
        with one_blas_thread():
            self._collector = TargetCollector(self._setup, _GAME_COUNT, seed, league, current_index)

    def update(self, step: int, league: League) -> Update:
        collector = self._collector
        scheduled = self.schedules(self.config, step)
        gamma = self.config.lookahead.gamma
        agent = self.agent(self.weights())
        collector.follow_league()
        with one_blas_thread():
            steps = [collector.step(agent, gamma) for _ in range(_STEPS_PER_UPDATE)]

        losses = self._learn_value(steps, scheduled["td_lambda"], scheduled["learning_rate"])
        metrics = scheduled | losses
        remaining = 1 - step / self.config.steps
        metrics["belief_loss"] = self._belief.learn_from(collector.runner.games, remaining)
        if collector.wins:
            metrics["training_win_rate"] = float(np.mean(collector.wins))
            collector.wins.clear()
        return Update(_GAME_COUNT * _STEPS_PER_UPDATE, metrics)

    def _learn_value(
        self, steps: list[StepTargets], td_lambda: float, learning_rate: float
    ) -> dict[str, float]:
        """Take one pass over a rollout's targets, and return the mean losses."""
        targets = _concatenated(steps)
        if not len(targets.points):
            return {}

        # Each ending's value should be its λ-return.
        with torch.no_grad():
            old_values = self._value(targets.cases).numpy()
        deltas = targets.points - old_values
        errors = _lambda_errors(deltas, steps, td_lambda, self._setup.players)
        returns = torch.tensor(old_values + errors).float()

        # The values of twins should differ as their one-step targets do.
        firsts, seconds = _twin_pairs(targets)
        gaps = torch.tensor(targets.points[firsts] - targets.points[seconds]).float()

        # Each squared error is divided by its predicted variance, scaled so that the weights
        # average 1.
        variances = self._noise.variances(targets.cases)
        variances *= (1 / variances).mean()
        gap_variances = (variances[firsts] + variances[seconds]) / 2
        self._noise.learn_from(targets.cases, errors)

        batch_count = math.ceil(len(returns) / _BATCH_SIZE)
        ending_batches = np.array_split(torch.randperm(len(returns)).numpy(), batch_count)
        pair_batches = np.array_split(torch.randperm(len(gaps)).numpy(), batch_count)
        losses = []
        for endings, pairs in zip(ending_batches, pair_batches, strict=True):
            # One forward pass serves both losses.
            cases = targets.cases[np.concatenate([endings, firsts[pairs], seconds[pairs]])]
            sizes = [len(endings), len(pairs), len(pairs)]
            values, first_values, second_values = torch.split(self._value(cases), sizes)
            value_loss = ((values - returns[endings]).square() / variances[endings]).mean()
            gap_errors = first_values - second_values - gaps[pairs]
            gap_loss = (gap_errors.square() / gap_variances[pairs]).sum() / max(len(pairs), 1)
            self._value.improve(cases, value_loss + gap_loss, learning_rate)
            losses.append((value_loss.item(), gap_loss.item()))

        mean_value_loss, mean_gap_loss = np.mean(losses, axis=0)
        if not mean_value_loss < _MAX_LOSS:  # Written with `not`, so that NaN fails too.
            raise Diverged(
                "the value's errors are huge. Start anew with a lower lookahead.learning_rate"
            )
        return {"value_loss": mean_value_loss, "gap_loss": mean_gap_loss}

    @classmethod
    def schedules(cls, config: TrainConfig, step: int) -> dict[str, float]:
        settings = config.lookahead
        progress = min(step / config.steps, 1.0)

        def linear(start: float, end: float) -> float:
            return start + progress * (end - start)

        return {
            "learning_rate": linear(settings.learning_rate, settings.final_learning_rate),
            "td_lambda": linear(settings.td_lambda, settings.final_td_lambda),
        }

    def weights(self) -> Arrays:
        weights = self._value.weights() | self._belief.weights()
        if self._prior is not None:
            weights |= with_prefix(PRIOR_PREFIX, self._prior.weights)
        return weights

    def agent(self, weights: Arrays) -> LookaheadAgent:
        return LookaheadAgent("policy", self._setup, weights, self.config.lookahead.sharpness)

    def state(self) -> Arrays:
        return self._value.state() | self._noise.state() | self._belief.state()

    def restore(self, state: Arrays) -> None:
        self._value.restore(state)
        self._noise.restore(state)
        self._belief.restore(state)
