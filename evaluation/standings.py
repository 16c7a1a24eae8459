"""A tournament's folder, read back as tables."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from twelve.envs.jit.compiled import Array
from twelve.envs.options import tables_in_words
from twelve.evaluation.entrants import TournamentConfig, seat_key
from twelve.evaluation.ratings import estimate_ratings
from twelve.evaluation.replays import Replay
from twelve.evaluation.statistics import interquartile_win_rate, paired_difference, win_rate
from twelve.support.errors import TwelveError, unknown
from twelve.support.files import read_json, user_path
from twelve.support.folders import manifest_name
from twelve.support.schema import validated

TOURNAMENT_VERSION = 1
GAMES_FOLDER = "games"
_CHUNK_NAME = re.compile(r"\d+p-\d+-\d+-\d+\.parquet")
_COUNTS = ["games", "truncated", "shared_wins", "no_winner"]
_NEEDED = ["players", "focal", "field", "deal", "reward", "winners", "truncated"]


def pairings(agents: int, players: int) -> list[tuple[int, int]]:
    """(focal, field). With two players, a pair and its mirror are the same games."""
    return [(a, b) for a, b in product(range(agents), repeat=2) if players > 2 or a <= b]


def _read_chunk(file: Path, columns: list[str] | None = None) -> pa.Table:
    # Python opens the file, since pyarrow would take a path such as `cup-10:30` for a URI.
    try:
        content = file.read_bytes()
    except OSError as error:
        raise TwelveError(f"cannot read {file}: {error.strerror}") from error
    try:
        return pq.ParquetFile(pa.BufferReader(content)).read(columns, use_threads=False)
    except (pa.ArrowInvalid, OSError) as error:  # of the content alone, which is in memory
        raise TwelveError(f"{file} is damaged; delete it and run the tournament again") from error


class Standings:
    """In each pairing a focal agent takes one seat and a field agent takes all the others.

    Every pairing plays the same deals, so differences are paired and intervals are over deals.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = user_path(folder)
        manifest = read_json(
            self.folder / manifest_name("tournament"), "twelve-tournament", TOURNAMENT_VERSION
        )
        self.config = validated(TournamentConfig, manifest["config"], self.folder)
        self.agents: list[str] = manifest["agents"]
        self.groups: dict[str, list[str]] = manifest["groups"]
        # By "name at players". The first release kept neither.
        self.identities: dict[str, str] = manifest.get("identities", {})
        self.trained_at: dict[str, str] = manifest.get("trained_at", {})
        self._env_version = manifest["env_version"]
        self._setups = {setup.players: setup for setup in self.config.setups()}
        self._game = next(iter(self._setups.values())).game
        # (players, focal, field) -> mean reward by deal, of the focal seat and of a field seat
        self._by_deal: dict[tuple[int, str, str], Array] = {}
        self._counts: dict[tuple[int, str, str], Array] = defaultdict(lambda: np.zeros(4, np.int64))
        for players in self._setups:
            for first, second in pairings(len(self.agents), players):
                shape = (2, -(-self.config.games // players))
                self._by_deal[players, self.agents[first], self.agents[second]] = np.full(
                    shape, np.nan, np.float32
                )
        for file in self._chunk_files():
            table = _read_chunk(file, _NEEDED)
            try:
                self._count(table)
            except (LookupError, ValueError) as error:
                raise TwelveError(
                    f"{file} holds other games than this tournament's; move it out of the folder"
                ) from error
        if any(np.isnan(rewards).any() for rewards in self._by_deal.values()):
            raise TwelveError(f"the tournament in {folder} is unfinished; run it again to resume")

    def _chunk_files(self) -> list[Path]:
        """Other files may lie among them, such as a user's own exports."""
        games = self.folder / GAMES_FOLDER
        try:
            return sorted(file for file in games.iterdir() if _CHUNK_NAME.fullmatch(file.name))
        except FileNotFoundError:
            return []
        except OSError as error:
            raise TwelveError(f"cannot read {games}: {error.strerror}") from error

    def _count(self, table: pa.Table) -> None:
        key = players, _, _ = tuple(table[name][0].as_py() for name in _NEEDED[:3])
        deals, rewards, winners, truncated = (
            table[name].to_numpy().reshape(-1, players, players) for name in _NEEDED[3:]
        )
        self._by_deal[key][:, deals[:, 0, 0]] = (
            rewards[..., 0].mean(axis=1),
            rewards[..., 1:].mean(axis=(1, 2)),
        )
        winners, truncated = winners[..., 0], truncated[..., 0]
        self._counts[key] += [
            winners.size,
            truncated.sum(),
            (winners > 1).sum(),
            ((winners == 0) & ~truncated).sum(),
        ]

    def _rewards(self, players: int | None, focal: str, field: str) -> Array:
        players = next(iter(self._setups)) if players is None else players
        if players not in self._setups:
            raise unknown("player count", players, self._setups)
        for name in {focal, field} - {*self.agents}:
            raise unknown("agent", name, self.agents)
        if (players, focal, field) in self._by_deal:
            return self._by_deal[players, focal, field].astype(float)
        return self._by_deal[players, field, focal][::-1].astype(float)

    def games(self) -> pd.DataFrame:
        """One row for each seat of each game."""
        chunks = map(_read_chunk, self._chunk_files())  # the first release's have no `score`
        games: pd.DataFrame = pa.concat_tables(chunks, promote_options="default").to_pandas()
        return games

    def leaderboard(self, players: int | None = None, field: str | None = None) -> pd.DataFrame:
        """Win rates in one field, and each agent's paired gain over the field's own rate."""
        field = field or self.config.field
        par = self._rewards(players, field, field)[0]
        rows = {}
        for agent in self.agents:
            own = self._rewards(players, agent, field)[0]
            gain = (0.0, 0.0, 0.0) if agent == field else paired_difference(own, par)
            rows[agent] = (*win_rate(own), *gain)
        columns = ["win_rate", "low", "high", "gain", "gain_low", "gain_high"]
        table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
        return table.sort_values("win_rate", ascending=False, kind="stable")

    def cross_play(self, players: int | None = None) -> pd.DataFrame:
        """The row's win rate in a field of the column."""
        rates = [[self._rewards(players, a, b)[0].mean() for b in self.agents] for a in self.agents]
        return pd.DataFrame(rates, self.agents, self.agents)

    def help_matrix(self, players: int | None = None) -> pd.DataFrame:
        """How much more a field of the column wins when the row takes one of its seats."""
        rates = np.array(
            [[self._rewards(players, a, b)[1].mean() for b in self.agents] for a in self.agents]
        )
        return pd.DataFrame(rates - rates.diagonal(), self.agents, self.agents)

    def outcomes(self) -> pd.DataFrame:
        """For each pairing, the games that did not end with one winner."""
        index = pd.MultiIndex.from_tuples(list(self._counts), names=_NEEDED[:3])
        return pd.DataFrame(list(self._counts.values()), index, _COUNTS)

    def ratings(self) -> pd.DataFrame:
        """One fit over all player counts: a seat wins in proportion to its agent's strength."""
        if not self._game.is_zero_sum:
            raise TwelveError(
                f"{self._game.name} is not zero-sum, so it has no ratings; see leaderboard()"
            )
        deals = max(rewards.shape[1] for rewards in self._by_deal.values())
        wins = np.zeros((len(self.agents), len(self.agents), deals), np.float32)
        for (players, focal, field), rewards in self._by_deal.items():
            if focal != field:
                pair = self.agents.index(focal), self.agents.index(field)
                wins[pair, pair[::-1], : rewards.shape[1]] += players * rewards
        # In one deal: every game as the focal agent, and a seat's share of each as the field.
        most_wins = sum(
            players + (players / (players - 1) if players > 2 else 0) for players in self._setups
        )
        estimates = estimate_ratings(wins, most_wins, self.config.games)
        table = pd.DataFrame(estimates, self.agents, ["rating", "low", "high"])
        return table.sort_values("rating", ascending=False, kind="stable")

    def aggregates(self, players: int | None = None) -> pd.DataFrame:
        """For each group of training seeds, the interquartile mean of their win rates."""
        rows = {}
        for group, names in self.groups.items():
            by_seed = np.array(
                [self._rewards(players, name, self.config.field)[0] for name in names]
            )
            rows[group] = (len(names), *interquartile_win_rate(by_seed))
        return pd.DataFrame.from_dict(rows, orient="index", columns=["seeds", "iqm", "low", "high"])

    def replays(self) -> Iterator[Replay]:
        if not self.config.record:
            raise TwelveError("this tournament kept no actions; run it with `record: true`")
        self._game.check_version(self._env_version, f"the tournament in {self.folder}")
        for table in map(_read_chunk, self._chunk_files()):
            for row in table.filter(table["is_focal"]).to_pylist():
                agents = [
                    row["focal" if seat == row["seat"] else "field"]
                    for seat in range(row["players"])
                ]
                setup, actions = self._setups[row["players"]], list(row["actions"])
                identities = [self.identities.get(seat_key(a, setup.players)) for a in agents]
                yield Replay(setup, row["seed"], actions, agents, identities)

    def _table_name(self, *counts: int) -> str:
        return tables_in_words([self._setups[count] for count in counts], self._env_version)

    def __str__(self) -> str:
        sections, every_table = {}, f"{self._table_name(*self._setups)}:"
        if self._game.is_zero_sum and len(self.agents) > 1:
            sections[f"{every_table} ratings on the Elo scale, with 95% intervals"] = (
                self.ratings().round().astype(int)
            )
        for players in self._setups:
            table = f"{self._table_name(players)}:"
            sections[f"{table} win rate in a field of {self.config.field}, with 95% intervals"] = (
                self.leaderboard(players)
            )
            sections[f"{table} cross-play, the row's win rate in a field of the column"] = (
                self._numbered(self.cross_play(players))
            )
            if not self._game.is_zero_sum:
                sections[f"{table} what the row's presence adds to the column's win rate"] = (
                    self._numbered(self.help_matrix(players))
                )
            if self.groups:
                sections[f"{table} interquartile mean over training seeds"] = self.aggregates(
                    players
                )
        sections[f"{every_table} games that did not end with one winner"] = (
            self.outcomes().groupby("players").sum()
        )
        texts = [
            f"{title}\n{frame.to_string(float_format='{:.3f}'.format)}"
            for title, frame in sections.items()
        ]
        notes = [f"{key} players was trained at {home}." for key, home in self.trained_at.items()]
        return "\n\n".join([*texts, "\n".join(notes)]).rstrip()

    def _numbered(self, matrix: pd.DataFrame) -> pd.DataFrame:
        """Run folders have long names, so the columns refer to the rows by number."""
        numbers = range(1, len(matrix) + 1)
        return matrix.set_axis(numbers, axis=1).set_axis(
            [f"{n} {name}" for n, name in zip(numbers, self.agents, strict=True)]
        )
