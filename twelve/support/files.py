"""Reads users' files with clear errors, and writes files so that a crash cannot corrupt them."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from twelve.support.errors import TwelveError

MAX_TEXT_BYTES = 64 * 2**20


def user_path(path: str | Path) -> Path:
    """Return a user's path with `~` expanded. `~runs` stays as it is if there is no such user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises for `~runs`


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Add `path` to any `OSError` in this block, since the error from a full disk names no file."""
    try:
        yield
    except OSError as error:
        error.filename = str(path)
        raise


@contextmanager
def opened_atomically(path: Path, scratch: Path | None = None) -> Iterator[BinaryIO]:
    """Open a temporary file for writing, which replaces `path` when the block ends without error.

    If the process dies or the disk fills, `path` is therefore either complete or unchanged.

    Args:
        path: The file to write.
        scratch: The folder for the temporary file, by default that of `path`. A killed process
            leaves the temporary file behind, so name another folder if some program reads every
            file in the folder of `path`.
    """
    partial = (scratch or path.parent) / f".{path.name}.{uuid.uuid4().hex[:8]}.partial"
    with naming(path):
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes, scratch: Path | None = None) -> None:
    """Write a whole file through `opened_atomically`. Text is encoded as UTF-8."""
    with opened_atomically(path, scratch) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def write_new(path: Path, content: str | bytes) -> None:
    """Write a file that must not exist yet."""
    if path.exists():
        raise TwelveError(f"{path} already exists; choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)


def read_bytes(path: Path) -> bytes:
    """Return a file's content, or raise a `TwelveError` if it is unreadable or too large."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise TwelveError(f"{path} is larger than the limit of {MAX_TEXT_BYTES // 2**20} MB")
        return path.read_bytes()
    except OSError as error:
        raise TwelveError(f"cannot read {path}: {error.strerror}") from error


def check_format(document: Any, name: str, version: int, source: object) -> None:
    """Raise a `TwelveError` unless a JSON document has a format and version that can be read.

    Args:
        document: The parsed JSON, which should have the keys `format` and `version`.
        name: The expected format, such as `twelve-replay`.
        version: The newest version that this release reads.
        source: What the error calls the document, such as its path.
    """
    if not isinstance(document, dict) or document.get("format") != name:
        raise TwelveError(f"{source} is not a {name} file")
    if document.get("version") not in range(1, version + 1):
        raise TwelveError(
            f"{source} has {name} version {document.get('version')!r}, but this release reads "
            f"up to version {version}; upgrade twelve-games"
        )


def read_json(path: Path, name: str, version: int) -> dict[str, Any]:
    """Read a JSON file, and check that it has the format `name`, in `version` or an older one."""
    content = read_bytes(path)
    try:
        document: dict[str, Any] = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise TwelveError(f"{path} is cut off or is not JSON: {error}") from error
    check_format(document, name, version, path)
    return document
