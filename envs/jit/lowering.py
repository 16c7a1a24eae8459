"""Functions whose compiled body is written in LLVM's instructions.

Each also has a body in Python, which runs with the JIT off.
"""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.core.types.misc import VarArg
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import make_array

WORD = ir.IntType(64)


def lowers(
    function: Callable[..., Any],
    result: Any = types.none,
    accepts: Callable[..., bool] = lambda *kinds: True,
) -> Callable[[Callable[..., Any]], None]:
    """Supply the compiled body of `function`, for the arguments' types that `accepts` allows.

    It is given Numba's context, the builder, those types, and the arguments: integers as words,
    and arrays as structures with `data` and `nitems`.
    """

    @functools.wraps(function)  # Numba reads the parameters from this
    def result_type(*kinds: Any) -> Any:
        return result if accepts(*kinds) else None

    def register(body: Callable[..., Any]) -> None:
        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            def opened(kind: Any, value: Any) -> Any:
                if isinstance(kind, types.Integer):
                    return context.cast(builder, value, kind, types.int64)
                is_array = isinstance(kind, types.Array)
                return make_array(kind)(context, builder, value) if is_array else value

            return body(context, builder, signature.args, *map(opened, signature.args, arguments))

        type_callable(function)(lambda _context: result_type)
        lower_builtin(function, VarArg(types.Any))(lower)

    return register


def is_row(kind: Any, bits: int) -> bool:
    return bool(kind.ndim == 1 and kind.layout == "C" and kind.dtype.bitwidth == bits)


def address(builder: Any, array: Any, index: Any, element: Any) -> Any:
    """Where `array[index]` lies, as a pointer to an `element`, which may span several entries."""
    return builder.bitcast(builder.gep(array.data, [index]), element.as_pointer())
