"""Loops over the set bits of an integer, without a branch for each bit that is clear.

A set of cards is often stored as one bit for each card. This file teaches Numba to compile
`for card in each_bit(cards)` to a loop that jumps straight from one set bit to the next.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.core.types.common import SimpleIteratorType
from numba.core.types.misc import EphemeralPointer
from numba.extending import lower_builtin, models, register_model

from twelve.envs.jit.lowering import WORD, lowers

MASK_BITS = 64  # The most indices that `mask_of` covers.
_TEST_LANES = 8
_VALUE_BITS = 63  # An int64 has this many beside its sign.


def each_bit(bits: int) -> Iterator[int]:
    """Yield the indices of the set bits of a non-negative integer, from the lowest up.

    This Python body runs with the JIT off. The rest of the file is its compiled form.
    """
    return (index for index in range(_VALUE_BITS) if int(bits) >> index & 1)


class _BitIteratorType(SimpleIteratorType):
    """The Numba type of what `each_bit` returns."""


def _bit_iterator_model(manager: Any, numba_type: Any) -> Any:
    """Lay the iterator out in memory as a pointer to the bits that it has not yet visited."""
    return models.StructModel(manager, numba_type, [("remaining", EphemeralPointer(types.int64))])


_BIT_ITERATOR = _BitIteratorType("each_bit", types.int64)
register_model(_BitIteratorType)(_bit_iterator_model)


def _take_lowest(builder: Any, remaining: Any) -> Any:
    """Emit code that clears the lowest set bit behind a pointer, and return that bit's index."""
    bits = builder.load(remaining)
    without_lowest = builder.and_(bits, builder.sub(bits, bits.type(1)))
    builder.store(without_lowest, remaining)
    return builder.cttz(bits, cgutils.false_bit)  # Count the trailing zeros.


@contextmanager
def loop_over_bits(builder: Any, bits: Any) -> Iterator[Any]:
    """Emit a loop over the set bits of `bits`, for a function that is written in LLVM IR.

    The `with` block emits the loop's body, and is given the index of the current bit.
    """
    remaining = cgutils.alloca_once_value(builder, bits)
    test = builder.append_basic_block("test")
    body = builder.append_basic_block("body")
    end = builder.append_basic_block("end")
    builder.branch(test)
    builder.position_at_end(test)
    builder.cbranch(cgutils.is_not_null(builder, builder.load(remaining)), body, end)
    builder.position_at_end(body)
    yield _take_lowest(builder, remaining)
    builder.branch(test)
    builder.position_at_end(end)


def mask_of(builder: Any, start: Any, stop: Any, test: Callable[[Any, int], Any]) -> Any:
    """Emit a word in which bit i is set if index `start + i` is below `stop` and passes a test.

    `test(index, lanes)` emits a vector of booleans, for so many indices from `index` on.
    """
    remaining = builder.sub(stop, start)
    is_short = builder.icmp_signed("<", remaining, WORD(MASK_BITS))
    count = builder.select(is_short, remaining, WORD(MASK_BITS))
    mask = cgutils.alloca_once_value(builder, WORD(0))

    def mark(first: Any, last: Any, lanes: int) -> None:
        with cgutils.for_range_slice(builder, first, last, WORD(lanes)) as (offset, _):
            passes = test(builder.add(start, offset), lanes)
            bits = builder.zext(builder.bitcast(passes, ir.IntType(lanes)), WORD)
            builder.store(builder.or_(builder.load(mask), builder.shl(bits, offset)), mask)

    in_whole_vectors = builder.and_(count, WORD(-_TEST_LANES))  # This rounds down to a multiple.
    mark(WORD(0), in_whole_vectors, _TEST_LANES)
    mark(in_whole_vectors, count, 1)
    return builder.load(mask)


@lowers(each_bit, _BIT_ITERATOR)
def _lower_each_bit(context: Any, builder: Any, argument_types: Any, bits: Any) -> Any:
    iterator = context.make_helper(builder, _BIT_ITERATOR)
    iterator.remaining = cgutils.alloca_once_value(builder, bits)
    return iterator._getvalue()


@lower_builtin("iternext", _BitIteratorType)  # type: ignore[untyped-decorator]
@iternext_impl(RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _lower_next(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    """Emit one step of the iterator, which is exhausted when no bit remains."""
    remaining = context.make_helper(builder, _BIT_ITERATOR, arguments[0]).remaining
    result.set_valid(cgutils.is_not_null(builder, builder.load(remaining)))
    result.yield_(_take_lowest(builder, remaining))
