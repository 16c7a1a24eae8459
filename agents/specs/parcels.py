"""Sending a user's agent or class to a worker, just as it is in this process."""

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


def parcel_of(thing: Any, load_by_name: Callable[[], Any] | None = None) -> Callable[[], Any]:
    """Return a function that gives a copy of `thing` on a worker.

    Its module may hold something that cannot be pickled, such as a connection. The worker then
    imports that module itself, and checks that it got the same code. `load_by_name` is the last
    resort, for an agent that cannot be pickled either.
    """
    with suppress(Exception):
        return packed(thing)
    try:
        load: Callable[[], Any] = partial(cloudpickle.loads, cloudpickle.dumps(thing))
    except Exception:
        if load_by_name is None:
            raise
        load = load_by_name
    return partial(_load_unchanged, load, _live_code(thing))


def _load_unchanged(load: Callable[[], Any], expected: dict[str, str]) -> Any:
    thing = load()
    found = _live_code(thing)
    if any(found[name] != expected[name] for name in found.keys() & expected.keys()):
        raise TwelveError(
            f"the files of {thing!r} were edited after it was imported, so a worker would play "
            "other code; reload it, or start again"
        )
    return thing


def _live_code(thing: Any) -> dict[str, str]:
    """Return the weights, and the user's functions and constants, that `thing` has in memory."""
    parts = contents(thing, lambda part: holds_no_more_weights(part) or is_generator(part))
    functions = [
        part
        for part in parts
        if isinstance(part, FunctionType) and is_users_module(sys.modules.get(part.__module__))
    ]
    found = {"weights": weights_digest(parts)}
    if isinstance(thing, Agent):
        found["identity"] = identity_of(thing)
    variables = {name for function in functions for name in _assigned_globals(function)}
    for function in functions:
        found[f"{function.__module__}:{function.__qualname__}"] = bytecode_text(function.__code__)
        for name in set(names_in(function.__code__)) - variables:
            if isinstance(constant := function.__globals__.get(name), int | float | str):
                found[f"{function.__module__}:{name}"] = repr(constant)
    return found


def _assigned_globals(function: FunctionType) -> list[str]:
    instructions = (
        each for code in nested_code(function.__code__) for each in dis.get_instructions(code)
    )
    return [each.argval for each in instructions if each.opname == "STORE_GLOBAL"]
