"""NumPy record types, declared as classes so that mypy checks every use of a field.

The classes are never instantiated. `record_type` turns one into a dtype, whose elements have the
same attributes, in compiled code and in Python:

    class Hand(Record):
        size: int = field("i1")
        counts: Array = field("i1", "kinds")

    hand: Hand = np.zeros(1, record_type(Hand, kinds=15))[0]
"""

from dataclasses import dataclass
from typing import Any

import numpy as np


class Record:
    """The base class of record declarations. It stands for one element of a record array."""


@dataclass(frozen=True)
class Field:
    """The declaration of one field of a record. `field` explains the attributes."""

    type: str
    shape: tuple[int | str, ...]


def field(type: str, *shape: int | str) -> Any:
    """Declare a field in the body of a `Record` class.

    Args:
        type: A NumPy type code such as "i1", or the name of a dtype that `record_type` is given.
        *shape: The field's dimensions, if it is an array. Each is a size, or the name of a size
            that `record_type` is given.
    """
    return Field(type, shape)


def fields_of(declaration: type[Record]) -> dict[str, Any]:
    """Return the fields of a record class by name, with those of its base classes first."""
    fields = {}
    for base in reversed(declaration.__mro__):
        for name, value in vars(base).items():
            if isinstance(value, Field):
                fields[name] = value
    return fields


def record_type(declaration: type[Record], **placeholders: Any) -> np.dtype[Any]:
    """Return the NumPy dtype of a record class.

    Args:
        declaration: A subclass of `Record`.
        **placeholders: The size or dtype for each name that the fields use in place of one.
    """
    entries = []
    for name, declared in fields_of(declaration).items():
        element_type = placeholders.get(declared.type, declared.type)
        shape = tuple(placeholders.get(str(size), size) for size in declared.shape)
        entries.append((name, element_type, shape))
    # With the widest element types first, no padding is needed between the fields.
    entries.sort(key=lambda entry: -np.dtype(entry[1]).alignment)
    return np.dtype((np.record, np.dtype(entries, align=True)))
