"""Computes a tournament's data frames. The methods of `Standings` describe their columns.

An agent "in a field" has one seat, while one other agent, the field, has all the rest. A lineup is
the agents of one game, and a group is the training seeds of one method.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd

from twelve.agents.notes import Counts, total
from twelve.envs.jit.compiled import Array
from twelve.evaluation.comparisons import COLUMNS, compare
from twelve.evaluation.statistics.intervals import (
    Estimate,
    interquartile_win_rate,
    paired_difference,
    win_rate,
)
from twelve.evaluation.tournament.stored import StoredTournament


def leaderboard(tournament: StoredTournament, players: int, field: str) -> pd.DataFrame:
    """Return each agent's win rate in one field, and its gain over that field's own agent."""
    baseline = tournament.agent_rewards(players, field, field)
    rows = {}
    counts_by_agent = {}
    for agent in tournament.agents:
        rewards = tournament.agent_rewards(players, agent, field)
        gain = Estimate(0.0, 0.0, 0.0) if agent == field else paired_difference(rewards, baseline)
        rows[agent] = (*win_rate(rewards), *gain)
        result, place = tournament.find_in_field(players, agent, field)
        counts_by_agent[agent] = result.agent_counts[place]
    columns = ["win_rate", "low", "high", "gain", "gain_low", "gain_high"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    table = table.join(_counts_frame(counts_by_agent))
    return table.sort_values("win_rate", ascending=False, kind="stable")


def agent_counts(tournament: StoredTournament) -> pd.DataFrame:
    """Return the totals of each agent's own counters, such as a chat model's calls."""
    counts_by_agent: dict[str, Counts] = {}
    for result in tournament.results.values():
        for agent, counts in zip(result.provenance.names, result.agent_counts, strict=True):
            counts_by_agent[agent] = total([counts_by_agent.get(agent, {}), counts])
    return _counts_frame(counts_by_agent)


def _counts_frame(counts_by_agent: dict[str, Counts]) -> pd.DataFrame:
    rows = {agent: counts for agent, counts in counts_by_agent.items() if counts}
    return pd.DataFrame(list(rows.values()), index=list(rows)).astype("Int64")


def cross_play(tournament: StoredTournament, players: int) -> pd.DataFrame:
    """Return the win rate of each agent (the row) in a field of each agent (the column)."""
    win_rates = _mean_by_pair(tournament.agent_rewards, players, tournament.agents)
    return pd.DataFrame(win_rates, index=tournament.agents, columns=tournament.agents)


def help_matrix(tournament: StoredTournament, players: int) -> pd.DataFrame:
    """Return how much a field's (column's) win rate rises when an agent (row) takes one seat."""
    field_win_rates = _mean_by_pair(tournament.field_rewards, players, tournament.agents)
    gains = field_win_rates - field_win_rates.diagonal()
    return pd.DataFrame(gains, index=tournament.agents, columns=tournament.agents)


def _mean_by_pair(
    rewards_of: Callable[[int, str, str], Array], players: int, agents: list[str]
) -> Array:
    """Return the mean of `rewards_of(players, agent, field)`. Shape (agents, fields)."""
    rows = []
    for agent in agents:
        rows.append([rewards_of(players, agent, field).mean() for field in agents])
    return np.array(rows)


def outcomes(tournament: StoredTournament) -> pd.DataFrame:
    """Return how many of each lineup's games did not end with exactly one winner."""
    keys = []
    rows = []
    for mix, result in tournament.results.items():
        keys.append((len(mix), result.provenance.names[0], result.provenance.field))
        rows.append((result.games, result.truncated, result.shared_wins, result.no_winner))
    index = pd.MultiIndex.from_tuples(keys, names=["players", "focal", "field"])
    columns = ["games", "truncated", "shared_wins", "no_winner"]
    return pd.DataFrame(rows, index=index, columns=columns)


def payoffs(tournament: StoredTournament, players: int) -> pd.DataFrame:
    """Return each agent's win rate in each lineup that it is part of."""
    win_rates = {}
    for mix, rewards in tournament.payoffs(players).items():
        lineup = ", ".join(tournament.results[mix].provenance.names)
        for agent in dict.fromkeys(mix):
            win_rates[lineup, tournament.agents[agent]] = win_rate(rewards[mix.index(agent)])
    index = pd.MultiIndex.from_tuples(list(win_rates), names=["lineup", "agent"])
    return pd.DataFrame(list(win_rates.values()), index=index, columns=["win_rate", "low", "high"])


def aggregates(tournament: StoredTournament, players: int) -> pd.DataFrame:
    """Return the interquartile mean of each group's win rates."""
    rows = {}
    for group, members in tournament.groups.items():
        estimate = interquartile_win_rate(_group_rewards(tournament, players, group))
        rows[group] = (len(members), *estimate)
    return pd.DataFrame.from_dict(rows, orient="index", columns=["seeds", "iqm", "low", "high"])


def comparisons(tournament: StoredTournament, players: int) -> pd.DataFrame:
    """Return the difference between each pair of groups, with a verdict."""
    rows = []
    for first, second in combinations(tournament.groups, 2):
        first_rewards = _group_rewards(tournament, players, first)
        second_rewards = _group_rewards(tournament, players, second)
        comparison = compare(first_rewards, second_rewards, (first, second))
        rows.append({"first": first, "second": second} | comparison.to_row())
    table = pd.DataFrame(rows, columns=["first", "second", *COLUMNS])
    return table.set_index(["first", "second"])


def _group_rewards(tournament: StoredTournament, players: int, group: str) -> Array:
    """Return each member's win rate per shuffle in the config's field. Shape (seeds, shuffles)."""
    field = tournament.config.field
    members = tournament.groups[group]
    return np.array([tournament.agent_rewards(players, member, field) for member in members])
