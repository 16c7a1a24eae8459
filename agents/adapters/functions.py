"""Wraps a user's plain function as an agent."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from twelve.agents.asking import AgentFailure
from twelve.agents.base import Agent
from twelve.agents.decisions import Decisions
from twelve.envs.jit.compiled import Array


class FunctionAgent(Agent):
    """Calls `function(observation, action_mask)` once for each decision, to get its action."""

    def __init__(self, name: str, function: Callable[[Array, Array], Any]) -> None:
        super().__init__(name)
        self.function = function

    def _definition(self) -> object:
        """Return the function, whose source is hashed to tell whether the agent has changed."""
        return self.function

    def choose(self, decisions: Decisions) -> Array:
        actions = np.empty(len(decisions), np.int64)
        inputs = zip(decisions.observation, decisions.action_mask, strict=True)
        for index, (observation, action_mask) in enumerate(inputs):
            try:
                action = self.function(observation, action_mask)
            except (Exception, SystemExit) as error:
                raise AgentFailure(index, f"raised {error!r}") from error
            try:
                actions[index] = operator.index(action)
            except (TypeError, OverflowError):
                raise AgentFailure(index, f"returned {action!r}, not an action's index") from None
        return actions
