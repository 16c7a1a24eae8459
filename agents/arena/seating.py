"""Decides who sits where when one learner plays against agents.

A lineup lists the opponents in order from the learner's left. Each game's seed decides the
learner's seat and which lineup it meets.
"""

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

# One agent for all the other seats; a list of agents for those seats, starting on the learner's
# left; or a mapping from agents to weights, from which one agent is drawn for each game.
Opponents: TypeAlias = "AgentLike | Sequence[AgentLike] | Mapping[AgentLike, float]"

# Each of these numbers derives an independent draw from a game's seed.
_LEARNER_SEAT_DRAW = 1
_LINEUP_DRAW = 2


@kernel
def _seat(
    rows: Array,
    seeds: Array,
    is_next_game: bool,
    lineups: Array,
    probabilities: Array,
    seated: Array,
    learner_seats: Array,
) -> None:
    players = seated.shape[1]
    for row in rows:
        if is_next_game:
            seeds[row] = next_seed(seeds[row])
        learner_seat = below(derive(seeds[row], _LEARNER_SEAT_DRAW), players)
        learner_seats[row] = learner_seat

        draw = fraction(derive(seeds[row], _LINEUP_DRAW))
        lineup = 0
        while lineup < len(probabilities) - 1 and draw >= probabilities[lineup]:
            draw -= probabilities[lineup]
            lineup += 1

        seated[row, learner_seat] = CALLER
        for offset in range(1, players):
            seated[row, (learner_seat + offset) % players] = lineups[lineup, offset - 1]


def fill_seats(count: int, seats: int) -> Array:
    """Return which of `count` opponents takes each of `seats` seats. They repeat in order."""
    if not 1 <= count <= seats:
        raise TwelveError(
            f"{count} opponents were named for {seats} other seats; name 1 to {seats}"
        )
    return np.arange(seats) % count


class Seating:
    """A learner's opponents, loaded for one game and player count, and their lineups.

    Attributes:
        agents: The opponents, in the order in which they were given.
        lineups: Indices into `agents`, of shape (lineups, players - 1). A mapping gives one lineup
            for each agent, which fills all the seats. Anything else gives a single lineup.
    """

    def __init__(self, setup: Setup, opponents: Opponents) -> None:
        other_seats = setup.players - 1
        is_many = isinstance(opponents, Mapping | Sequence) and not isinstance(opponents, str)
        sources: list[AgentLike] = list(opponents) if is_many else [opponents]  # type: ignore[arg-type, list-item]
        self.agents: list[Agent] = [agent_for(source, setup) for source in sources]
        if isinstance(opponents, Mapping):
            self.lineups = np.repeat(np.arange(len(sources))[:, None], other_seats, axis=1)
            self.set_weights(list(opponents.values()))
        else:
            self.lineups = fill_seats(len(sources), other_seats)[None]
            self.set_weights([1.0])

    def set_weights(self, weights: Sequence[float]) -> None:
        """Set how often each lineup is drawn from now on. The weights need not sum to 1."""
        is_valid = all(isinstance(weight, Real) and 0 <= weight < np.inf for weight in weights)
        if not is_valid or len(weights) != len(self.lineups) or not sum(weights):
            raise TwelveError(f"opponents' weights must be 0 or more, and not all 0: {weights}")
        self._probabilities = np.array(weights, float) / sum(weights)

    def seat(
        self, rows: Array, seeds: Array, is_next_game: bool, seated: Array, learner_seats: Array
    ) -> None:
        """Seat the learner and a lineup in some of a caller's games.

        Args:
            rows: The indices of the games to seat.
            seeds: The seed of every game.
            is_next_game: Whether first to replace each seed in `rows` with the one that follows it.
            seated: Output, of shape (games, players). Each seat gets an index into `agents`, and
                the learner's gets `CALLER`.
            learner_seats: Output, of shape (games,).
        """
        _seat(rows, seeds, is_next_game, self.lineups, self._probabilities, seated, learner_seats)
