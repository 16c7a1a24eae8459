"""Record types, declared as classes so that mypy checks every use of a field.

The classes are never instantiated. `record_type` turns one into a NumPy dtype, whose elements have
the same attributes, in compiled code and out of it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np


class Record:
    """One element of a record array."""


@dataclass(frozen=True)
class Field:
    type: str  # a NumPy type code, or the name under which `record_type` is given a dtype
    shape: tuple[int | str, ...]  # a name stands for a size that `record_type` is given


def field(type: str, *shape: int | str) -> Any:
    return Field(type, shape)


def fields_of(declaration: type[Record]) -> dict[str, Any]:
    """By name, those of base classes first."""
    members = (member for base in reversed(declaration.__mro__) for member in vars(base).items())
    return {name: value for name, value in members if isinstance(value, Field)}


def record_type(declaration: type[Record], **given: Any) -> np.dtype[Any]:
    fields = [
        (name, given.get(each.type, each.type), tuple(given.get(str(n), n) for n in each.shape))
        for name, each in fields_of(declaration).items()
    ]
    fields.sort(key=lambda each: -np.dtype(each[1]).alignment)  # leaves no gaps
    return np.dtype((np.record, np.dtype(fields, align=True)))
