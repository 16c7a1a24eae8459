"""A lineup is the list of agents that play a game together, with one entry for each player.

An index into that list is a place. Places are not seats, since a match rotates the lineup through
the seats. The agent that is being measured, the focal agent, has place 0.
"""

from collections.abc import Sequence
from typing import NamedTuple

from twelve.agents.arena.seating import fill_seats
from twelve.agents.specs.spec import AgentSpec
from twelve.envs.options import Setup


def agent_index_by_place(opponents: int, players: int) -> list[int]:
    """Return which agent has each place, with 0 for the focal agent and 1 up for the opponents.

    The opponents repeat in order, so two opponents among five players give [0, 1, 2, 1, 2].
    """
    opponent_indices = 1 + fill_seats(opponents, players - 1)
    return [0, *opponent_indices.tolist()]


class Lineup(NamedTuple):
    """The agents of a game.

    Attributes:
        specs: The agent in each place.
        is_shuffled: Whether the seating order is drawn at random for each deal (shuffle).
    """

    specs: tuple[AgentSpec, ...]
    is_shuffled: bool = False

    @classmethod
    def of(cls, focal: AgentSpec, opponents: Sequence[AgentSpec]) -> "Lineup":
        """Give `focal` the first place, and let the opponents fill the others in order."""
        specs = [focal, *opponents]
        indices = agent_index_by_place(len(opponents), focal.setup.players)
        return cls(tuple(specs[index] for index in indices))

    @property
    def setup(self) -> Setup:
        """The game, with its player count and options."""
        return self.specs[0].setup

    @property
    def has_user_code(self) -> bool:
        """Whether any of the agents runs code that a user wrote."""
        return any(spec.has_user_code for spec in self.specs)

    @property
    def in_flight(self) -> int:
        """How many requests its chat models may have open at once, or 0 if it has no chat model."""
        return sum(spec.in_flight for spec in set(self.specs))

    @property
    def can_play_again(self) -> bool:
        """Whether its stored games can be played again, to check that no agent has changed.

        Games with a chat model (an LLM behind a server) are not played again, since requests cost
        money. Nor are games with a user's agent that states its own version by defining
        `identity()`, since such an agent's play may not be reproducible.
        """
        for spec in self.specs:
            if (spec.has_user_code or spec.in_flight) and not spec.is_checked:
                return False
        return True
