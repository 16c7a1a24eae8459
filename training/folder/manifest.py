"""What a run's folder was started with, and the one change that it allows: more steps."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from twelve.support.errors import TwelveError
from twelve.support.files import read_json, write_atomically
from twelve.support.folders import claim, manifest_name
from twelve.support.run_files import RESULTS_FILE, RUN_FILE
from twelve.training.config.schema import TrainConfig
from twelve.training.config.stored import how_to_resume, stored_config
from twelve.training.learner import learner_class

RUN_VERSION = 1


def read_manifest(folder: Path, kind: str = "run") -> dict[str, Any]:
    return read_json(folder / manifest_name(kind), f"twelve-{kind}", RUN_VERSION)


def is_ppo_run(folder: Path) -> bool:
    exists = (folder / RUN_FILE).exists()
    return exists and stored_config(read_manifest(folder)["config"])["learner"] == "ppo"


def as_started(config: TrainConfig, folder: Path, kind: str = "run") -> TrainConfig:
    """A run goes on against the champion that it began with."""
    if not (folder / manifest_name(kind)).exists():
        return config
    return config.with_champions_of(read_manifest(folder, kind).get("identities", {}))


@contextmanager
def claim_run(folder: Path, config: TrainConfig, kind: str = "run") -> Iterator[int | None]:
    """Lock the folder of a "run" or of "seeds". If `config` extends it, yields its former steps."""
    facts: dict[str, Any] = {"env_version": config.setup.game.version}
    facts["config"] = config.model_dump(exclude={"seed"} if kind == "seeds" else None)
    file = folder / manifest_name(kind)
    if not file.exists():
        facts["identities"] = config.identities()

    def allowing_more_steps(mapping: dict[str, Any]) -> dict[str, Any]:
        stored = stored_config(mapping)
        return stored | {"steps": max(stored["steps"], config.steps)}

    with claim(folder, kind, RUN_VERSION, facts, allowing_more_steps, how_to_resume):
        manifest = read_manifest(folder, kind)
        _check_identities(folder, manifest.get("identities", {}), config)
        former = stored_config(manifest["config"])["steps"]
        if is_extended := former < config.steps:
            # First, so that no manifest ever vouches for the results of a shorter run.
            if (results := folder / RESULTS_FILE).exists():
                results.replace(results.with_stem(f"results-{former}"))
            manifest["config"] = manifest["config"] | {"steps": config.steps}
            manifest["extended_from"] = [*manifest.get("extended_from", []), former]
        is_under_way = kind == "run" and not (folder / RESULTS_FILE).exists()
        if is_extended or (is_under_way and "identities" not in manifest):
            manifest["identities"] = config.identities()  # which release 0.1.0 did not store
            write_atomically(file, json.dumps(manifest, indent=2) + "\n")
        yield former if is_extended else None


def _check_identities(folder: Path, stored: dict[str, str], config: TrainConfig) -> None:
    for name, identity in config.identities().items():
        if stored.get(name, identity) != identity:
            advice = "choose another --out"
            if name == config.network.kind:
                advice += f" with --set initial_policy={folder}:network={name}"
            raise TwelveError(
                f"{name!r} has changed since {folder} was started: its code, weights or options "
                f"differ. Put it back as it was to resume, or {advice}"
            )


def extension_notice(folder: Path, config: TrainConfig, former: int) -> str:
    learner, shorter = learner_class(config), config.changed(steps=former)
    before, after = (learner.schedules(each, former) for each in (shorter, config))
    changes = [
        f"{name} is {value:.4g}, not {before[name]:.4g}"
        for name, value in after.items()
        if value != before[name]
    ]
    notice = f"extending {folder} from {former} to {config.steps} steps"
    if not changes:
        return f"{notice}; no schedule changes"
    return f"{notice}; the schedules stretch to the new end, so at step {former} " + "; ".join(
        changes
    )
