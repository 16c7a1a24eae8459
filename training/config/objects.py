"""Names for the agents and classes that Python code puts into a config."""

import os
from collections.abc import Mapping
from itertools import count
from typing import Any

from twelve.agents.base import Agent
from twelve.support.user_code import class_name

# The keys that name agents or classes.
NAMING_KEYS = (
    *("learner", "network.kind", "initial_policy", "warm_start.teacher"),
    *("opponents", "evaluation.opponents", "lookahead.prior"),
)


def is_placeholder(name: str) -> bool:
    """Whether it stands for an object, which no file can bring back."""
    return name.startswith("<") and name.endswith(">")


def with_names(mapping: Mapping[str, Any], objects: dict[str, Any], prefix: str = "") -> Any:
    """A copy of a config's `mapping` with a name for each object, which goes into `objects`."""
    named = dict(mapping)
    for key, value in mapping.items():
        if f"{prefix}{key}" in NAMING_KEYS:
            named[key] = _named(value, objects)
        elif isinstance(value, Mapping) and value and not prefix:
            named[key] = with_names(value, objects, f"{key}.")
    return named


def _named(value: Any, objects: dict[str, Any]) -> Any:
    if isinstance(value, Mapping) and value:
        return {_named(each, objects): weight for each, weight in value.items()}
    if isinstance(value, list | tuple):
        return [_named(each, objects) for each in value]
    is_object = isinstance(value, Agent) or callable(value) or hasattr(value, "policy")
    if not is_object or isinstance(value, os.PathLike):
        return value  # which the config checks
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
