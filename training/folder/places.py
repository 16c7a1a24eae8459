"""Choosing a run's folder when the user names none: runs/labors, then runs/labors-2 and so on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from twelve.support.folders import holds_work
from twelve.support.run_files import PLACE_KEYS
from twelve.training.config.schema import TrainConfig
from twelve.training.config.stored import stored_config
from twelve.training.folder.manifest import read_manifest

_RUNS = Path("runs")


@contextmanager
def run_folder(
    out: Path | None, stem: str, config: TrainConfig, resume: bool, kind: str = "run"
) -> Iterator[Path]:
    """Yield the folder to train into. A new one is removed again if nothing is written into it.

    Args:
        out: The folder that the user named. If there is one, it is used.
        stem: What the folder's name starts with, such as the config's name.
        config: The config, by which a folder to resume is recognized.
        resume: Whether to look for a folder to resume before making a new one.
        kind: What the folder holds: "run", "seeds" or "ablation".
    """
    if out is None and resume:
        out = _folder_to_resume(stem, config, kind)
    if out is not None:
        yield out
        return
    had_runs_folder = _RUNS.exists()
    folder = _new_folder(stem)
    try:
        yield folder
    finally:
        with suppress(OSError):  # `rmdir` fails unless the folder is empty.
            folder.rmdir()
            if not had_runs_folder:
                _RUNS.rmdir()


def _new_folder(stem: str) -> Path:
    """Make the first free folder. `mkdir` is atomic, so no two commands get the same one."""
    _RUNS.mkdir(exist_ok=True)
    for number in count(1):
        folder = _RUNS / (stem if number == 1 else f"{stem}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _used_folders(stem: str) -> list[Path]:
    """Return the folders with this stem that hold work, in the order of their numbers."""
    numbered = []
    for folder in _RUNS.glob("*"):
        match = re.fullmatch(rf"{re.escape(stem)}(?:-(\d+))?", folder.name)
        if match and folder.is_dir() and holds_work(folder):
            numbered.append((int(match[1] or 1), folder))
    return [folder for _, folder in sorted(numbered)]


def _folder_to_resume(stem: str, config: TrainConfig, kind: str) -> Path | None:
    """Return the latest of the folders that fit the config best, or None if there are none.

    A folder with the same config fits best, then one that differs only by fewer `steps`, and then
    one with more. If there is none of those, any folder is returned, because the error from trying
    to resume it tells the user what differs.
    """
    folders = _used_folders(stem)
    lengths = {}
    for folder in folders:
        steps = _steps_if_same_config(folder, config, kind)
        if steps is not None:
            lengths[folder] = steps
    same = [folder for folder, steps in lengths.items() if steps == config.steps]
    shorter = [folder for folder, steps in lengths.items() if steps < config.steps]
    candidates = same or shorter or list(lengths) or folders
    return candidates[-1] if candidates else None


def _steps_if_same_config(folder: Path, config: TrainConfig, kind: str) -> int | None:
    """Return the folder's `steps`, or None if it differs in a key that a resume cannot change."""
    manifest = read_manifest(folder, kind)
    if not manifest:  # The folder is of another kind.
        return None
    # A folder of several seeds stores no seed, so any seed fits it.
    stored = stored_config({"seed": config.seed} | manifest["config"])
    must_match = config.model_dump(exclude={"steps", *PLACE_KEYS})
    return stored["steps"] if must_match.items() <= stored.items() else None
