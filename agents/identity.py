"""A digest of all that decides how an agent plays: its code, its weights and its options.

It may change when play would not, as after an edit to a comment or an upgrade of Python. That costs
a refused resume, where the opposite mistake would mix two agents' results.
"""

import dis
import hashlib
import sys
from collections import deque
from collections.abc import Iterator
from enum import Enum
from functools import partial
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from twelve.support import sources

_PLAIN = (type(None), Number, np.generic, str, bytes, PurePath, Enum, range)
_LIBRARY_DEPTH = 6  # how far into a library's objects to look for weights


def digest(*things: Any) -> str:
    return Survey(*things).digest


class Survey:
    """Walks from some objects to all of the user's code and data that they reach."""

    def __init__(self, *things: Any) -> None:
        self.modules: dict[str, ModuleType] = {}  # the user's own
        self._hash = hashlib.sha256()
        self._seen: dict[int, Any] = {}  # the objects are held, so that no id is used again
        # An agent from an installed package is its module's code, without the rest of the package.
        self._homes = {each.__module__ for each in things if isinstance(each, type | FunctionType)}
        for thing in things:
            self._add(thing)
        for file in sorted(sources.files_reached(self.modules.values())):
            self._hash.update(sources.text_of(file))
        self.digest = self._hash.hexdigest()[:16]

    def _note(self, *facts: Any) -> None:
        self._hash.update(repr(facts).encode())

    def _is_own(self, module_name: str | None) -> bool:
        module = sys.modules.get(module_name or "")
        if module is None:  # as for code that was run from a text
            return True
        if is_own := sources.is_users(module, self._homes):
            self.modules[module.__name__] = module
            sources.as_imported(module)  # noted now, so that a later edit is noticed
        return is_own

    def _add(self, thing: Any, depth: int | None = None) -> None:
        """With a `depth`, only weights and code count, and only that many objects deep."""
        if isinstance(thing, _PLAIN):
            if depth is None:
                self._note(thing)
        elif id(thing) not in self._seen and depth != 0:
            self._seen[id(thing)] = thing
            if not self._add_weights(thing) and not self._add_code(thing):
                self._add_parts(thing, depth)

    def _add_weights(self, thing: Any) -> bool:
        torch = sys.modules.get("torch")
        if torch is not None and isinstance(thing, torch.Tensor):
            values = thing.detach().cpu().reshape(-1).contiguous().view(torch.uint8).numpy()
        elif hasattr(type(thing), "__array__") and (values := np.asarray(thing)).dtype != object:
            values = np.ascontiguousarray(values)
        else:
            return False
        self._note(tuple(np.shape(thing)))
        self._hash.update(values.reshape(-1).view(np.uint8).data)
        return True

    def _add_code(self, thing: Any) -> bool:
        if isinstance(thing, ModuleType):
            self._is_own(thing.__name__)
        elif isinstance(thing, type):
            self._note(thing.__qualname__)
            for base in (each for each in thing.__mro__ if self._is_own(each.__module__)):
                # Python and its libraries leave their own notes under names with an underscore.
                for name, member in vars(base).items():
                    if not name.startswith(("__", "_abc")) or isinstance(member, FunctionType):
                        self._add_named(member, base.__module__)
        elif isinstance(thing, FunctionType):
            self._note(thing.__qualname__)
            self._add([getattr(thing, "__wrapped__", None)])
            if self._is_own(thing.__module__):
                self._add_function(thing)
        elif isinstance(thing, MethodType):
            self._add([thing.__func__, thing.__self__])
        elif isinstance(thing, partial):
            self._add([thing.func, thing.args, thing.keywords])
        elif "__wrapped__" in getattr(thing, "__dict__", ()):  # its caches fill during play
            self._add(thing.__wrapped__)
        elif isinstance(thing, staticmethod | classmethod | property):
            self._add(thing.fget if isinstance(thing, property) else thing.__func__)
        else:
            return False
        return True

    def _add_function(self, function: FunctionType) -> None:
        """The live code counts beside its file, which may have been edited since the import."""
        codes = list(_nested(function.__code__))
        steps = [step for code in codes for step in dis.get_instructions(code)]
        for code in codes:
            self._note(code.co_code, code.co_names)
            self._add([each for each in code.co_consts if not isinstance(each, CodeType)])
        self._add([function.__defaults__, function.__kwdefaults__])
        # What the function itself assigns, such as a count of calls, is no option.
        assigned = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        self._add([cell.cell_contents for name, cell in cells if name not in assigned])
        names = dict.fromkeys(name for code in codes for name in code.co_names)
        for name in names:
            if name in function.__globals__ and name not in assigned:
                found = function.__globals__[name]
                self._add_named(found, function.__module__)
                if isinstance(found, ModuleType) and self._is_own(found.__name__):
                    for inner in (each for each in names if each in vars(found)):
                        self._add_named(vars(found)[inner], found.__name__)

    def _add_named(self, thing: Any, module_name: str) -> None:
        """A file's own text covers its tables, and a list there may be a log that play fills."""
        is_covered = sources.file_of(sys.modules.get(module_name)) and not isinstance(thing, _PLAIN)
        self._add(thing, _LIBRARY_DEPTH if is_covered else None)

    def _add_parts(self, thing: Any, depth: int | None) -> None:
        kind, deeper = type(thing), None if depth is None else depth - 1
        if isinstance(thing, dict):
            for pair in dict.items(thing):  # a subclass's own method may import or download
                for each in pair:
                    self._add(each, deeper)
        elif isinstance(thing, list | tuple | deque | np.ndarray):
            for each in thing:
                self._add(each, deeper)
        elif isinstance(thing, set | frozenset):
            self._add(sorted(repr(each) for each in thing if isinstance(each, _PLAIN)), deeper)
        elif kind.__module__.startswith("twelve."):
            if hasattr(kind, "identity"):  # an agent; envs and the like are scratch space
                self._note(thing.identity())
        elif _is_network(thing):
            self._add([[type(each) for each in thing.modules()], thing.state_dict()])
        elif self._is_own(kind.__module__):
            self._add(kind)
            slots = {name: getattr(thing, name, None) for name in getattr(kind, "__slots__", ())}
            self._add(getattr(thing, "__dict__", {}) | slots, deeper)
        else:
            self._add(getattr(thing, "__dict__", None), deeper or _LIBRARY_DEPTH * (depth is None))


def _is_network(thing: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(thing, torch.nn.Module)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _nested(each)
