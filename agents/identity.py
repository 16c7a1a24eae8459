"""Identities, which are digests that tell agents apart in results and stored work."""

import hashlib
import inspect
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from functools import partial
from itertools import chain
from numbers import Number
from pathlib import PurePath
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from twelve.support.pickling import is_array
from twelve.support.sources import source_texts

# The identity of a user's agent has a short digest for each of these.
PARTS = ("code", "options", "weights", "held agents")
_IN_PARTS = re.compile("-".join(["([0-9a-f]{8})"] * len(PARTS)))
_ATTRIBUTE_DEPTH = 5


def digest(*things: Any) -> str:
    """Return a digest of plain values, arrays and dicts of those. Stored files depend on it."""
    total = hashlib.sha256()
    for thing in things:
        parts = chain(*thing.items()) if isinstance(thing, dict) else [thing]
        for part in parts:
            if isinstance(part, np.ndarray):
                total.update(repr((part.shape,)).encode())
                total.update(part.tobytes())
            else:
                total.update(repr((part,)).encode())
    return total.hexdigest()[:16]


def identity_in_parts(
    definition: object,
    options: object = None,
    weights: Iterable[object] = (),
    held_agents: Sequence[str] = (),
) -> str:
    """Return the identity of something that a user wrote.

    Args:
        definition: Its class or function, whose source counts.
        options: Plain values that configure it.
        weights: Any objects, of which the arrays and torch modules count.
        held_agents: The identities of the agents that it holds.
    """
    digests = (
        digest(*source_texts(_unwrapped(definition))),
        digest(_plain(options)),
        weights_digest(weights),
        digest(*held_agents),
    )
    return "-".join(each[:8] for each in digests)


def are_comparable(stored: str | None, identity: str) -> bool:
    """Return whether a stored identity was computed in the same way as `identity`.

    The first release stored none, and releases up to 0.3.0 digested more of a user's code.
    """
    if stored is None:
        return False
    return bool(_IN_PARTS.search(stored)) or not _IN_PARTS.search(identity)


def changed_parts(stored: str, identity: str) -> list[str]:
    """Return the `PARTS` in which two identities differ, if both have parts."""
    old, new = _IN_PARTS.search(stored), _IN_PARTS.search(identity)
    if not old or not new:
        return []
    pairs = zip(PARTS, old.groups(), new.groups(), strict=True)
    return [part for part, before, now in pairs if before != now]


def constructor_options(agent: object) -> dict[str, Any]:
    """Return the attributes that are named like a parameter of the agent's constructor.

    Other attributes may be mere state. So may a list, which play may fill as a log.
    """
    names: set[str] = set()
    for base in type(agent).__mro__:
        if inspect.isfunction(constructor := vars(base).get("__init__")):
            names.update(inspect.signature(constructor).parameters)
    values = {name: getattr(agent, name, None) for name in names - {"name"}}
    return {name: value for name, value in values.items() if not isinstance(value, list)}


def attribute_values(owner: object, is_leaf: Callable[[object], bool]) -> list[Any]:
    """Return the values of an object's attributes, and what those hold, a few levels deep."""
    found = {id(owner): owner}
    level = [owner]
    for _ in range(_ATTRIBUTE_DEPTH):
        children = {id(child): child for parent in level for child in _children(parent)}
        new = [child for key, child in children.items() if key not in found]
        found |= children
        level = [child for child in new if not is_leaf(child)]
    return list(found.values())[1:]


def _children(thing: Any) -> list[Any]:
    if isinstance(thing, dict):
        return list(thing.values())
    if isinstance(thing, list | tuple):
        return list(thing)
    if isinstance(thing, partial):
        return [thing.func, *thing.args, *thing.keywords.values()]
    if isinstance(thing, MethodType):
        return [thing.__self__]
    if isinstance(thing, FunctionType):
        with suppress(ValueError):  # A cell may still be empty.
            return [cell.cell_contents for cell in thing.__closure__ or ()]
    if isinstance(thing, type | ModuleType) or holds_no_more_weights(thing):
        return []
    return list(getattr(thing, "__dict__", {}).values())


def holds_no_more_weights(thing: object) -> bool:
    """Return whether this is a network or one of our envs, whose other arrays are scratch space."""
    is_env = type(thing).__module__.startswith(("twelve.envs.", "twelve.agents.arena."))
    is_agent = hasattr(type(thing), "choose")  # A user's agent may itself be a torch module.
    return is_env or (_is_network(thing) and not is_agent)


def weights_digest(things: Iterable[Any]) -> str:
    """Return a digest of the arrays and torch modules among `things`."""
    parts: list[Any] = []
    for thing in things:
        if _is_network(thing):
            parts += [type(layer).__name__ for layer in thing.modules()]
            arrays = thing.state_dict().values()
        else:
            arrays = [thing]
        for array in filter(is_array, arrays):
            parts += _as_numpy(array)
    return digest(*parts)


def _is_network(thing: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(thing, torch.nn.Module)


def _as_numpy(array: Any) -> list[Any]:
    if isinstance(array, np.ndarray):
        return [] if array.dtype == object else [array]
    torch = sys.modules["torch"]
    tensor = array.detach().cpu()
    if tensor.layout != torch.strided:
        sparse = tensor.to_sparse_coo().coalesce()
        return [*_as_numpy(sparse.indices()), *_as_numpy(sparse.values())]
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    return [tensor.reshape(-1).contiguous().view(torch.uint8).numpy()]  # NumPy lacks some dtypes.


def _unwrapped(definition: Any) -> Any:
    """Return the class or function behind any callable."""
    if isinstance(definition, partial):
        return _unwrapped(definition.func)
    if isinstance(definition, MethodType):
        return _unwrapped(definition.__func__)
    if isinstance(definition, type):
        return definition
    definition = inspect.unwrap(definition)
    return definition if isinstance(definition, FunctionType) else type(definition)


def _plain(value: Any) -> Any:
    """Return `value` as it reads in any version of Python. Of most objects only the name counts."""
    if isinstance(value, Namespace | SimpleNamespace) or is_dataclass(type(value)):
        value = getattr(value, "__dict__", {})
    if isinstance(value, partial):
        value = value.func, value.args, value.keywords
    if isinstance(value, Mapping | set | frozenset):
        entries = value.items() if isinstance(value, Mapping) else value
        return sorted(repr(_plain(each)) for each in entries)
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if value is None or isinstance(value, Number | np.generic | str | PurePath | Enum):
        return str(value)
    return getattr(value, "__qualname__", type(value).__name__)
