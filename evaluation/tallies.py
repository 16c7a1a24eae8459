"""A lineup's games, summed up by deal."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from twelve.agents.notes import Counts, total
from twelve.agents.specs.spec import AgentSpec
from twelve.envs.jit.compiled import Array
from twelve.evaluation.results.deals import PlayedGames
from twelve.evaluation.results.lineups import Lineup


class ByDeal(NamedTuple):
    """All that tables need of a lineup's games."""

    rewards: Array  # [deal, place] -> the mean win reward over the rotations
    counts: Array  # [deal] -> the games truncated, with a shared win and won by nobody, and turns
    scores: Array  # [deal, rotation, place]
    noted: Array  # [deal] -> None, or each place's totals of what its agent has noted

    @classmethod
    def of(cls, played: PlayedGames) -> "ByDeal":
        winners, truncated = np.count_nonzero(played.rewards, axis=2), played.truncated
        by_game = truncated, winners > 1, (winners == 0) & ~truncated, played.turns
        counts = np.stack([each.sum(axis=1) for each in by_game], axis=1)
        noted, players = np.full(len(counts), None), played.seats.shape[1]
        for deal in {game // players for game in played.notes}:
            noted[deal] = [
                total(
                    note
                    for game, seat in enumerate(seats, deal * players)
                    for note in played.notes.get(game, ())
                    if note["seat"] == seat
                )
                for seats in played.seats[deal].T.tolist()
            ]
        return cls(played.rewards.mean(axis=1), counts, played.scores, noted)

    def total_at(self, places: Iterable[int]) -> Counts:
        """Of what the agents in those places have noted."""
        deals = [*filter(None, self.noted)]
        return total(deal[place] for place in places for deal in deals)


def total_of(specs: Collection[AgentSpec], played: Mapping[Lineup, ByDeal]) -> Counts:
    """Of what these agents have noted, in whichever places."""
    return total(
        deals.total_at(place for place, spec in enumerate(lineup.specs) if spec in specs)
        for lineup, deals in played.items()
    )


class Tally:
    """A lineup's deals as they come in."""

    def __init__(self) -> None:
        self.deals, self._parts = 0, list[ByDeal]()

    def add(self, played: PlayedGames) -> None:
        self._parts.append(ByDeal.of(played))
        self.deals += len(played.seeds)

    def first(self, deals: int) -> ByDeal:
        self._parts = [whole := ByDeal(*map(np.concatenate, zip(*self._parts, strict=True)))]
        return ByDeal(*(each[:deals] for each in whole))
