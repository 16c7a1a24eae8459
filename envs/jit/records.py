"""Fast ways to create, copy, fill and prefetch NumPy records and short arrays.

A record is one element of a structured array, such as the state of one game. A function with a
`@lowers` partner has two bodies: LLVM IR for compiled code, and Python for when the JIT is off.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.np.arrayobj import make_array, populate_array

from twelve.envs.jit.compiled import Array, compiled, inlined
from twelve.envs.jit.fields import Record
from twelve.envs.jit.lowering import is_row, lowers

_BYTE_ARRAY = types.Array(types.uint8, 1, "C")
_CACHE_LINE = 64  # bytes

# The arguments of `llvm.prefetch`.
_FOR_WRITING = 1
_LOCALITY_USE_ONCE = 0
_LOCALITY_KEEP = 3
_DATA_CACHE = 1


def from_bytes(content: bytes | int, dtype: np.dtype[Any]) -> Array:
    """Return a new, writable array of records. NumPy's own copy goes field by field, far slower.

    Args:
        content: The records' bytes, or a number of bytes to fill with zeros.
        dtype: The records' type.
    """
    return np.frombuffer(bytearray(content), dtype)


def bytes_of(record: Record) -> Array:
    """Return a writable uint8 view of a record."""
    return np.asarray(record).reshape(1).view(np.uint8)


@lowers(bytes_of, _BYTE_ARRAY)
def _lower_bytes_of(context: Any, builder: Any, argument_types: Any, record: Any) -> Any:
    view = make_array(_BYTE_ARRAY)(context, builder)
    size = context.get_constant(types.intp, argument_types[0].size)
    one = context.get_constant(types.intp, 1)
    data = builder.bitcast(record, view.data.type)
    populate_array(view, data=data, shape=[size], strides=[one], itemsize=one, meminfo=None)
    return view._getvalue()


def copy(source: Array, target: Array) -> None:
    """Copy a 1-D array of bytes to another of the same length, which must not overlap it.

    This compiles to a `memcpy`. A loop would copy byte by byte, in case the arrays overlap.
    """
    target[:] = source


@lowers(copy, accepts=lambda source, target: is_row(source, 8) and is_row(target, 8))
def _lower_copy(context: Any, builder: Any, argument_types: Any, source: Any, target: Any) -> None:
    cgutils.raw_memcpy(builder, target.data, source.data, target.nitems, 1)


def prefetch(record: Record, half: int) -> None:
    """Ask the processor to load the first (0) or second (1) half of a record into its cache.

    A batch of games is too large to stay in the cache. Do some work between the two halves, since
    asking for a whole game at once stalls the processor. With the JIT off this does nothing.
    """


def prefetch_output(row: Array) -> None:
    """Ask the processor to load a 1-D array that will soon be written once.

    A rollout writes each step to new memory, which is never in the cache already. With the JIT
    off this does nothing.
    """


def _emit_prefetch(builder: Any, start: Any, offset: Any, locality: int) -> None:
    """Emit a prefetch of the cache line that lies `offset` bytes after the pointer `start`."""
    int32 = cgutils.int32_t
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
    intrinsic = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    address = cgutils.pointer_add(builder, start, offset, cgutils.voidptr_t)
    builder.call(intrinsic, [address, int32(_FOR_WRITING), int32(locality), int32(_DATA_CACHE)])


@lowers(prefetch)
def _lower_prefetch(
    context: Any, builder: Any, argument_types: Any, record: Any, half: Any
) -> None:
    half_size = (argument_types[0].size + 1) // 2
    start = cgutils.pointer_add(builder, record, builder.mul(half, half.type(half_size)))
    for offset in range(0, half_size, _CACHE_LINE):
        _emit_prefetch(builder, start, offset, _LOCALITY_KEEP)


@lowers(prefetch_output)
def _lower_prefetch_output(context: Any, builder: Any, argument_types: Any, row: Any) -> None:
    size = builder.mul(row.nitems, row.itemsize)
    stride = size.type(_CACHE_LINE)
    with cgutils.for_range_slice(builder, size.type(0), size, stride) as (offset, _):
        _emit_prefetch(builder, row.data, offset, _LOCALITY_USE_ONCE)


@inlined
def as_index(number: int) -> int:
    """Return a non-negative 32-bit number unchanged, masked so that the compiler knows its sign.

    Each use as an index would otherwise check whether it is negative and counts from the end.
    """
    return int(number) & 0x7FFFFFFF


@inlined
def fill(values: Array, value: float) -> None:
    """Set every element of a 1-D array. `values[:] = value` takes far longer to compile."""
    for index in range(len(values)):
        values[index] = value


@inlined
def sum_of(counts: Array) -> int:
    """Return the sum of a 1-D array as a signed integer. `counts.sum()` is unsigned for uint8."""
    total = 0
    for index in range(len(counts)):
        total += int(counts[index])
    return total


@compiled
def copy_record(source: Record, target: Record) -> None:
    """Overwrite `target` with the bytes of `source`, a record of the same type."""
    copy(bytes_of(source), bytes_of(target))
