"""Packs a user's agent or class, so that a worker process runs the same code as this process.

A parcel is a function without arguments, which can be pickled and gives a copy of the object.
"""

import dis
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FunctionType
from typing import Any

import cloudpickle

from twelve.agents.base import Agent, identity_of
from twelve.agents.identity import holds_no_more_weights, weights_digest
from twelve.support.errors import TwelveError
from twelve.support.generators import is_generator
from twelve.support.pickling import contents, packed
from twelve.support.sources import bytecode_text, is_users_module, names_in, nested_code


def parcel_of(original: Any, load_by_name: Callable[[], Any] | None = None) -> Callable[[], Any]:
    """Return a function that gives a copy of `original` on a worker.

    Three ways are tried in order:

    1. Pickle the object together with the user's code, as that is in memory.
    2. Pickle only the object, and let the worker import the code. This is for a module that holds
       something that cannot be pickled, such as a connection.
    3. Let the worker call `load_by_name`, if the object itself cannot be pickled.

    In the last two, the worker checks that the code it loads from disk is what this process runs.

    Raises:
        Exception: Whatever pickling raises, if it fails and there is no `load_by_name`.
    """
    with suppress(Exception):
        return packed(original)
    try:
        load: Callable[[], Any] = partial(cloudpickle.loads, cloudpickle.dumps(original))
    except Exception:
        if load_by_name is None:
            raise
        load = load_by_name
    return partial(_load_and_check, load, _fingerprints(original))


def _load_and_check(load: Callable[[], Any], expected: dict[str, str]) -> Any:
    """Load the object on a worker, and refuse it if it differs from the original."""
    loaded = load()
    actual = _fingerprints(loaded)
    if any(actual[name] != expected[name] for name in actual.keys() & expected.keys()):
        raise TwelveError(
            f"the files of {loaded!r} were edited after it was imported, so a worker would play "
            "other code; reload it, or start again"
        )
    return loaded


def _fingerprints(owner: Any) -> dict[str, str]:
    """Return texts that stand for an object's weights, code and constants in memory, by name."""
    parts = contents(owner, is_leaf=lambda part: holds_no_more_weights(part) or is_generator(part))
    fingerprints = {"weights": weights_digest(parts)}
    if isinstance(owner, Agent):
        fingerprints["identity"] = identity_of(owner)

    functions = [part for part in parts if _is_users_function(part)]
    # A global that any function assigns is a variable, whose value may differ on a worker.
    variables = {name for function in functions for name in _assigned_globals(function)}
    for function in functions:
        module = function.__module__
        fingerprints[f"{module}:{function.__qualname__}"] = bytecode_text(function.__code__)
        for name in set(names_in(function.__code__)) - variables:
            constant = function.__globals__.get(name)
            if isinstance(constant, int | float | str):
                fingerprints[f"{module}:{name}"] = repr(constant)
    return fingerprints


def _is_users_function(value: object) -> bool:
    return isinstance(value, FunctionType) and is_users_module(sys.modules.get(value.__module__))


def _assigned_globals(function: FunctionType) -> list[str]:
    """Return the names of the global variables that the function assigns."""
    names = []
    for code in nested_code(function.__code__):
        for instruction in dis.get_instructions(code):
            if instruction.opname == "STORE_GLOBAL":
                names.append(instruction.argval)
    return names
