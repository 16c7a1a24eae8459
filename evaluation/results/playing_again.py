"""Checks that an agent still plays as it did, by playing some of its stored games again.

Games are stored in chunks, each with some deals (shuffles) between one lineup of agents. The new
play of a game is compared with the stored one by a checksum of its actions.
"""

import zlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

from twelve.agents.base import Agent
from twelve.agents.specs.spec import AgentSpec
from twelve.evaluation.results.chunks import Chunk
from twelve.evaluation.results.deals import PlayedGames, deals_in
from twelve.evaluation.results.lineups import Lineup

GAMES_PLAYED_AGAIN = 128
_SHORT_MATCH_SEED = 0x73686F7274  # Stored checksums depend on it, so it must never change.


def action_checksums(played: PlayedGames) -> list[int]:
    """Return a checksum of each recorded game's actions."""
    assert played.actions is not None
    return [zlib.crc32(actions) for actions in played.actions]


def outcome_checksums(played: PlayedGames) -> list[int]:
    """Return a checksum of each game's winners and length, for files without actions."""
    players = played.rewards.shape[-1]
    winners = (played.rewards > 0).reshape(-1, players).tolist()
    outcomes = zip(winners, played.turns.ravel().tolist(), strict=True)
    return [zlib.crc32(repr(outcome).encode()) for outcome in outcomes]


class StoredGames(NamedTuple):
    """A chunk of games that was played earlier.

    Attributes:
        chunk: The agents and deals.
        checksums: One checksum for each game, as it went then.
        checksums_of: The function that computed them.
    """

    chunk: Chunk
    checksums: list[int]
    checksums_of: Callable[[PlayedGames], list[int]] = action_checksums

    def first_difference(self, agents: dict[AgentSpec, Agent], games: int) -> int | None:
        """Let `agents` play the first `games` again, and return the first deal that differs."""
        players = self.chunk.lineup.setup.players
        deals = self.chunk.deals[: deals_in(games, players)]
        played = self.chunk._replace(deals=deals, record=True).play_with(agents)
        for game, checksum in enumerate(self.checksums_of(played)):
            if checksum != self.checksums[game]:
                return deals[game // players]
        return None


def play_again(stored: Iterable[StoredGames]) -> str | None:
    """Play the first `GAMES_PLAYED_AGAIN` of these games again, and describe any difference."""
    remaining = GAMES_PLAYED_AGAIN
    repeater = _Repeater()
    for games in stored:
        deal = repeater.first_difference(games, remaining)
        if deal is not None:
            names = ", ".join(spec.name for spec in games.chunk.lineup.specs)
            return f"deal {deal} between {names} now goes differently"
        remaining -= len(games.checksums)
        if remaining <= 0:
            break
    return None


class _Repeater:
    """Plays stored chunks again, in each of the ways in which they may first have been played.

    Workers play each chunk with fresh copies of the agents. Without workers, the user's own objects
    play one chunk after another and keep their state. A file does not say which it was, so this
    class tries both fresh copies and one set of copies that it keeps from chunk to chunk. A chunk
    passes if either reproduces it.
    """

    def __init__(self) -> None:
        self._agents: dict[AgentSpec, Agent] = {}
        self._next_deal: dict[Lineup, int] = {}

    def first_difference(self, games: StoredGames, wanted: int) -> int | None:
        """Return the first deal that differs, or None if the first `wanted` games repeat."""
        size = len(games.checksums)
        # The cheapest try plays only the wanted games. It fails for an agent that shares one random
        # generator among a chunk's games, since its draws then depend on how many games are played
        # at once.
        if wanted < size and games.first_difference(_copies(games.chunk), wanted) is None:
            return None
        # Next, play the whole chunk with the copies that played the earlier chunks.
        self._agents = _copies(games.chunk) | self._agents
        self._catch_up(games.chunk)
        if games.first_difference(self._agents, size) is None:
            return None
        # Lastly, play it with fresh copies.
        self._agents |= _copies(games.chunk)
        return games.first_difference(self._agents, size)

    def _catch_up(self, chunk: Chunk) -> None:
        """Let the kept copies play the deals skipped before this chunk, if those are few.

        The copies then have the state that the agents had when they first played the chunk.
        """
        gap = range(self._next_deal.get(chunk.lineup, 0), chunk.deals.start)
        if 0 < len(gap) * chunk.lineup.setup.players <= GAMES_PLAYED_AGAIN:
            chunk._replace(deals=gap).play_with(self._agents)
        self._next_deal[chunk.lineup] = chunk.deals.stop


def _copies(chunk: Chunk) -> dict[AgentSpec, Agent]:
    return {spec: spec.copy() for spec in set(chunk.lineup.specs)}


def short_match(spec: AgentSpec) -> str:
    """Play the agent against `greedy` on fixed deals, and return the games' checksums as text.

    These games are used to detect a change in an agent whose own games are not stored, or cannot be
    played again.
    """
    players = spec.setup.players
    lineup = Lineup.of(spec, [AgentSpec("greedy", spec.setup)])
    deals = range(deals_in(GAMES_PLAYED_AGAIN, players))
    chunk_size = deals_in(spec.agent.games_at_once or GAMES_PLAYED_AGAIN, players)
    checksums = []
    for start in deals[::chunk_size]:
        chunk = Chunk(lineup, _SHORT_MATCH_SEED, deals[start : start + chunk_size], record=True)
        checksums += action_checksums(chunk.play())
    return " ".join(f"{checksum:08x}" for checksum in checksums)
