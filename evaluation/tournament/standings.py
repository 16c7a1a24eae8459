"""A tournament's folder, read back as tables."""

import json
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from twelve.agents.notes import Counts, total
from twelve.envs.jit.compiled import Array
from twelve.envs.options import tables_in_words
from twelve.evaluation.comparisons import COLUMNS, compare
from twelve.evaluation.replays import Replay, replays_of
from twelve.evaluation.results.deals import deals_in
from twelve.evaluation.results.labels import Label
from twelve.evaluation.results.rows import NOTES, played_in
from twelve.evaluation.results.store import Store, seat_key
from twelve.evaluation.statistics.deviation_ratings import (
    Mix,
    deviation_gains,
    deviation_ratings,
    ranks,
)
from twelve.evaluation.statistics.elo import estimate_ratings
from twelve.evaluation.statistics.intervals import (
    interquartile_win_rate,
    paired_difference,
    win_rate,
)
from twelve.evaluation.tallies import ByDeal
from twelve.evaluation.tournament.config import TournamentConfig
from twelve.support.errors import TwelveError, unknown
from twelve.support.files import user_path
from twelve.support.schema import validated

_COUNTS = ["games", "truncated", "shared_wins", "no_winner"]
_RESAMPLES = 200
_BLOCKS = 100  # of deals, which are resampled together so that more games cost no more


class Standings:
    """In a plain tournament, a focal agent takes one seat and a field agent all the others.

    Every lineup plays the same deals, so differences are paired and intervals are over deals.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = user_path(folder)
        self._store = Store(self.folder, "tournament")
        if not (manifest := self._store.manifest):
            raise TwelveError(f"{folder} holds no tournament")
        self.config = validated(TournamentConfig, manifest["config"], self.folder)
        self.agents: list[str] = manifest["agents"]
        self.groups: dict[str, list[str]] = manifest["groups"]
        # Both have keys such as "champion at 4".
        self.identities: dict[str, str] = manifest["identities"]
        self.trained_at: dict[str, str] = manifest["trained_at"]
        self._env_version = manifest["env_version"]
        self._setups = {setup.players: setup for setup in self.config.setups()}
        self._game = next(iter(self._setups.values())).game
        self._is_mixed = self.config.lineups == "mixed"
        self._by_deal: dict[Mix, Array] = {}  # [place, deal] -> mean win reward
        self._counts: dict[Mix, Array] = {}
        self._noted: dict[Mix, list[Counts]] = {}  # by place
        for players in self._setups:
            for mix in self.config.mixes(len(self.agents), players):
                self._count(mix)

    def _key(self, mix: Mix) -> Label:
        names = tuple(self.agents[number] for number in mix)
        return Label(
            setup=self._setups[len(mix)].description | {"env_version": self._env_version},
            seed=self.config.seed,
            record=self.config.record,
            names=names,
            identities=tuple(self.identities.get(seat_key(name, len(mix))) for name in names),
            is_shuffled=self._is_mixed,
        )

    def _tables(self, mix: Mix) -> Iterator[pa.Table]:
        key, deals = self._key(mix), deals_in(self.config.games, len(mix))
        pieces = self._store.pieces(key, deals)
        yield from (self._store.rows(key, piece) for piece in pieces)
        if sum(len(piece.deals) for piece in pieces) < deals:
            raise TwelveError(
                f"the tournament in {self.folder} is unfinished; run it again to resume"
            )

    def _count(self, mix: Mix) -> None:
        rewards, counts = [], np.zeros(len(_COUNTS), np.int64)
        noted: list[Counts] = [{} for _ in mix]
        for table in self._tables(mix):
            deals = ByDeal.of(played_in(table, len(mix)))
            noted = [total([each, deals.total_at([place])]) for place, each in enumerate(noted)]
            rewards.append(deals.rewards)
            counts += [deals.rewards.size, *deals.counts.sum(axis=0)[:-1]]
        self._by_deal[mix], self._counts[mix] = np.concatenate(rewards).T, counts
        self._noted[mix] = noted

    def _players(self, players: int | None) -> int:
        if players is not None and players not in self._setups:
            raise unknown("player count", players, self._setups)
        return players or next(iter(self._setups))

    def _place(self, players: int | None, focal: str, field: str) -> tuple[Mix, int]:
        """The lineup in which `focal` meets that field, and its place there."""
        for name in {focal, field} - {*self.agents}:
            raise unknown("agent", name, self.agents)
        mix = (
            own := self.agents.index(focal),
            *[self.agents.index(field)] * (self._players(players) - 1),
        )
        mix = mix if mix in self._by_deal else tuple(sorted(mix))
        return mix, mix.index(own)

    def _rewards(self, players: int | None, focal: str, field: str) -> Array:
        """By deal, the mean reward of the focal seat and of a seat of the field."""
        mix, place = self._place(players, focal, field)
        by_place = self._by_deal[mix]
        sides = by_place[place], np.delete(by_place, place, axis=0).mean(axis=0)
        return np.array(sides, np.float32).astype(float)  # as published tables were rounded

    def games(self) -> pd.DataFrame:
        """One row for each seat of each game. `analysis.transcripts` has the agents' notes."""
        tables = (
            each.drop_columns({NOTES} & {*each.column_names})
            for mix in sorted(self._by_deal, key=len)
            for each in self._tables(mix)
        )
        # The first release's have no `score`.
        games: pd.DataFrame = pa.concat_tables(tables, promote_options="default").to_pandas()
        return games

    def leaderboard(self, players: int | None = None, field: str | None = None) -> pd.DataFrame:
        """Win rates in one field, and each agent's paired gain over the field's own rate.

        What an agent has counted in those games follows, such as a chat model's replaced answers.
        """
        field = field or self.config.field
        par = self._rewards(players, field, field)[0]
        rows, noted = {}, {}
        for agent in self.agents:
            own = self._rewards(players, agent, field)[0]
            gain = (0.0, 0.0, 0.0) if agent == field else paired_difference(own, par)
            rows[agent] = (*win_rate(own), *gain)
            mix, place = self._place(players, agent, field)
            noted[agent] = self._noted[mix][place]
        columns = ["win_rate", "low", "high", "gain", "gain_low", "gain_high"]
        table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
        table = table.join(_counts_frame(noted))
        return table.sort_values("win_rate", ascending=False, kind="stable")

    def counts(self) -> pd.DataFrame:
        """What agents have counted in all their games, such as a chat model's calls."""
        noted: dict[str, Counts] = {}
        for mix, by_place in self._noted.items():
            for name, counts in zip(self._key(mix).names, by_place, strict=True):
                noted[name] = total([noted.get(name, {}), counts])
        return _counts_frame(noted)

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
        """For each lineup, the games that did not end with one winner."""
        keys = [(len(key.names), key.names[0], key.field) for key in map(self._key, self._counts)]
        index = pd.MultiIndex.from_tuples(keys, names=["players", "focal", "field"])
        return pd.DataFrame(list(self._counts.values()), index, _COUNTS)

    def _payoffs(self, players: int | None) -> dict[Mix, Array]:
        """By place and deal, with the places of one agent averaged."""
        return {
            mix: np.array([rewards[np.equal(mix, agent)].mean(axis=0) for agent in mix])
            for mix, rewards in self._by_deal.items()
            if len(mix) == self._players(players)
        }

    def payoffs(self, players: int | None = None) -> pd.DataFrame:
        """Each agent's win rate in each lineup that it has a seat in."""
        rates = {
            (", ".join(self._key(mix).names), self.agents[agent]): win_rate(
                rewards[mix.index(agent)]
            )
            for mix, rewards in self._payoffs(players).items()
            for agent in dict.fromkeys(mix)
        }
        index = pd.MultiIndex.from_tuples(list(rates), names=["lineup", "agent"])
        return pd.DataFrame(list(rates.values()), index, ["win_rate", "low", "high"])

    def ratings(self, players: int | None = None) -> pd.DataFrame:
        """With mixed lineups, deviation ratings at one player count, with the share of resampled
        deals in which each agent keeps its rank. Otherwise, Elo-scale ratings over all counts."""
        if self._is_mixed:
            table = self._deviation_ratings(players)
        elif self._game.is_zero_sum:
            table = self._elo_ratings([self._players(players)] if players else list(self._setups))
        else:
            raise TwelveError(
                f"{self._game.name} is not zero-sum, so its ratings need `lineups: mixed`; "
                "or see leaderboard()"
            )
        return table.sort_values("rating", ascending=False, kind="stable")

    def _deviation_ratings(self, players: int | None) -> pd.DataFrame:
        deals = deals_in(self.config.games, self._players(players))
        starts = np.unique(np.linspace(0, deals, _BLOCKS, endpoint=False, dtype=int))
        sizes, by_deal = np.diff(starts, append=deals), self._payoffs(players)
        sums = {mix: np.add.reduceat(each, starts, axis=1) for mix, each in by_deal.items()}
        gains = deviation_gains(sums, len(self.agents))
        draws = np.random.default_rng(0).multinomial(
            len(sizes), [1 / len(sizes)] * len(sizes), _RESAMPLES
        )
        ratings = deviation_ratings(gains.sum(axis=2) / deals)
        resampled = [ranks(deviation_ratings(gains @ each / (sizes @ each))) for each in draws]
        # One deal is always resampled as itself, which shows nothing.
        kept = np.mean(resampled == ranks(ratings), axis=0) if deals > 1 else np.nan
        columns = {"rating": ratings.round(8) + 0.0, "rank": ranks(ratings), "keeps_rank": kept}
        return pd.DataFrame(columns, self.agents)

    def _elo_ratings(self, counts: list[int]) -> pd.DataFrame:
        """One fit: a seat wins in proportion to its agent's strength."""
        deals = deals_in(self.config.games, min(counts))
        wins = np.zeros((len(self.agents), len(self.agents), deals), np.float32)
        for mix, rewards in self._by_deal.items():
            if (pair := mix[:2])[0] != pair[1] and len(mix) in counts:
                sides = np.array([rewards[0], rewards[1:].mean(axis=0)])
                wins[pair, pair[::-1], : rewards.shape[1]] += len(mix) * sides
        # In one deal: every game as the focal agent, and a seat's share of each as the field.
        most_wins = sum(n + (n / (n - 1) if n > 2 else 0) for n in counts)
        estimates = estimate_ratings(wins, most_wins, self.config.games)
        return pd.DataFrame(estimates, self.agents, ["rating", "low", "high"])

    def _runs(self, players: int | None, group: str) -> Array:
        return np.array(
            [self._rewards(players, run, self.config.field)[0] for run in self.groups[group]]
        )

    def aggregates(self, players: int | None = None) -> pd.DataFrame:
        """For each group of training seeds, the interquartile mean of their win rates."""
        rows = {
            group: (len(names), *interquartile_win_rate(self._runs(players, group)))
            for group, names in self.groups.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index", columns=["seeds", "iqm", "low", "high"])

    def comparisons(self, players: int | None = None) -> pd.DataFrame:
        """For each pair of groups, the first's difference from the second, and the verdict."""
        rows = [
            {"first": a, "second": b}
            | compare(self._runs(players, a), self._runs(players, b), (a, b)).to_row()
            for a, b in combinations(self.groups, 2)
        ]
        return pd.DataFrame(rows, columns=["first", "second", *COLUMNS]).set_index(
            ["first", "second"]
        )

    def replays(self) -> Iterator[Replay]:
        if not self.config.record:
            raise TwelveError("this tournament kept no actions; run it with `record: true`")
        self._game.check_version(self._env_version, f"the tournament in {self.folder}")
        for mix in sorted(self._by_deal, key=len):
            label, setup = self._key(mix), self._setups[len(mix)]
            for table in self._tables(mix):
                yield from replays_of(
                    setup, played_in(table, len(mix)), label.names, label.identities
                )

    def to_json(self) -> dict[str, Any]:
        """The table, the agents, and each printed table by its title."""
        tables = {
            title: json.loads(frame.reset_index().to_json(orient="records"))
            for title, frame in self._sections.items()
        }
        return {"config": self.config.model_dump(), "identities": self.identities, "tables": tables}

    def _table_name(self, *counts: int) -> str:
        return tables_in_words([self._setups[count] for count in counts], self._env_version)

    @cached_property
    def _sections(self) -> dict[str, pd.DataFrame]:
        sections, every_table = {}, f"{self._table_name(*self._setups)}:"
        if self._game.is_zero_sum and len(self.agents) > 1 and not self._is_mixed:
            sections[f"{every_table} ratings on the Elo scale, with 95% intervals"] = (
                self.ratings().round().astype(int)
            )
        for players in self._setups:
            table = f"{self._table_name(players)}:"
            if self._is_mixed:
                title = "deviation ratings, and how often a rank is kept when deals are resampled"
                sections[f"{table} {title}"] = self.ratings(players)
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
            if len(self.groups) > 1:
                sections[f"{table} differences between groups"] = self.comparisons(players)
        sections[f"{every_table} games that did not end with one winner"] = (
            self.outcomes().groupby("players").sum()
        )
        if not (counts := self.counts()).empty:
            sections[f"{every_table} the agents' counts over all their games"] = counts
        return sections

    def __str__(self) -> str:
        texts = [f"{title}\n{as_text(frame)}" for title, frame in self._sections.items()]
        notes = [f"{key} players was trained at {home}." for key, home in self.trained_at.items()]
        return "\n\n".join([*texts, "\n".join(notes)]).rstrip()

    def _numbered(self, matrix: pd.DataFrame) -> pd.DataFrame:
        """Run folders have long names, so the columns refer to the rows by number."""
        numbers = range(1, len(matrix) + 1)
        return matrix.set_axis(numbers, axis=1).set_axis(
            [f"{n} {name}" for n, name in zip(numbers, self.agents, strict=True)]
        )


def _counts_frame(noted: dict[str, Counts]) -> pd.DataFrame:
    rows = {name: counts for name, counts in noted.items() if counts}
    return pd.DataFrame(list(rows.values()), list(rows)).astype("Int64")


def as_text(table: pd.DataFrame) -> str:
    """With any verdicts below it, since they are too long for a column."""
    figures = table.drop(columns="verdict", errors="ignore")
    for name in figures.select_dtypes("Int64"):  # `na_rep` does not apply to these
        figures[name] = figures[name].astype("string").fillna("")
    verdicts = table["verdict"].dropna().tolist() if "verdict" in table else []
    return "\n".join([figures.to_string(float_format="{:.3f}".format, na_rep=""), *verdicts])
