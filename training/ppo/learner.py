"""MaskablePPO one update at a time, with schedules, league, evaluation and checkpoints between."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecEnv
from tqdm import tqdm

from twelve.agents.arena.vec_env import TwelveVecEnv
from twelve.agents.base import Agent
from twelve.agents.neural.policy import NeuralAgent, one_blas_thread
from twelve.evaluation.matches import evaluate
from twelve.support.errors import TwelveError
from twelve.support.machine import memory_limit
from twelve.training import checkpoint
from twelve.training.config import CHECKPOINT_FILE, TrainConfig
from twelve.training.league import League
from twelve.training.metrics import MetricsLog
from twelve.training.ppo.critic import CriticVecEnv
from twelve.training.global_state import seed_globals
from twelve.training.ppo.imitation import imitate
from twelve.training.ppo.policy import Diverged, TwelvePolicy

_GPU_WIDTH = 512  # below this, copying the compiled features to a GPU is likely to cost more


@dataclass
class Progress:
    step: int = 0
    imitated: int = 0
    seconds: float = 0.0
    evaluated_step: int = 0
    best_win_rate: float = -1.0
    metrics_bytes: int = 0  # how much of the metrics file the checkpoint accounts for


class _Results(BaseCallback):
    """Hands each finished game's result to the league."""

    def __init__(self, league: League) -> None:
        super().__init__()
        self.league = league
        self.games: list[dict[str, Any]] = []

    def _on_step(self) -> bool:
        for row in np.flatnonzero(self.locals["dones"]):
            info = self.locals["infos"][row]
            self.league.record(info["opponent"], info["win"])
            self.games.append(info)
        return True


def device_for(config: TrainConfig) -> str:
    if config.device == "auto":
        return "cuda" if config.network.width >= _GPU_WIDTH and torch.cuda.is_available() else "cpu"
    if config.device == "cuda" and not torch.cuda.is_available():
        raise TwelveError("device is cuda, but torch finds no GPU; use auto or cpu")
    return config.device


def build_model(config: TrainConfig, env: VecEnv) -> MaskablePPO:
    device = device_for(config)
    torch.set_num_threads(config.threads)
    seed_globals(config.derived_seed(0), device)
    schedules = {"num_envs", "final_learning_rate", "final_ent_coef"}
    model = MaskablePPO(
        TwelvePolicy,
        env,
        policy_kwargs={"setup": config.setup, "architecture": config.network.architecture},
        device=device,
        **config.ppo.model_dump(exclude=schedules),
    )
    model.set_logger(Logger(None, []))
    return model


def _check_memory(config: TrainConfig) -> None:
    """The system would grant the arrays, and kill the process without a word as they filled."""
    setup, ppo = config.setup, config.ppo
    observed = setup.observation_size * (2 if config.network.critic == "state" else 1)
    # SB3 keeps float32 observations and masks, and copies the former to shuffle them.
    needed = 4 * ppo.num_envs * ppo.n_steps * (2 * observed + setup.action_count)
    if needed > (limit := memory_limit()):
        raise TwelveError(
            f"a rollout needs {needed / 1e9:.1f} GB of memory, and there are {limit / 1e9:.1f} GB; "
            "lower ppo.num_envs or ppo.n_steps"
        )


class Trainer:
    """Building one writes nothing. `agents` are those that the config names."""

    def __init__(self, config: TrainConfig, agents: Mapping[str, Agent]) -> None:
        self.config, setup = config, config.setup
        _check_memory(config)
        self.league = League(config)
        self.env = (CriticVecEnv if config.network.critic == "state" else TwelveVecEnv)(
            config.game, config.ppo.num_envs, self.league.opponents(agents), **setup.rule_options
        )
        self.model = build_model(config, self.env)
        assert isinstance(self.model.policy, TwelvePolicy)
        self.policy = self.model.policy
        self.judges = {name: agents[name] for name in config.evaluation.opponents}
        self.teacher = agents[config.warm_start.teacher] if config.warm_start else None
        if config.initial_policy is not None:
            self._go_on_from(agents[config.initial_policy])
        self.progress = Progress()
        self._results = _Results(self.league)

    def _go_on_from(self, initial: Agent) -> None:
        if not isinstance(initial, NeuralAgent):
            raise TwelveError(
                f"initial_policy {initial.name!r} is not a trained agent; "
                "to imitate it, make it warm_start.teacher"
            )
        theirs, ours = initial.architecture, self.policy.architecture
        if theirs != ours:
            raise TwelveError(
                f"initial_policy {initial.name!r} has network.kind={theirs.kind} and "
                f"network.width={theirs.width}, not {ours.kind} and {ours.width}"
            )
        self.policy.load_arrays(self.policy.arrays() | initial.weights)

    def run(self, folder: Path, show_progress: bool = True) -> Iterator[None]:
        """Train to the end from the folder's checkpoint, if any, pausing after each new one."""
        config, self._folder = self.config, folder
        if (folder / CHECKPOINT_FILE).exists():
            saved = checkpoint.restore(folder / CHECKPOINT_FILE, self.policy, self.league)
            self.progress = Progress(**saved)
        progress = self.progress
        self._saved_at = time.monotonic()
        self._started_at = self._saved_at - progress.seconds
        if config.warm_start is not None and self.teacher is not None:
            total = config.warm_start.decisions
            with tqdm(desc="imitating", total=total, disable=not show_progress) as bar:
                for seen in imitate(
                    self.policy, self.teacher, progress.imitated, total, config.seed
                ):
                    progress.imitated = seen
                    bar.update(min(seen, total) - bar.n)
                    yield from self._checkpoint_if_due()
        self.begin()
        log = MetricsLog(folder, progress.step, progress.metrics_bytes)
        with tqdm(
            desc="training",
            total=config.steps,
            initial=min(progress.step, config.steps),
            unit="step",
            unit_scale=True,
            mininterval=1,
            disable=not show_progress,
        ) as bar:
            while progress.step < config.steps:
                with self._explaining_failures():
                    metrics = self.update()
                is_last = progress.step >= config.steps
                if is_last or progress.step - progress.evaluated_step >= config.evaluation.every:
                    metrics |= self._evaluate()
                    bar.set_postfix(win_rate=f"{metrics['win_rate']:.3f}", refresh=False)
                seconds = time.monotonic() - self._started_at
                progress.metrics_bytes = log.add(progress.step, seconds, metrics)
                bar.update(min(progress.step, config.steps) - bar.n)
                yield from self._checkpoint_if_due()

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except Diverged as error:
            raise TwelveError(
                f"training diverged after step {self.progress.step}: {error}. Start anew with a "
                "lower ppo.learning_rate, or lower weights of rewards and losses; the checkpoints "
                "that were saved are sound"
            ) from error
        except RuntimeError as error:
            if not re.search("(allocate|not enough|out of) memory", str(error)):
                raise
            raise MemoryError("lower ppo.batch_size, ppo.num_envs or network.width") from error

    def begin(self) -> None:
        """Seed from the step count, so that a resumed run does not meet the same games again."""
        seed = self.config.derived_seed(1, self.progress.step)
        seed_globals(seed % 2**32, self.model.device.type)
        self.env.seed(seed)
        self.model.num_timesteps = self.progress.step
        self.league.follow(self.policy.snapshot("current").weights, self.progress.step)

    def update(self) -> dict[str, float]:
        """One rollout and one round of learning."""
        model, scheduled = self.model, self._schedules()
        model.lr_schedule = ConstantSchedule(scheduled["learning_rate"])
        model.ent_coef = scheduled["ent_coef"]
        model.gamma = model.rollout_buffer.gamma = scheduled["gamma"]
        self.env.shaping = scheduled["shaping"]
        self.env.seating.set_weights(self.league.weights())
        with one_blas_thread():
            model.learn(1, self._results, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        self.policy.check_weights()
        self.progress.step = model.num_timesteps
        self.league.follow(self.policy.snapshot("current").weights, self.progress.step)
        losses = ("entropy_loss", "value_loss", "approx_kl", "explained_variance")
        metrics = scheduled | {
            name: float(model.logger.name_to_value[f"train/{name}"]) for name in losses
        }
        if games := self._results.games:
            metrics["training_win_rate"] = float(np.mean([info["win"] for info in games]))
            metrics["decisions_per_game"] = float(np.mean([info["episode"]["l"] for info in games]))
            games.clear()
        return {name: value for name, value in metrics.items() if np.isfinite(value)}

    def _schedules(self) -> dict[str, float]:
        ppo, shaping = self.config.ppo, self.config.shaping
        done = self.progress.step / self.config.steps
        faded = min(done / shaping.fade, 1.0)

        def between(start: float, end: float | None, share: float) -> float:
            return start if end is None else start + (end - start) * share

        return {
            "learning_rate": between(ppo.learning_rate, ppo.final_learning_rate, done),
            "ent_coef": between(ppo.ent_coef, ppo.final_ent_coef, done),
            "shaping": between(shaping.weight, shaping.final_weight, faded),
            "gamma": between(ppo.gamma, shaping.final_gamma, faded),
        }

    def _evaluate(self) -> dict[str, float]:
        """Play the judges, keep this checkpoint, and make it the run's policy if it is the best."""
        config, progress = self.config, self.progress
        agent, options = self.policy.snapshot("policy"), config.setup.rule_options
        games, seed = config.evaluation.games, config.derived_seed(2)
        rates = {
            name: evaluate(config.game, agent, judge, games=games, seed=seed, **options)
            .win_rate()
            .value
            for name, judge in self.judges.items()
        }
        mean = float(np.mean([rates[name] for name in config.evaluation.opponents]))
        facts = {
            "steps": progress.step,
            "seconds": round(time.monotonic() - self._started_at),
            "threads": config.threads,
        }
        agent.save(self._folder / "checkpoints" / f"{progress.step:012d}", **facts)
        if mean >= progress.best_win_rate:
            agent.save(self._folder, **facts)
            progress.best_win_rate = mean
        progress.evaluated_step = progress.step
        self._saved_at = -np.inf  # the checkpoint must not lag behind the best policy
        return {"win_rate": mean, **{f"win_rate/{name}": rate for name, rate in rates.items()}}

    def _checkpoint_if_due(self) -> Iterator[None]:
        now = time.monotonic()
        if now - self._saved_at >= self.config.checkpoint_seconds:
            self.progress.seconds, self._saved_at = now - self._started_at, now
            checkpoint.save(
                self._folder / CHECKPOINT_FILE, self.policy, self.league, asdict(self.progress)
            )
            yield
