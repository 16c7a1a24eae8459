"""Pickling a user's objects: for a worker, for a copy, or just to list what they hold."""

import importlib
import io
import pickle
import random
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import methodcaller
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import cloudpickle
import numpy as np

from twelve.support.sources import is_users_module

_Thing = TypeVar("_Thing")
_LEFT_OUT = tuple, ()  # as a reducer's answer
# `from random import choice` gives a method of these, and must not take a copy along.
_GLOBAL_GENERATORS = [each.__self__ for each in (random.random, np.random.random)]  # type: ignore[attr-defined]
_registry_lock = threading.RLock()


def _global_generator(index: int) -> Any:
    return _GLOBAL_GENERATORS[index]


class _ByValue(cloudpickle.Pickler):  # type: ignore[misc]
    """Takes the user's modules as they are in memory, whatever their files say by now."""

    def __init__(self) -> None:
        self.file, self.modules = io.BytesIO(), dict[str, ModuleType]()
        super().__init__(self.file)

    def dump(self, thing: object) -> None:
        with _registry_lock:
            before = cloudpickle.list_registry_pickle_by_value()
            try:
                super().dump(thing)
            finally:
                for name in self.modules.keys() - before:
                    cloudpickle.unregister_pickle_by_value(self.modules[name])

    def reducer_override(self, thing: Any) -> Any:
        for index, generator in enumerate(_GLOBAL_GENERATORS):
            if thing is generator:
                return _global_generator, (index,)
        if isinstance(thing, type | FunctionType | ModuleType):
            name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
            if (module := sys.modules.get(name)) and is_users_module(module):
                cloudpickle.register_pickle_by_value(module)
                self.modules[name] = module
        return super().reducer_override(thing)


def packed(thing: _Thing) -> Callable[[], _Thing]:
    """What gives a copy of `thing` on a worker, even on one that lacks the user's files."""
    pickler = _ByValue()
    pickler.dump(thing)
    return partial(_unpacked, list(pickler.modules), pickler.file.getvalue())


def _unpacked(modules: list[str], content: bytes) -> Any:
    for name in modules:
        with suppress(Exception):  # only for what an import does, such as setting up torch
            importlib.import_module(name)
    return pickle.loads(content)


def copied(thing: _Thing) -> _Thing:
    """Its data as a worker would get them, but its very own code.

    In the process that defined it, cloudpickle would give a class new methods, which no longer see
    their module's variables. `deepcopy` refuses tensors that pickle takes.
    """
    shared = []

    class Writer(_ByValue):
        def persistent_id(self, part: object) -> int | None:
            if not isinstance(part, type | FunctionType | ModuleType):
                return None
            shared.append(part)
            return len(shared) - 1

    class Reader(pickle.Unpickler):
        def persistent_load(self, index: int) -> object:
            return shared[index]

    (writer := Writer()).dump(thing)
    twin: _Thing = Reader(io.BytesIO(writer.file.getvalue())).load()
    return twin


def contents(thing: object, is_closed: Callable[[Any], bool] = lambda part: False) -> list[Any]:
    """The objects that would go to a worker with `thing`, but for numbers, texts and containers.

    Arrays, parts that are closed and parts that cannot be pickled are not looked into.
    """
    found: list[Any] = []

    class Lister(_ByValue):
        def reducer_override(self, part: Any) -> Any:
            if part is tuple:
                return NotImplemented
            if any(part is generator for generator in _GLOBAL_GENERATORS):
                return _LEFT_OUT
            found.append(part)
            if is_array(part) or is_closed(part):
                return _LEFT_OUT
            try:
                reduced = super().reducer_override(part)
                if reduced is NotImplemented and not isinstance(part, type | FunctionType):
                    usual = methodcaller("__reduce_ex__", pickle.DEFAULT_PROTOCOL)
                    reduced = self.dispatch_table.get(type(part), usual)(part)
            except Exception:
                return _LEFT_OUT
            return _LEFT_OUT if isinstance(reduced, str) else reduced

    with suppress(pickle.PicklingError):  # as from a very deep structure
        Lister().dump(thing)
    return found


def is_array(thing: object) -> bool:
    """NumPy's or torch's."""
    torch = sys.modules.get("torch")
    return isinstance(thing, np.ndarray) or (torch is not None and isinstance(thing, torch.Tensor))
