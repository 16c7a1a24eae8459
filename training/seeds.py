"""One config trained under several seeds, into `seed-N` folders that a tournament aggregates."""

import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from twelve.agents.base import Agent
from twelve.agents.packing import user_modules
from twelve.support.errors import TwelveError
from twelve.support.files import user_path
from twelve.support.folders import claim
from twelve.support.machine import core_count
from twelve.support.process import process_kept
from twelve.support.ray_workers import stages_on_ray
from twelve.support.schema import validated
from twelve.support.workers import run_tasks
from twelve.training import mirror
from twelve.training.config import TrainConfig
from twelve.training.runs import (
    RESULTS_FILE,
    refuse_to_overwrite,
    results_of,
    train,
    train_in_stages,
)
from twelve.training.stored import how_to_resume, stored_config

SEEDS_VERSION = 1


class _Job(NamedTuple):
    config: TrainConfig
    agents: dict[str, Agent]
    folder: Path


@contextmanager
def _naming_seed(config: TrainConfig) -> Iterator[None]:
    try:
        yield
    except TwelveError as error:
        raise TwelveError(f"seed {config.seed}: {error}") from error


def _train_here(job: _Job) -> None:
    with _naming_seed(job.config):
        train(job.config, job.folder, resume=True, show_progress=False, agents=job.agents)


def _pack(job: _Job) -> tuple[_Job, mirror.Files]:
    return job, mirror.needed_to_resume(job.folder)


def _train_elsewhere(packed: tuple[_Job, mirror.Files]) -> Iterator[mirror.Files]:
    """On a worker without the job's folder: yields what changed, at each checkpoint and the end."""
    job, files = packed
    with tempfile.TemporaryDirectory() as name, _naming_seed(job.config):
        scratch = Path(name)
        mirror.write(scratch, files)
        changes = mirror.Changes(scratch)
        with closing(train_in_stages(job.config, scratch, False, job.agents)) as stages:
            for _ in stages:
                yield changes.take()
        yield changes.take()


def _on_ray(jobs: list[_Job], address: str) -> Generator[None, None, None]:
    """Keep each job's folder up to date, and yield as each finishes."""
    config, modules = jobs[0].config, user_modules(jobs[0].agents.values())
    tasks = {job.folder: partial(_pack, job) for job in jobs}
    gpus = int(config.device == "cuda")
    stages = stages_on_ray(_train_elsewhere, tasks, address, modules, config.threads, gpus)
    with closing(stages):
        for folder, files in stages:
            mirror.write(folder, files)
            if RESULTS_FILE in files:
                yield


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
    folder, agents = user_path(folder), config.agents()
    resolved = config.model_dump(exclude={"seed"})
    if len(set(seeds)) < len(seeds):
        raise TwelveError(f"the seeds must differ: {seeds}")
    configs = [validated(TrainConfig, {**resolved, "seed": seed}, "--seeds") for seed in seeds]
    refuse_to_overwrite(folder, resume)
    places = {seed: folder / f"seed-{seed}" for seed in seeds}
    with claim(folder, "seeds", SEEDS_VERSION, {"config": resolved}, stored_config, how_to_resume):
        jobs = [
            _Job(each, agents, places[each.seed])
            for each in configs
            if not (places[each.seed] / RESULTS_FILE).exists()
        ]
        if ray is not None and jobs:
            finished = _on_ray(jobs, ray)
        else:
            workers = max(min(core_count() // config.threads, len(jobs)), 1)
            finished = run_tasks(_train_here, jobs, workers)
        with closing(finished):
            for _ in tqdm(finished, "seeds", len(jobs), disable=not show_progress):
                pass
    return {seed: results_of(place) for seed, place in places.items()}
