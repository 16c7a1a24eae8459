"""The few operations in which NumPy, which plays, differs from torch, which learns."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from twelve.envs.jit.compiled import Array

Tensor: TypeAlias = Any  # a NumPy array or a torch tensor


class Backend(NamedTuple):
    affine: Callable[[Tensor, Tensor, Tensor], Tensor]  # (bias, x, weight) -> bias + x @ weight
    relu: Callable[[Tensor], Tensor]  # may work in place
    take: Callable[[Tensor, Tensor], Tensor]  # rows of a matrix
    join: Callable[[Sequence[Tensor], int], Tensor]  # along an axis
    largest: Callable[[Tensor], Tensor]  # along the first axis
    sign: Callable[[Tensor], Tensor]
    transposed: Callable[[Tensor], Tensor]  # a contiguous copy
    constant: Callable[[Array, Tensor], Tensor]  # an array, on the device of a tensor


def _affine(bias: Array, values: Array, weight: Array) -> Array:
    result: Array = values @ weight
    result += bias
    return result


NUMPY = Backend(
    _affine,
    lambda x: np.maximum(x, 0, out=x),
    lambda x, rows: x.take(rows, axis=0),
    np.concatenate,
    lambda x: x.max(axis=0),
    np.sign,
    lambda x: np.ascontiguousarray(x.T),
    lambda array, _: array,
)
