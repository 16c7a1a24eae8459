"""Records, and moving their bytes about quickly. Each function also works with the JIT off."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.np.arrayobj import make_array, populate_array

from twelve.envs.jit.compiled import Array, compiled, inlined
from twelve.envs.jit.fields import Record
from twelve.envs.jit.lowering import is_row, lowers

_BYTES = types.Array(types.uint8, 1, "C")
_CACHE_LINE = 64
_USE_ONCE, _KEEP = 0, 3  # LLVM's localities for a prefetch


def from_bytes(content: bytes | int, dtype: np.dtype[Any]) -> Array:
    """Records from their bytes, or that many zero bytes. NumPy goes field by field, far slower."""
    return np.frombuffer(bytearray(content), dtype)


def bytes_of(record: Record) -> Array:
    """A writable view of a record's bytes."""
    return np.asarray(record).reshape(1).view(np.uint8)


@lowers(bytes_of, _BYTES)
def _(context: Any, builder: Any, kinds: Any, record: Any) -> Any:
    view = make_array(_BYTES)(context, builder)
    size, one = (context.get_constant(types.intp, n) for n in (kinds[0].size, 1))
    data = builder.bitcast(record, view.data.type)
    populate_array(view, data=data, shape=[size], strides=[one], itemsize=one, meminfo=None)
    return view._getvalue()


def copy(source: Array, target: Array) -> None:
    """Copy a row of bytes to another as long. A loop would go one by one, in case of overlap."""
    target[:] = source


@lowers(copy, accepts=lambda source, target: is_row(source, 8) and is_row(target, 8))
def _(context: Any, builder: Any, kinds: Any, source: Any, target: Any) -> None:
    cgutils.raw_memcpy(builder, target.data, source.data, target.nitems, 1)


def prefetch(record: Record, half: int) -> None:
    """Ask for half 0 or 1 of a record to be cached. A batch is too large to stay there.

    Do some work between the two, since asking for a whole game at once stalls the processor.
    """


def prefetch_output(row: Array) -> None:
    """Ask for a row that will soon be written once. In a rollout it is never in the cache."""


def _hint(builder: Any, start: Any, offset: Any, locality: int) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    address = cgutils.pointer_add(builder, start, offset, cgutils.voidptr_t)
    builder.call(hint, [address, *map(cgutils.int32_t, (1, locality, 1))])  # to write, and data


@lowers(prefetch)
def _(context: Any, builder: Any, kinds: Any, record: Any, half: Any) -> None:
    size = (kinds[0].size + 1) // 2
    start = cgutils.pointer_add(builder, record, builder.mul(half, half.type(size)))
    for offset in range(0, size, _CACHE_LINE):
        _hint(builder, start, offset, _KEEP)


@lowers(prefetch_output)
def _(context: Any, builder: Any, kinds: Any, row: Any) -> None:
    size = builder.mul(row.nitems, row.itemsize)
    with cgutils.for_range_slice(builder, size.type(0), size, size.type(_CACHE_LINE)) as (at, _):
        _hint(builder, row.data, at, _USE_ONCE)


@inlined
def as_index(number: int) -> int:
    """A number that is not negative, in a form that shows the compiler so.

    It would otherwise check, at each use as an index, whether to count from the end.
    """
    return int(number) & 0x7FFFFFFF


@inlined
def fill(values: Array, value: float) -> None:
    """`values[:] = value` for one dimension. Slice assignment compiles far more slowly."""
    for index in range(len(values)):
        values[index] = value


@inlined
def sum_of(counts: Array) -> int:
    """`counts.sum()` for one dimension, which would be unsigned for bytes."""
    total = 0
    for index in range(len(counts)):
        total += int(counts[index])
    return total


@compiled
def copy_record(source: Record, target: Record) -> None:
    copy(bytes_of(source), bytes_of(target))
