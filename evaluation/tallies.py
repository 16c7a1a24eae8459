"""Sums up played games by deal, which is all that win rates and their intervals need.

A lineup is the agents of one game, and a place is an index into it. A deal is one shuffle, which
the lineup plays once in each rotation of the seats.

A win reward is 1 for a win and 0 for a loss, and players who tie on points share the 1. Notes are
what an agent recorded at its decisions, and counts are the totals of the numbers in them.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from twelve.agents.notes import Counts, total
from twelve.agents.specs.spec import AgentSpec
from twelve.envs.jit.compiled import Array
from twelve.evaluation.results.deals import PlayedGames
from twelve.evaluation.results.lineups import Lineup


class ByDeal(NamedTuple):
    """A summary of one lineup's games. The first axis of every array is the deal.

    Attributes:
        rewards: Each place's mean win reward over the rotations. Shape (deals, places).
        scores: The final points in each game. Shape (deals, rotations, places).
        truncated: How many of the deal's games `max_turns` cut off.
        shared_wins: How many of them had several winners.
        no_winner: How many of them finished with no winner.
        turns: The sum of their turns.
        agent_counts: A list with the totals of what each place's agent counted in its notes, such
            as a chat model's calls. It is None for a deal without notes.
    """

    rewards: Array
    scores: Array
    truncated: Array
    shared_wins: Array
    no_winner: Array
    turns: Array
    agent_counts: Array

    @classmethod
    def of(cls, played: PlayedGames) -> "ByDeal":
        """Return the summary of some played deals."""
        deals, players = played.seeds.shape
        winners = np.count_nonzero(played.rewards, axis=2)
        agent_counts = np.full(deals, None)
        for deal in {game // players for game in played.notes}:
            agent_counts[deal] = [_counts_in_deal(played, deal, place) for place in range(players)]
        return cls(
            rewards=played.rewards.mean(axis=1),
            scores=played.scores,
            truncated=played.truncated.sum(axis=1),
            shared_wins=(winners > 1).sum(axis=1),
            no_winner=((winners == 0) & ~played.truncated).sum(axis=1),
            turns=played.turns.sum(axis=1),
            agent_counts=agent_counts,
        )

    def counts_at(self, places: Iterable[int]) -> Counts:
        """Return the totals of what the agents in these places counted, over all deals."""
        with_notes = [by_place for by_place in self.agent_counts if by_place is not None]
        return total(by_place[place] for place in places for by_place in with_notes)


def _counts_in_deal(played: PlayedGames, deal: int, place: int) -> Counts:
    players = played.seeds.shape[1]
    notes = []
    for rotation in range(players):
        seat = played.seats[deal, rotation, place]
        game_notes = played.notes.get(deal * players + rotation, ())
        notes += [note for note in game_notes if note["seat"] == seat]
    return total(notes)


def counts_of_agents(specs: Collection[AgentSpec], played: Mapping[Lineup, ByDeal]) -> Counts:
    """Return the totals of what these agents counted, in all the lineups that they played in."""
    by_lineup = []
    for lineup, by_deal in played.items():
        places = [place for place, spec in enumerate(lineup.specs) if spec in specs]
        by_lineup.append(by_deal.counts_at(places))
    return total(by_lineup)


class Tally:
    """Collects one lineup's deals as they are played.

    Attributes:
        deals: The number of deals so far.
    """

    def __init__(self) -> None:
        self.deals = 0
        self._parts: list[ByDeal] = []

    def add(self, played: PlayedGames) -> None:
        """Add the next deals."""
        self._parts.append(ByDeal.of(played))
        self.deals += len(played.seeds)

    def first(self, deals: int) -> ByDeal:
        """Return the summary of the first `deals` deals."""
        joined = ByDeal(*(np.concatenate(arrays) for arrays in zip(*self._parts, strict=True)))
        self._parts = [joined]  # The next call then has fewer parts to join.
        return ByDeal(*(array[:deals] for array in joined))
