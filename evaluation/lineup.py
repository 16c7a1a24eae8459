"""One agent among opponents: who has each place at the table, and how their deals get played."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from twelve.agents.arena.seating import fill_seats
from twelve.agents.base import identity_of
from twelve.agents.specs.loading import AgentLike, agent_for
from twelve.agents.specs.packing import Packed
from twelve.envs.options import Setup
from twelve.evaluation.deals import Chunk, Played, games_at_once, play_deals

Job: TypeAlias = Callable[..., Played]  # takes the `on_progress` of `play_deals`


class Label(NamedTuple):
    name: str
    identity: str


class Lineup:
    """The first agent has one place, and the others fill the rest in order.

    With `copies`, the agents given never play, so any process can take their deals.
    """

    def __init__(self, setup: Setup, sources: Sequence[AgentLike], copies: bool) -> None:
        self._setup = setup
        self.agents = [agent_for(source, setup) for source in sources]
        self.labels = [Label(each.name, identity_of(each)) for each in self.agents]
        # Which of the agents has each place.
        self.owners = np.array([0, *(1 + fill_seats(len(sources) - 1, setup.players - 1))])
        self.labels_by_place = [self.labels[owner] for owner in self.owners]
        self._packed = [Packed(each, setup) for each in self.agents] if copies else None

    def games_at_once(self, games: int) -> int:
        return min(games_at_once(each, games) for each in self.agents)

    def job(self, seed: int, deals: range, record: bool, assess: bool) -> Job:
        terms = seed, deals, record, assess
        if self._packed is None:
            return partial(play_deals, self._setup, [self.agents[i] for i in self.owners], *terms)
        return Chunk(self._setup, [self._packed[i] for i in self.owners], *terms).play
