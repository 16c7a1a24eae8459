"""MaskablePPO, one rollout and one round of learning at a time."""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from twelve.agents.arena.vec_env import TwelveVecEnv
from twelve.agents.base import Agent
from twelve.agents.neural.network import Architecture, Kind
from twelve.agents.neural.own import OwnNetwork, to_array
from twelve.agents.neural.policy import NeuralAgent, Policy
from twelve.agents.neural.storage import Arrays
from twelve.agents.search.lookahead import network_in
from twelve.support.errors import TwelveError
from twelve.support.machine import memory_limit
from twelve.support.process import one_blas_thread
from twelve.training.config.schema import TrainConfig
from twelve.training.global_state import device_for
from twelve.training.league import League
from twelve.training.learner import Diverged, Learner, Update
from twelve.training.models.belief import BeliefModel
from twelve.training.ppo.callbacks import Dumps, Results, numbers_in
from twelve.training.ppo.critic import CriticVecEnv
from twelve.training.ppo.imitation import imitate
from twelve.training.ppo.own_policy import OwnPolicy
from twelve.training.ppo.policy import TwelvePolicy
from twelve.training.ppo.rollouts import DescribedBuffer

_LOSSES = ("entropy_loss", "value_loss", "approx_kl", "explained_variance")


def _check_memory(config: TrainConfig) -> None:
    """The system would grant the arrays, and kill the process without a word as they filled."""
    setup, ppo = config.setup, config.ppo
    observed = setup.observation_size * (2 if config.network.critic == "state" else 1)
    # Float32 observations and masks, and two copies of the network's inputs, which are as large
    # as the observations or, in Labors, half as large again.
    needed = 4 * ppo.num_envs * ppo.n_steps * (4 * observed + setup.action_count)
    if needed > (limit := memory_limit()):
        raise TwelveError(
            f"a rollout needs {needed / 1e9:.1f} GB of memory, and there are {limit / 1e9:.1f} GB; "
            "lower ppo.num_envs or ppo.n_steps"
        )


def _policy_arguments(config: TrainConfig) -> dict[str, Any]:
    setup, network = config.setup, config.network
    if not network.is_own:
        return {
            "setup": setup,
            "architecture": Architecture(cast(Kind, network.kind), network.width),
        }
    own = OwnNetwork(network.kind, config.own_classes()[network.kind], network.arguments, setup)
    inputs_and_critic = replace(own.encoding, width=network.width)
    return {"setup": setup, "architecture": inputs_and_critic, "network": own}


@contextmanager
def _with_remedies() -> Iterator[None]:
    try:
        yield
    except Diverged as error:
        raise Diverged(
            f"{error}. Start anew with a lower ppo.learning_rate, or lower weights of rewards and "
            "losses"
        ) from error
    except RuntimeError as error:
        if not re.search("(allocate|not enough|out of) memory", str(error)):
            raise
        raise MemoryError("lower ppo.batch_size, ppo.num_envs or network.width") from error


class PpoLearner(Learner):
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
        _check_memory(config)
        setup = config.setup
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
        initial = config.initial_policy
        self._start_belief(self._go_on_from(agents[initial]) if initial else {})

    def _go_on_from(self, start: Agent) -> Arrays:
        """Returns its belief, if it has one."""
        if (initial := network_in(start)) is None:
            what = (
                "has no network for PPO" if isinstance(start, Policy) else "is not a trained agent"
            )
            raise TwelveError(
                f"initial_policy {start.name!r} {what}; to imitate it, make it warm_start.teacher"
            )
        theirs = initial.network_keys()
        ours = self.agent(self.weights()).network_keys()
        if theirs != ours:
            described = (
                " and ".join(f"network.{key}={value}" for key, value in keys.items())
                for keys in (theirs, ours)
            )
            raise TwelveError(f"initial_policy {initial.name!r} has " + ", not ".join(described))
        self.policy.load_playing(initial.weights)
        if initial is not start:
            notice = f"PPO goes on from the scorer in {start.name!r}, without its lookahead"
            print(notice, file=sys.stderr)
        return initial.learned_belief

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
        self.env.seed(self.config.derived_seed(1, step))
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
        with _with_remedies(), one_blas_thread():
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
            metrics["belief_loss"] = self._belief.learn_from(self.env.tables.games, remaining)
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

    @classmethod
    def schedules(cls, config: TrainConfig, step: int) -> dict[str, float]:
        ppo, shaping, done = config.ppo, config.shaping, min(step / config.steps, 1.0)
        faded = min(done / shaping.fade, 1.0)

        def between(start: float, end: float | None, share: float) -> float:
            return start if end is None else start + (end - start) * share

        return {
            "learning_rate": between(ppo.learning_rate, ppo.final_learning_rate, done),
            "ent_coef": between(ppo.ent_coef, ppo.final_ent_coef, done),
            "shaping": between(shaping.weight, shaping.final_weight, faded),
            "gamma": between(ppo.gamma, shaping.final_gamma, faded),
        }

    def weights(self) -> Arrays:
        return self.policy.playing_arrays()

    def agent(self, weights: Arrays) -> NeuralAgent:
        return self.policy.agent("policy", weights)

    def store(self, weights: Arrays, folder: Path, facts: dict[str, Any]) -> None:
        shaping = self.schedules(self.config, facts["steps"])["shaping"]
        super().store(weights, folder, {"shaping": round(shaping, 6), **facts})

    def state(self) -> Arrays:
        state = {f"policy/{name}": array for name, array in self.policy.arrays().items()}
        if self._belief is not None:
            state |= {f"belief/{name}": array for name, array in self._belief.state().items()}
        return state | {
            f"optimizer/{index}/{name}": to_array(value)
            for index, moments in self.policy.optimizer.state_dict()["state"].items()
            for name, value in moments.items()
        }

    def restore(self, state: Arrays) -> None:
        weights, believed, optimizer = {}, {}, self.policy.optimizer.state_dict()
        for key, array in state.items():
            section, name = key.split("/", 1)
            if section == "policy":
                weights[name] = array
            elif section == "belief":
                believed[name] = array
            else:
                index, moment = name.split("/")
                optimizer["state"].setdefault(int(index), {})[moment] = torch.tensor(array)
        self.policy.load_arrays(weights)
        if self._belief is not None:
            self._belief.restore(believed)
            self.policy.belief = self._belief.weights()
        self.policy.check_weights()
        self.policy.optimizer.load_state_dict(optimizer)
