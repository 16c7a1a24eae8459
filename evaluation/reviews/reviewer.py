"""`Reviewer`, which goes over recorded games and gives the cost of each move."""

from typing import NamedTuple

import numpy as np

from twelve.agents.base import Agent, BuiltIn
from twelve.agents.remote import remotes_in
from twelve.agents.review.costs import action_chances, costs_of, preferred_actions
from twelve.agents.specs.loading import AgentLike, agent_for
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.evaluation.replays import Replay
from twelve.page.opinions import Onlooker
from twelve.support.errors import TwelveError


class Grades(NamedTuple):
    """What a reviewer says of n decisions.

    Attributes:
        best_actions: The action that it would have chosen in each.
        costs: The chance of winning that the move which was played gives up against that action.
    """

    best_actions: Array
    costs: Array


class Reviewer:
    """An agent that reviews games. A name is loaded once for each game and player count."""

    def __init__(self, source: AgentLike) -> None:
        self._source = source
        self._agents: dict[tuple[str, int], Agent] = {}

    def agent(self, setup: Setup) -> Agent:
        """Return the agent for this setup, or raise `TwelveError` if it cannot play there."""
        key = (setup.game.name, setup.players)
        if key not in self._agents:
            self._agents[key] = agent_for(self._source, setup)
            if remotes_in(self._agents[key]):
                raise TwelveError(
                    "a chat model would be paid for every decision of every game, so it reviews "
                    "only single games, with `twelve replay --review`"
                )
        self._agents[key].check(setup)
        return self._agents[key]

    def grade(self, replay: Replay, steps: Array, games: Array) -> Grades:
        """Review some of a game's decisions.

        Args:
            replay: The game.
            steps: The indices of the decisions in `replay.actions`.
            games: The game record before each of those decisions.
        """
        setup = replay.setup
        played = np.array(replay.actions, np.int64)[steps]
        best_actions = self._choices(replay, steps, games)
        differing = np.flatnonzero(played != best_actions)
        chances = action_chances(setup, setup.copy_of(games, differing))
        by_action = costs_of(chances, best_actions[differing])
        costs = np.zeros(len(steps))
        costs[differing] = by_action[np.arange(len(differing)), played[differing]]
        return Grades(best_actions, costs)

    def _choices(self, replay: Replay, steps: Array, games: Array) -> Array:
        agent = self.agent(replay.setup)
        if isinstance(agent, BuiltIn):
            return preferred_actions(agent, replay.setup, games)
        # Any other agent may have a memory, so it is taken through the game from its start.
        onlooker = Onlooker(agent, replay, set(games["seat"].tolist()))
        opinions = [onlooker.opinion_after(replay.actions[:step]) for step in steps.tolist()]
        return np.array([opinion.action for opinion in opinions], np.int64)
