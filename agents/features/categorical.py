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
from twelve.envs.jit.fields import Field, Record, fields_of, record_type
from twelve.envs.jit.records import fill

LANES = 4  # `read` handles this many hidden units at once, so a width must be a multiple of it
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
        features: An array of one record, which the caller fills before each `read`.
        cases: The same memory as `features`, seen as a vector of int32.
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

    def network(self, name: str, weights: Mapping[str, Array]) -> CategoricalNetwork:
        """Build the network that is stored as `name`. Call `start_afresh` before you `read` it."""
        embeddings, bias, output = (weights[key] for key in weight_names(name))
        cases, summed_cases = np.zeros((2, len(self.starts)), np.int32)
        return CategoricalNetwork(
            embeddings,
            bias,
            output,
            first_rows=self.starts,
            features=np.frombuffer(cases, self.dtype),
            cases=cases,
            summed_cases=summed_cases,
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
def read(network: CategoricalNetwork) -> float:
    """Run the forward pass on `network.features`, and return the output."""
    embeddings = network.embeddings
    sums = network.sums
    output = network.output
    for index in range(len(network.cases)):
        case = network.cases[index]
        old_case = network.summed_cases[index]
        if case != old_case:
            network.summed_cases[index] = case
            added = embeddings[network.first_rows[index] + case]
            if old_case < 0:  # nothing has been summed for this input yet
                for unit in range(len(sums)):
                    sums[unit] += added[unit]
            else:
                removed = embeddings[network.first_rows[index] + old_case]
                for unit in range(len(sums)):
                    sums[unit] += added[unit] - removed[unit]

    # With one running total, each addition would wait for the last. Four can run side by side.
    zero = np.float32(0)
    total_0 = total_1 = total_2 = total_3 = zero
    for group in range(len(sums) // LANES):
        unit = LANES * group
        total_0 += max(sums[unit], zero) * output[unit]
        total_1 += max(sums[unit + 1], zero) * output[unit + 1]
        total_2 += max(sums[unit + 2], zero) * output[unit + 2]
        total_3 += max(sums[unit + 3], zero) * output[unit + 3]
    output_bias = output[len(sums)]
    return float(total_0 + total_1 + total_2 + total_3 + output_bias)
