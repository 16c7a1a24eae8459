"""Tells a user's code from libraries, and finds the source text of a class or function.

That text is hashed into an agent's fingerprint, so that an edit to its code can be detected.
"""

import inspect
import sys
import sysconfig
import threading
from pathlib import Path
from tokenize import TokenError
from types import CodeType, FunctionType, ModuleType
from typing import Any

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_SCRIPT_MODULES = ("__main__", "__mp_main__")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_parsing_lock = threading.Lock()  # Python 3.11 can fail if two threads build syntax trees at once.


def _file_of(module: ModuleType | None) -> Path | None:
    """Return the module's source file, or None for Twelve itself, a script or a notebook."""
    if module is None or module.__name__.partition(".")[0] in (*_SCRIPT_MODULES, "twelve"):
        return None
    name = vars(module).get("__file__") or ""
    return Path(name) if name.endswith(".py") else None


def is_users_module(module: ModuleType | None) -> bool:
    """Return whether the module comes from a file that is not part of an installed library."""
    file = _file_of(module)
    if file is None:
        return False
    return _LIBRARY_FOLDERS.isdisjoint(file.parts) and not file.is_relative_to(_STANDARD_LIBRARY)


def source_texts(definition: Any) -> list[str]:
    """Return the texts that define a class or function.

    Normally that is the whole file that defines it. Most of a script or notebook is about other
    things, so there it is only the text of the definition and of the script's functions that it
    calls.
    """
    module_name = getattr(definition, "__module__", None)
    module = sys.modules.get(module_name or "")
    name = getattr(definition, "__qualname__", "")
    if module is None or module_name in _SCRIPT_MODULES:
        texts = map(_function_text, _functions_in_script(definition))
        return [name, *sorted(filter(None, texts))]
    file = _file_of(module)
    try:
        # Line endings are dropped, so that a checkout on another system reads the same.
        return [name, repr(file.read_bytes().splitlines())] if file else []
    except OSError:  # The file was moved after its import.
        return [name]


def _functions_in_script(definition: Any) -> list[FunctionType]:
    """Return the functions that make up `definition`, and those of the same script that it uses."""
    reached = [definition]
    for part in reached:  # The list grows as the loop runs.
        if isinstance(part, type):
            uses = [*part.__bases__, *vars(part).values()]
        elif isinstance(part, FunctionType):
            uses = [part.__globals__.get(name) for name in names_in(part.__code__)]
        else:
            continue
        for used in uses:
            is_code = isinstance(used, type | FunctionType)
            if is_code and used.__module__ == definition.__module__ and used not in reached:
                reached.append(used)
    return [part for part in reached if isinstance(part, FunctionType)]


def _function_text(function: FunctionType) -> str | None:
    """Return a function's source, or its bytecode if it has no source.

    A method that Python generated, such as a dataclass's `__init__`, gives None, since those differ
    between versions of Python.
    """
    if function.__name__ == "__annotate__":
        return None
    try:
        with _parsing_lock:
            return inspect.getsource(function)
    except (OSError, TypeError, SyntaxError, TokenError):  # It was generated, or typed at a prompt.
        return None if function.__name__.startswith("__") else bytecode_text(function.__code__)


def nested_code(code: CodeType) -> list[CodeType]:
    """Return `code` and that of every function and comprehension inside it."""
    codes = [code]
    for outer in codes:  # The list grows as the loop runs.
        codes.extend(constant for constant in outer.co_consts if isinstance(constant, CodeType))
    return codes


def names_in(code: CodeType) -> list[str]:
    """Return the global names and attribute names that the code mentions."""
    return [name for part in nested_code(code) for name in part.co_names]


def bytecode_text(code: CodeType) -> str:
    """Return a text that differs whenever the code's instructions or constants do."""
    texts = []
    for part in nested_code(code):
        # The `repr` of a code object or of a set differs from one process to the next.
        constants = [
            constant
            for constant in part.co_consts
            if not isinstance(constant, CodeType | frozenset)
        ]
        texts.append(repr([part.co_code, part.co_names, constants]))
    return "".join(texts)
