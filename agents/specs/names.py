"""Parses agents' names, and makes up names for agents that are given as Python objects.

A name is a stem followed by any options. In `ismcts:simulations=500,turns=2`, the stem is `ismcts`.
A stem may have colons of its own, as `module:Class` and `chat:MODEL` do. The name `champion` stands
for the newest version of the trained policy that ships in the package.
"""

import os
import re
from collections.abc import Mapping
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

    def check_options(self, *allowed: str) -> None:
        """Raise a `TwelveError` if the name has an option that is not `allowed`."""
        unknown_keys = self.options.keys() - allowed
        if unknown_keys:
            what = f"option for agent {self.stem!r}:"
            raise unknown(what, unknown_keys.pop(), allowed or ["(none)"])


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
    # The stem may end at any colon that `key=` follows, or at the end of the name.
    cuts = [match.start() for match in re.finditer(r":(?=\w+=)", name)]
    cuts.append(len(name))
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

    `identity` is the stored text that identifies the agent, and a champion's starts with its
    version. If the file has none, the first version is meant. Other names are returned unchanged.
    """
    if not is_latest_champion(name):
        return name
    version = identity.partition("/")[0] if identity else min(VERSIONS)
    return version + name.removeprefix(LATEST) if version in VERSIONS else name


def is_placeholder(name: str) -> bool:
    """Return whether this is a name from `with_placeholders`, by which nothing can be loaded."""
    return name.startswith("<") and name.endswith(">")


def with_placeholders(value: Any, objects: dict[str, Any]) -> Any:
    """Replace the Python objects in a config's value with names, so that it can be stored.

    A class is named `module:Class`. Any other object gets a placeholder, such as `<MyAgent>`.

    Args:
        value: An agent, a class, a model or a function; a list of those; or a mapping from those to
            weights. Anything else is returned as it is.
        objects: The objects that have names so far, by name. New ones are added.
    """
    if isinstance(value, Mapping) and value:
        return {with_placeholders(key, objects): weight for key, weight in value.items()}
    if isinstance(value, list | tuple):
        return [with_placeholders(item, objects) for item in value]
    is_object = isinstance(value, Agent) or callable(value) or hasattr(value, "policy")
    if not is_object or isinstance(value, os.PathLike):
        return value  # It is a name or a path, or else the config's validation refuses it.
    if isinstance(value, type):
        label = class_name(value)
        if objects.setdefault(label, value) is value:
            return label
    elif isinstance(value, Agent):
        label = value.name
    else:
        label = getattr(value, "__name__", type(value).__name__)
    placeholder = f"<{label}>"
    number = 1
    while objects.setdefault(placeholder, value) is not value:  # Another object has that name.
        number += 1
        placeholder = f"<{label} {number}>"
    return placeholder
