"""What a run's folder was started with, and what may change: its length, and where it runs."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from twelve.agents.answer_log import ANSWERS_FILE
from twelve.evaluation.results.known_agents import KnownAgents, has_answers
from twelve.support.errors import TwelveError
from twelve.support.folders import Manifest
from twelve.support.run_files import (
    CHECKPOINT_FILE,
    METRICS_FILE,
    PLACE_KEYS,
    RESULTS_FILE,
    RUN_VERSION,
)
from twelve.training.config.loading import LoadedConfig
from twelve.training.config.schema import TrainConfig
from twelve.training.config.stored import how_to_resume, stored_config
from twelve.training.folder import checkpoint
from twelve.training.learner import learner_class


def read_manifest(folder: Path, kind: str = "run") -> Manifest:
    return Manifest(folder, kind, RUN_VERSION)


def load_for(config: TrainConfig, folder: Path, kind: str = "run") -> LoadedConfig:
    """Load what the config names. A run goes on against the champion that it began with."""
    manifest = read_manifest(folder, kind)
    return LoadedConfig(config, manifest.get("identities", {}) if manifest else None)


def _fewest_steps(folder: Path) -> int:
    """The shortest length at which the run would have come as far as its checkpoint."""
    if not (folder / CHECKPOINT_FILE).exists() or not (folder / METRICS_FILE).exists():
        return 1
    kept = checkpoint.facts_in(folder / CHECKPOINT_FILE)["metrics_bytes"]
    rows = (folder / METRICS_FILE).read_bytes()[:kept].splitlines()
    return int(json.loads(rows[-2])["step"]) + 1 if len(rows) > 1 else 1


@contextmanager
def claim_run(
    folder: Path,
    loaded: LoadedConfig,
    same_agents: bool,
    kind: str = "run",
    check: Callable[[], None] = lambda: None,
    **facts: Any,
) -> Iterator[int | None]:
    """Lock the folder of a "run" or of "seeds". If its length changes, yields the former one.

    `check` may refuse, before anything is changed. `facts` go into the manifest.
    """
    config = loaded.config
    manifest = read_manifest(folder, kind)
    keys = config.model_dump(exclude={"seed"} if kind == "seeds" else None)
    runs = [folder] if kind == "run" else sorted(folder.glob("seed-*"))

    def allowing_changes(mapping: dict[str, Any]) -> dict[str, Any]:
        stored = stored_config(mapping)
        if stored["steps"] <= config.steps or all(_fewest_steps(r) <= config.steps for r in runs):
            stored["steps"] = config.steps
        return stored | {key: keys[key] for key in PLACE_KEYS}

    fixed = {"env_version": config.setup.game.version, "config": keys}
    with manifest.claim(fixed, allowing_changes, how_to_resume) as is_new:
        _admit_agents(manifest, loaded, same_agents, has_played=not is_new)
        check()
        former, results = stored_config(manifest["config"])["steps"], folder / RESULTS_FILE
        if is_resized := former != config.steps:
            # First, so that no manifest ever vouches for the results of another length.
            if results.exists():
                results.replace(results.with_stem(f"results-{former}"))
            lengths = manifest.pop("extended_from", [])
            lengths = lengths[:-1] if lengths[-1:] == [config.steps] else [*lengths, former]
            manifest |= {"extended_from": lengths} if lengths else {}
        if is_resized or (kind == "run" and not results.exists()):
            manifest["config"] |= {key: keys[key] for key in ("steps", *PLACE_KEYS)}
        manifest |= facts
        if is_new or is_resized or "same_agents" in manifest or _is_under_way(runs):
            manifest.save()
        yield former if is_resized else None


def _is_under_way(runs: list[Path]) -> bool:
    return not all((run / RESULTS_FILE).exists() for run in runs)


def _admit_agents(
    manifest: Manifest, loaded: LoadedConfig, same_agents: bool, has_played: bool
) -> None:
    """Record the run's agents and classes, and check them if it has begun."""
    known = KnownAgents(manifest, manifest.folder, same_agents)
    for name, spec in loaded.specs.items():
        match = loaded.short_matches().get(name)
        if has_played:
            known.check(name, spec, short_match=match, name=name)
        else:
            known.add(name, spec, match)
        logs = manifest.folder.glob(f"**/{ANSWERS_FILE}") if spec.servers else ()
        known.check_servers(name, spec, any(map(has_answers, logs)))
    for name in loaded.config.objects:
        identity = loaded.identities[name]
        try:
            if has_played:
                known.check_identity(name, name, identity)
                known.report_if_unchecked(name, name, identity)
        except TwelveError as error:
            if name != loaded.config.network.kind:
                raise
            start = f"--set initial_policy={manifest.folder}:network={name}"
            raise TwelveError(f"{error}, with {start}") from None
        known.record("identities", name, identity)


def length_notice(folder: Path, config: TrainConfig, former: int) -> str:
    learner, step = learner_class(config), min(former, config.steps)
    before, after = (learner.schedules(c, step) for c in (config.changed(steps=former), config))
    changes = [
        f"{name} is {value:.4g}, not {before[name]:.4g}"
        for name, value in after.items()
        if value != before[name]
    ]
    verbs = ("extending", "stretch") if former < config.steps else ("shortening", "shrink")
    notice = f"{verbs[0]} {folder} from {former} to {config.steps} steps"
    if not changes:
        return f"{notice}; no schedule changes"
    return f"{notice}; the schedules {verbs[1]} to the new end, so at step {step} " + "; ".join(
        changes
    )
