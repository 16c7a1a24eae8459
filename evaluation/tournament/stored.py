"""Reads a finished tournament's folder, and sums up the games of each lineup.

A lineup is the agents of one game. Here it is written as a mix, which is a tuple of the agents'
indices, and a place is a position in that tuple. A deal is one shuffle, played once in each
rotation of the seats. An agent "in a field" has one seat, while one other agent, the field, has all
the rest. The option `sees` sets how much hidden information each place is shown.

A win reward is 1 for a win and 0 for a loss, and players who tie on points share the 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from twelve.agents.notes import Counts, total
from twelve.envs.jit.compiled import Array
from twelve.evaluation.replays import Replay, replays_of
from twelve.evaluation.results.deals import deals_in
from twelve.evaluation.results.provenance import Provenance
from twelve.evaluation.results.rows import NOTES_COLUMN, games_from_rows
from twelve.evaluation.results.store import Store, agent_key
from twelve.evaluation.statistics.deviation_ratings import Mix
from twelve.evaluation.tallies import ByDeal
from twelve.evaluation.tournament.config import TournamentConfig, mix_in_field
from twelve.support.errors import TwelveError, unknown
from twelve.support.files import user_path
from twelve.support.schema import validated


@dataclass(frozen=True)
class LineupResult:
    """The summed-up games of one lineup.

    Attributes:
        provenance: The description in its files' metadata, which includes the agents' names.
        rewards: Each place's mean win reward in each deal. Shape (places, deals).
        truncated: How many games `max_turns` cut off.
        shared_wins: How many games had several winners.
        no_winner: How many games finished with no winner.
        agent_counts: For each place, the totals of its agent's own counters, such as a chat model's
            calls.
    """

    provenance: Provenance
    rewards: Array
    truncated: int
    shared_wins: int
    no_winner: int
    agent_counts: list[Counts]

    @property
    def games(self) -> int:
        """The number of games. A deal has as many as there are places."""
        return self.rewards.size


class StoredTournament:
    """The stored games of the latest tournament that finished in a folder.

    The folder may also hold games from other configs, which are ignored. The public class
    `twelve.Standings` wraps this one, and describes the attributes that are not listed here.

    Attributes:
        env_version: The version of the game's rules under which it was played.
        setups: The game with its options, for each player count.
        game: The `Game` object for Labors or Brothers.
        is_mixed: Whether every combination of the agents played, and not only those in fields.
        is_symmetric: Whether all places have the same `sees`, at every player count.
        results: The result of each lineup.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = user_path(folder)
        self._store = Store(self.folder, "tournament")
        manifest = self._store.manifest
        if not manifest:
            raise TwelveError(f"{folder} holds no tournament")
        self.config = validated(TournamentConfig, manifest["config"], self.folder)
        self.agents: list[str] = manifest["agents"]
        self.groups: dict[str, list[str]] = manifest["groups"]
        self.identities: dict[str, str] = manifest["identities"]
        self.trained_at: dict[str, str] = manifest["trained_at"]
        self.env_version = manifest["env_version"]
        self.setups = {setup.players: setup for setup in self.config.setups()}
        self.game = next(iter(self.setups.values())).game
        self.is_mixed = self.config.lineups == "mixed"
        self.is_symmetric = all(setup.is_symmetric for setup in self.setups.values())
        self.results: dict[Mix, LineupResult] = {}
        for setup in self.setups.values():
            for mix in self.config.mixes(len(self.agents), setup):
                self.results[mix] = self._sum_up(self._provenance(mix))

    def _provenance(self, mix: Mix) -> Provenance:
        players = len(mix)
        names = tuple(self.agents[index] for index in mix)
        return Provenance(
            setup=self.setups[players].description | {"env_version": self.env_version},
            seed=self.config.seed,
            record=self.config.record,
            names=names,
            identities=tuple(self.identities.get(agent_key(name, players)) for name in names),
            is_shuffled=self.is_mixed,
        )

    def _rows(self, provenance: Provenance) -> Iterator[pa.Table]:
        """Yield a lineup's stored rows, one file at a time. Raise if any deals are missing."""
        deals = deals_in(self.config.games, len(provenance.names))
        parts = self._store.stored_deals(provenance, deals)
        for part in parts:
            yield self._store.rows(provenance, part)
        if sum(len(part.deals) for part in parts) < deals:
            raise TwelveError(
                f"the tournament in {self.folder} is unfinished; run it again to resume"
            )

    def _sum_up(self, provenance: Provenance) -> LineupResult:
        players = len(provenance.names)
        parts = [ByDeal.of(games_from_rows(rows, players)) for rows in self._rows(provenance)]
        agent_counts = []
        for place in range(players):
            agent_counts.append(total(part.counts_at([place]) for part in parts))
        return LineupResult(
            provenance=provenance,
            rewards=np.concatenate([part.rewards for part in parts]).T,
            truncated=sum(int(part.truncated.sum()) for part in parts),
            shared_wins=sum(int(part.shared_wins.sum()) for part in parts),
            no_winner=sum(int(part.no_winner.sum()) for part in parts),
            agent_counts=agent_counts,
        )

    def require_symmetry(self, figures: str) -> None:
        """Raise `TwelveError` unless all places have the same `sees`.

        `figures` names, for the message, the statistics that need this, such as "payoffs".
        """
        if not self.is_symmetric:
            raise TwelveError(
                f"{figures} pool an agent's seats, which see differently under this tournament's "
                "option sees; see leaderboard() or cross_play()"
            )

    def player_count(self, players: int | None) -> int:
        """Return `players` if the tournament has that count, or its first count for None."""
        if players is None:
            return next(iter(self.setups))
        if players not in self.setups:
            raise unknown("player count", players, self.setups)
        return players

    def find_in_field(self, players: int, agent: str, field: str) -> tuple[LineupResult, int]:
        """Return the result of the lineup that has `agent` in this field, and the agent's place."""
        for name in (agent, field):
            if name not in self.agents:
                raise unknown("agent", name, self.agents)
        agent_index = self.agents.index(agent)
        mix = mix_in_field(agent_index, self.agents.index(field), players)
        if mix not in self.results:  # Mixed and two-player lineups are played in sorted order only.
            mix = tuple(sorted(mix))
        return self.results[mix], mix.index(agent_index)

    def agent_rewards(self, players: int, agent: str, field: str) -> Array:
        """Return the mean win reward of `agent` in this field, in each deal."""
        result, place = self.find_in_field(players, agent, field)
        return _rounded(result.rewards[place])

    def field_rewards(self, players: int, agent: str, field: str) -> Array:
        """Return the mean win reward of the field's seats when `agent` is in it, in each deal."""
        result, place = self.find_in_field(players, agent, field)
        return _rounded(np.delete(result.rewards, place, axis=0).mean(axis=0))

    def payoffs(self, players: int) -> dict[Mix, Array]:
        """Return each lineup's win rewards, with shape (places, deals).

        If an agent has several places, each of them gets the mean over those places.
        """
        self.require_symmetry("payoffs")
        payoffs = {}
        for mix, result in self.results.items():
            if len(mix) == players:
                by_place = [result.rewards[np.equal(mix, agent)].mean(axis=0) for agent in mix]
                payoffs[mix] = np.array(by_place)
        return payoffs

    def _provenance_by_player_count(self) -> list[Provenance]:
        return [self.results[mix].provenance for mix in sorted(self.results, key=len)]

    def games(self) -> pd.DataFrame:
        """Return the stored rows of all lineups, without notes such as chat models' answers."""
        tables = []
        for provenance in self._provenance_by_player_count():
            for rows in self._rows(provenance):
                has_notes = NOTES_COLUMN in rows.column_names
                tables.append(rows.drop_columns([NOTES_COLUMN]) if has_notes else rows)
        # `promote_options` fills `score` with nulls for release 0.1.0's files, which lack it.
        games: pd.DataFrame = pa.concat_tables(tables, promote_options="default").to_pandas()
        return games

    def replays(self) -> Iterator[Replay]:
        """Yield a replay of each game."""
        if not self.config.record:
            raise TwelveError("this tournament kept no actions; run it with `record: true`")
        self.game.check_version(self.env_version, f"the tournament in {self.folder}")
        for provenance in self._provenance_by_player_count():
            setup = self.setups[len(provenance.names)]
            for rows in self._rows(provenance):
                played = games_from_rows(rows, setup.players)
                yield from replays_of(setup, played, provenance.names, provenance.identities)


def _rounded(rewards: Array) -> Array:
    """Round to single precision, with which the published tables were computed."""
    return rewards.astype(np.float32).astype(float)
