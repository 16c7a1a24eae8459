"""Converts values from configs, flags and agents' options, so that all accept the same spellings.

A function that cannot convert its value raises a `ValueError`, worded like pydantic's own errors.
"""

import os
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_MAX_DIGITS = 30  # Without a limit, `1e999999999` would become an enormous int.


class Bare(dict[str, Any]):
    """The value of a YAML key with nothing after its colon, as in `league:`.

    It stands for an empty section of a config, in which every key has its default. In contrast,
    `league: null` turns the section off.
    """


def as_whole(value: Any) -> int:
    """Convert a number or a text, such as `1000`, `1e3` or `1_000`, to an int if it is whole."""
    if isinstance(value, int | float | str | np.number) and not isinstance(value, bool):
        with suppress(ArithmeticError, ValueError):
            number = Decimal(str(value))
            if number.adjusted() < _MAX_DIGITS and number == int(number):
                return int(number)
        raise ValueError("Input should be a valid integer")
    raise ValueError("Input should be a number")


def as_number(value: Any) -> Any:
    """Refuse a bool, which pydantic would take for 0 or 1, and leave anything else to pydantic."""
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


def as_flag(value: Any) -> bool:
    """Convert true, yes or on to True, and false, no or off to False, in any letter case."""
    word = str(value).lower()
    if word not in _FLAGS:
        raise ValueError("Input should be true or false")
    return _FLAGS[word]


def as_name(value: Any) -> str:
    """Convert a text or a path to a str, and refuse anything else."""
    if not isinstance(value, str | os.PathLike):
        raise ValueError("Input should be a name (quote one that looks like a number or a date)")
    return str(value)


def as_list(value: Any) -> list[Any]:
    """Convert a list, tuple or range to a list, and any other value to a list of one."""
    return list(value) if isinstance(value, list | tuple | range) else [value]


def as_weights(value: Any) -> Any:
    """Convert a name or a list to a mapping from each name to its count. A mapping is kept."""
    return value if isinstance(value, Mapping) else Counter(map(as_name, as_list(value)))


def as_option(value: Any) -> Any:
    """Convert an option to an int or a bool if it is spelled like one, also inside a mapping.

    Nothing is refused here. The game or the agent checks its own options.
    """
    if isinstance(value, Bare):
        return None
    if isinstance(value, Mapping):
        return {key: as_option(item) for key, item in value.items()}
    for convert in (as_whole, as_flag):
        with suppress(ValueError):
            return convert(value)
    return value
