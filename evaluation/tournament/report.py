"""The report that `twelve tournament` prints, which is a list of data frames with titles."""

import json
from typing import Any

import pandas as pd

from twelve.envs.options import tables_in_words
from twelve.evaluation.tournament import tables
from twelve.evaluation.tournament.ratings import ratings
from twelve.evaluation.tournament.stored import StoredTournament
from twelve.support.tables import Table


class Report:
    """Every table that suits a tournament, as text or as JSON."""

    def __init__(self, tournament: StoredTournament) -> None:
        self._tournament = tournament
        self._tables: dict[str, pd.DataFrame] = {}
        all_counts = list(tournament.setups)
        has_elo = (
            tournament.game.is_zero_sum and tournament.is_symmetric and not tournament.is_mixed
        )
        if has_elo and len(tournament.agents) > 1:
            elo_ratings = ratings(tournament, None).round().astype(int)
            self._add(all_counts, "ratings on the Elo scale, with 95% intervals", elo_ratings)
        for players in all_counts:
            for title, table in _tables_for(tournament, players).items():
                self._add([players], title, table)
        outcomes = tables.outcomes(tournament).groupby("players").sum()
        self._add(all_counts, "games that did not end with one winner", outcomes)
        agent_counts = tables.agent_counts(tournament)
        if not agent_counts.empty:
            self._add(all_counts, "the agents' counts over all their games", agent_counts)

    def _add(self, player_counts: list[int], title: str, table: pd.DataFrame) -> None:
        """Add a table, under a title that begins with the game, player counts and options."""
        setups = [self._tournament.setups[players] for players in player_counts]
        self._tables[f"{tables_in_words(setups, self._tournament.env_version)}: {title}"] = table

    def to_json(self) -> dict[str, Any]:
        """Return the config, a digest of each agent, and each table's rows by its title."""
        rows_by_title = {
            title: json.loads(table.reset_index().to_json(orient="records"))
            for title, table in self._tables.items()
        }
        return {
            "config": self._tournament.config.model_dump(),
            "identities": self._tournament.identities,
            "tables": rows_by_title,
        }

    def __str__(self) -> str:
        sections = [f"{title}\n{as_text(table)}" for title, table in self._tables.items()]
        remarks = [
            f"{agent_at_count} players was trained at {training_setup}."
            for agent_at_count, training_setup in self._tournament.trained_at.items()
        ]
        return "\n\n".join([*sections, "\n".join(remarks)]).rstrip()


def _tables_for(tournament: StoredTournament, players: int) -> dict[str, pd.DataFrame]:
    """Return the tables of one player count, by their titles."""
    by_title = {}
    field = tournament.config.field
    if tournament.is_mixed:
        title = "deviation ratings, and how often a rank is kept when deals are resampled"
        by_title[title] = ratings(tournament, players)
    title = f"win rate in a field of {field}, with 95% intervals"
    by_title[title] = tables.leaderboard(tournament, players, field)
    title = "cross-play, the row's win rate in a field of the column"
    by_title[title] = _with_numbered_columns(tables.cross_play(tournament, players))
    if not tournament.game.is_zero_sum:
        title = "what the row's presence adds to the column's win rate"
        by_title[title] = _with_numbered_columns(tables.help_matrix(tournament, players))
    if tournament.groups:
        by_title["interquartile mean over training seeds"] = tables.aggregates(tournament, players)
    if len(tournament.groups) > 1:
        by_title["differences between groups"] = tables.comparisons(tournament, players)
    return by_title


def _with_numbered_columns(matrix: pd.DataFrame) -> pd.DataFrame:
    """Number the rows, and head each column with only its number, since names can be long."""
    numbers = range(1, len(matrix) + 1)
    row_names = [f"{number} {name}" for number, name in zip(numbers, matrix.index, strict=True)]
    return matrix.set_axis(numbers, axis=1).set_axis(row_names)


def as_text(table: pd.DataFrame, index_heading: str = "agent") -> str:
    """Format a data frame for printing. A `verdict` column is too wide, so it goes underneath."""
    figures = Table.of_frame(table.drop(columns="verdict", errors="ignore"), index_heading)
    verdicts = table["verdict"].dropna().tolist() if "verdict" in table else []
    return "\n".join([str(figures), *verdicts])
