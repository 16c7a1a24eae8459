"""TD(λ) for a lookahead agent's value, and its belief learned from the same games."""

from collections.abc import Mapping

import numpy as np
import torch

from twelve.agents.base import Agent
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.neural.storage import Arrays
from twelve.agents.roster import lookahead_of
from twelve.agents.search.lookahead import PRIOR_PREFIX, VALUE_NAME, LookaheadAgent, neural_agent_in
from twelve.envs.jit.compiled import Array
from twelve.support.errors import TwelveError
from twelve.support.process import one_blas_thread
from twelve.training.config.schema import SeedPurpose, TrainConfig
from twelve.training.league import League
from twelve.training.learner import Diverged, Learner, Update
from twelve.training.lookahead.noise import NoiseModel
from twelve.training.lookahead.play import Moment, TargetCollector, Targets
from twelve.training.models.belief import BeliefModel
from twelve.training.models.embedding import EmbeddingModel

_GAMES, _STEPS = 256, 48  # of one update
_BATCH_SIZE = 256
_MAX_LOSS = 1e6  # in squared points


def _traced(errors: Array, moments: list[Moment], td_lambda: float, players: int) -> Array:
    """Each ending's own error, plus a fading share of the later ones of its seat."""
    later, stop = np.zeros((_GAMES, players)), len(errors)
    for moment in reversed(moments):
        later[moment.broken] = 0
        for targets in (moment.by_results, moment.by_ratings):
            own = errors[stop - len(targets.rows) : stop]
            own += td_lambda * targets.discounts * later[targets.rows, targets.seats]
            later[targets.rows, targets.seats], stop = own, stop - len(own)
    return errors


class LookaheadLearner(Learner):
    keys = ("opponents", "league", "initial_policy", "lookahead")

    def __init__(self, config: TrainConfig, agents: Mapping[str, Agent]) -> None:
        super().__init__(config, agents)
        self._setup = config.setup
        self._value = EmbeddingModel(
            VALUE_NAME, lookahead_of(config.game).features, config.lookahead.width
        )
        self._noise = NoiseModel(lookahead_of(config.game).features)
        self._belief = BeliefModel(self._setup)
        self._prior: NeuralAgent | None = None  # which stays as it is
        if config.initial_policy is not None:
            self._go_on_from(agents[config.initial_policy])
        if config.lookahead.prior is not None:
            self._prior = prior = neural_agent_in(agents[config.lookahead.prior])
            if prior is None or prior.network.config_keys()["kind"] != "scorer":
                raise TwelveError(f"lookahead.prior {config.lookahead.prior!r} is not a scorer")

    def _go_on_from(self, initial: Agent) -> None:
        if not isinstance(initial, LookaheadAgent):
            raise TwelveError(
                f"initial_policy {initial.name!r} has no lookahead to go on from; "
                "a scorer can be the lookahead.prior"
            )
        if initial.width != (width := self.config.lookahead.width):
            raise TwelveError(
                f"initial_policy {initial.name!r} has lookahead.width={initial.width}, not {width}"
            )
        self._value.load_weights(initial.weights)
        self._belief.load_weights(initial.weights)
        self._prior = initial.prior

    def begin(self, step: int, league: League) -> None:
        seed = self.config.derived_seed(SeedPurpose.TRAINING, step)
        current = len(self.config.opponents)  # the league lists it after them
        with one_blas_thread():
            self._collector = TargetCollector(self._setup, _GAMES, seed, league, current)

    def update(self, step: int, league: League) -> Update:
        collector, metrics = self._collector, self.schedules(self.config, step)
        agent = self.agent(self.weights())
        collector.follow_league()
        with one_blas_thread():
            moments = [collector.step(agent, self.config.lookahead.gamma) for _ in range(_STEPS)]
        metrics |= self._learn_value(moments, metrics["td_lambda"], metrics["learning_rate"])
        remaining = 1 - step / self.config.steps
        metrics["belief_loss"] = self._belief.learn_from(collector.runner.games, remaining)
        if collector.wins:
            metrics["training_win_rate"] = float(np.mean(collector.wins))
            collector.wins.clear()
        return Update(_GAMES * _STEPS, metrics)

    def _learn_value(
        self, moments: list[Moment], td_lambda: float, rate: float
    ) -> dict[str, float]:
        parts = [each for moment in moments for each in (moment.by_ratings, moment.by_results)]
        targets = Targets(*map(np.concatenate, zip(*parts, strict=True)))
        if not len(targets.points):
            return {}
        with torch.no_grad():
            values = self._value(targets.features).numpy()
        errors = _traced(targets.points - values, moments, td_lambda, self._setup.players)
        returns = torch.tensor(values + errors).float()
        order = np.argsort(targets.marks, kind="stable")
        is_twin = np.flatnonzero(np.diff(targets.marks[order]) == 0)
        firsts, seconds = order[is_twin], order[is_twin + 1]
        gaps = torch.tensor(targets.points[firsts] - targets.points[seconds]).float()

        variances = self._noise.variances(targets.features)
        variances *= (1 / variances).mean()  # so that the average weight is 1
        gap_variances = (variances[firsts] + variances[seconds]) / 2
        self._noise.learn_from(targets.features, errors)

        count, losses = -(-len(returns) // _BATCH_SIZE), []
        batches = (np.array_split(torch.randperm(len(x)).numpy(), count) for x in (returns, gaps))
        for alone, paired in zip(*batches, strict=True):
            cases = targets.features[np.concatenate([alone, firsts[paired], seconds[paired]])]
            sizes = [len(alone), len(paired), len(paired)]
            own, first, second = torch.split(self._value(cases), sizes)
            value_loss = ((own - returns[alone]).square() / variances[alone]).mean()
            gap_errors = (first - second - gaps[paired]).square() / gap_variances[paired]
            gap_loss = gap_errors.sum() / max(len(paired), 1)
            self._value.improve(cases, value_loss + gap_loss, rate)
            losses.append((value_loss.item(), gap_loss.item()))
        means = np.mean(losses, axis=0)
        if not means[0] < _MAX_LOSS:
            raise Diverged(
                "the value's errors are huge. Start anew with a lower lookahead.learning_rate"
            )
        return {"value_loss": means[0], "gap_loss": means[1]}

    @classmethod
    def schedules(cls, config: TrainConfig, step: int) -> dict[str, float]:
        settings, done = config.lookahead.model_dump(), min(step / config.steps, 1.0)
        return {
            name: settings[name] + done * (settings[f"final_{name}"] - settings[name])
            for name in ("learning_rate", "td_lambda")
        }

    def weights(self) -> Arrays:
        prior = {PRIOR_PREFIX + k: v for k, v in self._prior.weights.items()} if self._prior else {}
        return self._value.weights() | self._belief.weights() | prior

    def agent(self, weights: Arrays) -> LookaheadAgent:
        return LookaheadAgent("policy", self._setup, weights, self.config.lookahead.sharpness)

    def state(self) -> Arrays:
        return self._value.state() | self._noise.state() | self._belief.state()

    def restore(self, state: Arrays) -> None:
        self._value.restore(state)
        self._noise.restore(state)
        self._belief.restore(state)
