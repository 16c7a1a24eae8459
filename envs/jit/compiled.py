"""How this package uses Numba: a few decorators.

Compiled code never allocates, so it runs without reference counting. Callers pass in the buffers.
"""

from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeAlias, TypeVar, cast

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


class PerGame(Generic[_Arguments, _Result]):
    """A compiled function that each game implements, chosen by its first argument's record type.

    The choice is made at compile time. Passing functions as arguments would defeat the cache.
    """

    def __init__(self, declaration: Callable[_Arguments, _Result], inline: bool) -> None:
        def missing(*arguments: Any) -> Any:
            raise NotImplementedError(problem)

        problem = f"this game does not implement {declaration.__name__}"
        # Under None is the body for a game that has none of its own.
        self._by_dtype: dict[np.dtype[Any] | None, Callable[..., Any]] = {None: missing}
        self._by_type: dict[Any, Callable[..., Any]] = {}

        def call(record: Any, *arguments: Any) -> Any:
            return self._by_dtype.get(record.dtype, self._by_dtype[None])(record, *arguments)

        call.__name__, call.__doc__ = declaration.__name__, declaration.__doc__
        self.call = cast(Callable[_Arguments, _Result], call)
        _make_callable(
            call,
            lambda record, *arguments: (
                self._by_type.get(record) or self._by_type.get(None) or missing()
            ),
            inline,
        )
        CALLABLE[call] = self._by_type

    def register(
        self, dtype: np.dtype[Any] | None, function: Callable[_Arguments, _Result]
    ) -> None:
        self._by_dtype[dtype] = self._by_type[
            None if dtype is None else numba.from_dtype(dtype)
        ] = function


_DECLARED: dict[Callable[..., Any], PerGame[..., Any]] = {}


def _declare(declaration: _Function, inline: bool) -> _Function:
    declared: PerGame[..., Any] = PerGame(declaration, inline)
    _DECLARED[declared.call] = declared
    return cast(_Function, declared.call)


def per_game(declaration: _Function) -> _Function:
    """Declare a function whose body each game supplies with `implements`."""
    return _declare(declaration, inline=False)


def inlined_per_game(declaration: _Function) -> _Function:
    """`per_game`, for what runs at every action. Each caller takes longer to compile."""
    return _declare(declaration, inline=True)


def implements(
    declared: Callable[..., Any], dtype: np.dtype[Any] | None
) -> Callable[[_Function], _Function]:
    """Supply the body of a `per_game` function for records of `dtype`, or for all others."""

    def register(function: _Function) -> _Function:
        _DECLARED[declared].register(dtype, function)
        return compiled(function)

    return register
