"""One config trained under several seeds, into `seed-N` folders that a tournament aggregates."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from twelve.agents.base import Agent
from twelve.agents.loading import user_modules
from twelve.support.errors import TwelveError
from twelve.support.files import user_path, write_atomically
from twelve.support.folders import claim
from twelve.support.machine import core_count
from twelve.support.schema import validated
from twelve.support.workers import run_tasks
from twelve.training.config import TrainConfig
from twelve.training.runs import RESULTS_FILE, RUN_FILE, refuse_to_overwrite, results_of, train
from twelve.training.stored import how_to_resume, stored_config

SEEDS_VERSION = 1


class _Job(NamedTuple):
    config: TrainConfig
    agents: dict[str, Agent]
    folder: Path | None  # None on a worker that shares no disk


def _train_one(job: _Job) -> tuple[int, dict[str, bytes]]:
    """Returns the seed and, from a worker without the folder, the run's files."""
    if job.folder is not None:
        train(job.config, job.folder, resume=True, show_progress=False, agents=job.agents)
        return job.config.seed, {}
    with tempfile.TemporaryDirectory() as scratch:
        train(job.config, scratch, show_progress=False, agents=job.agents)
        files = (file for file in Path(scratch).rglob("[!.]*") if file.is_file())
        return job.config.seed, {
            str(file.relative_to(scratch)): file.read_bytes() for file in files
        }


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
            _Job(each, agents, places[each.seed] if ray is None else None)
            for each in configs
            if not (places[each.seed] / RESULTS_FILE).exists()
        ]
        workers = None if ray else max(min(core_count() // config.threads, len(jobs)), 1)
        finished = run_tasks(
            _train_one, jobs, workers, ray, user_modules(agents.values()), config.threads
        )
        for seed, files in tqdm(finished, "seeds", len(jobs), disable=not show_progress):
            # The results mark a run as finished, so they are written last.
            for name in sorted(files, key=lambda name: (name == RESULTS_FILE, name != RUN_FILE)):
                (places[seed] / name).parent.mkdir(parents=True, exist_ok=True)
                write_atomically(places[seed] / name, files[name])
    return {seed: results_of(place) for seed, place in places.items()}
