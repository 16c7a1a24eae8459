"""Declaring numeric features, the inputs of the network that rates each legal action.

A game declares them as the fields of a `Record` class. Compiled code writes the fields by name,
and the network reads the same memory as one vector of float32.
"""

from dataclasses import dataclass
from typing import Any

from twelve.envs.jit.fields import Field, Record, fields_of, record_type

_FLOAT32_BYTES = 4


@dataclass(frozen=True)
class Feature(Field):
    """A field of a record, with the description that the manual shows for it."""

    meaning: str


def feature(meaning: str, *shape: int) -> Any:
    """Declare a float32 feature in a `Record` class. Without a `shape`, it is a single number."""
    return Feature("f4", shape, meaning)


class FeatureSet:
    """The names and the layout of one vector of features.

    Args:
        declaration: A `Record` class whose fields are declared with `feature`.

    Attributes:
        dtype: The NumPy type of a record that holds the features.
        size: The length of the vector.
        meanings: Each feature's description, by its name.
        layout: Each feature's slice of the vector, by its name.
    """

    def __init__(self, declaration: type[Record]) -> None:
        self.dtype = record_type(declaration)
        self.size = self.dtype.itemsize // _FLOAT32_BYTES
        self.meanings = {name: field.meaning for name, field in fields_of(declaration).items()}
        self.layout: dict[str, slice] = {}
        dtype_fields: Any = self.dtype.fields
        for name, (field_dtype, offset) in dtype_fields.items():
            end = offset + field_dtype.itemsize
            self.layout[name] = slice(offset // _FLOAT32_BYTES, end // _FLOAT32_BYTES)
