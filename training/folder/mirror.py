"""Copying a run's files between its folder and a cluster worker that shares no disk with it."""

from pathlib import Path

from twelve.support.files import write_atomically
from twelve.support.run_files import CHECKPOINT_FILE, RESULTS_FILE, RUN_FILE

Files = dict[str, bytes]  # Each file's content, by its path within the folder.

_NOT_HIDDEN = "[!.]*"  # Leaves out the lock and half-written files.
# Files are written in order of rank, which is 0 for most. run.json comes first, since it marks the
# folder as a training run. Readers take the resume checkpoint to mean that the files of rank 0
# exist, and results.json to mean that the run is complete, so those two come last.
_WRITING_RANKS = {RUN_FILE: -1, CHECKPOINT_FILE: 1, RESULTS_FILE: 2}


def needed_to_resume(folder: Path) -> Files:
    """Return the top-level files. A run only adds to its subfolders, so a worker needs none."""
    return {file.name: file.read_bytes() for file in folder.glob(_NOT_HIDDEN) if file.is_file()}


def write(folder: Path, files: Files) -> None:
    """Write the files, in an order that leaves a run that can resume wherever it is interrupted."""
    for name in sorted(files, key=lambda name: _WRITING_RANKS.get(name, 0)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])


class Changes:
    """Reads the files that a worker must send back from its copy of a run's folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sent_policies: set[Path] = set()

    def take(self) -> Files:
        """Return every file. Those under checkpoints/ never change, so each comes only once."""
        files = {file for file in self._folder.rglob(_NOT_HIDDEN) if file.is_file()}
        files -= self._sent_policies
        checkpoints = self._folder / "checkpoints"
        self._sent_policies |= {file for file in files if file.is_relative_to(checkpoints)}
        return {file.relative_to(self._folder).as_posix(): file.read_bytes() for file in files}
