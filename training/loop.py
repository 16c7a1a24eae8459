"""The training loop: a learner's updates, with evaluation, logging and saving between them.

It saves two things. The resume checkpoint is one file with the whole state of training, which is
replaced every `checkpoint_seconds`. A policy is a playable agent, stored as policy.json and
policy.safetensors: each evaluation stores one under checkpoints/, and the best so far also at the
top of the run's folder.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from twelve.agents.neural.storage import Arrays, read_description
from twelve.evaluation.matches import evaluate
from twelve.evaluation.provenance import Provenance, curve_in, logged_metrics, provenance_at_start
from twelve.support.errors import TwelveError, whole_number
from twelve.support.process import seed_global_generators
from twelve.support.progress import Progress as ProgressBar
from twelve.support.progress import progress_bar
from twelve.support.run_files import CHECKPOINT_FILE
from twelve.support.user_code import is_class_name
from twelve.training.config.schema import MAX_COUNT, SeedPurpose
from twelve.training.folder import checkpoint
from twelve.training.folder.metrics import MetricsLog
from twelve.training.league import League
from twelve.training.learner import Diverged, Learner

Curve = tuple[tuple[int, float], ...]  # The step and the win rate against `greedy`, by evaluation.


class Loop:
    """Trains a learner into a folder. Nothing is written before `run` is called."""

    def __init__(self, learner: Learner, folder: Path, show_progress: bool = True) -> None:
        self.learner = learner
        self.config = learner.config
        self.folder = folder
        self.league = League(self.config, learner.agents, learner.weights(), learner.agent)
        self.progress = checkpoint.Progress()
        self._show_progress = show_progress
        self._provenance = _provenance_at_start(learner)
        self._curve: Curve = ()

    def run(self) -> Iterator[None]:
        """Train, resuming from the folder's checkpoint if any. Yield after saving a checkpoint."""
        if (self.folder / CHECKPOINT_FILE).exists():
            self.progress = checkpoint.restore(
                self.folder / CHECKPOINT_FILE, self.learner, self.league
            )
        self._saved_at = time.monotonic()
        self._started_at = self._saved_at - self.progress.seconds  # As if it had never stopped.
        with self._explaining_divergence(), self._progress_bar() as bar:
            yield from self._warm_up(bar)
            self.begin()
            yield from self._learn(bar)
            self.learner.end()

    @property
    def _decisions_to_imitate(self) -> int:
        return 0 if self.config.warm_start is None else self.config.warm_start.decisions

    @property
    def _work_done(self) -> int:
        """The imitated decisions and the steps so far, as the progress bar counts them."""
        imitated = min(self.progress.imitated, self._decisions_to_imitate)
        return imitated + min(self.progress.step, self.config.steps)

    def _progress_bar(self) -> ProgressBar:
        return progress_bar(
            "imitating" if self.progress.imitated < self._decisions_to_imitate else "training",
            self._show_progress,
            total=self._decisions_to_imitate + self.config.steps,
            initial=self._work_done,
            unit="step",
            unit_scale=True,
            mininterval=1,
        )

    @contextmanager
    def _explaining_divergence(self) -> Iterator[None]:
        try:
            yield
        except Diverged as error:
            raise TwelveError(
                f"training diverged after step {self.progress.step}: {error}; "
                "the checkpoints that were saved are sound"
            ) from error

    def _warm_up(self, bar: ProgressBar) -> Iterator[None]:
        if self.config.warm_start is None:
            return
        for imitated in self.learner.warm_up(self.progress.imitated):
            self._checked_weights()
            self.progress.imitated = imitated
            bar.update(self._work_done - bar.n)
            yield from self._checkpoint_if_due()

    def begin(self) -> None:
        """Prepare the first update. Seeds depend on the step, so a resumed run repeats no draws."""
        step = self.progress.step
        seed_global_generators(self.config.derived_seed(SeedPurpose.TRAINING, step) % 2**32)
        self.league.follow(self._checked_weights(), step)
        self.learner.begin(step, self.league)

    def update(self) -> dict[str, float] | None:
        """Run one update and return its finite metrics, or None if the learner stops the run."""
        update = self.learner.update(self.progress.step, self.league)
        if update is None:
            return None
        steps, metrics = update
        weights = self._checked_weights()
        self.progress.step += whole_number("an update's steps", steps, 1, MAX_COUNT)
        self.league.follow(weights, self.progress.step)
        return {name: float(value) for name, value in metrics.items() if np.isfinite(value)}

    def _checked_weights(self) -> Arrays:
        """Return the learner's weights, and raise `Diverged` if any is NaN."""
        weights = self.learner.weights()
        for name, array in weights.items():
            if np.isnan(array).any():
                raise Diverged(f"the weights {name!r} are NaN")
        return weights

    def _learn(self, bar: ProgressBar) -> Iterator[None]:
        progress = self.progress
        total = self.config.steps
        log = MetricsLog(self.folder, progress.step, progress.metrics_bytes)
        self._curve = curve_in(logged_metrics(self.folder))
        bar.set_description_str("training", refresh=False)
        while progress.step < total:
            metrics = self.update()
            if metrics is None:
                # The learner has stopped. These weights become the run's policy only if none
                # has been evaluated yet.
                has_no_policy = progress.best_win_rate < 0
                self._store_policy(self._checked_weights(), is_best=has_no_policy)
                yield from self._checkpoint_if_due()
                return
            is_due = progress.step - progress.evaluated_step >= self.config.evaluation.every
            if is_due or progress.step >= total:
                metrics |= self._evaluate()
                bar.set_postfix(win_rate=f"{metrics['win_rate']:.3f}", refresh=False)
            progress.metrics_bytes = log.add(progress.step, self._seconds(), metrics)
            self.learner.logged(progress.step, metrics)
            bar.update(self._work_done - bar.n)
            yield from self._checkpoint_if_due()
        # If the run was resumed with `steps` lowered to a step that it had already reached, the
        # loop above made no update, and the final evaluation may still be missing.
        if progress.evaluated_step < progress.step:
            self._evaluate()
            yield from self._checkpoint_if_due()

    def _seconds(self) -> float:
        return time.monotonic() - self._started_at

    def _evaluate(self) -> dict[str, float]:
        """Play the evaluation's opponents, store the policy, and return its win rates."""
        config = self.config
        weights = self.learner.weights()
        agent = self.learner.agent(weights)
        win_rates = {}
        for name in dict.fromkeys(config.evaluation.opponents):
            match = evaluate(
                config.game,
                agent,
                self.learner.agents[name],
                games=config.evaluation.games,
                seed=config.derived_seed(SeedPurpose.CHOOSING_CHECKPOINT),
                **config.setup.rule_options,
            )
            win_rates[name] = match.win_rate().value
        # An opponent that is listed twice plays once and counts twice.
        mean = float(np.mean([win_rates[name] for name in config.evaluation.opponents]))
        metrics = {"win_rate": mean}
        metrics |= {f"win_rate/{name}": win_rate for name, win_rate in win_rates.items()}

        self._curve += curve_in([metrics | {"step": self.progress.step}])
        self._store_policy(weights, is_best=mean >= self.progress.best_win_rate)
        self.progress.best_win_rate = max(mean, self.progress.best_win_rate)
        self.progress.evaluated_step = self.progress.step
        return metrics

    def _store_policy(self, weights: Arrays, is_best: bool) -> None:
        """Store the weights under checkpoints/, and also as the run's policy if they are best."""
        step = self.progress.step
        facts: dict[str, Any] = {
            "steps": step,
            "seconds": round(self._seconds()),
            "threads": self.config.threads,
        }
        checkpoint_folder = self.folder / "checkpoints" / f"{step:012d}"
        self.learner.store(weights, checkpoint_folder, facts)
        self._record_provenance(checkpoint_folder, curve=())
        if is_best:
            self.learner.store(weights, self.folder, facts)
        # Update the best policy's provenance even if that policy is an earlier one, since the
        # provenance includes the length of the run that the policy was chosen from.
        self._record_provenance(self.folder, self._curve)
        # Make the resume checkpoint due at once, so that it never lags behind the best policy.
        self._saved_at = -np.inf

    def _record_provenance(self, folder: Path, curve: Curve) -> None:
        """Add to a policy.json how the policy was trained, which the benchmark reports."""
        step = self.progress.step
        description, _ = read_description(folder, str(folder))
        decisions = description.get("steps", step)
        if self.config.initial_policy or self.config.lookahead.prior:
            decisions = None  # Not known, since the run began with weights that had learned before.
        update = {"decisions": decisions, "run_decisions": step, "curve": curve}
        self._provenance.model_copy(update=update).write_into(folder)

    def _checkpoint_if_due(self) -> Iterator[None]:
        now = time.monotonic()
        if now - self._saved_at >= self.config.checkpoint_seconds:
            self.progress.seconds = now - self._started_at
            self._saved_at = now
            checkpoint.save(self.folder / CHECKPOINT_FILE, self.learner, self.league, self.progress)
            yield


def _provenance_at_start(learner: Learner) -> Provenance:
    sources = [learner.agents[name] for name in learner.config.source_names()]
    is_own_learner = is_class_name(learner.config.learner)
    uses_simulator = learner.config.uses_simulator
    return provenance_at_start(learner.agents.values(), sources, is_own_learner, uses_simulator)
