"""One config trained under several seeds, into `seed-N` folders that a tournament aggregates."""

import sys
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from twelve.agents.specs.packing import user_modules
from twelve.support.errors import TwelveError
from twelve.support.files import user_path
from twelve.support.machine import core_count
from twelve.support.process import process_kept
from twelve.support.ray_workers import stages_on_ray
from twelve.support.run_files import RESULTS_FILE, RUN_FILE
from twelve.support.workers import run_tasks
from twelve.training.config.schema import TrainConfig
from twelve.training.folder import mirror
from twelve.training.folder.manifest import as_started, claim_run, extension_notice, read_manifest
from twelve.training.learner import learner_class
from twelve.training.runs import (
    learner_for,
    refuse_to_overwrite,
    results_of,
    train,
    train_in_stages,
)


class _Job(NamedTuple):
    config: TrainConfig
    folder: Path


@contextmanager
def _naming_seed(config: TrainConfig) -> Iterator[None]:
    try:
        yield
    except TwelveError as error:
        raise TwelveError(f"seed {config.seed}: {error}") from error


def _train_here(job: _Job) -> None:
    with _naming_seed(job.config):
        train(job.config, job.folder, resume=True, show_progress=False)


def _pack(job: _Job) -> tuple[_Job, mirror.Files]:
    return job, mirror.needed_to_resume(job.folder)


def _train_elsewhere(packed: tuple[_Job, mirror.Files]) -> Iterator[mirror.Files]:
    """On a worker without the job's folder: yields what changed, at each checkpoint and the end."""
    job, files = packed
    with tempfile.TemporaryDirectory() as name, _naming_seed(job.config):
        scratch = Path(name)
        mirror.write(scratch, files)
        changes = mirror.Changes(scratch)
        with closing(train_in_stages(job.config, scratch, False)) as stages:
            for _ in stages:
                yield changes.take()
        yield changes.take()


def _on_ray(jobs: list[_Job], address: str) -> Generator[None, None, None]:
    """Keep each job's folder up to date, and yield as each finishes."""
    config = jobs[0].config
    modules = user_modules(config.own_classes().values())
    tasks = {job.folder: partial(_pack, job) for job in jobs}
    gpus = int(config.device == "cuda")
    stages = stages_on_ray(_train_elsewhere, tasks, address, modules, config.threads, gpus)
    with closing(stages):
        for folder, files in stages:
            mirror.write(folder, files)
            if RESULTS_FILE in files:
                yield


def _check_all_are_extended(folder: Path, config: TrainConfig, seeds: list[int]) -> None:
    """A tournament would otherwise aggregate runs of different lengths."""
    for manifest in sorted(folder.glob(f"seed-*/{RUN_FILE}")):
        stored = read_manifest(manifest.parent)["config"]
        if stored["steps"] < config.steps and stored["seed"] not in seeds:
            raise TwelveError(
                f"the seeds in {folder} are extended together; add {stored['seed']} to --seeds"
            )


@process_kept()
def train_seeds(
    config: TrainConfig,
    seeds: list[int],
    folder: str | Path,
    resume: bool = False,
    ray: str | None = None,
    show_progress: bool = True,
) -> dict[int, list[dict[str, Any]]]:
    """Returns each seed's matches against the baselines."""
    folder = user_path(folder)
    config = as_started(config, folder, "seeds").packed(has_no_files=ray is not None)
    if len(set(seeds)) < len(seeds):
        raise TwelveError(f"the seeds must differ: {seeds}")
    places = {seed: folder / f"seed-{seed}" for seed in seeds}
    jobs = [_Job(config.changed(seed=seed), place) for seed, place in places.items()]
    refuse_to_overwrite(folder, resume)
    _check_all_are_extended(folder, config, seeds)
    # A fault must show before the manifest holds the folder to the faulty config or class.
    learner_class(config)
    if ray is None and config.own_classes():
        with learner_for(config):
            pass
    with claim_run(folder, config, "seeds") as former_steps:
        if former_steps is not None:
            print(extension_notice(folder, config, former_steps), file=sys.stderr)
        for job in jobs:
            job.folder.mkdir(exist_ok=True)  # so a tournament misses no seed that never started
            if (job.folder / RUN_FILE).exists():
                with claim_run(job.folder, job.config):  # checks it, and extends it if need be
                    pass
        jobs = [job for job in jobs if not (job.folder / RESULTS_FILE).exists()]
        if ray is not None and jobs:
            finished = _on_ray(jobs, ray)
        else:
            workers = max(min(core_count() // config.threads, len(jobs)), 1)
            finished = run_tasks(_train_here, jobs, workers)
        with closing(finished):
            for _ in tqdm(finished, "seeds", len(jobs), disable=not show_progress):
                pass
    return {seed: results_of(place) for seed, place in places.items()}
