"""Calls an agent's code and checks its answer. An error names the agent, the seed and the turn."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np

from twelve.agents.decisions import Decisions, Situations
from twelve.envs.jit.compiled import Array
from twelve.envs.observing import mask_rows
from twelve.envs.options import Setup
from twelve.envs.stepping import first_illegal
from twelve.support.errors import TwelveError

_Situations = TypeVar("_Situations", bound=Situations)
_SUM_TOLERANCE = 0.02  # Probabilities in half precision may miss a sum of 1 by this much.
_STORED_DECIMALS = 4  # Rounding keeps replays small.


class Choice(NamedTuple):
    """An agent's actions in n decisions, with the figures behind them.

    `Agent.choose` may return one in place of the bare actions, and `Agent.advise` always does.
    Replays show the probabilities and values, and do not store the beliefs.

    Args:
        actions: One legal action for each decision, as integers of shape (n,).
        probabilities: The policy, of shape (n, actions), or None. Each row must be 0 or more, and
            sum to 1 over the legal actions.
        values: The reward that the agent expects, of shape (n,), or None.
        beliefs: The probability that each opponent, from the seat's left, holds each secret, or
            None. In Brothers the shape is (n, players - 1, 12), and a secret is a brother's
            Favorite card. In Labors it is (n, players - 1, 15), for the kinds of card.

    Example:
        >>> class Uniform(twelve.Agent):
        ...     def choose(self, decisions):
        ...         mask = decisions.action_mask
        ...         probabilities = mask / mask.sum(axis=1, keepdims=True)
        ...         return twelve.Choice(decisions.sample(probabilities), probabilities)
    """

    actions: Any
    """One legal action for each decision."""
    probabilities: Any = None
    """The probability of each action in each decision, or None."""
    values: Any = None
    """The reward that the agent expects in each decision, or None."""
    beliefs: Any = None
    """The probability that each opponent holds each secret, in each decision, or None."""


def belief_shape(setup: Setup) -> tuple[int, int]:
    """Return the shape of `Choice.beliefs` for one decision: (opponents, secrets)."""
    _, names = setup.game.main_secret
    return setup.players - 1, len(names)


class Assessment(NamedTuple):
    """An agent's probabilities and value at one decision, as replays store them."""

    probabilities: list[float] | None  # Only the legal actions have one, in the actions' order.
    value: float | None

    @classmethod
    def of(cls, probabilities: Array | None, value: float | None, legal: Array) -> "Assessment":
        """Round the figures, and keep the `probabilities` of the actions listed in `legal`."""
        return cls(
            None
            if probabilities is None
            else probabilities[legal].round(_STORED_DECIMALS).tolist(),
            None if value is None else round(float(value), _STORED_DECIMALS),
        )


class AgentError(TwelveError):
    """An agent has raised an exception or given an invalid answer in a game."""


class Unanswered(TwelveError):
    """A server gave no answer, or may not be asked. That says nothing about an agent's play."""


class AgentFailure(TwelveError):
    """Raised inside `choose` by an agent that knows which of its decisions went wrong.

    `call_agent` turns it into an `AgentError` that names the game of the decision at `index`.
    """

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(index, problem)
        self.index = index
        self.problem = problem

    def __str__(self) -> str:
        return self.problem


def call_agent(method: Callable[[_Situations], Any], situations: _Situations) -> Any:
    """Call an agent's `choose` or `finish`, and turn any exception into an `AgentError`."""
    try:
        return method(situations)
    except Unanswered:
        raise
    except AgentFailure as failure:
        raise _agent_error(situations, failure.index, failure.problem) from failure.__cause__
    except (Exception, SystemExit) as error:
        problem = str(error) if isinstance(error, TwelveError) else f"raised {error!r}"
        # The game that the agent read last is only a guess at the cause.
        if len(situations) > 1:
            problem += f" (the cause may be another of the {len(situations)} games in that call)"
        raise _agent_error(situations, situations._last_read, problem) from error


def checked_choice(decisions: Decisions, answer: Any) -> Choice:
    """Check what `choose` returned, and copy it into a `Choice` of NumPy arrays.

    Compiled code does not check the actions again.

    Raises:
        AgentError: If an action is illegal, or an array has the wrong type, shape or values.
    """
    choice = answer if isinstance(answer, Choice) else Choice(answer)
    actions, probabilities, values, beliefs = choice
    actions = _as_array(decisions, "actions", actions).astype(np.int64)
    index = first_illegal(decisions._games, decisions._rows, actions)
    if index >= 0:
        error = decisions.setup.illegal(actions[index], decisions._games, decisions._rows[index])
        raise _agent_error(decisions, index, str(error))

    if probabilities is not None:
        setup = decisions.setup
        probabilities = _as_array(decisions, "probabilities", probabilities, setup.action_count)
        probabilities = probabilities.astype(np.float64)
        # Not `decisions.action_mask`, which the agent may have written to.
        action_mask = mask_rows(setup, decisions._games, decisions._rows)
        legal_sums = (probabilities * action_mask).sum(axis=1)
        is_valid = (abs(legal_sums - 1) <= _SUM_TOLERANCE) & (probabilities >= 0).all(axis=1)
        if not is_valid.all():
            problem = "its probabilities must be 0 or more, and sum to 1 over the legal actions"
            raise _agent_error(decisions, int(is_valid.argmin()), problem)

    if values is not None:
        values = _as_array(decisions, "values", values).astype(np.float64)
        is_finite = np.isfinite(values)
        if not is_finite.all():
            raise _agent_error(decisions, int(is_finite.argmin()), "its value is NaN or infinite")

    if beliefs is not None:
        beliefs = _as_array(decisions, "beliefs", beliefs, *belief_shape(decisions.setup))
        beliefs = beliefs.astype(np.float64)
        is_valid = ((beliefs >= 0) & (beliefs <= 1)).all(axis=(1, 2))
        if not is_valid.all():
            raise _agent_error(decisions, int(is_valid.argmin()), "its beliefs must be from 0 to 1")
    return Choice(actions, probabilities, values, beliefs)


def _as_array(decisions: Decisions, field: str, content: Any, *row_shape: int) -> Array:
    """Return the content of one field of a `Choice` as an array with a row for each decision."""
    shape = (len(decisions), *row_shape)

    def refuse(actual: str) -> NoReturn:
        numbers = "whole numbers" if field == "actions" else "numbers"
        problem = f"its {field} must be {numbers} of shape {shape}, not {actual}"
        raise _agent_error(decisions, 0, problem)

    try:
        array = np.asarray(content)
    except (TypeError, ValueError, RuntimeError) as error:  # A tensor may need a gradient, say.
        refuse(f"a {type(content).__name__} that NumPy cannot read ({error})")
    # NumPy's letters are b for bool, i and u for integers, and f for floats.
    if array.dtype.kind not in ("iu" if field == "actions" else "biuf"):
        refuse(repr(content) if array.ndim == 0 else f"of type {array.dtype}")
    if array.shape != shape:
        refuse(f"of shape {array.shape}")
    return array


def _agent_error(situations: Situations, index: int, problem: str) -> AgentError:
    """Return an error that says in which game, and on which turn, the problem arose."""
    row = int(situations._rows[index])
    start = situations._stories(row).start
    game = f"the game with seed {start}" if isinstance(start, int) else "a game from a position"
    turn = situations._games["turn"][row]
    name = situations._agent_name
    return AgentError(f"agent {name!r} failed in {game} on turn {turn}: {problem}")
