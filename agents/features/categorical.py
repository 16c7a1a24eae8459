"""Categorical features, each of which falls into one of a few cases, and their small networks.

A network sums an embedding of each feature's case, and weighs the positive parts of that sum. It is
read inside compiled code, where positions that follow each other differ in only a few features.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import numpy as np

from twelve.envs.jit.compiled import Array, inlined
from twelve.envs.jit.fields import Field, Record, fields_of, record_type
from twelve.envs.jit.records import fill

LANES = 4  # a network's width is a multiple of this


@dataclass(frozen=True)
class Categorical(Field):
    meaning: str
    cases: int


def categorical(meaning: str, *cases: int, each: int | None = None) -> Any:
    """`cases` has a number for each of the facts that are `joined`. `each` repeats the feature."""
    return Categorical("i4", () if each is None else (each,), meaning, prod(cases))


@inlined
def joined(case: int, fact: int, cases: int) -> int:
    """One case for a pair of facts. The last of the second's `cases` stands for all above it."""
    return case * cases + min(max(fact, 0), cases - 1)


class Network(NamedTuple):
    """A network's weights, and what it keeps from one reading to the next."""

    rows: Array
    bias: Array
    output: Array  # a weight for each unit, and then a constant
    starts: Array  # each feature's first row
    features: Array  # one record, which the caller fills before each reading
    cases: Array  # the same memory as a row of numbers
    summed: Array  # the cases that `sums` stands for, or -1
    sums: Array


def weight_names(network: str) -> list[str]:
    return [f"{network}_{part}" for part in ("rows", "bias", "output")]


class CategoricalSet:
    """A record of features, which is also a row of numbers. Repeats of a feature share its rows."""

    def __init__(self, declaration: type[Record]) -> None:
        self.dtype, features = record_type(declaration), fields_of(declaration).values()
        cases, repeats = [each.cases for each in features], [prod(each.shape) for each in features]
        self.row_count = sum(cases)
        self.cases = np.repeat(cases, repeats)
        self.starts = np.repeat(np.cumsum(cases) - cases, repeats)

    def shapes(self, name: str, width: int) -> dict[str, tuple[int, ...]]:
        shapes = (self.row_count, width), (width,), (width + 1,)
        return dict(zip(weight_names(name), shapes, strict=True))

    def network(self, name: str, weights: Mapping[str, Array]) -> Network:
        rows, bias, output = (weights[each] for each in weight_names(name))
        cases, summed = np.zeros((2, len(self.starts)), np.int32)
        features = np.frombuffer(cases, self.dtype)
        return Network(
            rows, bias, output, self.starts, features, cases, summed, np.zeros_like(bias)
        )


@inlined
def start_afresh(network: Network) -> None:
    """Rounding errors add up, so no decision may take over the sums of another."""
    fill(network.summed, -1)
    for unit in range(len(network.sums)):
        network.sums[unit] = network.bias[unit]


@inlined
def read(network: Network) -> float:
    """The network's number for its `features`."""
    rows, sums, output = network.rows, network.sums, network.output
    for index in range(len(network.cases)):
        case, former = network.cases[index], network.summed[index]
        if case != former:
            network.summed[index] = case
            added = rows[network.starts[index] + case]
            if former < 0:
                for unit in range(len(sums)):
                    sums[unit] += added[unit]
            else:
                dropped = rows[network.starts[index] + former]
                for unit in range(len(sums)):
                    sums[unit] += added[unit] - dropped[unit]
    # Four totals, because a processor adds to one no faster than a quarter of its speed.
    first = second = third = fourth = zero = np.float32(0)
    for group in range(len(sums) // LANES):
        unit = LANES * group
        first += max(sums[unit], zero) * output[unit]
        second += max(sums[unit + 1], zero) * output[unit + 1]
        third += max(sums[unit + 2], zero) * output[unit + 2]
        fourth += max(sums[unit + 3], zero) * output[unit + 3]
    return float(first + second + third + fourth + output[len(sums)])
