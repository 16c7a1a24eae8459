"""Who sits where when one learner plays against agents. It follows from each game's seed."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TypeAlias

import numpy as np

from twelve.agents.arena.runner import CALLER
from twelve.agents.base import Agent
from twelve.agents.specs.loading import AgentLike, agent_for
from twelve.envs.core.chance import below, derive, fraction, next_seed
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError

# One agent for every other seat; a list that fills them from the learner's left; or a mapping
# from agents to weights, from which one is drawn for each game.
Opponents: TypeAlias = "AgentLike | Sequence[AgentLike] | Mapping[AgentLike, float]"


@kernel
def _seat(
    rows: Array,
    seeds: Array,
    is_next_game: bool,
    lineups: Array,
    odds: Array,
    seated: Array,
    learners: Array,
) -> None:
    players = seated.shape[1]
    for row in rows:
        if is_next_game:
            seeds[row] = next_seed(seeds[row])
        learner = learners[row] = below(derive(seeds[row], 1), players)
        draw, lineup = fraction(derive(seeds[row], 2)), 0
        while lineup < len(odds) - 1 and draw >= odds[lineup]:
            draw -= odds[lineup]
            lineup += 1
        seated[row, learner] = CALLER
        for places in range(1, players):
            seated[row, (learner + places) % players] = lineups[lineup, places - 1]


def fill_seats(count: int, seats: int) -> Array:
    """Which of `count` opponents takes each of the other seats: they repeat in order."""
    if not 1 <= count <= seats:
        raise TwelveError(
            f"{count} opponents were named for {seats} other seats; name 1 to {seats}"
        )
    return np.arange(seats) % count


class Seating:
    def __init__(self, setup: Setup, opponents: Opponents) -> None:
        seats = setup.players - 1
        is_many = isinstance(opponents, Mapping | Sequence) and not isinstance(opponents, str)
        sources: list[AgentLike] = list(opponents) if is_many else [opponents]  # type: ignore[arg-type, list-item]
        self.agents: list[Agent] = [agent_for(source, setup) for source in sources]
        if isinstance(opponents, Mapping):
            self.lineups = np.repeat(np.arange(len(sources))[:, None], seats, axis=1)
            self.set_weights(list(opponents.values()))
        else:
            self.lineups = fill_seats(len(sources), seats)[None]
            self.set_weights([1.0])

    def set_weights(self, weights: Sequence[float]) -> None:
        """How often each lineup is drawn from now on."""
        is_valid = all(isinstance(weight, Real) and 0 <= weight < np.inf for weight in weights)
        if not is_valid or len(weights) != len(self.lineups) or not sum(weights):
            raise TwelveError(f"opponents' weights must be 0 or more, and not all 0: {weights}")
        self._odds = np.array(weights, float) / sum(weights)

    def seat(
        self, rows: Array, seeds: Array, is_next: bool, seated: Array, learners: Array
    ) -> None:
        _seat(rows, seeds, is_next, self.lineups, self._odds, seated, learners)
