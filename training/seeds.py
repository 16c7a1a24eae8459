"""One config trained under several seeds, into `seed-N` folders that a tournament aggregates."""

import operator
import sys
import tempfile
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from twelve.agents.specs.spec import AgentSpec, parcel_of
from twelve.support.errors import TwelveError, whole_number
from twelve.support.files import user_path
from twelve.support.machine import core_count
from twelve.support.process import process_kept
from twelve.support.ray_workers import stages_on_ray
from twelve.support.run_files import RESULTS_FILE, RUN_FILE
from twelve.support.workers import MAX_WORKERS, run_tasks
from twelve.training.config.schema import TrainConfig
from twelve.training.folder import mirror
from twelve.training.folder.manifest import as_started, claim_run, length_notice, read_manifest
from twelve.training.learner import learner_class
from twelve.training.runs import learner_for, refuse_to_overwrite, results_of, train_in_stages


class Method(NamedTuple):
    """A config, and the folder of its seeds."""

    config: TrainConfig
    folder: Path
    varied: Mapping[str, Any] = {}  # what sets it apart in an ablation


class _Sent:
    """A user's class, which arrives as it is here."""

    def __init__(self, kind: type) -> None:
        self._parcel = parcel_of(kind)

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.call, (self._parcel,)


class _Job(NamedTuple):
    config: TrainConfig
    folder: Path
    same_agents: bool

    def stages(self, folder: Path) -> Generator[None, None, None]:
        """Each seed meets fresh copies of the agents."""
        config = self.config.with_objects(lambda x: x.copy() if isinstance(x, AgentSpec) else x)
        return train_in_stages(config, folder, False, self.same_agents)

    def __reduce__(self) -> tuple[Any, ...]:
        config = self.config.with_objects(lambda x: _Sent(x) if isinstance(x, type) else x)
        return _Job, (config, *self[1:])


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


def checked(
    methods: Sequence[Method], seeds: Sequence[int], workers: int | None, ray: str | None
) -> list[Method]:
    """Loaded. A fault must show before a manifest holds any folder to the faulty config."""
    if not seeds or len(set(seeds)) < len(seeds):
        raise TwelveError(f"the seeds must differ, and there must be some: {seeds}")
    if workers is not None:
        whole_number("workers", workers, 1, MAX_WORKERS)
    methods = [
        each._replace(config=as_started(each.config, each.folder, "seeds")) for each in methods
    ]
    for config, folder, _ in methods:
        learner_class(config)
        for seed in seeds:
            config.changed(seed=seed)
        if ray is None or config.device in ("auto", "cpu"):  # this machine need not have a GPU
            with learner_for(config):
                pass
        for run in sorted(folder.glob(f"seed-*/{RUN_FILE}")):
            stored = read_manifest(run.parent)["config"]
            if stored["steps"] != config.steps and stored["seed"] not in seeds:
                raise TwelveError(
                    f"the seeds in {folder} are extended together; add {stored['seed']} to --seeds"
                )
    return methods


@process_kept()
def train_methods(
    methods: Sequence[Method],
    seeds: Sequence[int],
    same_agents: bool,
    workers: int | None,
    ray: str | None,
    show_progress: bool,
) -> None:
    """Train what is missing of each seed of each method. They must have been `checked`."""
    jobs = []
    with ExitStack() as stack:
        for config, folder, varied in methods:
            facts: dict[str, Any] = {"varied": varied} if varied else {}
            claim = claim_run(folder, config, same_agents, "seeds", **facts)
            if (former_steps := stack.enter_context(claim)) is not None:
                print(length_notice(folder, config, former_steps), file=sys.stderr)
            jobs += [_Job(config.changed(seed=s), folder / f"seed-{s}", same_agents) for s in seeds]
        for job in jobs:
            job.folder.mkdir(exist_ok=True)  # so a tournament misses no seed that never started
            if (job.folder / RUN_FILE).exists():
                with claim_run(job.folder, job.config, same_agents):  # checks it, and resizes it
                    pass
        if not (jobs := [job for job in jobs if not (job.folder / RESULTS_FILE).exists()]):
            return
        if workers is None:
            can_be_sent = all(each.config.can_be_sent() for each in methods)
            workers = core_count() // max(job.config.threads for job in jobs) if can_be_sent else 1
        local = partial(run_tasks, _train_here, jobs, max(min(workers, len(jobs)), 1))
        with closing(local() if ray is None else _on_ray(jobs, ray)) as finished:
            for _ in tqdm(finished, "seeds", len(jobs), disable=not show_progress):
                pass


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
    methods = checked([Method(config, folder)], seeds, workers, ray)
    train_methods(methods, seeds, same_agents, workers, ray, show_progress)
    return {seed: results_of(folder / f"seed-{seed}") for seed in seeds}
