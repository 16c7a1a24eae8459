"""Networks and learners that a user names as `module:Class`."""

import importlib
import pkgutil
import re

from twelve.support.errors import TwelveError
from twelve.support.sources import working_folder_importable


def class_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def is_class_name(name: object) -> bool:
    return isinstance(name, str) and re.fullmatch(r"[\w.]+:[\w.<>]+", name) is not None


def imported_class(name: str, what: str) -> type:
    try:
        with working_folder_importable():
            importlib.invalidate_caches()  # the file may be newer than the folder's listing
            found = pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        raise TwelveError(f"cannot load {what} {name!r}: {error!r}") from error
    if not isinstance(found, type):
        raise TwelveError(f"{what} {name!r} must be a class")
    return found
