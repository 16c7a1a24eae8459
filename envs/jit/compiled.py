"""How this package uses Numba: a few decorators and a cache that cannot go stale.

Compiled code never allocates, so it runs without reference counting. Callers pass in the buffers.
"""

import functools
import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeAlias, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import event, types
from numba.core.types.misc import unliteral
from numba.core.typing.templates import infer_global, make_overload_template
from numpy.typing import NDArray

Record: TypeAlias = Any  # one element of a record array; its fields come from its dtype
Array: TypeAlias = NDArray[Any]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def _widened(argument: Any) -> Any:
    is_small = isinstance(argument, types.Integer) and argument != types.uint64
    return (
        types.int64
        if is_small or isinstance(argument, types.IntEnumMember)
        else unliteral(argument)
    )


def _make_callable(
    function: Callable[..., Any], body_for: Callable[..., Any], inline: bool = False
) -> None:
    """`numba.extending.overload`, with every integer argument passed as an int64.

    Otherwise each mix of int8 fields, enums and literals would compile a copy of its own.
    """
    options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": inline}
    base = make_overload_template(function, body_for, options, strict=False, inline="never")

    class Widening(base):  # type: ignore[valid-type, misc]
        def generic(self, arguments: Any, keywords: Any) -> Any:
            return super().generic(tuple(map(_widened, arguments)), keywords)

    infer_global(function, types.Function(Widening))


def compiled(function: _Function) -> _Function:
    """Let compiled code call `function`. From Python it stays a plain function."""
    _make_callable(function, lambda *arguments: function)
    return function


def inlined(function: _Function) -> _Function:
    """`compiled`, and always inlined, so that the lengths of its arrays become constants."""
    _make_callable(function, lambda *arguments: function, inline=True)
    return function


def kernel(function: _Function) -> _Function:
    """Make `function` an entry point from Python: compiled on first use, cached, GIL released."""
    folder = _cache_folder(function.__module__.split(".")[1])
    # Numba reads its cache folder when the function is decorated, so other code keeps its own.
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        dispatcher: Any = numba.njit(cache=bool(folder), nogil=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    if folder and not numba.config.DISABLE_JIT:
        cache = dispatcher._cache
        cache.save_overload = functools.partial(_save_alone, folder, cache.save_overload)
    return cast(_Function, dispatcher)


def _save_alone(folder: str, save: Callable[..., None], *arguments: Any) -> None:
    """Numba numbers its files without a lock, so two processes could swap two games' code."""
    from filelock import FileLock

    with FileLock(Path(folder, "lock")):
        save(*arguments)


class PerGame(Generic[_Arguments, _Result]):
    """A compiled function that each game implements, chosen by its first argument's record type.

    The choice is made at compile time. Passing functions as arguments would defeat the cache.
    """

    def __init__(self, declaration: Callable[_Arguments, _Result]) -> None:
        self._by_dtype: dict[np.dtype[Any], Callable[..., Any]] = {}
        self._by_type: dict[Any, Callable[..., Any]] = {}

        def call(record: Record, *arguments: Any) -> Any:
            return self._by_dtype[record.dtype](record, *arguments)

        call.__doc__ = declaration.__doc__
        self.call = cast(Callable[_Arguments, _Result], call)
        _make_callable(call, lambda record, *arguments: self._by_type[record])

    def register(self, dtype: np.dtype[Any], function: Callable[_Arguments, _Result]) -> None:
        self._by_dtype[dtype] = self._by_type[numba.from_dtype(dtype)] = function


_DECLARED: dict[Callable[..., Any], PerGame[..., Any]] = {}


def per_game(declaration: _Function) -> _Function:
    """Declare a function whose body each game supplies with `implements`."""
    declared: PerGame[..., Any] = PerGame(declaration)
    _DECLARED[declared.call] = declared
    return cast(_Function, declared.call)


def implements(
    declared: Callable[..., Any], dtype: np.dtype[Any]
) -> Callable[[_Function], _Function]:
    """Supply the body of a `per_game` function for records of `dtype`."""

    def register(function: _Function) -> _Function:
        _DECLARED[declared].register(dtype, function)
        return compiled(function)

    return register


def _source_digest(package: str) -> str:
    """Hash every file of `package` that holds compiled code, and all that those files import.

    Numba checks only the file of the cached function, and would miss an edit to a helper.
    """
    envs = Path(__file__).resolve().parents[1]

    def files_of(module: str) -> list[Path]:
        path = envs.parent.joinpath(*module.split("."))
        return [file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()]

    candidates = {*envs.rglob("*.py"), *(envs.parent / package).rglob("*.py")}
    holds_code = re.compile(rb"^@(compiled|inlined|kernel|implements|per_game)", re.MULTILINE)
    waiting = [file for file in candidates if holds_code.search(file.read_bytes())]
    sources: dict[Path, bytes] = {}
    while waiting:
        if (file := waiting.pop()) not in sources:
            sources[file] = file.read_bytes()
            imports = r"^from twelve\.([\w.]+) import (\([^)]*\)|.*)"
            for module, names in re.findall(imports, sources[file].decode(), re.MULTILINE):
                for imported in (module, *(f"{module}.{n}" for n in re.findall(r"\w+", names))):
                    waiting += files_of(imported)
    settings = f"{numba.__version__} {np.__version__} {numba.config.BOUNDSCHECK}".encode()
    return hashlib.sha256(b"".join([settings, *map(sources.get, sorted(sources))])).hexdigest()[:16]  # type: ignore[list-item]


@functools.cache
def _cache_folder(package: str) -> str:
    """Where this version of the code is cached, or "" if nothing can be written there."""
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
    folder = Path(root, "twelve", f"{package}-{_source_digest(package)}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return ""
    return str(folder)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once, when a kernel is missing from the cache."""

    said = False

    def on_start(self, compilation: Any) -> None:
        if not self.said and compilation.data["dispatcher"].__module__.startswith("twelve."):
            self.said = True
            print("twelve: compiling for first use; later starts are quick", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _CompileNotice())
