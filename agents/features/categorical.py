"""Categorical features, and the small network that maps them to one number in compiled code.

A feature's value is one of a fixed number of cases, and every case has an embedding. The network
computes `relu(bias + the sum of the embeddings) @ output weights + output bias`. Consecutive
inputs usually differ in few features, so it caches the sum and updates only those.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import numpy as np

from twelve.envs.jit.compiled import Array, inlined
from twelve.envs.jit.embeddings import relu_dot, update_sums
from twelve.envs.jit.fields import Field, Record, fields_of, record_type
from twelve.envs.jit.records import fill

_NOT_SUMMED = -1


@dataclass(frozen=True)
class Categorical(Field):
    """A field of a record whose value is in `range(cases)`."""

    meaning: str
    cases: int


def categorical(meaning: str, *sizes: int, repeats: int | None = None) -> Any:
    """Declare a categorical feature in a `Record` class.

    Args:
        meaning: A description of the facts that the feature combines.
        *sizes: How many values each of those facts can take. Every combination is one case, which
            `joined` computes.
        repeats: If given, the field is an array of this many features that share their embeddings.
    """
    shape = () if repeats is None else (repeats,)
    return Categorical("i4", shape, meaning, prod(sizes))


@inlined
def joined(case: int, fact: int, size: int) -> int:
    """Combine the case so far with one more fact, which is clipped to `range(size)`.

    This is like appending a digit to a number. `case` is not clipped, so the caller must keep a
    feature's first fact within its size.
    """
    return case * size + min(max(fact, 0), size - 1)


class CategoricalNetwork(NamedTuple):
    """The weights of a network over categorical features, with its input buffer and its cache.

    Attributes:
        embeddings: A row for every case of every feature, of shape (rows, width).
        bias: The bias of each hidden unit.
        output: The output weight of each hidden unit, followed by the output bias.
        first_rows: For each input, the row of `embeddings` that belongs to its case 0.
        features: An array of records, of which the caller fills one before it is `read`.
        cases: The same memory as `features`, seen as int32 of shape (records, inputs).
        summed_cases: For each input, the case whose embedding is now in `sums`.
        sums: The cached value of each hidden unit, before the ReLU.
    """

    embeddings: Array
    bias: Array
    output: Array
    first_rows: Array
    features: Array
    cases: Array
    summed_cases: Array
    sums: Array


def weight_names(network_name: str) -> list[str]:
    """Return the names under which a network's embeddings, bias and output weights are stored."""
    return [f"{network_name}_{part}" for part in ("rows", "bias", "output")]


class CategoricalSet:
    """The layout of a record of categorical features, and of the embeddings that belong to them.

    The record is also a vector of inputs, in which a repeated feature takes several entries.

    Args:
        declaration: A `Record` class whose fields are declared with `categorical`.

    Attributes:
        dtype: The NumPy type of the record.
        row_count: The number of embeddings.
        cases: For each input, its number of cases.
        starts: For each input, the index of the embedding of its case 0.
    """

    def __init__(self, declaration: type[Record]) -> None:
        self.dtype = record_type(declaration)
        features = fields_of(declaration).values()
        cases = [feature.cases for feature in features]
        repeats = [prod(feature.shape) for feature in features]
        self.row_count = sum(cases)
        self.cases = np.repeat(cases, repeats)
        self.starts = np.repeat(np.cumsum(cases) - cases, repeats)

    def shapes(self, name: str, width: int) -> dict[str, tuple[int, ...]]:
        """Return the shape of each stored weight of a network with `width` hidden units."""
        embeddings, bias, output = weight_names(name)
        return {embeddings: (self.row_count, width), bias: (width,), output: (width + 1,)}

    def network(
        self, name: str, weights: Mapping[str, Array], records: int = 1
    ) -> CategoricalNetwork:
        """Build the network that is stored as `name`, with room for some `records` of features.

        Call `start_afresh` before you `read` it.
        """
        embeddings, bias, output = (weights[key] for key in weight_names(name))
        cases = np.zeros((records, len(self.starts)), np.int32)
        return CategoricalNetwork(
            embeddings,
            bias,
            output,
            first_rows=self.starts,
            features=np.frombuffer(cases, self.dtype),
            cases=cases,
            summed_cases=np.zeros_like(cases[0]),
            sums=np.zeros_like(bias),
        )


@inlined
def start_afresh(network: CategoricalNetwork) -> None:
    """Clear the cached sums.

    Call this at the start of each decision. Updating the sums piles up rounding errors, which
    would make a result depend on the decisions that were evaluated before it.
    """
    fill(network.summed_cases, _NOT_SUMMED)
    for unit in range(len(network.sums)):
        network.sums[unit] = network.bias[unit]


@inlined
def read(network: CategoricalNetwork, row: int) -> float:
    """Run the forward pass on `network.features[row]`, and return the output."""
    sums = network.sums
    cases = network.cases[row]
    update_sums(sums, network.embeddings, network.first_rows, network.summed_cases, cases)
    output_bias = network.output[len(sums)]
    return float(relu_dot(sums, network.output) + output_bias)
