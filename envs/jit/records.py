"""Records, and moving their bytes about quickly. Each function also works with the JIT off."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import make_array, populate_array

from twelve.envs.jit.compiled import Array, compiled, inlined
from twelve.envs.jit.fields import Record

_BYTES = types.Array(types.uint8, 1, "C")
_CACHE_LINE = 64
_USE_ONCE, _KEEP = 0, 3  # LLVM's localities for a prefetch


def from_bytes(content: bytes | int, dtype: np.dtype[Any]) -> Array:
    """Records from their bytes, or that many zero bytes. NumPy goes field by field, far slower."""
    return np.frombuffer(bytearray(content), dtype)


def bytes_of(record: Record) -> Array:
    """A writable view of a record's bytes."""
    return np.asarray(record).reshape(1).view(np.uint8)


def _lower_bytes_of(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    view = make_array(_BYTES)(context, builder)
    size, one = (context.get_constant(types.intp, n) for n in (signature.args[0].size, 1))
    data = builder.bitcast(arguments[0], view.data.type)
    populate_array(view, data=data, shape=[size], strides=[one], itemsize=one, meminfo=None)
    return view._getvalue()


type_callable(bytes_of)(lambda _context: lambda record: _BYTES)
lower_builtin(bytes_of, types.Record)(_lower_bytes_of)


def copy(source: Array, target: Array) -> None:
    """Copy a row of bytes to another as long. A loop would go one by one, in case of overlap."""
    target[:] = source


def _type_copy(source: Any, target: Any) -> Any:
    fits = all(
        row.ndim == 1 and row.layout == "C" and row.dtype.bitwidth == 8 for row in (source, target)
    )
    return types.none if fits else None


def _lower_copy(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    source, target = (
        make_array(kind)(context, builder, row)
        for kind, row in zip(signature.args, arguments, strict=True)
    )
    cgutils.raw_memcpy(builder, target.data, source.data, target.nitems, 1)
    return context.get_dummy_value()


type_callable(copy)(lambda _context: _type_copy)
lower_builtin(copy, types.Array, types.Array)(_lower_copy)


def prefetch(record: Record) -> None:
    """Ask for a record to be cached. A batch is too large to stay there between steps."""


def prefetch_output(row: Array) -> None:
    """Ask for a row that will soon be written once. In a rollout it is never in the cache."""


def _hint(builder: Any, start: Any, offset: Any, locality: int) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    address = cgutils.pointer_add(builder, start, offset, cgutils.voidptr_t)
    builder.call(hint, [address, *map(cgutils.int32_t, (1, locality, 1))])  # to write, and data


def _lower_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    for offset in range(0, signature.args[0].size, _CACHE_LINE):
        _hint(builder, arguments[0], offset, _KEEP)
    return context.get_dummy_value()


def _lower_prefetch_output(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    row = make_array(signature.args[0])(context, builder, arguments[0])
    size = builder.mul(row.nitems, row.itemsize)
    with cgutils.for_range_slice(builder, size.type(0), size, size.type(_CACHE_LINE)) as (at, _):
        _hint(builder, row.data, at, _USE_ONCE)
    return context.get_dummy_value()


type_callable(prefetch)(lambda _context: lambda record: types.none)
lower_builtin(prefetch, types.Record)(_lower_prefetch)
type_callable(prefetch_output)(lambda _context: lambda row: types.none)
lower_builtin(prefetch_output, types.Array)(_lower_prefetch_output)


@inlined
def fill(values: Array, value: float) -> None:
    """`values[:] = value` for one dimension. Slice assignment compiles far more slowly."""
    for index in range(len(values)):
        values[index] = value


@compiled
def copy_record(source: Record, target: Record) -> None:
    copy(bytes_of(source), bytes_of(target))
