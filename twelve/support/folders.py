"""Output folders that belong to one config and to one process at a time."""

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
# How NFS, Lustre and some FUSE file systems say that they have no `flock`.
_NO_SYSTEM_LOCKS = {errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL}
_LIBRARIES = ("twelve-games", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


class InUse(TwelveError):
    """Another process holds the lock."""


def holds_work(folder: Path) -> bool:
    """Whether there is anything in `folder` but a lock and half-written files."""
    if folder.exists() and not folder.is_dir():
        raise TwelveError(f"{folder} is a file, not a folder")
    entries = folder.iterdir() if folder.exists() else ()
    return any(entry.name != _LOCK and entry.suffix != ".partial" for entry in entries)


def manifest_name(kind: str) -> str:
    return f"{kind}.json"


class Manifest(dict[str, Any]):
    """The JSON file that says what a folder holds. It is empty if there is none yet.

    `upgrade` brings the file of an older release into today's form as it is read.
    """

    def __init__(
        self,
        folder: Path,
        kind: str,
        version: int,
        upgrade: Callable[[dict[str, Any]], dict[str, Any]] = dict,
    ) -> None:
        self.folder, self._kind, self._version = folder, kind, version
        self._upgrade = upgrade
        self._file = folder / manifest_name(kind)
        self._read()

    def _read(self) -> None:
        self.clear()
        if self._file.exists():
            stored = read_json(self._file, f"twelve-{self._kind}", self._version)
            self.update(self._upgrade(stored))
        self._saved = json.dumps(self)

    @contextmanager
    def claim(
        self,
        fixed: dict[str, Any],
        read_config: Callable[[dict[str, Any]], dict[str, Any]] = dict,
        advise: Callable[[dict[str, Any], dict[str, Any]], str] | None = None,
    ) -> Iterator[bool]:
        """Lock the folder, and check that it was started with `fixed`. Yields whether it is new.

        It is not held to a key that a later release added. `read_config` brings its config up to
        date, and `advise` says how to get back to that.
        """
        folder, kind = self.folder, self._kind
        if holds_work(folder) and not self._file.exists():
            raise TwelveError(f"{folder} is not empty and holds no {kind}; choose another --out")
        folder.mkdir(parents=True, exist_ok=True)
        with lock(folder, folder / _LOCK):
            self._read()
            fixed = json.loads(json.dumps(fixed))
            if is_new := not self:
                versions = {name: metadata.version(name) for name in _LIBRARIES}
                self.update(format=f"twelve-{kind}", version=self._version, **fixed)
                self["versions"] = versions | {"python": platform.python_version()}
            old: dict[str, Any] = {key: self.get(key, fixed[key]) for key in fixed}
            if "config" in fixed and not is_new:
                config = read_config(self["config"])
                old["config"] = {key: config.get(key) for key in fixed["config"]}
            if changes := differences(old, fixed):
                advice = "choose another --out"
                if advise is not None and old["config"] != fixed["config"]:
                    advice = f"{advise(old['config'], fixed['config'])}, or else {advice}"
                raise TwelveError(
                    f"{folder} holds a {kind} with a different config: "
                    + "; ".join([*changes, advice])
                )
            for leftover in folder.rglob(".*.partial"):
                leftover.unlink()
            yield is_new

    def save(self) -> None:
        """Only if it has changed, so that a command with nothing to do leaves no trace."""
        if json.dumps(self) != self._saved:
            self["version"] = self._version
            write_atomically(self._file, json.dumps(self, indent=2) + "\n")
            self._saved = json.dumps(self)


def lock(work: Path, file: Path) -> AbstractContextManager[object]:
    """Keep other processes from `work`, a folder or a file, by means of the lock `file`."""
    try:
        return _acquire(file)
    except Timeout:
        problem = f"another process is using {work}"
        # The system's lock dies with its process. Without one, filelock names the holder in the
        # file, and cannot tell from another machine whether the holder still lives.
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
    """Take the system's lock on `file`, or else lock by creating it.

    filelock's own fallback knows only ENOSYS, and takes an empty file that a system's lock has
    left behind for a holder.
    """
    try:
        return FileLock(file, fallback_to_soft=False).acquire(timeout=0)
    except OSError as error:
        if error.errno not in _NO_SYSTEM_LOCKS:
            raise
    with suppress(FileNotFoundError):
        if not file.stat().st_size:  # A holder writes its name there.
            file.unlink()
    return SoftFileLock(file).acquire(timeout=0)
