"""Checks a folder of seeds, whose subfolders `seed-0`, `seed-1` and so on are training runs.

Statistics treat those runs as independent samples of one method. So each must be complete, have a
seed of its own, and otherwise have the same config as the rest.
"""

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
# The user chooses the keys within these config sections, so a key that only one run has counts as a
# difference. Elsewhere such a key is ignored, since a later release may have added it.
_FREE_FORM_SECTIONS = ("opponents", "options", "settings", "arguments")


def is_seed_folder(folder: Path) -> bool:
    """Return whether this is a `seed-*` folder of a set of training runs, even an empty one."""
    if not folder.name.startswith("seed-") or not folder.is_dir():
        return False
    if (folder.parent / SEEDS_FILE).exists():
        return True
    return any(folder.parent.glob(f"seed-*/{DESCRIPTION_FILE}"))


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
    # A folder needs only a policy's two files. But if any folder has a training run's record or
    # results, all must have that file.
    needed = [DESCRIPTION_FILE, WEIGHTS_FILE]
    for name in (RUN_FILE, RESULTS_FILE):
        if any((folder / name).exists() for folder in folders):
            needed.append(name)
    for folder in folders:
        missing = [name for name in needed if not (folder / name).exists()]
        if missing:
            raise TwelveError(
                f"{folder} lacks {' and '.join(missing)}; copy the whole run there, or move the "
                "folder away"
            )
    if RUN_FILE in needed:
        _refuse_other_configs(folders)


def _refuse_other_configs(folders: list[Path]) -> None:
    """Refuse a run whose config differs from the most common one among `folders`."""
    runs = {folder: Manifest(folder, "run", RUN_VERSION) for folder in folders}
    configs = {
        folder: json.dumps(_method_config(run), sort_keys=True) for folder, run in runs.items()
    }
    counts = Counter(configs.values())
    usual = max(folders, key=lambda folder: counts[configs[folder]])
    for folder, run in runs.items():
        if changes := _differences(runs[usual], run):
            raise _not_a_seed(folder, f"its config is not that of {usual}: {'; '.join(changes)}")


def _method_config(run: Manifest) -> dict[str, Any]:
    """Return the keys of a run's config that all seeds of a method share."""
    config = {key: value for key, value in run["config"].items() if key not in PLACE_KEYS}
    del config["seed"]
    if config["initial_policy"]:  # Release 0.1.0 stored an unused `warm_start` in such a config.
        del config["warm_start"]
    return config


def _differences(first: Manifest, second: Manifest) -> list[str]:
    """Describe how two runs' configs and opponents differ.

    Different releases may have trained them. So this compares only the config keys that both have,
    and the agents whose identities (digests) were computed in the same way for both.
    """
    first_config = _method_config(first)
    second_config = _method_config(second)
    changes = differences(
        _shared_keys(first_config, second_config), _shared_keys(second_config, first_config)
    )
    for name, identity in first.get("identities", {}).items():
        other = second.get("identities", {}).get(name, identity)
        have_same_form = are_comparable(other, identity) and are_comparable(identity, other)
        if have_same_form and other != identity:
            changes.append(f"{name} was another agent")
    return changes


def _shared_keys(config: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    """Return `config` without the keys that `other` lacks, at any depth."""
    shared = {}
    for key in config.keys() & other.keys():
        is_section = isinstance(config[key], dict) and isinstance(other[key], dict)
        if is_section and key not in _FREE_FORM_SECTIONS:
            shared[key] = _shared_keys(config[key], other[key])
        else:
            shared[key] = config[key]
    return shared


def _not_a_seed(folder: Path, reason: str) -> TwelveError:
    return TwelveError(f"{folder} is not one of the seeds beside it, since {reason}; move it away")
