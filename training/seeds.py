"""Training one config with several seeds, in parallel processes or on a Ray cluster.

Each seed is an ordinary run, in a subfolder `seed-N`. Together they are called a method, and
evaluations and tournaments report one win rate for all its seeds.
"""

import sys
import tempfile
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from twelve.evaluation.seed_folders import refuse_misnamed_seeds
from twelve.support.errors import TwelveError
from twelve.support.execution import Execution
from twelve.support.files import user_path
from twelve.support.machine import core_count
from twelve.support.process import process_state_restored
from twelve.support.progress import progress_bar
from twelve.support.ray_workers import stages_on_ray
from twelve.support.run_files import RESULTS_FILE, RUN_FILE
from twelve.support.workers import run_tasks
from twelve.training.config.loading import LoadedConfig
from twelve.training.config.schema import TrainConfig
from twelve.training.folder import mirror
from twelve.training.folder.manifest import claim_run, length_notice, load_for, read_manifest
from twelve.training.learner import learner_class
from twelve.training.runs import (
    learner_for,
    refuse_to_overwrite,
    results_of,
    train_in_stages,
    train_loaded,
)


def train_seeds(
    config: TrainConfig,
    seeds: Sequence[int],
    folder: str | Path,
    resume: bool = False,
    ray: str | None = None,
    show_progress: bool = True,
    *,
    workers: int | None = None,
    same_agents: bool = False,
) -> dict[int, list[dict[str, Any]]]:
    """Train a config once with each seed, into the subfolders `seed-N` of a folder.

    Args:
        config: What `load_config` returned. Its own `seed` is not used.
        seeds: The seeds, which must all differ.
        folder: The folder for all of the runs. Pass its path to `evaluate` to measure them
            together.
        resume: Whether to go on with the runs that are in `folder`. A config with more `steps`
            extends them, and then `seeds` must include them all.
        ray: The address of a Ray cluster to train on, or "local".
        show_progress: Whether to show a bar of the finished seeds.
        workers: The number of seeds to train at once. By default, as many as the cores allow.
        same_agents: Resume even if an agent in the config now plays differently in the test games
            that were recorded when training began.

    Returns:
        For each seed, what `train` returns.

    Raises:
        TwelveError: If there are no seeds or one is repeated, or for any reason that `train` has.

    Example:
        >>> config = twelve.load_config("brothers", steps=1_000_000)
        >>> matches = twelve.train_seeds(config, [0, 1, 2], "runs/sweep")
    """
    folder = user_path(folder)
    refuse_to_overwrite(folder, resume)
    execution = Execution(workers, ray, same_agents, show_progress)
    train_methods([load_method(config, folder, seeds, execution)], seeds, execution)
    return {seed: results_of(folder / f"seed-{seed}") for seed in seeds}


class Method(NamedTuple):
    """A config, and the folder that holds its seeds."""

    loaded: LoadedConfig
    folder: Path
    varied: Mapping[str, Any] = {}  # In an ablation, its value for each of the varied keys.


def load_method(
    config: TrainConfig,
    folder: Path,
    seeds: Sequence[int],
    execution: Execution,
    varied: Mapping[str, Any] | None = None,
) -> Method:
    """Load a config and check it, so that any fault shows before a folder is written for it."""
    if not seeds or len(set(seeds)) < len(seeds):
        raise TwelveError(f"the seeds must differ, and there must be some: {seeds}")
    loaded = load_for(config, folder, "seeds")
    learner_class(loaded.config)  # Checks the keys.
    for seed in seeds:
        config.changed(seed=seed)  # Checks the seed.
    # Build a learner as a trial, unless it needs a GPU that only the cluster's nodes may have.
    if execution.ray is None or config.device in ("auto", "cpu"):
        with learner_for(loaded):
            pass
    refuse_misnamed_seeds(folder)
    for run_file in sorted(folder.glob(f"seed-*/{RUN_FILE}")):
        stored = read_manifest(run_file.parent)["config"]
        if stored["steps"] != config.steps and stored["seed"] not in seeds:
            raise TwelveError(
                f"the seeds in {folder} are extended together; add {stored['seed']} to --seeds"
            )
    return Method(loaded, folder, varied or {})


class _Job(NamedTuple):
    """One seed's run."""

    loaded: LoadedConfig
    folder: Path
    same_agents: bool


@process_state_restored()
def train_methods(methods: Sequence[Method], seeds: Sequence[int], execution: Execution) -> None:
    """Train each method with each seed. Runs that are finished are skipped, and others resumed."""
    same_agents = execution.same_agents
    jobs = []
    with ExitStack() as locks:
        for loaded, folder, varied in methods:
            facts: dict[str, Any] = {"varied": varied} if varied else {}
            claim = claim_run(folder, loaded, same_agents, "seeds", **facts)
            former_steps = locks.enter_context(claim)
            if former_steps is not None:
                print(length_notice(folder, loaded.config, former_steps), file=sys.stderr)
            for seed in seeds:
                jobs.append(_Job(loaded.for_seed(seed), folder / f"seed-{seed}", same_agents))
        for job in jobs:
            _prepare_folder(job)
        unfinished = [job for job in jobs if not (job.folder / RESULTS_FILE).exists()]
        if unfinished:
            _run_jobs(unfinished, execution)


def _prepare_folder(job: _Job) -> None:
    # Make the folder before training. If this seed never starts, a tournament then finds the empty
    # folder and refuses the method, instead of measuring it with a seed missing.
    job.folder.mkdir(exist_ok=True)
    if (job.folder / RUN_FILE).exists():
        # `claim_run` checks the stored config and agents. If `steps` has changed, it also renames
        # the run's results, so that the run counts as unfinished.
        with claim_run(job.folder, job.loaded, job.same_agents):
            pass


def _run_jobs(jobs: list[_Job], execution: Execution) -> None:
    if execution.ray is None:
        finished = run_tasks(_train_in_folder, jobs, _worker_count(jobs, execution.workers))
    else:
        finished = _train_on_ray(jobs, execution.ray)
    bar = progress_bar("training seeds", execution.show_progress, total=len(jobs), unit="run")
    with bar, closing(finished):
        for _ in finished:
            bar.update()


def _most_threads(jobs: list[_Job]) -> int:
    return max(job.loaded.config.threads for job in jobs)


def _worker_count(jobs: list[_Job], requested: int | None) -> int:
    """Return the number of processes to train in.

    The default is as many as the cores allow, or one if a config names an agent that cannot be
    sent to another process.
    """
    if requested is None and all(job.loaded.can_be_sent for job in jobs):
        requested = core_count() // _most_threads(jobs)
    return min(requested or 1, len(jobs))


@contextmanager
def _naming_seed(job: _Job) -> Iterator[None]:
    """Put the job's seed before the message of any `TwelveError`."""
    try:
        yield
    except TwelveError as error:
        raise TwelveError(f"seed {job.loaded.config.seed}: {error}") from error


def _train_in_folder(job: _Job) -> None:
    with _naming_seed(job):
        train_loaded(job.loaded, job.folder, Execution(same_agents=job.same_agents))


def _train_on_ray(jobs: list[_Job], address: str) -> Generator[None, None, None]:
    """Train on a cluster, copy each checkpoint into its job's folder, and yield as a job ends."""
    # A task is made anew if its worker dies, so it then starts from the latest copied checkpoint.
    tasks = {job.folder: partial(_with_resume_files, job) for job in jobs}
    gpus = int(any(job.loaded.config.device == "cuda" for job in jobs))
    stages = stages_on_ray(_train_in_scratch_folder, tasks, address, _most_threads(jobs), gpus)
    with closing(stages):
        for folder, files in stages:
            mirror.write(folder, files)
            if RESULTS_FILE in files:
                yield


def _with_resume_files(job: _Job) -> tuple[_Job, mirror.Files]:
    return job, mirror.needed_to_resume(job.folder)


def _train_in_scratch_folder(task: tuple[_Job, mirror.Files]) -> Iterator[mirror.Files]:
    """Train on a node that cannot see the job's folder, and yield the files to copy back to it."""
    job, files = task
    with tempfile.TemporaryDirectory() as name, _naming_seed(job):
        scratch = Path(name)
        mirror.write(scratch, files)
        changes = mirror.Changes(scratch)
        stages = train_in_stages(job.loaded, scratch, Execution(same_agents=job.same_agents))
        with closing(stages):
            for _ in stages:
                yield changes.take()
        yield changes.take()
