"""Computes the cache key of a kernel (a compiled entry point) from the live Python functions.

Numba freezes globals into compiled code, but its own cache checks only the kernel's source file.
This digest follows every call and every constant instead, so it changes when a helper in another
file is edited, or when a constant is patched at run time.
"""

import hashlib
from collections.abc import Callable, Collection, Iterator
from enum import EnumMeta
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

# Every function that compiled code may call. One that is declared `per_game` maps to its
# implementations, by the Numba type of the game's record. Any other maps to an empty dict.
COMPILED_FUNCTIONS: dict[Callable[..., Any], dict[Any, Callable[..., Any]]] = {}
# How each function was described when this process first fingerprinted it.
_first_descriptions: dict[Callable[..., Any], bytes] = {}


def fingerprint(kernel: Callable[..., Any], record_types: Collection[Any]) -> bytes | None:
    """Return a digest of the kernel, and of every function and constant that it reaches.

    Args:
        kernel: The kernel's Python function.
        record_types: The Numba types whose implementations of `per_game` functions count. None
            among them stands for the default implementations.

    Returns:
        The digest, or None if a function or constant has changed since this process first saw it.
        The process may then hold code that was compiled before the change, so it must not cache.
    """
    digest = hashlib.sha256()
    has_changed = False
    reached = [kernel]
    for function in reached:  # The list grows as callees are found.
        implementations = COMPILED_FUNCTIONS.get(function)
        if implementations:
            callees = [body for key, body in implementations.items() if key in record_types]
        else:
            global_values = list(_globals_read(function))
            callees = [value for value in global_values if _is_compiled_function(value)]
            description = _describe_function(function, global_values)
            if _first_descriptions.setdefault(function, description) != description:
                has_changed = True
            digest.update(description)
        for callee in callees:
            if callee not in reached:
                reached.append(callee)
    return None if has_changed else digest.digest()


def _is_compiled_function(value: Any) -> bool:
    return isinstance(value, FunctionType) and value in COMPILED_FUNCTIONS


def _globals_read(function: Callable[..., Any]) -> Iterator[Any]:
    """Yield the global values that a function names, including those it reads as `module.name`."""
    names = function.__code__.co_names
    for name in names:
        if name not in function.__globals__:
            continue
        value = function.__globals__[name]
        if isinstance(value, ModuleType):
            members = vars(value)
            yield from (members[attribute] for attribute in names if attribute in members)
        else:
            yield value


def _describe_function(function: Callable[..., Any], global_values: list[Any]) -> bytes:
    """Return all that a function is compiled from: its name, bytecode, defaults and globals."""
    code = function.__code__
    parts: list[Any] = [code.co_code, code.co_consts, code.co_names, function.__defaults__]
    parts += [_describe_value(value) for value in (function, *global_values)]
    return repr(parts).encode()


def _describe_value(value: Any) -> str:
    """Return a text that identifies a global value, and is the same in every process."""
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {value.tobytes().hex()}"
    if isinstance(value, EnumMeta):
        return repr(value.__members__)
    if callable(value) or isinstance(value, ModuleType):
        return f"{getattr(value, '__module__', '')}.{getattr(value, '__name__', '')}"
    return repr(value)
