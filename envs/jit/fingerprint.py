"""A digest of all that a kernel would be compiled from, read from the live functions.

Numba freezes globals into compiled code and checks only the kernel's own file. This follows every
call and constant instead, so neither an edit to a helper nor a patched constant can be missed.
"""

import hashlib
from collections.abc import Callable, Collection, Iterator
from enum import EnumMeta
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

# Every function that compiled code may call. One that each game implements maps to its bodies.
CALLABLE: dict[Callable[..., Any], dict[Any, Callable[..., Any]]] = {}
_first_seen: dict[Callable[..., Any], bytes] = {}


def _globals_read(function: Callable[..., Any]) -> Iterator[Any]:
    names = function.__code__.co_names
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        if isinstance(value, ModuleType):
            yield from (vars(value)[name] for name in names if name in vars(value))
        else:
            yield value


def _described(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {value.tobytes().hex()}"
    if isinstance(value, EnumMeta):
        return repr(value.__members__)
    if callable(value) or isinstance(value, ModuleType):
        return f"{getattr(value, '__module__', '')}.{getattr(value, '__name__', '')}"
    return repr(value)


def fingerprint(kernel: Callable[..., Any], record_types: Collection[Any]) -> bytes | None:
    """None if a function has changed in this process, which may hold code compiled before that."""
    digest, reached, is_steady = hashlib.sha256(), [kernel], True
    for function in reached:
        if bodies := CALLABLE.get(function):
            called = [body for kind, body in bodies.items() if kind in record_types]
        else:
            code, values = function.__code__, list(_globals_read(function))
            called = [v for v in values if isinstance(v, FunctionType) and v in CALLABLE]
            facts = [code.co_code, code.co_consts, code.co_names, function.__defaults__]
            own = repr([*facts, *map(_described, [function, *values])]).encode()
            is_steady &= _first_seen.setdefault(function, own) == own
            digest.update(own)
        reached += [each for each in dict.fromkeys(called) if each not in reached]
    return digest.digest() if is_steady else None
