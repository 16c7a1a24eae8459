"""Looping over the set bits of a number, with no branch for each bit that is not set."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.core.types.common import SimpleIteratorType
from numba.core.types.misc import EphemeralPointer
from numba.extending import lower_builtin, models, register_model

from twelve.envs.jit.lowering import lowers


def each_bit(bits: int) -> Iterator[int]:
    """The places of the set bits of a number that is not negative, from the lowest."""
    return (place for place in range(63) if int(bits) >> place & 1)


class _Bits(SimpleIteratorType):
    """It points to the bits that are still to come."""


_BITS = _Bits("each_bit", types.int64)
register_model(_Bits)(
    lambda manager, kind: models.StructModel(
        manager, kind, [("rest", EphemeralPointer(types.int64))]
    )
)


def _take_lowest(builder: Any, rest: Any) -> Any:
    bits = builder.load(rest)
    builder.store(builder.and_(bits, builder.sub(bits, bits.type(1))), rest)
    return builder.cttz(bits, cgutils.false_bit)


@contextmanager
def loop_over_bits(builder: Any, bits: Any) -> Iterator[Any]:
    """`each_bit` for code that is written in LLVM's instructions."""
    rest = cgutils.alloca_once_value(builder, bits)
    test, body, end = (builder.append_basic_block(name) for name in ("test", "body", "end"))
    builder.branch(test)
    builder.position_at_end(test)
    builder.cbranch(cgutils.is_not_null(builder, builder.load(rest)), body, end)
    builder.position_at_end(body)
    yield _take_lowest(builder, rest)
    builder.branch(test)
    builder.position_at_end(end)


@lowers(each_bit, _BITS)
def _(context: Any, builder: Any, kinds: Any, bits: Any) -> Any:
    iterator = context.make_helper(builder, _BITS)
    iterator.rest = cgutils.alloca_once_value(builder, bits)
    return iterator._getvalue()


@lower_builtin("iternext", _Bits)  # type: ignore[untyped-decorator]
@iternext_impl(RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _lower_next(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    rest = context.make_helper(builder, _BITS, arguments[0]).rest
    result.set_valid(cgutils.is_not_null(builder, builder.load(rest)))
    result.yield_(_take_lowest(builder, rest))
