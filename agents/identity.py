"""Computes identities: short digests that are stored with results, to tell if an agent changes.

The identity of a user's agent has four parts, joined by hyphens: digests of its code, its options,
its weights and any other agents among its attributes (its held agents). Stored files contain these
digests, so the way in which they are computed must not change.
"""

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

PARTS = ("code", "options", "weights", "held agents")
_DIGEST_LENGTH = 16
_PART_LENGTH = 8
_IN_PARTS = re.compile("-".join([f"([0-9a-f]{{{_PART_LENGTH}}})"] * len(PARTS)))
_ATTRIBUTE_DEPTH = 5  # How many levels below an agent its weights and held agents are looked for.


def digest(*values: Any) -> str:
    """Return 16 hex digits that digest plain values, arrays and dicts of those."""
    hasher = hashlib.sha256()
    for value in values:
        parts = chain(*value.items()) if isinstance(value, dict) else [value]
        for part in parts:
            if isinstance(part, np.ndarray):
                hasher.update(repr((part.shape,)).encode())
                hasher.update(part.tobytes())
            else:
                hasher.update(repr((part,)).encode())
    return hasher.hexdigest()[:_DIGEST_LENGTH]


def identity_in_parts(
    definition: object,
    options: object = None,
    weights: Iterable[object] = (),
    held_agents: Sequence[str] = (),
) -> str:
    """Return the identity of something that a user wrote.

    Args:
        definition: Its class or function, whose source is digested.
        options: Plain values that configure it.
        weights: Any objects, of which only the arrays and torch modules are digested.
        held_agents: The identities of the agents that it holds.
    """
    digests = (
        digest(*source_texts(_unwrapped(definition))),
        digest(_plain(options)),
        weights_digest(weights),
        digest(*held_agents),
    )
    return "-".join(part[:_PART_LENGTH] for part in digests)


def are_comparable(stored: str | None, identity: str) -> bool:
    """Return whether a stored identity was computed in the same way as `identity`.

    The first release stored none. Releases up to 0.3.0 gave a user's agent one digest, without
    parts, which cannot be compared with an identity in parts.
    """
    if stored is None:
        return False
    return bool(_IN_PARTS.search(stored)) or not _IN_PARTS.search(identity)


def changed_parts(stored: str, identity: str) -> list[str]:
    """Return the `PARTS` in which two identities differ, if both have parts."""
    old = _IN_PARTS.search(stored)
    new = _IN_PARTS.search(identity)
    if not old or not new:
        return []
    pairs = zip(PARTS, old.groups(), new.groups(), strict=True)
    return [part for part, before, now in pairs if before != now]


def constructor_options(agent: object) -> dict[str, Any]:
    """Return the attributes that are named like a parameter of the agent's constructor.

    Other attributes are left out, since they may be state that changes during play. So are lists,
    which an agent may fill as a log.
    """
    names: set[str] = set()
    for base in type(agent).__mro__:
        constructor = vars(base).get("__init__")
        if inspect.isfunction(constructor):
            names.update(inspect.signature(constructor).parameters)
    values = {name: getattr(agent, name, None) for name in names - {"name"}}
    return {name: value for name, value in values.items() if not isinstance(value, list)}


def attribute_values(owner: object, is_leaf: Callable[[object], bool]) -> list[Any]:
    """Return the values of an object's attributes, and what those hold, a few levels deep.

    Args:
        owner: The object to search, which is not itself returned.
        is_leaf: Says of a value whether to return it without looking inside.
    """
    seen = {id(owner): owner}
    level = [owner]
    for _ in range(_ATTRIBUTE_DEPTH):
        children = {id(child): child for parent in level for child in _children(parent)}
        new = [child for key, child in children.items() if key not in seen]
        seen |= children
        level = [child for child in new if not is_leaf(child)]
    return list(seen.values())[1:]


def _children(value: Any) -> list[Any]:
    """Return the objects that `value` holds directly."""
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, MethodType):
        return [value.__self__]
    if isinstance(value, FunctionType):
        with suppress(ValueError):  # A cell may still be empty.
            return [cell.cell_contents for cell in value.__closure__ or ()]
    if isinstance(value, type | ModuleType) or holds_no_more_weights(value):
        return []
    return list(getattr(value, "__dict__", {}).values())


def holds_no_more_weights(value: object) -> bool:
    """Return whether a search for weights should not look at the attributes of `value`.

    That holds for a torch module, whose weights are in its `state_dict`, and for an env of this
    package. Any other arrays in those are scratch space, which changes during play.
    """
    is_env = type(value).__module__.startswith(("twelve.envs.", "twelve.agents.arena."))
    is_agent = hasattr(type(value), "choose")  # A user's agent may itself be a torch module.
    return is_env or (_is_network(value) and not is_agent)


def weights_digest(values: Iterable[Any]) -> str:
    """Return a digest of the arrays and torch modules among `values`."""
    parts: list[Any] = []
    for value in values:
        if _is_network(value):
            parts += [type(layer).__name__ for layer in value.modules()]
            arrays = value.state_dict().values()
        else:
            arrays = [value]
        for array in filter(is_array, arrays):
            parts += _as_numpy(array)
    return digest(*parts)


def _is_network(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)


def _as_numpy(array: Any) -> list[Any]:
    """Return NumPy arrays with the content of an array or tensor. A sparse tensor gives two."""
    if isinstance(array, np.ndarray):
        return [] if array.dtype == object else [array]
    torch = sys.modules["torch"]
    tensor = array.detach().cpu()
    if tensor.layout != torch.strided:
        sparse = tensor.to_sparse_coo().coalesce()
        return [*_as_numpy(sparse.indices()), *_as_numpy(sparse.values())]
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    # The tensor is viewed as bytes, since NumPy lacks some of torch's dtypes.
    return [tensor.reshape(-1).contiguous().view(torch.uint8).numpy()]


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
    """Convert an option to texts and lists, whose `repr` is the same in every version of Python.

    An object that is neither a container nor a simple value is reduced to its name or its class's.
    """
    if isinstance(value, Namespace | SimpleNamespace) or is_dataclass(type(value)):
        value = getattr(value, "__dict__", {})
    if isinstance(value, partial):
        value = value.func, value.args, value.keywords
    if isinstance(value, Mapping | set | frozenset):
        entries = value.items() if isinstance(value, Mapping) else value
        return sorted(repr(_plain(entry)) for entry in entries)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, Number | np.generic | str | PurePath | Enum):
        return str(value)
    return getattr(value, "__qualname__", type(value).__name__)
