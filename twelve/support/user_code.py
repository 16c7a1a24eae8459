"""Agents, networks and learners that a user names as `module:attribute`."""

import importlib
import pkgutil
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from twelve.support.errors import TwelveError
from twelve.support.process import shared


@shared
@contextmanager
def working_folder_importable() -> Iterator[None]:
    """The `twelve` command, unlike `python`, does not start with that folder on its path."""
    folder = str(Path.cwd())
    is_missing = folder not in sys.path
    if is_missing:
        sys.path.append(folder)
    try:
        yield
    finally:
        if is_missing and folder in sys.path:
            sys.path.remove(folder)


def class_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def is_class_name(name: object) -> bool:
    return isinstance(name, str) and re.fullmatch(r"[\w.]+:[\w.<>]+", name) is not None


def imported(name: str, what: str) -> Any:
    try:
        with working_folder_importable():
            importlib.invalidate_caches()  # the file may be newer than the folder's listing
            return pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        raise TwelveError(f"cannot load {what} {name!r}: {error!r}") from error


def imported_class(name: str, what: str) -> type:
    if not isinstance(found := imported(name, what), type):
        raise TwelveError(f"{what} {name!r} must be a class")
    return found
