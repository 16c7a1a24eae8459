"""The few array operations that NumPy and torch spell differently.

A built-in network is written once against a `Backend`. It plays with `NUMPY`, so that playing does
not import torch, and it learns with `torch_backend.TORCH`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from twelve.envs.jit.compiled import Array

Tensor: TypeAlias = Any  # A NumPy array or a torch tensor.


class Backend(NamedTuple):
    """One library's version of each operation.

    Attributes:
        affine: Takes (bias, x, weight) and returns `bias + x @ weight`.
        relu: Returns max(x, 0). It may overwrite x.
        take: Takes (x, indices) and returns those rows of x.
        concatenate: Takes (tensors, axis) and joins the tensors along that axis.
        max: Returns the maximum along the first axis.
        sign: Returns the sign of each element.
        sigmoid: Returns 1 / (1 + exp(-x)).
        transposed: Returns a contiguous copy of a matrix's transpose.
        constant: Takes (array, x) and returns the NumPy array as a tensor on the device of x.
    """

    affine: Callable[[Tensor, Tensor, Tensor], Tensor]
    relu: Callable[[Tensor], Tensor]
    take: Callable[[Tensor, Tensor], Tensor]
    concatenate: Callable[[Sequence[Tensor], int], Tensor]
    max: Callable[[Tensor], Tensor]
    sign: Callable[[Tensor], Tensor]
    sigmoid: Callable[[Tensor], Tensor]
    transposed: Callable[[Tensor], Tensor]
    constant: Callable[[Array, Tensor], Tensor]

    def linear(self, weights: Mapping[str, Tensor], name: str, x: Tensor) -> Tensor:
        """Apply the linear layer whose weights are called `name` and `name_bias`."""
        return self.affine(weights[f"{name}_bias"], x, weights[name])


def _affine(bias: Array, x: Array, weight: Array) -> Array:
    result: Array = x @ weight
    result += bias
    return result


NUMPY = Backend(
    affine=_affine,
    relu=lambda x: np.maximum(x, 0, out=x),
    take=lambda x, indices: x.take(indices, axis=0),
    concatenate=np.concatenate,
    max=lambda x: x.max(axis=0),
    sign=np.sign,
    sigmoid=lambda x: (1 + np.tanh(x / 2)) / 2,  # This form cannot overflow.
    transposed=lambda x: np.ascontiguousarray(x.T),
    constant=lambda array, _: array,
)
