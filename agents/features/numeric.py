"""Features that are numbers, which the scorer reads."""

from dataclasses import dataclass
from typing import Any

from twelve.envs.jit.fields import Field, Record, fields_of, record_type


@dataclass(frozen=True)
class Feature(Field):
    meaning: str


def feature(meaning: str, *shape: int) -> Any:
    return Feature("f4", shape, meaning)


class FeatureSet:
    """A record of features, which is also a row of floats."""

    def __init__(self, declaration: type[Record]) -> None:
        self.dtype = record_type(declaration)
        self.size = self.dtype.itemsize // 4
        self.meanings = {name: each.meaning for name, each in fields_of(declaration).items()}
        places: Any = self.dtype.fields
        self.layout = {
            name: slice(start // 4, (start + kind.itemsize) // 4)
            for name, (kind, start) in places.items()
        }
