"""Output folders that belong to one config and to one process at a time."""

import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from twelve.support.configuration import differences
from twelve.support.errors import TwelveError
from twelve.support.files import read_json, write_atomically

_LOCK = ".lock"
_LIBRARIES = ("twelve-games", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


def holds_work(folder: Path) -> bool:
    """Whether there is anything in `folder` but a lock and half-written files."""
    if folder.exists() and not folder.is_dir():
        raise TwelveError(f"{folder} is a file, not a folder")
    entries = folder.iterdir() if folder.exists() else ()
    return any(entry.name != _LOCK and entry.suffix != ".partial" for entry in entries)


@contextmanager
def claim(folder: Path, kind: str, version: int, identity: dict[str, Any]) -> Iterator[None]:
    """Lock `folder`, and start its `kind`.json or check that it was started with `identity`.

    The lock dies with the process, so a kill leaves nothing to clean up.
    """
    manifest, format_name = folder / f"{kind}.json", f"twelve-{kind}"
    if holds_work(folder) and not manifest.exists():
        raise TwelveError(f"{folder} is not empty and holds no {kind}; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise TwelveError(f"another process is using {folder}") from None
    with lock:
        identity = json.loads(json.dumps(identity))
        if manifest.exists():
            stored = read_json(manifest, format_name, version)
            if changes := differences({key: stored.get(key) for key in identity}, identity):
                raise TwelveError(
                    f"{folder} holds a {kind} with a different config: {'; '.join(changes)}"
                )
        else:
            versions = {name: metadata.version(name) for name in _LIBRARIES}
            versions["python"] = platform.python_version()
            document = {"format": format_name, "version": version, **identity, "versions": versions}
            write_atomically(manifest, json.dumps(document, indent=2) + "\n")
        for leftover in folder.rglob(".*.partial"):
            leftover.unlink()
        yield
