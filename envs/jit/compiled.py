"""The decorators through which this package uses Numba.

- `@kernel` marks a compiled function that Python calls.
- `@compiled` and `@inlined` mark helpers that compiled code calls.
- `@per_game` declares a function whose body differs by game, and `@implements` supplies a body.

Compiled code never allocates, so it runs without reference counting. Callers pass in the buffers.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import compiler, targetconfig, types
from numba.core.types.misc import unliteral
from numba.core.typing.templates import infer_global, make_overload_template
from numpy.typing import NDArray

from twelve.envs.jit.cache import KernelCache
from twelve.envs.jit.fingerprint import COMPILED_FUNCTIONS
from twelve.envs.jit.helpers import HelperCompiler

Array: TypeAlias = NDArray[Any]

_Function = TypeVar("_Function", bound=Callable[..., Any])

# No reference counting, no check for division by zero, and no wrapper for callers in C.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_CALLER_FLAGS = compiler.Flags()
_numba_type_of = functools.cache(numba.from_dtype)


def _widened(argument_type: Any) -> Any:
    """Return int64 for an integer or enum type. Seeds are uint64, and keep that type."""
    is_integer = isinstance(argument_type, types.Integer) and argument_type != types.uint64
    if is_integer or isinstance(argument_type, types.IntEnumMember):
        return types.int64
    return unliteral(argument_type)


def _make_callable(
    function: Callable[..., Any], body_for: Callable[..., Any], inline: bool = False
) -> None:
    """Let compiled code call `function`, as `numba.extending.overload` does.

    Integer arguments are passed as int64. Otherwise each mix of int8 fields, enums and literals
    would compile another copy of the function.

    Args:
        function: The function that compiled code calls.
        body_for: Given the arguments' Numba types, it returns the Python function to compile.
        inline: Whether LLVM must inline every call.
    """
    options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": inline}
    options["pipeline_class"] = HelperCompiler
    template = make_overload_template(function, body_for, options, strict=False, inline="never")

    class WideningTemplate(template):  # type: ignore[valid-type, misc]
        def generic(self, argument_types: Any, keyword_types: Any) -> Any:
            # Numba would compile another copy for each kind of caller, since their flags differ.
            with targetconfig.ConfigStack().enter(_CALLER_FLAGS):
                return super().generic(tuple(map(_widened, argument_types)), keyword_types)

    infer_global(function, types.Function(WideningTemplate))
    COMPILED_FUNCTIONS[function] = {}


def compiled(function: _Function) -> _Function:
    """Let compiled code call `function`. Called from Python, it stays a plain function."""
    _make_callable(function, lambda *argument_types: function)
    return function


def inlined(function: _Function) -> _Function:
    """Like `compiled`, but inline every call, to save the call or make array lengths constant."""
    _make_callable(function, lambda *argument_types: function, inline=True)
    return function


def kernel(function: _Function) -> _Function:
    """Make `function` a compiled entry point for Python.

    It is compiled on first use, is cached on disk, and releases the GIL while it runs.
    """
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = KernelCache(function)
    return cast(_Function, dispatcher)


def _declare(declaration: _Function, inline: bool) -> _Function:
    """Return a function that runs the implementation for the type of its first argument.

    Compiled code makes that choice at compile time. Passing a game's functions as arguments would
    work too, but such a kernel could not be cached.
    """

    def body_for(record_type: Any, *other_types: Any) -> Callable[..., Any]:
        implementations = COMPILED_FUNCTIONS[dispatch]
        body = implementations.get(record_type) or implementations.get(None)
        if body is None:
            raise NotImplementedError(f"this game does not implement {declaration.__name__}")
        return body

    def dispatch(record: Any, *arguments: Any) -> Any:
        body = body_for(_numba_type_of(record.dtype))
        return body(record, *arguments)

    dispatch.__name__ = declaration.__name__
    dispatch.__doc__ = declaration.__doc__
    _make_callable(dispatch, body_for, inline)
    return cast(_Function, dispatch)


def per_game(declaration: _Function) -> _Function:
    """Declare a function that each game supplies with `implements`.

    The first argument is a NumPy record, whose dtype tells which game's implementation to run. The
    declaration's own body is never run.
    """
    return _declare(declaration, inline=False)


def inlined_per_game(declaration: _Function) -> _Function:
    """Like `per_game`, but inline every call.

    Each caller then takes longer to compile, so use it only for what runs at every action.
    """
    return _declare(declaration, inline=True)


def implements(
    declared: Callable[..., Any], dtype: np.dtype[Any] | None
) -> Callable[[_Function], _Function]:
    """Return a decorator that makes a function one game's implementation of `declared`.

    Args:
        declared: A function that was declared with `per_game` or `inlined_per_game`.
        dtype: The dtype of that game's first argument. With None, the function is the default for
            games that supply no implementation.
    """

    def register(function: _Function) -> _Function:
        record_type = None if dtype is None else _numba_type_of(dtype)
        COMPILED_FUNCTIONS[declared][record_type] = function
        return compiled(function)

    return register
