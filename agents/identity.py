"""Identities: digests of an agent's code, options and weights. A probe catches what these miss."""

import hashlib
import inspect
import re
import sys
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import is_dataclass
from enum import Enum
from functools import partial
from itertools import chain
from numbers import Number
from pathlib import PurePath
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from twelve.support import sources
from twelve.support.generators import is_generator
from twelve.support.pickling import contents, is_array

PARTS = ("code", "options", "weights")
IN_PARTS = re.compile("-".join(["([0-9a-f]{8})"] * len(PARTS)))


def digest(*things: Any) -> str:
    """Of plain values, arrays and dicts of those. Stored replays find their agents by it."""
    total = hashlib.sha256()
    for thing in things:
        for part in chain(*thing.items()) if isinstance(thing, dict) else [thing]:
            is_plain = not isinstance(part, np.ndarray)
            total.update(repr((part if is_plain else part.shape,)).encode())
            total.update(b"" if is_plain else part.tobytes())
    return total.hexdigest()[:16]


def identity_in_parts(code: object, options: object = None, weights: object = None) -> str:
    """From the user's code that `code` holds, plain `options`, and the arrays in `weights`."""
    digests = code_digest(code), digest(_plain(options)), digest(*_weights_in(weights))
    return "-".join(each[:8] for each in digests)


def is_from_before_probes(stored: str | None, identity: str) -> bool:
    """Releases before probes gave a user's agent one digest, which cannot be worked out again."""
    return bool(IN_PARTS.search(identity) and not IN_PARTS.search(stored or ""))


def constructor_options(agent: object) -> dict[str, Any]:
    """The attributes that are named as a constructor's parameters. Others may be mere state,
    and so may a list, which play may fill as a log."""
    constructors = (vars(base).get("__init__") for base in type(agent).__mro__)
    signatures = (inspect.signature(each) for each in constructors if inspect.isfunction(each))
    names = {name for each in signatures for name in each.parameters} - {"name"}
    values = {name: getattr(agent, name, None) for name in names}
    return {name: value for name, value in values.items() if not isinstance(value, list)}


def code_digest(thing: object) -> str:
    """Of the user's files that it uses, and of its own code in a script or notebook."""
    code = [each for each in contents(thing) if isinstance(each, type | FunctionType | ModuleType)]
    # An installed agent counts with its own module, though not with the rest of its package.
    own = [thing if isinstance(thing, type) else type(thing), getattr(thing, "function", None)]
    return digest(*sources.texts_of(code, [each for each in own if each in code]))


def _plain(value: Any) -> Any:
    """As it reads under any version of Python. Of other objects, only the name counts."""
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


def _weights_in(thing: object) -> list[Any]:
    torch = sys.modules.get("torch")
    network: Any = torch.nn.Module if torch else ()

    def is_closed(part: object) -> bool:
        """What play itself changes lies in these: caches, generators and our scratch space."""
        is_ours = type(part).__module__.startswith("twelve.envs.")
        return is_ours or isinstance(part, network) or is_generator(part)

    found = []
    for part in contents(thing, is_closed):
        if isinstance(part, network):
            found += [type(each).__name__ for each in part.modules()]
            found += [each for each in part.state_dict().values() if is_array(each)]
        elif is_array(part):
            found.append(part)
    return [array for each in found for array in _as_numpy(each)]


def _as_numpy(weights: Any) -> list[Any]:
    if isinstance(weights, str | np.ndarray):
        return [] if getattr(weights, "dtype", None) == np.dtype(object) else [weights]
    torch, weights = sys.modules["torch"], weights.detach().cpu()
    if weights.layout != torch.strided:
        sparse = weights.to_sparse_coo().coalesce()
        return [*_as_numpy(sparse.indices()), *_as_numpy(sparse.values())]
    plain = weights.dequantize() if weights.is_quantized else weights
    return [plain.reshape(-1).contiguous().view(torch.uint8).numpy()]  # NumPy lacks some types
