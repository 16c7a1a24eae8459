"""How an agent is named: a stem, and options as `:key=value,key=value`."""

import os
import re
from collections.abc import Mapping
from itertools import count
from typing import Any, NamedTuple

from twelve.agents.base import Agent
from twelve.agents.champions import LATEST, VERSIONS
from twelve.support.errors import TwelveError, unknown
from twelve.support.files import user_path
from twelve.support.user_code import class_name

SB3_PREFIX = "sb3:"
CHAT_PREFIX = "chat:"
_OPTION = re.compile(
    r"""
    [:,] (\w+) =
    ( \s* \{ (?: "(?:\\.|[^"\\])*" | . )*?  # a JSON object, whose strings may hold anything
    | .*?                                   # or any other value
    ) (?= [:,]\w+= | \Z )
    """,
    re.DOTALL | re.VERBOSE,
)


class Name(NamedTuple):
    """An agent's name, split into its stem and its options."""

    stem: str
    options: dict[str, str]

    def accept(self, *allowed: str) -> None:
        """Raise a `TwelveError` if the name has an option that is not `allowed`."""
        for key in self.options.keys() - allowed:
            raise unknown(f"option for agent {self.stem!r}:", key, allowed or ["(none)"])


def _exists(stem: str) -> bool:
    path = user_path(stem.removeprefix(SB3_PREFIX))
    return os.path.exists(path)  # noqa: PTH110 - Path.exists raises for a long name


def split_options(name: str | os.PathLike[str]) -> Name:
    """Split a name into its stem and its options.

    A file's name may look like options, so the longest stem that exists on disk wins. A `Path` has
    no options.
    """
    if not isinstance(name, str):
        return Name(os.fspath(name), {})
    cuts = [*(match.start() for match in re.finditer(r":(?=\w+=)", name)), len(name)]
    cut = max((cut for cut in cuts if _exists(name[:cut])), default=cuts[0])
    pairs = _OPTION.findall(name, cut)
    options = dict(pairs)
    if len(options) < len(pairs):
        raise TwelveError(f"agent {name[:cut]!r} has an option twice")
    return Name(name[:cut], options)


def is_attribute(stem: str) -> bool:
    """Return whether the stem has the form `module:attribute`."""
    return re.fullmatch(r"[\w.]+:[\w.]+", stem) is not None


def may_run_code(name: str) -> bool:
    """Return whether loading the agent may run a user's code or reach a server.

    A name that was read from a stored file must never cause either.
    """
    stem, options = split_options(name)
    return is_attribute(stem) or stem.startswith((SB3_PREFIX, CHAT_PREFIX)) or "network" in options


def is_latest_champion(name: str) -> bool:
    """Return whether the name is `champion`, with or without options."""
    return name.partition(":")[0] == LATEST and not may_run_code(name)


def as_stored(name: str, identity: str | None) -> str:
    """Resolve `champion` in a stored file to the version that it meant at the time.

    A file without an identity means the first version. Other names are returned unchanged.
    """
    if not is_latest_champion(name):
        return name
    version = identity.partition("/")[0] if identity else min(VERSIONS)
    return version + name.removeprefix(LATEST) if version in VERSIONS else name


def is_placeholder(name: str) -> bool:
    """Return whether the name stands for a Python object, which cannot be loaded from a file."""
    return name.startswith("<") and name.endswith(">")


def with_placeholders(value: Any, objects: dict[str, Any]) -> Any:
    """Replace each object in a config's value with a name, and add it to `objects` by that name."""
    if isinstance(value, Mapping) and value:
        return {with_placeholders(each, objects): weight for each, weight in value.items()}
    if isinstance(value, list | tuple):
        return [with_placeholders(each, objects) for each in value]
    is_object = isinstance(value, Agent) or callable(value) or hasattr(value, "policy")
    if not is_object or isinstance(value, os.PathLike):
        return value  # the config validates it
    if isinstance(value, type):
        label = class_name(value)
        if objects.setdefault(label, value) is value:
            return label
    elif isinstance(value, Agent):
        label = value.name
    else:
        label = getattr(value, "__name__", type(value).__name__)
    names = (f"<{label}>" if number == 1 else f"<{label} {number}>" for number in count(1))
    return next(name for name in names if objects.setdefault(name, value) is value)
