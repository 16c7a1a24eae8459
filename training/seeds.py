"""One config trained under several seeds, into `seed-N` folders that a tournament aggregates."""

import sys
import tempfile
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from twelve.evaluation.seed_folders import refuse_misnamed_seeds
from twelve.support.errors import TwelveError
from twelve.support.execution import Execution
from twelve.support.files import user_path
from twelve.support.machine import core_count
from twelve.support.process import process_state_restored
from twelve.support.ray_workers import stages_on_ray
from twelve.support.run_files import RESULTS_FILE, RUN_FILE
from twelve.support.workers import run_tasks
from twelve.training.config.loading import LoadedConfig
from twelve.training.config.schema import TrainConfig
from twelve.training.folder import mirror
from twelve.training.folder.manifest import claim_run, length_notice, load_for, read_manifest
from twelve.training.learner import learner_class
from twelve.training.runs import learner_for, refuse_to_overwrite, results_of, train_in_stages


class Method(NamedTuple):
    """A config, and the folder of its seeds."""

    loaded: LoadedConfig
    folder: Path
    varied: Mapping[str, Any] = {}  # what sets it apart in an ablation


class _Job(NamedTuple):
    """One seed's run."""

    loaded: LoadedConfig
    folder: Path
    same_agents: bool

    @property
    def config(self) -> TrainConfig:
        return self.loaded.config

    def stages(self, folder: Path) -> Generator[None, None, None]:
        return train_in_stages(self.loaded, folder, Execution(same_agents=self.same_agents))


@contextmanager
def _naming_seed(config: TrainConfig) -> Iterator[None]:
    try:
        yield
    except TwelveError as error:
        raise TwelveError(f"seed {config.seed}: {error}") from error


def _train_here(job: _Job) -> None:
    with _naming_seed(job.config), closing(job.stages(job.folder)) as stages:
        for _ in stages:
            pass


def _pack(job: _Job) -> tuple[_Job, mirror.Files]:
    return job, mirror.needed_to_resume(job.folder)


def _train_elsewhere(packed: tuple[_Job, mirror.Files]) -> Iterator[mirror.Files]:
    """On a worker without the job's folder: yields what changed, at each checkpoint and the end."""
    job, files = packed
    with tempfile.TemporaryDirectory() as name, _naming_seed(job.config):
        scratch = Path(name)
        mirror.write(scratch, files)
        changes = mirror.Changes(scratch)
        with closing(job.stages(scratch)) as stages:
            for _ in stages:
                yield changes.take()
        yield changes.take()


def _on_ray(jobs: list[_Job], address: str) -> Generator[None, None, None]:
    """Keep each job's folder up to date, and yield as each finishes."""
    tasks = {job.folder: partial(_pack, job) for job in jobs}
    cores = max(job.config.threads for job in jobs)
    gpus = int(any(job.config.device == "cuda" for job in jobs))
    stages = stages_on_ray(_train_elsewhere, tasks, address, cores, gpus)
    with closing(stages):
        for folder, files in stages:
            mirror.write(folder, files)
            if RESULTS_FILE in files:
                yield


def load_method(
    config: TrainConfig,
    folder: Path,
    seeds: Sequence[int],
    execution: Execution,
    varied: Mapping[str, Any] | None = None,
) -> Method:
    """Load and check a config, so that a fault shows before any folder is tied to it."""
    if not seeds or len(set(seeds)) < len(seeds):
        raise TwelveError(f"the seeds must differ, and there must be some: {seeds}")
    loaded = load_for(config, folder, "seeds")
    learner_class(loaded.config)
    for seed in seeds:
        config.changed(seed=seed)
    if execution.ray is None or config.device in ("auto", "cpu"):  # Only Ray's nodes need a GPU.
        with learner_for(loaded):
            pass
    refuse_misnamed_seeds(folder)
    for run in sorted(folder.glob(f"seed-*/{RUN_FILE}")):
        stored = read_manifest(run.parent)["config"]
        if stored["steps"] != config.steps and stored["seed"] not in seeds:
            raise TwelveError(
                f"the seeds in {folder} are extended together; add {stored['seed']} to --seeds"
            )
    return Method(loaded, folder, varied or {})


@process_state_restored()
def train_methods(methods: Sequence[Method], seeds: Sequence[int], execution: Execution) -> None:
    """Train what is missing of each seed of each method."""
    same_agents = execution.same_agents
    jobs = []
    with ExitStack() as stack:
        for loaded, folder, varied in methods:
            facts: dict[str, Any] = {"varied": varied} if varied else {}
            claim = claim_run(folder, loaded, same_agents, "seeds", **facts)
            if (former_steps := stack.enter_context(claim)) is not None:
                print(length_notice(folder, loaded.config, former_steps), file=sys.stderr)
            jobs += [_Job(loaded.for_seed(s), folder / f"seed-{s}", same_agents) for s in seeds]
        for job in jobs:
            job.folder.mkdir(exist_ok=True)  # so a tournament misses no seed that never started
            if (job.folder / RUN_FILE).exists():
                with claim_run(job.folder, job.loaded, same_agents):  # checks it, and resizes it
                    pass
        jobs = [job for job in jobs if not (job.folder / RESULTS_FILE).exists()]
        if not jobs:
            return
        if execution.ray is None:
            finished = run_tasks(_train_here, jobs, _worker_count(jobs, execution.workers))
        else:
            finished = _on_ray(jobs, execution.ray)
        with closing(finished):
            for _ in tqdm(finished, "seeds", len(jobs), disable=not execution.show_progress):
                pass


def _worker_count(jobs: list[_Job], wanted: int | None) -> int:
    if wanted is None and all(job.loaded.can_be_sent for job in jobs):
        wanted = core_count() // max(job.config.threads for job in jobs)
    return min(wanted or 1, len(jobs))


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
    """Train each seed into `folder`, by default on every core. Gives what `train` does, by seed."""
    folder = user_path(folder)
    refuse_to_overwrite(folder, resume)
    execution = Execution(workers, ray, same_agents, show_progress)
    train_methods([load_method(config, folder, seeds, execution)], seeds, execution)
    return {seed: results_of(folder / f"seed-{seed}") for seed in seeds}
