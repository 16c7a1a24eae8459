"""How this package uses Numba: a few decorators.

Compiled code never allocates, so it runs without reference counting. Callers pass in the buffers.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import types
from numba.core.types.misc import unliteral
from numba.core.typing.templates import infer_global, make_overload_template
from numpy.typing import NDArray

from twelve.envs.jit.cache import KernelCache
from twelve.envs.jit.fingerprint import CALLABLE

Array: TypeAlias = NDArray[Any]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_type_of = functools.cache(numba.from_dtype)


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
    CALLABLE[function] = {}


def compiled(function: _Function) -> _Function:
    """Let compiled code call `function`. From Python it stays a plain function."""
    _make_callable(function, lambda *arguments: function)
    return function


def inlined(function: _Function) -> _Function:
    """`compiled`, and always inlined, so that array lengths become constants or to spare a call."""
    _make_callable(function, lambda *arguments: function, inline=True)
    return function


def kernel(function: _Function) -> _Function:
    """Make `function` an entry point from Python: compiled on first use, cached, GIL released."""
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = KernelCache(function)
    return cast(_Function, dispatcher)


def _declare(declaration: _Function, inline: bool) -> _Function:
    """The body is chosen at compile time. Passing functions as arguments would defeat the cache."""

    def body_for(record_type: Any, *others: Any) -> Callable[..., Any]:
        bodies = CALLABLE[call]
        if body := bodies.get(record_type) or bodies.get(None):
            return body
        raise NotImplementedError(f"this game does not implement {declaration.__name__}")

    def call(record: Any, *arguments: Any) -> Any:
        return body_for(_type_of(record.dtype))(record, *arguments)

    call.__name__, call.__doc__ = declaration.__name__, declaration.__doc__
    _make_callable(call, body_for, inline)
    return cast(_Function, call)


def per_game(declaration: _Function) -> _Function:
    """Declare a function that each game `implements`. Its first argument's type tells the game."""
    return _declare(declaration, inline=False)


def inlined_per_game(declaration: _Function) -> _Function:
    """`per_game`, for what runs at every action. Each caller takes longer to compile."""
    return _declare(declaration, inline=True)


def implements(
    declared: Callable[..., Any], dtype: np.dtype[Any] | None
) -> Callable[[_Function], _Function]:
    """Supply the body of a `per_game` function for records of `dtype`, or for all others."""

    def register(function: _Function) -> _Function:
        CALLABLE[declared][None if dtype is None else _type_of(dtype)] = function
        return compiled(function)

    return register
