"""Errors that a user can cause and fix. The command line prints them as one line."""

from collections.abc import Iterable

import numpy as np


class TwelveError(ValueError):
    """Bad input: the message names the cause and what is allowed."""


class IllegalAction(TwelveError):
    """An action that the mask forbids. The game is left as it was."""


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Return `value` as an int, or refuse it. Compiled code checks no bounds of its own."""
    if (
        isinstance(value, (int, np.integer))
        and not isinstance(value, bool)
        and low <= value <= high
    ):
        return int(value)
    raise TwelveError(f"{name} must be a whole number from {low} to {high}, not {value!r}")


def unknown(what: str, value: object, allowed: Iterable[object]) -> TwelveError:
    return TwelveError(f"unknown {what} {value!r}; choose from {', '.join(map(str, allowed))}")
