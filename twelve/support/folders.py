"""Guards output folders, so that each holds the work of one config and has one writer at a time.

A folder's manifest is the JSON file in it, such as `run.json`, that says what work it holds.
"""

import errno
import json
import platform
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock, SoftFileLock, Timeout

from twelve.support.configuration import differences
from twelve.support.errors import TwelveError
from twelve.support.files import read_json, write_atomically

_LOCK = ".lock"
# NFS, Lustre and some FUSE file systems give these errors when they have no `flock`.
_NO_SYSTEM_LOCKS = {errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL}
_LIBRARIES = ("twelve-games", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


class InUse(TwelveError):
    """Another process holds the lock."""


def holds_work(folder: Path) -> bool:
    """Return whether `folder` exists and holds anything besides a lock and half-written files."""
    if not folder.exists():
        return False
    if not folder.is_dir():
        raise TwelveError(f"{folder} is a file, not a folder")
    return any(entry.name != _LOCK and entry.suffix != ".partial" for entry in folder.iterdir())


def manifest_name(kind: str) -> str:
    """Return the name of the manifest in a folder of this kind, such as `run.json`."""
    return f"{kind}.json"


class Manifest(dict[str, Any]):
    """The content of a folder's manifest, as a dict. It is empty if there is no such file yet.

    To write to the folder, `claim` it, change the dict and call `save`.

    Args:
        folder: The output folder, which need not exist.
        kind: What the folder holds, such as "run" or "match". The file is `KIND.json`, and its
            format is `twelve-KIND`.
        version: The version of that format that this release writes.
        upgrade: Converts the content of an older release's file as it is read.
    """

    def __init__(
        self,
        folder: Path,
        kind: str,
        version: int,
        upgrade: Callable[[dict[str, Any]], dict[str, Any]] = dict,
    ) -> None:
        self.folder = folder
        self._kind = kind
        self._version = version
        self._upgrade = upgrade
        self._file = folder / manifest_name(kind)
        self._read()

    def _read(self) -> None:
        self.clear()
        if self._file.exists():
            stored = read_json(self._file, f"twelve-{self._kind}", self._version)
            self.update(self._upgrade(stored))
        self._saved_json = json.dumps(self)

    @contextmanager
    def claim(
        self,
        fixed: dict[str, Any],
        read_config: Callable[[dict[str, Any]], dict[str, Any]] = dict,
        advise: Callable[[dict[str, Any], dict[str, Any]], str] | None = None,
    ) -> Iterator[bool]:
        """Make and lock the folder for this block, and check that any work in it matches `fixed`.

        Args:
            fixed: The entries that define the work. A new manifest gets them, and an existing one
                must have the same values. A key that an older manifest lacks is not compared.
            read_config: Converts the stored entry `config` before it is compared, for instance to
                add defaults or to allow some changes.
            advise: A function that takes the stored config and the new one, and returns advice for
                the error message on how to get back to the stored config.

        Yields:
            Whether the manifest is new. It is not written until `save` is called.

        Raises:
            InUse: If another process has claimed the folder.
            TwelveError: If the folder holds other work.
        """
        folder = self.folder
        if holds_work(folder) and not self._file.exists():
            raise TwelveError(
                f"{folder} is not empty and holds no {self._kind}; choose another --out"
            )
        folder.mkdir(parents=True, exist_ok=True)
        with lock(folder, folder / _LOCK):
            self._read()  # Another process may have written it before the lock was taken.
            fixed = json.loads(json.dumps(fixed))  # Compare it as it is stored: tuples are lists.
            is_new = not self
            if is_new:
                self.update(format=f"twelve-{self._kind}", version=self._version, **fixed)
                self["versions"] = _library_versions()
            else:
                self._require_same_work(fixed, read_config, advise)
            for leftover in folder.rglob(".*.partial"):  # A killed process leaves these behind.
                leftover.unlink()
            yield is_new

    def _require_same_work(
        self,
        fixed: dict[str, Any],
        read_config: Callable[[dict[str, Any]], dict[str, Any]],
        advise: Callable[[dict[str, Any], dict[str, Any]], str] | None,
    ) -> None:
        stored: dict[str, Any] = {key: self.get(key, fixed[key]) for key in fixed}
        if "config" in fixed:
            config = read_config(self["config"])
            stored["config"] = {key: config.get(key) for key in fixed["config"]}
        changes = differences(stored, fixed)
        if not changes:
            return
        advice = "choose another --out"
        if advise is not None and stored["config"] != fixed["config"]:
            advice = f"{advise(stored['config'], fixed['config'])}, or else {advice}"
        raise TwelveError(
            f"{self.folder} holds a {self._kind} with a different config: "
            + "; ".join([*changes, advice])
        )

    def save(self) -> None:
        """Write the file only if the dict has changed, so a command with no work alters nothing."""
        if json.dumps(self) != self._saved_json:
            self["version"] = self._version
            write_atomically(self._file, json.dumps(self, indent=2) + "\n")
            self._saved_json = json.dumps(self)


def _library_versions() -> dict[str, str]:
    versions = {name: metadata.version(name) for name in _LIBRARIES}
    return versions | {"python": platform.python_version()}


def lock(work: Path, file: Path) -> AbstractContextManager[object]:
    """Take a lock at once, and return a context manager that releases it.

    Args:
        work: The folder or file that the lock protects, which errors name.
        file: The lock file.

    Raises:
        InUse: If another process holds the lock.
    """
    try:
        return _acquire(file)
    except Timeout:
        problem = f"another process is using {work}"
        # The operating system's lock ends with its process, and leaves the file empty. A file with
        # content is the fallback lock of `_acquire`, which remains if the process that holds it is
        # killed on another machine.
        with suppress(FileNotFoundError):
            if file.stat().st_size:
                problem += (
                    ", or was killed: this file system has no locks to tell which. If it no longer "
                    f"runs, remove {file}, which holds none of the work, and repeat the command"
                )
        raise InUse(problem) from None
    except OSError as error:
        raise TwelveError(f"cannot lock {work}: {error.strerror}") from error


def _acquire(file: Path) -> AbstractContextManager[object]:
    """Take the operating system's lock on `file`, or without such locks, lock by creating it.

    filelock's own fallback will not do. It recognizes only ENOSYS, and it mistakes the empty file
    that the operating system's lock leaves behind for a lock that is held.
    """
    try:
        return FileLock(file, fallback_to_soft=False).acquire(timeout=0)
    except OSError as error:
        if error.errno not in _NO_SYSTEM_LOCKS:
            raise
    with suppress(FileNotFoundError):
        if not file.stat().st_size:  # A fallback lock in use would name its holder.
            file.unlink()
    return SoftFileLock(file).acquire(timeout=0)
