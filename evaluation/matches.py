"""Matches: every deal is played once in each rotation of the seats."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from twelve.agents.arena.runner import Tables
from twelve.agents.arena.seating import fill_seats
from twelve.agents.base import Agent
from twelve.agents.loading import AgentLike, agent_for
from twelve.agents.neural.policy import one_blas_thread
from twelve.agents.search import SearchAgent
from twelve.envs.core.chance import checked_seed, derived_seeds
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.evaluation.replays import Replay
from twelve.evaluation.statistics import Estimate, paired_difference, win_rate
from twelve.support.errors import whole_number

MAX_GAMES = 10**8
_GAMES_AT_ONCE, _SEARCH_GAMES_AT_ONCE = 2048, 8
# Deals for evaluation come from a different range of indices than a batch's or a VecEnv's games.
_FIRST_DEAL_INDEX = 2**40


@dataclass(frozen=True)
class Played:
    """Arrays by [deal, rotation]. In rotation r, the lineup's place p sits in seat p + r."""

    seeds: Array
    rewards: Array  # and by place in the lineup
    turns: Array
    truncated: Array
    actions: list[list[int]] | None  # by game, if they were recorded


def play_deals(
    setup: Setup, lineup: Sequence[Agent], seed: int, deals: range, record: bool = False
) -> Played:
    """The result depends on nothing but the arguments, so any worker may play any deals."""
    players, shape = setup.players, (len(deals), setup.players)
    agents = list({id(agent): agent for agent in lineup}.values())
    tables = Tables(setup, len(deals) * players, agents, record)
    rows = np.arange(len(tables.games))
    rotations = rows % players
    base = checked_seed(seed)
    tables.seeds[:] = derived_seeds(base, _FIRST_DEAL_INDEX + np.array(deals)).repeat(players)
    for place, agent in enumerate(lineup):
        tables.seated[rows, (place + rotations) % players] = [*map(id, agents)].index(id(agent))
    tables.deal(rows, luck=tables.seeds + rotations.astype(np.uint64))
    with one_blas_thread():
        tables.play(rows)
    rewards = [tables.earned((place + rotations) % players) for place in range(players)]
    return Played(
        tables.seeds.reshape(shape),
        np.stack(rewards, axis=1).reshape(*shape, players),
        tables.games["turn"].reshape(shape).copy(),
        (tables.games["status"] == Status.TRUNCATED).reshape(shape),
        [tables.journal.actions(row) for row in rows.tolist()] if record else None,
    )


def deal_chunks(games: int, lineup: Sequence[Agent]) -> Iterator[range]:
    """Enough deals for `games` games, rounded up to whole rotations."""
    is_slow = any(isinstance(agent, SearchAgent) for agent in lineup)
    at_once = _SEARCH_GAMES_AT_ONCE if is_slow else _GAMES_AT_ONCE
    deals, step = -(-games // len(lineup)), max(at_once // len(lineup), 1)
    return (range(first, min(first + step, deals)) for first in range(0, deals, step))


@dataclass(frozen=True)
class Match:
    names: list[str]
    by_deal: Array  # [deal, named agent] -> mean win reward over rotations and seats
    games: int
    truncated: int
    shared_wins: int
    no_winner: int  # finished, and nobody won
    mean_turns: float

    def win_rate(self, index: int = 0) -> Estimate:
        return win_rate(self.by_deal[:, index])

    def gain_over(self, other: "Match") -> Estimate:
        """The first agents' paired difference, when both matches had the same seed and field."""
        return paired_difference(self.by_deal[:, 0], other.by_deal[:, 0])

    def to_json(self) -> dict[str, Any]:
        counts = ("games", "truncated", "shared_wins", "no_winner", "mean_turns")
        results = [
            {
                "agent": name,
                **dict(zip(("win_rate", "low", "high"), self.win_rate(index), strict=True)),
            }
            for index, name in enumerate(self.names)
        ]
        return {**{key: getattr(self, key) for key in counts}, "results": results}


def evaluate(
    game: str,
    agent: AgentLike,
    *opponents: AgentLike,
    games: int = 1000,
    seed: int = 0,
    on_replay: Callable[[Replay], object] | None = None,
    show_progress: bool = False,
    **options: Any,
) -> Match:
    """Seat `agent` once, fill the other seats from `opponents` in order, and count wins.

    `on_replay` is called with each game. `options` are those of the game, such as `players`.
    """
    setup = Setup(game, **options)
    named = [agent_for(source, setup) for source in (agent, *opponents)]
    owners = np.array([0, *(1 + fill_seats(len(opponents), setup.players - 1))])
    lineup = [named[owner] for owner in owners]
    by_deal, counts = [], np.zeros(5, np.int64)
    games = whole_number("games", games, 1, MAX_GAMES)
    chunks = list(deal_chunks(games, lineup))
    for deals in tqdm(chunks, "playing", unit="chunk", delay=2, disable=not show_progress):
        played = play_deals(setup, lineup, seed, deals, record=on_replay is not None)
        means = [
            played.rewards[..., owners == index].mean(axis=(1, 2)) for index in range(len(named))
        ]
        by_deal.append(np.stack(means, axis=1))
        winners = np.count_nonzero(played.rewards, axis=2)
        no_winner = (winners == 0) & ~played.truncated
        counts += [
            winners.size,
            *map(np.sum, (played.truncated, winners > 1, no_winner, played.turns)),
        ]
        if on_replay is not None:
            for row, actions in enumerate(played.actions or ()):
                seats = [lineup[(seat - row) % setup.players].name for seat in range(setup.players)]
                on_replay(Replay(setup, int(played.seeds.flat[row]), actions, seats))
    total, truncated, shared, unwon, turns = counts.tolist()
    names = [each.name for each in named]
    return Match(names, np.concatenate(by_deal), total, truncated, shared, unwon, turns / total)
