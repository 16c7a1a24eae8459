"""Classes that a user names as `module:Class`."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from twelve.support.errors import TwelveError

CODE_NAME = r"[\w.]+:[\w.<>]+"


def class_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def imported(name: str, what: str) -> Any:
    # The `twelve` command, unlike `python`, does not start with the working folder on its path.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise TwelveError(f"cannot load {what} {name!r}: {error!r}") from error
