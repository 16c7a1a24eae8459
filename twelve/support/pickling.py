"""Pickles a user's objects: to send them to a worker, to copy them, or to list what they hold.

Pickle normally stores a class or function by name, to be imported again. Here the user's own are
stored by value, as they are in memory, since their files may have changed or be missing on the
worker's machine.
"""

import importlib
import io
import pickle
import random
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import cloudpickle
import numpy as np

from twelve.support.sources import is_users_module

_T = TypeVar("_T")
# A reducer that returns this pickles an empty tuple in place of the object.
_LEFT_OUT = (tuple, ())
# The generators behind the functions of `random` and `np.random`. After
# `from random import choice`, a user's module holds a bound method of such a generator. An
# unpickled copy of that method must use the global generator of the process that it is in, and not
# a copy of the sender's.
_GLOBAL_GENERATORS = [random.random.__self__, np.random.random.__self__]  # type: ignore[attr-defined]
_registry_lock = threading.RLock()  # cloudpickle has one list of modules to pickle by value.


def _global_generator(index: int) -> Any:
    return _GLOBAL_GENERATORS[index]


class _ByValuePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles into `file`, with the code of users' modules by value. `modules` collects those."""

    def __init__(self) -> None:
        self.file = io.BytesIO()
        self.modules: dict[str, ModuleType] = {}
        super().__init__(self.file)

    def dump(self, value: object) -> None:
        """Pickle `value`, and leave cloudpickle's list of modules as it was."""
        with _registry_lock:
            already_registered = cloudpickle.list_registry_pickle_by_value()
            try:
                super().dump(value)
            finally:
                for name in self.modules.keys() - already_registered:
                    cloudpickle.unregister_pickle_by_value(self.modules[name])

    def reducer_override(self, value: Any) -> Any:
        """Called by pickle for each object but numbers, strings and the built-in containers."""
        for index, generator in enumerate(_GLOBAL_GENERATORS):
            if value is generator:
                return _global_generator, (index,)
        if isinstance(value, type | FunctionType | ModuleType):
            name = value.__name__ if isinstance(value, ModuleType) else value.__module__
            module = sys.modules.get(name)
            if module is not None and is_users_module(module):
                cloudpickle.register_pickle_by_value(module)
                self.modules[name] = module
        return super().reducer_override(value)


def packed(value: _T) -> Callable[[], _T]:
    """Return a picklable function that gives a copy of `value`, even without the user's files."""
    pickler = _ByValuePickler()
    pickler.dump(value)
    return partial(_unpacked, list(pickler.modules), pickler.file.getvalue())


def _unpacked(module_names: list[str], pickled: bytes) -> Any:
    # The modules are imported only for their side effects, such as setting up torch.
    for name in module_names:
        with suppress(Exception):
            importlib.import_module(name)
    return pickle.loads(pickled)


def copied(value: _T) -> _T:
    """Return a deep copy made by pickling, which shares classes and functions with `value`.

    The code is shared because unpickling a class in the process that defined it would replace its
    methods with copies, which no longer see their module's variables. `copy.deepcopy` is not used
    because it refuses some tensors that pickle accepts.
    """
    shared_code = []

    class Writer(_ByValuePickler):
        def persistent_id(self, part: object) -> int | None:
            if not isinstance(part, type | FunctionType | ModuleType):
                return None
            shared_code.append(part)
            return len(shared_code) - 1

    class Reader(pickle.Unpickler):
        def persistent_load(self, index: int) -> object:
            return shared_code[index]

    writer = Writer()
    writer.dump(value)
    copy: _T = Reader(io.BytesIO(writer.file.getvalue())).load()
    return copy


def contents(value: object, is_leaf: Callable[[Any], bool] = lambda part: False) -> list[Any]:
    """Return `value` and all that pickling it reaches, except numbers, strings and containers.

    Args:
        value: The object to search.
        is_leaf: Says of an object whether to list it without looking inside. Arrays, and objects
            that cannot be pickled, are always treated so.
    """
    parts: list[Any] = []

    class Lister(_ByValuePickler):
        def reducer_override(self, part: Any) -> Any:
            if part is tuple:  # `_LEFT_OUT` itself is being pickled.
                return NotImplemented
            if any(part is generator for generator in _GLOBAL_GENERATORS):
                return _LEFT_OUT
            parts.append(part)
            if is_array(part) or is_leaf(part):
                return _LEFT_OUT
            try:
                reduced = super().reducer_override(part)
                if reduced is NotImplemented and not isinstance(part, type | FunctionType):
                    reduced = self._reduce_as_usual(part)
            except Exception:
                return _LEFT_OUT
            # A reducer that returns a string names a global. That has no contents to list, and
            # pickle might fail to look it up.
            return _LEFT_OUT if isinstance(reduced, str) else reduced

        def _reduce_as_usual(self, part: Any) -> Any:
            """Do what pickle would do next, but here, where a failure can be caught."""
            reducer = self.dispatch_table.get(type(part))
            return reducer(part) if reducer else part.__reduce_ex__(pickle.DEFAULT_PROTOCOL)

    with suppress(pickle.PicklingError):  # A very deep structure raises this.
        Lister().dump(value)
    return parts


def is_array(value: object) -> bool:
    """Return whether `value` is a NumPy array or a torch tensor, without importing torch."""
    torch = sys.modules.get("torch")
    return isinstance(value, np.ndarray) or (torch is not None and isinstance(value, torch.Tensor))
