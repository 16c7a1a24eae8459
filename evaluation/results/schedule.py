"""Describes the games that a match, tournament or benchmark asks for.

A lineup is the agents of one game. A deal is one shuffle, which a lineup plays once in each
seating, and deals are played in batches that are called chunks.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from twelve.agents.specs.spec import AgentSpec
from twelve.evaluation.results.chunks import Chunk
from twelve.evaluation.results.deals import deals_in
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.results.provenance import Provenance


@dataclass(frozen=True)
class Schedule:
    """Some lineups, and how many games each is to play. They all play the same deals.

    Attributes:
        games: The number of games for each lineup. It is rounded up to whole deals.
        seed: The seed of the deals.
        record: Whether to keep the actions.
        assess: Whether to keep the agents' probabilities and values.
        may_stop: Whether the caller may stop early, in which case chunks start small.
        score_beliefs: Whether to score the beliefs of each lineup's first agent.
    """

    games: Mapping[Lineup, int]
    seed: int
    record: bool = False
    assess: bool = False
    may_stop: bool = False
    score_beliefs: bool = False

    @property
    def lineups(self) -> list[Lineup]:
        """The lineups, in the order of `games`."""
        return list(self.games)

    @property
    def specs(self) -> list[AgentSpec]:
        """Every agent that plays, without repeats."""
        return list(dict.fromkeys(spec for lineup in self.games for spec in lineup.specs))

    def deals(self, lineup: Lineup) -> int:
        """Return how many deals the lineup plays."""
        return deals_in(self.games[lineup], lineup.setup.players)

    def provenance(self, lineup: Lineup) -> Provenance:
        """Return the description that each of the lineup's stored files must carry."""
        return Provenance.of(lineup, self.seed, self.record)

    def chunk(self, lineup: Lineup, deals: range) -> Chunk:
        """Return the task of playing these deals, which any worker can carry out."""
        return Chunk(lineup, self.seed, deals, self.record, self.assess, self.score_beliefs)
