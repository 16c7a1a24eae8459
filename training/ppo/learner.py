"""The learner `ppo`: sb3-contrib's MaskablePPO, in one seat against a pool of opponents.

That pool is the league. A run may also train a belief, a model that predicts the opponents' hidden
cards and feeds the policy's inputs.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from twelve.agents.arena.vec_env import TwelveVecEnv
from twelve.agents.base import Agent
from twelve.agents.neural.storage import Arrays, under_prefix, with_prefix
from twelve.support.errors import TwelveError
from twelve.support.process import one_blas_thread
from twelve.training.config.schema import SeedPurpose, TrainConfig
from twelve.training.global_state import device_for
from twelve.training.league import League
from twelve.training.learner import Update
from twelve.training.models.belief import BeliefModel
from twelve.training.models.optimizer import optimizer_state, restore_optimizer
from twelve.training.policy_gradient import (
    POLICY_PREFIX,
    PolicyGradientLearner,
    check_memory,
    suggesting_remedies,
)
from twelve.training.ppo.callbacks import DumpRecorder, GameResults, callback_metrics
from twelve.training.ppo.critic import CriticVecEnv
from twelve.training.ppo.imitation import imitate
from twelve.training.ppo.own_policy import OwnPolicy
from twelve.training.ppo.policy import TwelvePolicy
from twelve.training.ppo.rollouts import EncodedRolloutBuffer

_LOGGED_LOSSES = ("entropy_loss", "value_loss", "approx_kl", "explained_variance")
_BELIEF_PREFIX = "belief/"
_FLOAT32_BYTES = 4
# A rollout holds the observations and two copies of the network's inputs, which in the game Labors
# are 1.5 times the size of the observations. In all that is up to this many times the size of the
# observations.
_OBSERVATION_COPIES = 4


class PpoLearner(PolicyGradientLearner):
    """A learner whose `begin`, `update` and `end` are the three parts of `MaskablePPO.learn`.

    `learn` itself cannot pause for a checkpoint, and calling it for each update would restart the
    callbacks every time. So this class calls the steps of `learn` directly, two of which are
    private methods. tests/training/test_ppo_learner.py checks that the three parts together still
    do what `learn` does.

    Attributes:
        env: The `VecEnv` that it trains in.
        model: The MaskablePPO.
        policy: The model's policy.
    """

    keys = (
        "opponents",
        "league",
        "initial_policy",
        "warm_start",
        "network",
        "ppo",
        "shaping",
        "options.reward",
        "device",
    )

    def __init__(self, config: TrainConfig, agents: Mapping[str, Agent]) -> None:
        super().__init__(config, agents)
        if self.network.has_auxiliary_loss:
            raise TwelveError(
                f"learner 'ppo' cannot train the belief head or auxiliary_loss of the network "
                f"{self.network.kind!r}; set learner to selfplay"
            )
        self.env = self._new_env()
        self.model = MaskablePPO(
            OwnPolicy if config.network.is_own else TwelvePolicy,
            self.env,
            policy_kwargs={
                "setup": self.setup,
                "network": self.network,
                "critic_width": config.network.width,
            },
            device=device_for(config),
            **config.ppo.model_dump(exclude={"num_envs", "final_learning_rate", "final_ent_coef"}),
        )
        assert isinstance(self.model.policy, TwelvePolicy)
        self.policy = self.model.policy
        self.model.rollout_buffer = EncodedRolloutBuffer(
            self.model.rollout_buffer, self.policy.encode_step
        )
        self._dumps = DumpRecorder()
        self.model.set_logger(Logger(None, [self._dumps]))
        self._left_in_logger: dict[str, Any] = {}
        self._user_callbacks: list[BaseCallback] = []

        initial = self.initial_agent()
        if initial is not None:
            self.policy.load_agent_weights(initial.weights)
        self._belief = self._new_belief(initial.learned_belief if initial else {})
        if self._belief is not None:
            self.policy.belief_weights = self._belief.weights()

    def _new_env(self) -> TwelveVecEnv:
        config = self.config
        env_class = TwelveVecEnv
        observation_size = self.setup.observation_size
        if config.network.critic == "state":
            env_class = CriticVecEnv
            observation_size *= 2
        floats_per_step = _OBSERVATION_COPIES * observation_size + self.setup.action_count
        check_memory(config, _FLOAT32_BYTES * floats_per_step)
        # The league replaces these opponents in `begin`.
        return env_class(
            config.game,
            config.ppo.num_envs,
            opponents="random",
            reward=self.setup.reward,
            **self.setup.rule_options,
        )

    def _new_belief(self, initial_weights: Arrays) -> BeliefModel | None:
        """Return the model that learns what the opponents hold, if this run has one."""
        has_belief = self.config.network.belief
        if has_belief is None:
            has_belief = bool(initial_weights)
        if not has_belief:
            return None
        if not self.network.takes_belief(self.setup):
            raise TwelveError("network.belief is for the scorer in Brothers; leave it out")
        belief = BeliefModel(self.setup)
        if initial_weights:
            belief.load_weights(initial_weights)
        return belief

    def attach(self, callbacks: Any) -> None:
        is_many = isinstance(callbacks, list | tuple)
        self._user_callbacks = list(callbacks) if is_many else [callbacks]
        for callback in self._user_callbacks:
            if not isinstance(callback, BaseCallback):
                raise TwelveError(
                    f"callbacks takes Stable-Baselines3's BaseCallback objects, not {callback!r}"
                )

    def warm_up(self, done: int) -> Iterator[int]:
        warm_start = self.config.warm_start
        assert warm_start is not None
        teacher = self.agents[warm_start.teacher]
        for imitated in imitate(self.policy, teacher, done, warm_start.decisions, self.config.seed):
            self.policy.check_not_diverged()
            yield imitated

    def begin(self, step: int, league: League) -> None:
        self._results = GameResults(league)
        league.seat(self.env)
        self.env.seed(self.config.derived_seed(SeedPurpose.TRAINING, step))
        self.model.num_timesteps = step
        with one_blas_thread():
            total_timesteps, self._callback = self.model._setup_learn(
                self.config.steps - step,
                [self._results, *self._user_callbacks],
                reset_num_timesteps=False,
            )
        # Callbacks expect to find these local variables of `learn`.
        learn_locals = {
            "self": self.model,
            "total_timesteps": total_timesteps,
            "callback": self._callback,
            "reset_num_timesteps": step == 0,
        }
        self._callback.on_training_start(learn_locals, {})

    def update(self, step: int, league: League) -> Update | None:
        model = self.model
        scheduled = self.schedules(self.config, step)
        model.lr_schedule = ConstantSchedule(scheduled["learning_rate"])
        model.ent_coef = scheduled["ent_coef"]
        model.gamma = model.rollout_buffer.gamma = scheduled["gamma"]
        self.env.shaping = scheduled["shaping"]
        league.seat(self.env)

        assert model.env is not None
        with suggesting_remedies(), one_blas_thread():
            should_continue = model.collect_rollouts(
                model.env, self._callback, model.rollout_buffer, model.n_steps
            )
            if not should_continue:  # A callback has stopped the run.
                return None
            metrics = callback_metrics(model.logger, self._dumps.take(), self._left_in_logger)
            model._update_current_progress_remaining(model.num_timesteps, self.config.steps)
            model.train()
            self.policy.check_not_diverged()

        metrics |= scheduled
        metrics |= {name: model.logger.name_to_value[f"train/{name}"] for name in _LOGGED_LOSSES}
        if self._belief is not None:
            remaining = 1 - step / self.config.steps
            metrics["belief_loss"] = self._belief.learn_from(self.env.runner.games, remaining)
            self.policy.belief_weights = self._belief.weights()
        if infos := self._results.infos:
            metrics["training_win_rate"] = float(np.mean([info["win"] for info in infos]))
            metrics["decisions_per_game"] = float(np.mean([info["episode"]["l"] for info in infos]))
            infos.clear()
        return Update(model.num_timesteps - step, metrics)

    def logged(self, step: int, metrics: dict[str, float]) -> None:
        """Dump the metrics to SB3's logger, and leave them there for callbacks to read."""
        logger = self.model.logger
        from_callbacks = set(logger.name_to_value) & metrics.keys()
        for name in metrics.keys() - from_callbacks:
            logger.record(name, metrics[name])
        self.model.dump_logs()  # This empties the logger, so the values are put back below.
        self._left_in_logger = {
            name: value for name, value in self._dumps.take().items() if name not in from_callbacks
        }
        for name, value in self._left_in_logger.items():
            logger.record(name, value)

    def end(self) -> None:
        self._callback.on_training_end()

    def weights(self) -> Arrays:
        return self.policy.agent_weights()

    def state(self) -> Arrays:
        state = with_prefix(POLICY_PREFIX, self.policy.checkpoint_weights())
        if self._belief is not None:
            state |= with_prefix(_BELIEF_PREFIX, self._belief.state())
        return state | optimizer_state(self.policy.optimizer)

    def restore(self, state: Arrays) -> None:
        self.policy.load_checkpoint_weights(under_prefix(POLICY_PREFIX, state))
        if self._belief is not None:
            self._belief.restore(under_prefix(_BELIEF_PREFIX, state))
            self.policy.belief_weights = self._belief.weights()
        self.policy.check_not_diverged()
        restore_optimizer(self.policy.optimizer, state)
