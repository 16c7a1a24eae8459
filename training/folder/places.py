"""Where a run goes when no folder is named: runs/labors, runs/labors-2 and so on."""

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
    """`out`, or the folder to resume, or a new one, which is given up if nothing is written."""
    if out is None and resume:
        out = _to_resume(stem, config, kind)
    if out is not None:
        yield out
        return
    had_runs = _RUNS.exists()
    folder = _reserve(stem)
    try:
        yield folder
    finally:
        with suppress(OSError):  # only an empty folder can be removed
            folder.rmdir()
            if not had_runs:
                _RUNS.rmdir()


def _reserve(stem: str) -> Path:
    """Of several commands that start together, only one succeeds in making each folder."""
    _RUNS.mkdir(exist_ok=True)
    for number in count(1):
        folder = _RUNS / (stem if number == 1 else f"{stem}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _to_resume(stem: str, config: TrainConfig, kind: str) -> Path | None:
    """The last folder with `config`, or with other steps, or the last, which says what differs."""
    numbered = [
        (int(match[1] or 1), folder)
        for folder in _RUNS.glob("*")
        if (match := re.fullmatch(rf"{re.escape(stem)}(?:-(\d+))?", folder.name))
        and folder.is_dir()
        and holds_work(folder)
    ]
    folders = [folder for _, folder in sorted(numbered)]
    steps = {folder: _steps_if_alike(folder, config, kind) for folder in folders}
    same = [folder for folder in folders if steps[folder] == config.steps]
    shorter = [folder for folder in folders if 0 < steps[folder] < config.steps]
    folders = same or shorter or [folder for folder in folders if steps[folder]] or folders
    return folders[-1] if folders else None


def _steps_if_alike(folder: Path, config: TrainConfig, kind: str) -> int:
    """The folder's steps if nothing else differs from `config`, and otherwise 0."""
    if not (manifest := read_manifest(folder, kind)):  # a folder of another kind
        return 0
    stored = stored_config({"seed": config.seed} | manifest["config"])  # "seeds" store no seed
    meaning = config.model_dump(exclude={"steps", *PLACE_KEYS})
    return stored["steps"] if meaning.items() <= stored.items() else 0
