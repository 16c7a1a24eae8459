"""`Standings`, which gives a tournament's results as data frames.

This class is the public interface. The computations are in the neighboring modules stored.py,
tables.py, ratings.py and report.py.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from twelve.envs.options import tables_in_words
from twelve.evaluation.replays import Replay
from twelve.evaluation.tournament import ratings, tables
from twelve.evaluation.tournament.report import Report
from twelve.evaluation.tournament.stored import StoredTournament
from twelve.support.errors import unknown
from twelve.support.tables import Table


class Standings:
    """The results in a tournament's folder. Printing it gives the whole report.

    An agent "in a field" has one seat, while one other agent, the field, has all the rest. A
    lineup is the agents of one game. Every lineup has played the same deals (shuffles), so
    differences are taken deal by deal. All intervals are 95% intervals, from `low` to `high`.

    Args:
        folder: The folder that `twelve.run_tournament` or `twelve tournament` has played into.

    Attributes:
        folder: That folder, as a path.
        config: The config of the latest tournament command that finished in the folder.
        agents: The agents' names.
        groups: The members of each group, which are the training seeds of one method.
        identities: A digest of each agent's code and weights. Its keys include the player count,
            as in "champion at 4".
        trained_at: Under the same keys, the game that an agent was trained on, if that had other
            players or rules.

    Raises:
        TwelveError: If the folder holds no tournament, or an unfinished or damaged one. Methods
            raise it for a player count or an agent that the tournament does not have.

    Example:
        >>> standings = twelve.Standings("results/cup")
        >>> print(standings.leaderboard(), standings.cross_play())
    """

    def __init__(self, folder: str | Path) -> None:
        self._tournament = StoredTournament(folder)
        self.folder = self._tournament.folder
        self.config = self._tournament.config
        self.agents = self._tournament.agents
        self.groups = self._tournament.groups
        self.identities = self._tournament.identities
        self.trained_at = self._tournament.trained_at

    def leaderboard(self, players: int | None = None, field: str | None = None) -> pd.DataFrame:
        """Rank the agents by their win rate in one field.

        Args:
            players: One of the tournament's player counts. The default is its first.
            field: The agent in all the other seats. The default is the config's `field`.

        Returns:
            A row for each agent, the best first, with `win_rate`, `low` and `high`. `gain`,
            `gain_low` and `gain_high` say how much more it won than the field's own agent did in
            the same seat. Further columns total the agents' own counters in these games, such as a
            chat model's calls.
        """
        players = self._tournament.player_count(players)
        return tables.leaderboard(self._tournament, players, field or self.config.field)

    def cross_play(self, players: int | None = None) -> pd.DataFrame:
        """Return every agent's win rate in a field of every agent.

        Args:
            players: One of the tournament's player counts. The default is its first.

        Returns:
            A square frame, with the win rate of the row's agent in a field of the column's.
        """
        return tables.cross_play(self._tournament, self._tournament.player_count(players))

    def help_matrix(self, players: int | None = None) -> pd.DataFrame:
        """Return how much each agent helps or harms the other players.

        Args:
            players: One of the tournament's player counts. The default is its first.

        Returns:
            A square frame. It says how much the win rate of the column's agent rises when the
            row's agent takes one seat, compared with games among only the column's agent.
        """
        return tables.help_matrix(self._tournament, self._tournament.player_count(players))

    def payoffs(self, players: int | None = None) -> pd.DataFrame:
        """Return each agent's win rate in each lineup that it is part of.

        Args:
            players: One of the tournament's player counts. The default is its first.

        Returns:
            A frame indexed by `lineup` and `agent`, with `win_rate`, `low` and `high`.

        Raises:
            TwelveError: If the option `sees` differs between seats.
        """
        return tables.payoffs(self._tournament, self._tournament.player_count(players))

    def ratings(self, players: int | None = None) -> pd.DataFrame:
        """Return one rating for each agent, with the best first.

        With `lineups: mixed`, these are deviation ratings. Such a rating is the win rate that a
        seat would gain by always playing as that agent while the others follow an equilibrium, and
        is at most 0. Otherwise they are on the Elo scale, from a Bradley-Terry fit with mean 0.

        Args:
            players: One of the tournament's player counts. By default, deviation ratings use its
                first and Elo ratings use all.

        Returns:
            Elo ratings have `rating`, `low` and `high`. Deviation ratings have `rating`, `rank`
            and `keeps_rank`, which is how often the rank stays when the deals are resampled.

        Raises:
            TwelveError: If the game is not zero-sum and the lineups were not mixed, or if the
                option `sees` differs between seats.
        """
        return ratings.ratings(self._tournament, players)

    def aggregates(self, players: int | None = None) -> pd.DataFrame:
        """Return the win rate of each group of training seeds, in the config's field.

        Args:
            players: One of the tournament's player counts. The default is its first.

        Returns:
            A row for each group, with its number of `seeds`, the interquartile mean of their win
            rates as `iqm`, and `low` and `high`.
        """
        return tables.aggregates(self._tournament, self._tournament.player_count(players))

    def comparisons(self, players: int | None = None) -> pd.DataFrame:
        """Compare each pair of groups of training seeds, in the config's field.

        Args:
            players: One of the tournament's player counts. The default is its first.

        Returns:
            A frame indexed by `first` and `second`. It has the first's `difference` from the
            second and its `probability_of_improvement`, each with an interval, and a `verdict`.
        """
        return tables.comparisons(self._tournament, self._tournament.player_count(players))

    def outcomes(self) -> pd.DataFrame:
        """Count the games of each lineup that did not end with exactly one winner.

        Returns:
            A frame indexed by `players`, the lineup's first agent as `focal` and the others as
            `field`. Its columns are `games`, `truncated`, `shared_wins` and `no_winner`.
        """
        return tables.outcomes(self._tournament)

    def counts(self) -> pd.DataFrame:
        """Return the totals of the agents' own counters, such as a chat model's calls.

        Returns:
            A row for each agent that has counted anything, and a column for each count.
        """
        return tables.agent_counts(self._tournament)

    def games(self) -> pd.DataFrame:
        """Return the stored games. For chat models' answers, use `twelve.analysis.transcripts`.

        Returns:
            A row for each seat of each game, with columns such as `deal`, `seat`, `agent`,
            `reward` and `turns`.
        """
        return self._tournament.games()

    def replays(self) -> Iterator[Replay]:
        """Go through the games as replays.

        Yields:
            A `Replay` of each game.

        Raises:
            TwelveError: If the tournament was played without `record: true`, or under another
                version of the game's rules.
        """
        yield from self._tournament.replays()

    def to_json(self) -> dict[str, Any]:
        """Return the report as `twelve tournament --json` prints it.

        Returns:
            A dict with `config`, `identities`, and under `tables` each table's rows by its title.
        """
        return self._report.to_json()

    def to_latex(self, players: int | None = None, labels: Mapping[str, str] | None = None) -> str:
        """Return the leaderboard as a LaTeX `tabular`, which needs the package booktabs.

        Args:
            players: One of the tournament's player counts. The default is its first.
            labels: What to call some of the agents, by their names in the tournament.

        Returns:
            A row for each agent, with its win rate and gain in the config's field, and then its
            win rate in a field of each agent.
        """
        return self._paper_table(players, labels or {}).to_latex()

    def to_markdown(
        self, players: int | None = None, labels: Mapping[str, str] | None = None
    ) -> str:
        """Return the table of `to_latex`, which has the same arguments, as Markdown."""
        return self._paper_table(players, labels or {}).to_markdown()

    def _paper_table(self, players: int | None, labels: Mapping[str, str]) -> Table:
        for name in labels:
            if name not in self.agents:
                raise unknown("agent to label:", name, self.agents)
        leaderboard = self.leaderboard(players).loc[:, "win_rate":"gain_high"]
        fields = list(leaderboard.index)
        cross_play = self.cross_play(players).loc[fields, fields].to_numpy().tolist()
        table = Table.of_frame(leaderboard.rename(index=labels))
        headings = [*table.headings, *(f"against {labels.get(name, name)}" for name in fields)]
        rows = [[*row, *rates] for row, rates in zip(table.rows, cross_play, strict=True)]
        tournament = self._tournament
        setup = tournament.setups[tournament.player_count(players)]
        field = labels.get(self.config.field, self.config.field)
        game = tables_in_words([setup], tournament.env_version)
        return Table(headings, rows, note=f"{game}; win rate and gain are against {field}")

    def __str__(self) -> str:
        return str(self._report)

    @cached_property
    def _report(self) -> Report:
        return Report(self._tournament)
