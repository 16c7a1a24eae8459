"""A folder's manifest, which records the config and the agents that its training began with.

`kind` says what the folder holds: "run" for one run, whose manifest is run.json, or "seeds" for a
run for each of several seeds, under seeds.json. To resume, the config and the agents must be the
same. Only `steps` and the keys that say where training runs, such as `device`, may change.
"""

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
    """Return the folder's manifest, which is empty if it has none of this kind."""
    return Manifest(folder, kind, RUN_VERSION)


def load_for(config: TrainConfig, folder: Path, kind: str = "run") -> LoadedConfig:
    """Load the agents and classes that the config names.

    The name `champion` means the package's strongest trained agent. In a resumed folder it keeps
    meaning the version that the run began with.
    """
    manifest = read_manifest(folder, kind)
    return LoadedConfig(config, manifest.get("identities", {}) if manifest else None)


@contextmanager
def claim_run(
    folder: Path,
    loaded: LoadedConfig,
    same_agents: bool,
    kind: str = "run",
    check: Callable[[], None] = lambda: None,
    **facts: Any,
) -> Iterator[int | None]:
    """Lock a folder for training, and write its manifest or check the one that it has.

    Args:
        folder: The folder, which is made if it is missing.
        loaded: The config to train with, and its agents.
        same_agents: Whether to resume even if an agent now plays its fixed test games differently,
            or asks another chat server. The user thereby vouches that it is the same agent.
        kind: "run" or "seeds".
        check: Called before anything is changed. It may raise an error to refuse the folder.
        **facts: More keys for the manifest.

    Yields:
        The former `steps` if the config changes the run's length, and otherwise None.

    Raises:
        TwelveError: If the folder is in use, or was started with another config or other agents.
    """
    config = loaded.config
    manifest = read_manifest(folder, kind)
    wanted = config.model_dump(exclude={"seed"} if kind == "seeds" else None)
    runs = [folder] if kind == "run" else sorted(folder.glob("seed-*"))

    def with_allowed_changes(mapping: dict[str, Any]) -> dict[str, Any]:
        """Return the stored config, with the wanted value for each key that may change."""
        stored = stored_config(mapping)
        is_shortened = config.steps < stored["steps"]
        if not is_shortened or all(_fewest_steps(run) <= config.steps for run in runs):
            stored["steps"] = config.steps
        return stored | {key: wanted[key] for key in PLACE_KEYS}

    fixed = {"env_version": config.setup.game.version, "config": wanted}
    with manifest.claim(fixed, with_allowed_changes, how_to_resume) as is_new:
        known = KnownAgents(manifest, folder, same_agents)
        _admit_agents(known, folder, loaded, is_new)
        _admit_classes(known, folder, loaded, is_new)
        check()

        former_steps = stored_config(manifest["config"])["steps"]
        is_resized = former_steps != config.steps
        if is_resized:
            _record_new_length(manifest, former_steps, config.steps)
        if is_resized or (kind == "run" and not _is_finished(folder)):
            manifest["config"] |= {key: wanted[key] for key in ("steps", *PLACE_KEYS)}
        manifest |= facts
        # A finished folder is left untouched, unless the user has just vouched for an agent.
        is_under_way = not all(map(_is_finished, runs))
        if is_new or is_resized or is_under_way or "same_agents" in manifest:
            manifest.save()
        yield former_steps if is_resized else None


def _is_finished(run: Path) -> bool:
    return (run / RESULTS_FILE).exists()


def _fewest_steps(run: Path) -> int:
    """Return the least `steps` that the run can be shortened to.

    With any fewer, it would have ended before the last update that its checkpoint holds.
    """
    if not (run / CHECKPOINT_FILE).exists() or not (run / METRICS_FILE).exists():
        return 1
    saved_bytes = checkpoint.read_facts(run / CHECKPOINT_FILE)["metrics_bytes"]
    rows = (run / METRICS_FILE).read_bytes()[:saved_bytes].splitlines()
    if len(rows) < 2:
        return 1
    step_before_last_update = int(json.loads(rows[-2])["step"])
    return step_before_last_update + 1


def _record_new_length(manifest: Manifest, former_steps: int, steps: int) -> None:
    """Set the former results aside, and add the former length to `extended_from`."""
    # This precedes saving the manifest, so a crash cannot leave the new length with old results.
    results = manifest.folder / RESULTS_FILE
    if results.exists():
        results.replace(results.with_stem(f"results-{former_steps}"))
    lengths = manifest.pop("extended_from", [])
    if lengths and lengths[-1] == steps:  # The last change is being undone.
        lengths.pop()
    else:
        lengths.append(former_steps)
    if lengths:
        manifest["extended_from"] = lengths


def _admit_agents(known: KnownAgents, folder: Path, loaded: LoadedConfig, is_new: bool) -> None:
    """Record the config's agents in a new folder, or check them against an existing one's."""
    for name, spec in loaded.specs.items():
        short_match = loaded.short_matches().get(name)
        if is_new:
            known.add(name, spec, short_match)
        else:
            known.check(name, spec, short_match=short_match, name=name)
        # If this folder has logged an LLM agent's answers, its server address must not change.
        answer_logs = folder.glob(f"**/{ANSWERS_FILE}") if spec.servers else ()
        known.check_servers(name, spec, any(map(has_answers, answer_logs)))


def _admit_classes(known: KnownAgents, folder: Path, loaded: LoadedConfig, is_new: bool) -> None:
    """Record a user's learner and network class, and in an existing folder check them first."""
    for name in loaded.config.objects:
        identity = loaded.identities[name]
        if not is_new:
            try:
                known.check_identity(name, name, identity)
                known.report_if_unchecked(name, name, identity)
            except TwelveError as error:
                if name != loaded.config.network.kind:
                    raise
                # The error advises a new run. Add the argument that starts one from these weights.
                argument = f"--set initial_policy={folder}:network={name}"
                raise TwelveError(f"{error}, with {argument}") from None
        known.record("identities", name, identity)


def length_notice(folder: Path, config: TrainConfig, former_steps: int) -> str:
    """Return a message that the run's length changes, and how scheduled settings change."""
    learner = learner_class(config)
    step = min(former_steps, config.steps)
    before = learner.schedules(config.changed(steps=former_steps), step)
    after = learner.schedules(config, step)
    changes = [
        f"{name} is {value:.4g}, not {before[name]:.4g}"
        for name, value in after.items()
        if value != before[name]
    ]
    is_longer = former_steps < config.steps
    action = "extending" if is_longer else "shortening"
    notice = f"{action} {folder} from {former_steps} to {config.steps} steps"
    if not changes:
        return f"{notice}; no schedule changes"
    effect = "stretch" if is_longer else "shrink"
    listed = "; ".join(changes)
    return f"{notice}; the schedules {effect} to the new end, so at step {step} {listed}"
