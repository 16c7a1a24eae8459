"""Copies of a run's files, between its folder and a worker that shares no disk with it."""

from pathlib import Path

from twelve.support.files import write_atomically
from twelve.support.run_files import CHECKPOINT_FILE, RESULTS_FILE, RUN_FILE

Files = dict[str, bytes]  # by path within the folder
# The manifest makes a folder a run. The checkpoint, and then the results, vouch for the rest.
_WRITING_ORDER = {RUN_FILE: -1, CHECKPOINT_FILE: 1, RESULTS_FILE: 2}


def needed_to_resume(folder: Path) -> Files:
    """All but the past checkpoints and TensorBoard's events, which a run only adds to."""
    return {file.name: file.read_bytes() for file in folder.glob("[!.]*") if file.is_file()}


def write(folder: Path, files: Files) -> None:
    """In an order that leaves a run that can resume, wherever it is cut short."""
    for name in sorted(files, key=lambda name: _WRITING_ORDER.get(name, 0)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])


class Changes:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._taken: set[Path] = set()

    def take(self) -> Files:
        """Every file but the past checkpoints that were taken before, which never change."""
        files = {file for file in self._folder.rglob("[!.]*") if file.is_file()} - self._taken
        self._taken |= {file for file in files if file.is_relative_to(self._folder / "checkpoints")}
        return {file.relative_to(self._folder).as_posix(): file.read_bytes() for file in files}
