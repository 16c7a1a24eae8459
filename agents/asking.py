"""Calling an agent and checking its answer. A failure names the agent, the seed and the turn."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np

from twelve.agents.decisions import Decisions, Situations
from twelve.envs.jit.compiled import Array
from twelve.envs.observing import mask_rows
from twelve.envs.stepping import first_illegal
from twelve.support.errors import TwelveError

_Situations = TypeVar("_Situations", bound=Situations)
_TOLERANCE = 0.02  # of a sum of probabilities, which leaves room for half-precision floats


class Choice(NamedTuple):
    """An answer with the figures behind it, which replays keep and show."""

    actions: Any
    """One legal action for each decision."""
    probabilities: Any = None
    """Shape (n, actions). Each row sums to 1 over the legal actions."""
    values: Any = None
    """Shape (n,): the reward that the agent expects."""


class Assessment(NamedTuple):
    """What an agent said of one decision."""

    probabilities: list[float] | None  # of the legal actions, in ascending order
    value: float | None

    @classmethod
    def of(cls, probabilities: Array | None, value: float | None, legal: Array) -> "Assessment":
        """From figures for every action, and the legal ones. Rounded, to keep replays small."""
        return cls(
            None if probabilities is None else probabilities[legal].round(4).tolist(),
            None if value is None else round(float(value), 4),
        )


class AgentError(TwelveError):
    """An agent has failed in a game."""


class Unanswered(TwelveError):
    """A server gave no answer, or may not be asked. That says nothing about an agent's play."""


class AgentFailure(TwelveError):
    """What went wrong in the decision at `index` of those that were asked."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(index, problem)
        self.index, self.problem = index, problem

    def __str__(self) -> str:
        return self.problem


def _fail(situations: Situations, index: int, problem: str, is_sure: bool = True) -> AgentError:
    row = int(situations._rows[index])
    start, turn = situations._stories(row).start, situations._games["turn"][row]
    game = f"the game with seed {start}" if isinstance(start, int) else "a game from a position"
    if not is_sure and len(situations) > 1:
        problem += f" (the cause may be another of the {len(situations)} games in that call)"
    return AgentError(f"agent {situations._name!r} failed in {game} on turn {turn}: {problem}")


def call(method: Callable[[_Situations], Any], situations: _Situations) -> Any:
    try:
        return method(situations)
    except Unanswered:
        raise
    except AgentFailure as failure:
        raise _fail(situations, failure.index, failure.problem) from failure.__cause__
    except (Exception, SystemExit) as error:
        problem = str(error) if isinstance(error, TwelveError) else f"raised {error!r}"
        raise _fail(situations, situations._last_read, problem, is_sure=False) from error


def _array(decisions: Decisions, what: str, given: Any, *shape: int) -> Array:
    def refuse(found: str) -> NoReturn:
        kind = "whole numbers" if what == "actions" else "numbers"
        problem = f"its {what} must be {kind} of shape {(len(decisions), *shape)}, not {found}"
        raise _fail(decisions, 0, problem)

    try:
        array = np.asarray(given)
    except (TypeError, ValueError, RuntimeError) as error:  # as from a tensor with a gradient
        refuse(f"a {type(given).__name__} that NumPy cannot read ({error})")
    if array.dtype.kind not in ("iu" if what == "actions" else "biuf"):
        refuse(repr(given) if array.ndim == 0 else f"of type {array.dtype}")
    if array.shape != (len(decisions), *shape):
        refuse(f"of shape {array.shape}")
    return array


def checked(decisions: Decisions, answer: Any) -> Choice:
    """`answer` as fresh arrays. Compiled code trusts the actions that pass."""
    actions, probabilities, values = answer if isinstance(answer, Choice) else (answer, None, None)
    setup, games, rows = decisions.setup, decisions._games, decisions._rows
    actions = _array(decisions, "actions", actions).astype(np.int64)
    if (index := first_illegal(games, rows, actions)) >= 0:
        raise _fail(decisions, index, str(setup.illegal(actions[index], games, rows[index])))
    if probabilities is not None:
        probabilities = _array(decisions, "probabilities", probabilities, setup.action_count)
        probabilities = probabilities.astype(np.float64)
        on_legal = (probabilities * mask_rows(setup, games, rows)).sum(axis=1)
        is_sound = (abs(on_legal - 1) <= _TOLERANCE) & (probabilities >= 0).all(axis=1)
        if not is_sound.all():
            problem = "its probabilities must be 0 or more, and sum to 1 over the legal actions"
            raise _fail(decisions, int(is_sound.argmin()), problem)
    if values is not None:
        values = _array(decisions, "values", values).astype(np.float64)
        if not (is_finite := np.isfinite(values)).all():
            raise _fail(decisions, int(is_finite.argmin()), "its value is NaN or infinite")
    return Choice(actions, probabilities, values)
