"""Output folders that belong to one config and to one process at a time."""

import json
import platform
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from twelve.support.configuration import differences
from twelve.support.errors import TwelveError
from twelve.support.files import read_json, write_atomically

_LOCK = ".lock"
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


@contextmanager
def claim(
    folder: Path,
    kind: str,
    version: int,
    identity: dict[str, Any],
    read_config: Callable[[dict[str, Any]], dict[str, Any]] = dict,
    advise: Callable[[dict[str, Any], dict[str, Any]], str] | None = None,
) -> Iterator[None]:
    """Lock `folder`, and start its `kind`.json or check that it was started with `identity`.

    A manifest is not held to a key that it lacks, which a later release added. `read_config` gives
    its config the defaults of such keys. `advise` says how to get from the given config back to it.
    """
    manifest, format_name = folder / manifest_name(kind), f"twelve-{kind}"
    if holds_work(folder) and not manifest.exists():
        raise TwelveError(f"{folder} is not empty and holds no {kind}; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    with lock(folder, folder / _LOCK):
        identity = json.loads(json.dumps(identity))
        if manifest.exists():
            stored = read_json(manifest, format_name, version)
            old, new = _comparable(stored, identity, read_config)
            if changes := differences(old, new):
                advice = "choose another --out"
                if advise is not None and old["config"] != new["config"]:
                    advice = f"{advise(old['config'], new['config'])}, or else {advice}"
                raise TwelveError(
                    f"{folder} holds a {kind} with a different config: "
                    + "; ".join([*changes, advice])
                )
        else:
            versions = {name: metadata.version(name) for name in _LIBRARIES}
            versions["python"] = platform.python_version()
            document = {"format": format_name, "version": version, **identity, "versions": versions}
            write_atomically(manifest, json.dumps(document, indent=2) + "\n")
        for leftover in folder.rglob(".*.partial"):
            leftover.unlink()
        yield


def lock(work: Path, file: Path) -> AbstractContextManager[object]:
    """Keep other processes from `work`, a folder or a file, by means of the lock `file`."""
    try:
        return FileLock(file).acquire(timeout=0)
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


def _comparable(
    stored: dict[str, Any],
    identity: dict[str, Any],
    read_config: Callable[[dict[str, Any]], dict[str, Any]],
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The parts of a manifest and of an identity that both have."""
    new = {key: value for key, value in identity.items() if key in stored}
    old = {key: stored[key] for key in new}
    if "config" in identity:
        config = read_config(stored.get("config", {}))
        new["config"] = {key: value for key, value in identity["config"].items() if key in config}
        old["config"] = {key: config[key] for key in new["config"]}
    return old, new
