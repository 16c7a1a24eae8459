"""Errors that a user can cause and fix. The command line prints them as one line."""

from collections.abc import Iterable

import numpy as np


class TwelveError(ValueError):
    """Raised for a problem that the user can fix, such as an invalid option or a failing agent.

    The message names the cause, and says what is allowed or what to do.
    """


class IllegalAction(TwelveError):
    """Raised for an action that the action mask forbids. The game is left as it was."""


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Return `value` as an int from `low` to `high` inclusive, or raise an error about `name`.

    Numbers go through this on their way to compiled code, which checks no bounds.
    """
    if (
        isinstance(value, (int, np.integer))
        and not isinstance(value, bool)
        and low <= value <= high
    ):
        return int(value)
    raise TwelveError(f"{name} must be a whole number from {low} to {high}, not {value!r}")


def unknown(what: str, value: object, allowed: Iterable[object]) -> TwelveError:
    """Return an error to raise, such as `unknown game 'go'; choose from labors, brothers`."""
    return TwelveError(f"unknown {what} {value!r}; choose from {', '.join(map(str, allowed))}")
