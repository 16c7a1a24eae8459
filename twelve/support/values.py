"""The one reading of numbers, booleans, names and lists that every config key shares."""

import os
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_MAX_DIGITS = 30


class Bare(dict[str, Any]):
    """What follows a YAML key that has no value: an empty section, where `null` is no section."""


def as_whole(value: Any) -> int:
    """`1000`, `1e3` or `1_000`, as a number or as text."""
    if isinstance(value, int | float | str | np.number) and not isinstance(value, bool):
        with suppress(ArithmeticError, ValueError):
            number = Decimal(str(value))
            if number.adjusted() < _MAX_DIGITS and number == int(number):
                return int(number)
        raise ValueError("Input should be a valid integer")
    raise ValueError("Input should be a number")


def as_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


def as_flag(value: Any) -> bool:
    if (word := str(value).lower()) not in _FLAGS:
        raise ValueError("Input should be true or false")
    return _FLAGS[word]


def as_name(value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise ValueError("Input should be a name (quote one that looks like a number or a date)")
    return str(value)


def as_list(value: Any) -> list[Any]:
    """One value stands for a list of one."""
    return list(value) if isinstance(value, list | tuple | range) else [value]


def as_weights(value: Any) -> Any:
    """A name or a list stands for weights: each name counts as often as it is given."""
    return value if isinstance(value, Mapping) else Counter(map(as_name, as_list(value)))


def as_option(value: Any) -> Any:
    """A game option in the type that its spelling shows. The game says which ones it takes."""
    if isinstance(value, Bare):
        return None
    if isinstance(value, Mapping):
        return {key: as_option(each) for key, each in value.items()}
    for reading in (as_whole, as_flag):
        with suppress(ValueError):
            return reading(value)
    return value
