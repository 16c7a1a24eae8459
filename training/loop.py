"""A learner's updates, with the league, evaluation, metrics and checkpoints between them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from twelve.agents.neural.storage import Arrays, read_description
from twelve.evaluation.matches import evaluate
from twelve.evaluation.provenance import Provenance, curve_in, logged_metrics, provenance_at_start
from twelve.support.errors import TwelveError, whole_number
from twelve.support.process import seed_global_generators
from twelve.support.run_files import CHECKPOINT_FILE
from twelve.support.user_code import is_class_name
from twelve.training.config.schema import SeedPurpose
from twelve.training.folder import checkpoint
from twelve.training.folder.metrics import MetricsLog
from twelve.training.league import League
from twelve.training.learner import Diverged, Learner


class Loop:
    """Building one writes nothing."""

    def __init__(self, learner: Learner, folder: Path, show_progress: bool = True) -> None:
        self.learner, self.config, self.folder = learner, learner.config, folder
        self.league = League(self.config, learner.agents, learner.weights(), learner.agent)
        self.progress = checkpoint.Progress()
        self._is_quiet = not show_progress
        self._provenance = _provenance_at_start(learner)
        self._curve: tuple[tuple[int, float], ...] = ()

    def run(self) -> Iterator[None]:
        """Train from the folder's checkpoint, if any, pausing after each new one."""
        if (file := self.folder / CHECKPOINT_FILE).exists():
            self.progress = checkpoint.restore(file, self.learner, self.league)
        self._saved_at = time.monotonic()
        self._started_at = self._saved_at - self.progress.seconds
        with self._explaining_divergence():
            yield from self._warm_up()
            self.begin()
            yield from self._learn()
            self.learner.end()

    @contextmanager
    def _explaining_divergence(self) -> Iterator[None]:
        try:
            yield
        except Diverged as error:
            raise TwelveError(
                f"training diverged after step {self.progress.step}: {error}; "
                "the checkpoints that were saved are sound"
            ) from error

    def _warm_up(self) -> Iterator[None]:
        if self.config.warm_start is None:
            return
        total = self.config.warm_start.decisions
        with tqdm(desc="imitating", total=total, disable=self._is_quiet) as bar:
            for seen in self.learner.warm_up(self.progress.imitated):
                self._sound_weights()
                self.progress.imitated = seen
                bar.update(min(seen, total) - bar.n)
                yield from self._checkpoint_if_due()

    def begin(self) -> None:
        """Seed from the step count, so that a resumed run does not repeat its draws."""
        step = self.progress.step
        seed_global_generators(self.config.derived_seed(SeedPurpose.TRAINING, step) % 2**32)
        self.league.follow(self._sound_weights(), step)
        self.learner.begin(step, self.league)

    def update(self) -> dict[str, float] | None:
        """One update's metrics, or None if the learner stops."""
        if (update := self.learner.update(self.progress.step, self.league)) is None:
            return None
        steps, metrics = update
        weights = self._sound_weights()
        self.progress.step += whole_number("an update's steps", steps, 1, 10**12)
        self.league.follow(weights, self.progress.step)
        return {name: float(value) for name, value in metrics.items() if np.isfinite(value)}

    def _sound_weights(self) -> Arrays:
        weights = self.learner.weights()
        for name, array in weights.items():
            if np.isnan(array).any():
                raise Diverged(f"the weights {name!r} are NaN")
        return weights

    def _learn(self) -> Iterator[None]:
        config, progress = self.config, self.progress
        log = MetricsLog(self.folder, progress.step, progress.metrics_bytes)
        self._curve = curve_in(logged_metrics(self.folder))
        with tqdm(
            desc="training",
            total=config.steps,
            initial=min(progress.step, config.steps),
            unit="step",
            unit_scale=True,
            mininterval=1,
            disable=self._is_quiet,
        ) as bar:
            while progress.step < config.steps:
                if (metrics := self.update()) is None:
                    self._keep(self._sound_weights(), is_best=progress.best_win_rate < 0)
                    yield from self._checkpoint_if_due()
                    return
                is_last = progress.step >= config.steps
                if is_last or progress.step - progress.evaluated_step >= config.evaluation.every:
                    metrics |= self._evaluate()
                    bar.set_postfix(win_rate=f"{metrics['win_rate']:.3f}", refresh=False)
                seconds = time.monotonic() - self._started_at
                progress.metrics_bytes = log.add(progress.step, seconds, metrics)
                self.learner.logged(progress.step, metrics)
                bar.update(min(progress.step, config.steps) - bar.n)
                yield from self._checkpoint_if_due()
        if progress.evaluated_step < progress.step:  # it was shortened to where it stood
            self._evaluate()
            yield from self._checkpoint_if_due()

    def _evaluate(self) -> dict[str, float]:
        """Play the judges, keep this checkpoint, and make it the run's policy if it is the best."""
        config, progress, weights = self.config, self.progress, self.learner.weights()
        agent, judges = self.learner.agent(weights), config.evaluation.opponents
        terms: dict[str, Any] = {
            "games": config.evaluation.games,
            "seed": config.derived_seed(SeedPurpose.CHOOSING_CHECKPOINT),
        }
        terms |= config.setup.rule_options
        rates = {
            name: evaluate(config.game, agent, self.learner.agents[name], **terms).win_rate().value
            for name in dict.fromkeys(judges)
        }
        mean = float(np.mean([rates[name] for name in judges]))
        metrics = {"win_rate": mean, **{f"win_rate/{name}": rate for name, rate in rates.items()}}
        self._curve += curve_in([metrics | {"step": progress.step}])
        self._keep(weights, is_best=mean >= progress.best_win_rate)
        progress.best_win_rate = max(mean, progress.best_win_rate)
        progress.evaluated_step = progress.step
        return metrics

    def _keep(self, weights: Arrays, is_best: bool) -> None:
        step = self.progress.step
        facts: dict[str, Any] = {
            "steps": step,
            "seconds": round(time.monotonic() - self._started_at),
            "threads": self.config.threads,
        }
        checkpoint_folder = self.folder / "checkpoints" / f"{step:012d}"
        self.learner.store(weights, checkpoint_folder, facts)
        self._record_provenance(checkpoint_folder, curve=())
        if is_best:
            self.learner.store(weights, self.folder, facts)
        # An earlier policy that stays the best was still chosen with all of these steps.
        self._record_provenance(self.folder, self._curve)
        self._saved_at = -np.inf  # the checkpoint must not lag behind the best policy

    def _record_provenance(self, folder: Path, curve: tuple[tuple[int, float], ...]) -> None:
        step = self.progress.step
        has_start = self.config.initial_policy or self.config.lookahead.prior
        decisions = read_description(folder, str(folder))[0].get("steps", step)
        counts = {"decisions": None if has_start else decisions, "run_decisions": step}
        self._provenance.model_copy(update=counts | {"curve": curve}).write_into(folder)

    def _checkpoint_if_due(self) -> Iterator[None]:
        now = time.monotonic()
        if now - self._saved_at >= self.config.checkpoint_seconds:
            self.progress.seconds, self._saved_at = now - self._started_at, now
            checkpoint.save(self.folder / CHECKPOINT_FILE, self.learner, self.league, self.progress)
            yield


def _provenance_at_start(learner: Learner) -> Provenance:
    config = learner.config
    sources = [learner.agents[name] for name in config.source_names()]
    return provenance_at_start(learner.agents.values(), sources, is_class_name(config.learner))
