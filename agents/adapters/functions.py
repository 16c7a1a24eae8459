"""A plain function as an agent."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from twelve.agents.asking import AgentFailure
from twelve.agents.base import Agent
from twelve.agents.decisions import Decisions
from twelve.envs.jit.compiled import Array


class FunctionAgent(Agent):
    """A user's `function(observation, action_mask) -> action`."""

    def __init__(self, name: str, function: Callable[[Array, Array], Any]) -> None:
        super().__init__(name)
        self.function = function

    def _definition(self) -> object:
        return self.function

    def choose(self, decisions: Decisions) -> Array:
        actions = np.empty(len(decisions), np.int64)
        for index, seen in enumerate(
            zip(decisions.observation, decisions.action_mask, strict=True)
        ):
            try:
                choice = self.function(*seen)
            except (Exception, SystemExit) as error:
                raise AgentFailure(index, f"raised {error!r}") from error
            try:
                actions[index] = operator.index(choice)
            except (TypeError, OverflowError):
                raise AgentFailure(index, f"returned {choice!r}, not an action's index") from None
        return actions
