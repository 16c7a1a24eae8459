"""Imports the agents, networks and learners that a user names as `module:attribute`."""

import importlib
import pkgutil
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from twelve.support.errors import TwelveError
from twelve.support.process import shared_by_overlapping_uses


@shared_by_overlapping_uses
@contextmanager
def working_folder_importable() -> Iterator[None]:
    """Add the working folder to `sys.path` in this block, since the `twelve` command lacks it."""
    folder = str(Path.cwd())
    is_missing = folder not in sys.path
    if is_missing:
        sys.path.append(folder)
    try:
        yield
    finally:
        if is_missing and folder in sys.path:
            sys.path.remove(folder)


def class_name(cls: type) -> str:
    """Return a class's name in the form `module:Class`."""
    return f"{cls.__module__}:{cls.__qualname__}"


def is_class_name(name: object) -> bool:
    """Return whether `name` is a text of the form `module:Class`. Nothing is imported."""
    return isinstance(name, str) and re.fullmatch(r"[\w.]+:[\w.<>]+", name) is not None


def imported(name: str, what: str) -> Any:
    """Import `module:attribute`, which runs the module's code. It may lie in the working folder.

    Args:
        name: The module and the attribute.
        what: What an error calls the attribute, such as "agent" or "network".

    Raises:
        TwelveError: If the import fails in any way.
    """
    try:
        with working_folder_importable():
            importlib.invalidate_caches()  # The file may be newer than Python's cached listing.
            return pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        raise TwelveError(f"cannot load {what} {name!r}: {error!r}") from error


def imported_class(name: str, what: str) -> type:
    """Import `module:Class` as `imported` does, and refuse anything but a class."""
    attribute = imported(name, what)
    if not isinstance(attribute, type):
        raise TwelveError(f"{what} {name!r} must be a class")
    return attribute
