"""Checking that the `seed-N` folders side by side are whole runs of one config."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from twelve.agents.identity import are_comparable
from twelve.agents.neural.storage import DESCRIPTION_FILE, WEIGHTS_FILE
from twelve.support.configuration import differences
from twelve.support.errors import TwelveError
from twelve.support.folders import Manifest
from twelve.support.run_files import PLACE_KEYS, RESULTS_FILE, RUN_FILE, RUN_VERSION, SEEDS_FILE

_SEED_NAME = re.compile(r"seed-(0|[1-9]\d*)")
_USERS_KEYS = ("opponents", "options", "settings", "arguments")  # A user chooses their keys.


def is_seed_folder(folder: Path) -> bool:
    """Return whether the folder stands among training seeds, whatever it holds itself."""
    if not folder.name.startswith("seed-") or not folder.is_dir():
        return False
    return (folder.parent / SEEDS_FILE).exists() or any(
        folder.parent.glob(f"seed-*/{DESCRIPTION_FILE}")
    )


def refuse_misnamed_seeds(parent: Path) -> None:
    """Refuse a backup or copy in `parent` that would count as a seed of its own."""
    _refuse_copies(sorted(filter(is_seed_folder, parent.glob("seed-*"))))


def _refuse_copies(folders: list[Path]) -> None:
    misnamed = [folder for folder in folders if not _SEED_NAME.fullmatch(folder.name)]
    if 0 < len(misnamed) < len(folders):
        raise _not_a_seed(misnamed[0], "its name is not seed-N")
    by_seed = defaultdict(list)
    for folder in folders:
        if run := Manifest(folder, "run", RUN_VERSION):
            by_seed[run["config"]["seed"]].append(folder)
    for seed, copies in by_seed.items():
        if len(copies) > 1:
            copy = next(folder for folder in reversed(copies) if folder.name != f"seed-{seed}")
            raise _not_a_seed(copy, f"another run there also has the seed {seed}")


def check_seeds(folders: list[Path]) -> None:
    """Refuse seed folders that are copies, incomplete or of another config than the rest."""
    _refuse_copies(folders)
    needed = [DESCRIPTION_FILE, WEIGHTS_FILE]
    needed += [
        name for name in (RUN_FILE, RESULTS_FILE) if any((f / name).exists() for f in folders)
    ]
    for folder in folders:
        if missing := [name for name in needed if not (folder / name).exists()]:
            raise TwelveError(
                f"{folder} lacks {' and '.join(missing)}; copy the whole run there, or move the "
                "folder away"
            )
    if RUN_FILE not in needed:
        return
    runs = {folder: Manifest(folder, "run", RUN_VERSION) for folder in folders}
    recipes = {folder: json.dumps(_recipe(run), sort_keys=True) for folder, run in runs.items()}
    counts = Counter(recipes.values())
    usual = max(folders, key=lambda folder: counts[recipes[folder]])
    for folder, run in runs.items():
        if changes := _differences(runs[usual], run):
            raise _not_a_seed(folder, f"its config is not that of {usual}: {'; '.join(changes)}")


def _recipe(run: Manifest) -> dict[str, Any]:
    """Return the keys of a run's config that all seeds of a method share."""
    config = {key: value for key, value in run["config"].items() if key not in PLACE_KEYS}
    del config["seed"]
    if config["initial_policy"]:  # The first release also kept a warm start then.
        del config["warm_start"]
    return config


def _differences(first: Manifest, second: Manifest) -> list[str]:
    """Two releases may have trained them, so only what both stored in the same form counts."""
    one, other = _recipe(first), _recipe(second)
    changes = differences(_shared_keys(one, other), _shared_keys(other, one))
    for name, identity in first.get("identities", {}).items():
        theirs = second.get("identities", {}).get(name, identity)
        if (
            theirs != identity
            and are_comparable(theirs, identity)
            and are_comparable(identity, theirs)
        ):
            changes.append(f"{name} was another agent")
    return changes


def _shared_keys(config: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    shared = {}
    for key in config.keys() & other.keys():
        is_section = isinstance(config[key], dict) and isinstance(other[key], dict)
        is_section &= key not in _USERS_KEYS
        shared[key] = _shared_keys(config[key], other[key]) if is_section else config[key]
    return shared


def _not_a_seed(folder: Path, reason: str) -> TwelveError:
    return TwelveError(f"{folder} is not one of the seeds beside it, since {reason}; move it away")
