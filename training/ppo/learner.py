"""MaskablePPO, one rollout and one round of learning at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from twelve.agents.arena.vec_env import TwelveVecEnv
from twelve.agents.base import Agent
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.neural.storage import Arrays
from twelve.support.errors import TwelveError
from twelve.support.process import one_blas_thread
from twelve.training.config.schema import SeedPurpose, TrainConfig
from twelve.training.global_state import device_for
from twelve.training.league import League
from twelve.training.learner import Update
from twelve.training.models.belief import BeliefModel
from twelve.training.policy_gradient import (
    PolicyGradientLearner,
    check_memory,
    in_section,
    network_for,
    optimizer_state,
    restore_optimizer,
    section_of,
    with_remedies,
)
from twelve.training.ppo.callbacks import Dumps, Results, numbers_in
from twelve.training.ppo.critic import CriticVecEnv
from twelve.training.ppo.imitation import imitate
from twelve.training.ppo.own_policy import OwnPolicy
from twelve.training.ppo.policy import TwelvePolicy
from twelve.training.ppo.rollouts import DescribedBuffer

_LOSSES = ("entropy_loss", "value_loss", "approx_kl", "explained_variance")


def _policy_arguments(config: TrainConfig) -> dict[str, Any]:
    network = network_for(config)
    inputs_and_critic = replace(network.encoding, width=config.network.width)
    own = {"network": network} if config.network.is_own else {}
    return {"setup": config.setup, "architecture": inputs_and_critic, **own}


class PpoLearner(PolicyGradientLearner):
    """`begin`, `update` and `end` are the three parts of `MaskablePPO.learn`.

    That cannot pause, and would start the callbacks anew at each update. So these call two of its
    private steps, and test_ppo_learner.py fails if they no longer add up to it.
    """

    keys = (
        *("opponents", "league", "initial_policy", "warm_start"),
        *("network", "ppo", "shaping", "options.reward", "device"),
    )

    def __init__(self, config: TrainConfig, agents: Mapping[str, Agent]) -> None:
        super().__init__(config, agents)
        setup = config.setup
        observed = setup.observation_size * (2 if config.network.critic == "state" else 1)
        # Float32 observations and masks, and two copies of the network's inputs, which are as
        # large as the observations or, in Labors, half as large again.
        check_memory(config, 4 * (4 * observed + setup.action_count))
        self.env = (CriticVecEnv if config.network.critic == "state" else TwelveVecEnv)(
            config.game, config.ppo.num_envs, "random", reward=setup.reward, **setup.rule_options
        )
        self.model = MaskablePPO(
            OwnPolicy if config.network.is_own else TwelvePolicy,
            self.env,
            policy_kwargs=_policy_arguments(config),
            device=device_for(config),
            **config.ppo.model_dump(exclude={"num_envs", "final_learning_rate", "final_ent_coef"}),
        )
        self._dumps, self._shown = Dumps(), dict[str, Any]()
        self.model.set_logger(Logger(None, [self._dumps]))
        assert isinstance(self.model.policy, TwelvePolicy)
        self.policy = self.model.policy
        self.model.rollout_buffer = DescribedBuffer(
            self.model.rollout_buffer, self.policy.described
        )
        self._attached: list[BaseCallback] = []
        if initial := self.initial_agent():
            self.policy.load_playing(initial.weights)
        self._start_belief(initial.learned_belief if initial else {})

    def _start_belief(self, initial: Arrays) -> None:
        network, self._belief = self.config.network, None
        if bool(initial) if network.belief is None else network.belief:
            if network.is_own or not self.policy.architecture.takes_belief(self.policy.setup):
                raise TwelveError("network.belief is for the scorer in Brothers; leave it out")
            self._belief = BeliefModel(self.policy.setup)
            if initial:
                self._belief.take_up(initial)
            self.policy.belief = self._belief.weights()

    def attach(self, callbacks: Any) -> None:
        self._attached = list(callbacks) if isinstance(callbacks, list | tuple) else [callbacks]
        for each in self._attached:
            if not isinstance(each, BaseCallback):
                raise TwelveError(
                    f"callbacks takes Stable-Baselines3's BaseCallback objects, not {each!r}"
                )

    def warm_up(self, done: int) -> Iterator[int]:
        start = self.config.warm_start
        assert start is not None
        teacher = self.agents[start.teacher]
        for seen in imitate(self.policy, teacher, done, start.decisions, self.config.seed):
            self.policy.check_weights()
            yield seen

    def begin(self, step: int, league: League) -> None:
        model, self._results = self.model, Results(league)
        league.seat(self.env)
        self.env.seed(self.config.derived_seed(SeedPurpose.TRAINING, step))
        model.num_timesteps = step
        with one_blas_thread():
            total, self._callback = model._setup_learn(
                self.config.steps - step, [self._results, *self._attached], False
            )
        scope = {"self": model, "total_timesteps": total, "callback": self._callback}
        self._callback.on_training_start(scope | {"reset_num_timesteps": not step}, {})

    def update(self, step: int, league: League) -> Update | None:
        model, scheduled = self.model, self.schedules(self.config, step)
        model.lr_schedule = ConstantSchedule(scheduled["learning_rate"])
        model.ent_coef = scheduled["ent_coef"]
        model.gamma = model.rollout_buffer.gamma = scheduled["gamma"]
        self.env.shaping = scheduled["shaping"]
        league.seat(self.env)
        assert model.env is not None
        with with_remedies(), one_blas_thread():
            buffer = model.rollout_buffer
            if not model.collect_rollouts(model.env, self._callback, buffer, model.n_steps):
                return None
            metrics = self._recorded_by_callbacks() | scheduled
            model._update_current_progress_remaining(model.num_timesteps, self.config.steps)
            model.train()
            self.policy.check_weights()
        metrics |= {name: model.logger.name_to_value[f"train/{name}"] for name in _LOSSES}
        if self._belief is not None:
            remaining = 1 - step / self.config.steps
            metrics["belief_loss"] = self._belief.learn_from(self.env.runner.games, remaining)
            self.policy.belief = self._belief.weights()
        if games := self._results.games:
            metrics["training_win_rate"] = float(np.mean([info["win"] for info in games]))
            metrics["decisions_per_game"] = float(np.mean([info["episode"]["l"] for info in games]))
            games.clear()
        return Update(model.num_timesteps - step, metrics)

    def _recorded_by_callbacks(self) -> dict[str, float]:
        """Also takes the last update's values, which `logged` left on show, out of the logger."""
        logger, dumped = self.model.logger, self._dumps.take()
        for values in (logger.name_to_value, dumped):
            for name in [name for name in values if values[name] is self._shown.get(name)]:
                del values[name]
        logger.name_to_excluded = {k: logger.name_to_excluded[k] for k in logger.name_to_value}
        return numbers_in(dumped | logger.name_to_value)

    def logged(self, step: int, metrics: dict[str, float]) -> None:
        """Dump at the step that the values belong to, and show them during the next rollout."""
        logger = self.model.logger
        own = set(logger.name_to_value) & metrics.keys()
        for name in metrics.keys() - own:
            logger.record(name, metrics[name])
        self.model.dump_logs()
        self._shown = {name: value for name, value in self._dumps.take().items() if name not in own}
        for name, value in self._shown.items():
            logger.record(name, value)

    def end(self) -> None:
        self._callback.on_training_end()

    def weights(self) -> Arrays:
        return self.policy.playing_arrays()

    def agent(self, weights: Arrays) -> NeuralAgent:
        return self.policy.agent("policy", weights)

    def state(self) -> Arrays:
        believed = {} if self._belief is None else in_section("belief", self._belief.state())
        moments = optimizer_state(self.policy.optimizer)
        return in_section("policy", self.policy.arrays()) | believed | moments

    def restore(self, state: Arrays) -> None:
        self.policy.load_arrays(section_of("policy", state))
        if self._belief is not None:
            self._belief.restore(section_of("belief", state))
            self.policy.belief = self._belief.weights()
        self.policy.check_weights()
        restore_optimizer(self.policy.optimizer, state)
