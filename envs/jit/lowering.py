"""Helps to write a function's compiled body directly in LLVM IR, which Numba calls lowering.

Such a function has two bodies that must agree: the IR, and a Python body for when the JIT is off.
"""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.core.types.misc import VarArg
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import make_array

WORD = ir.IntType(64)  # `WORD(n)` is the 64-bit constant n.


def lowers(
    function: Callable[..., Any],
    result: Any = types.none,
    accepts: Callable[..., bool] = lambda *argument_types: True,
) -> Callable[[Callable[..., Any]], None]:
    """Return a decorator for the function that emits the compiled body of `function`.

    The decorated function is called as `emit(context, builder, argument_types, *arguments)`, with
    Numba's target context and llvmlite's IR builder. Integer arguments arrive as `WORD` values,
    and arrays as structures with a pointer `data` and a length `nitems`.

    Args:
        function: The Python function that compiled code calls.
        result: The Numba type that it returns.
        accepts: Given the arguments' Numba types, it says whether the IR is valid for them. If not,
            the call fails to compile.
    """

    @functools.wraps(function)  # Numba reads the parameters from this function's signature.
    def result_type(*argument_types: Any) -> Any:
        return result if accepts(*argument_types) else None

    def register(emit: Callable[..., Any]) -> None:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = [
                _as_argument(context, builder, numba_type, value)
                for numba_type, value in zip(signature.args, values, strict=True)
            ]
            return emit(context, builder, signature.args, *arguments)

        type_callable(function)(lambda _context: result_type)
        lower_builtin(function, VarArg(types.Any))(lower)

    return register


def _as_argument(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
    """Convert a raw LLVM value to the form that `lowers` promises."""
    if isinstance(numba_type, types.Integer):
        return context.cast(builder, value, numba_type, types.int64)
    if isinstance(numba_type, types.Array):
        return make_array(numba_type)(context, builder, value)
    return value


def is_row(array_type: Any, bits: int) -> bool:
    """Return whether a Numba array type is 1-D and contiguous, with elements of so many bits."""
    is_contiguous_1d = array_type.ndim == 1 and array_type.layout == "C"
    return bool(is_contiguous_1d and array_type.dtype.bitwidth == bits)


def address(builder: Any, array: Any, index: Any, pointee: Any) -> Any:
    """Emit the address of `array[index]`, as a pointer to the LLVM type `pointee`.

    That type may be wider than an element, so that one load or store covers several.
    """
    return builder.bitcast(builder.gep(array.data, [index]), pointee.as_pointer())
