"""Lineups, which have an agent for each place."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from twelve.agents.arena.seating import fill_seats
from twelve.agents.base import Agent, BuiltIn
from twelve.agents.specs.spec import AgentSpec
from twelve.envs.options import Setup
from twelve.evaluation.results.deals import MAX_GAMES
from twelve.support.errors import whole_number

GAMES_AT_ONCE = 2048
_GAMES_AT_UNKNOWN_SPEED = 512
# For each request in flight: with so many, a chunk's last few games take little of its time.
_GAMES_FOR_A_REQUEST, _FIRST_GAMES_FOR_A_REQUEST = 32, 2
_USUAL_IN_FLIGHT = 32


def places_of(opponents: int, players: int) -> list[int]:
    """Which agent has each place, when the first has one and the others fill the rest in order."""
    return [0, *(1 + fill_seats(opponents, players - 1)).tolist()]


class Lineup(NamedTuple):
    """An agent for each place at one table."""

    specs: tuple[AgentSpec, ...]
    is_shuffled: bool = False

    @classmethod
    def of(cls, focal: AgentSpec, opponents: Sequence[AgentSpec]) -> "Lineup":
        """Give `focal` the first place, and let the opponents fill the others in order."""
        named = [focal, *opponents]
        return cls(tuple(named[each] for each in places_of(len(opponents), focal.setup.players)))

    @property
    def setup(self) -> Setup:
        return self.specs[0].setup

    @property
    def has_user_code(self) -> bool:
        """Then its games repeat only by the chunk, since an agent may draw in the order of play."""
        return any(spec.has_user_code for spec in self.specs)

    @property
    def can_play_again(self) -> bool:
        """Whether its games cost nothing to play again, and a difference would mean a change.

        An agent that has its own identity may have it because its play does not repeat.
        """
        return all(
            spec.is_checked or not (spec.has_user_code or spec.in_flight) for spec in self.specs
        )

    @property
    def in_flight(self) -> int:
        """The requests that its chat models may have in flight, and 0 if it has none."""
        return sum(spec.in_flight for spec in {*self.specs})

    @property
    def _requests_to_fill(self) -> int:
        """With a user's agent it is fixed, since other chunks would give other games."""
        return _USUAL_IN_FLIGHT if self.in_flight and self.has_user_code else self.in_flight

    def games_at_once(self, unknown: int) -> int:
        """The least that any of them wants. `unknown` is for a user's agent that does not say."""

        def wanted(agent: Agent) -> int:
            if (games := agent.games_at_once) is not None:
                return whole_number(f"games_at_once of {agent.name!r}", games, 1, MAX_GAMES)
            return GAMES_AT_ONCE if isinstance(agent, BuiltIn) else unknown

        most = _GAMES_FOR_A_REQUEST * self._requests_to_fill or GAMES_AT_ONCE
        # A server sets the pace, even beside a search of ours.
        heard = [spec for spec in self.specs if spec.has_user_code or not self.in_flight]
        return min(GAMES_AT_ONCE, most, *(wanted(spec.agent) for spec in heard))

    def chunks(self, deals: int, may_stop: bool = False) -> Iterator[range]:
        """Their bounds do not depend on `deals`, so more games leave the earlier ones as they are.

        They start small and grow if an agent's speed is unknown, or if ours `may_stop` early.
        """
        most = max(self.games_at_once(_GAMES_AT_UNKNOWN_SPEED) // self.setup.players, 1)
        grows = self.games_at_once(unknown=0) == 0 or (may_stop and not self.has_user_code)
        least = max(_FIRST_GAMES_FOR_A_REQUEST * self._requests_to_fill // self.setup.players, 2)
        start = 0
        while start < deals:
            stop = start + (min(max(start // 3, least), most) if grows else most)
            yield range(start, min(stop, deals))
            start = stop
