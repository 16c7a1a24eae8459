"""Rates a tournament's agents, by handing its results to the methods in evaluation/statistics.

A zero-sum game gets ratings on the Elo scale. A tournament in which every mix of the agents played
gets deviation ratings, which also suit games with several winners. A deal is one shuffle, played
in every seating, and is the independent sample for judging how certain a rating is.

A mix, or lineup, is a choice of agents for all the seats. An agent's deviation gain is how much
more a seat would win by switching to that agent, and its deviation rating is that gain at an
equilibrium over the mixes.
"""

import numpy as np
import pandas as pd

from twelve.envs.jit.compiled import Array
from twelve.evaluation.results.deals import deals_in
from twelve.evaluation.statistics.deviation_ratings import (
    deviation_gains,
    deviation_ratings,
    ranks,
)
from twelve.evaluation.statistics.elo import estimate_ratings
from twelve.evaluation.tournament.stored import StoredTournament
from twelve.support.errors import TwelveError

_BOOTSTRAP_SAMPLES = 200
_MAX_BLOCKS = 100  # The bootstrap resamples blocks of deals, so that more games cost no more time.
_RATING_DECIMALS = 8  # Further digits are rounding errors of the linear program.


def ratings(tournament: StoredTournament, players: int | None) -> pd.DataFrame:
    """Return the ratings that suit the tournament, with the best agent first.

    If `players` is None, deviation ratings use the first player count, and Elo ratings use all.
    """
    tournament.require_symmetry("ratings")
    if tournament.is_mixed:
        table = _deviation_table(tournament, tournament.player_count(players))
    elif tournament.game.is_zero_sum:
        player_counts = [tournament.player_count(players)] if players else list(tournament.setups)
        table = _elo_table(tournament, player_counts)
    else:
        raise TwelveError(
            f"{tournament.game.name} is not zero-sum, so its ratings need `lineups: mixed`; "
            "or see leaderboard()"
        )
    return table.sort_values("rating", ascending=False, kind="stable")


def _deviation_table(tournament: StoredTournament, players: int) -> pd.DataFrame:
    deals = deals_in(tournament.config.games, players)
    block_starts = np.unique(np.linspace(0, deals, _MAX_BLOCKS, endpoint=False, dtype=int))
    block_sizes = np.diff(block_starts, append=deals)
    payoffs_by_block = {
        mix: np.add.reduceat(rewards, block_starts, axis=1)
        for mix, rewards in tournament.payoffs(players).items()
    }
    gains_by_block = deviation_gains(payoffs_by_block, len(tournament.agents))
    agent_ratings = deviation_ratings(gains_by_block.sum(axis=2) / deals)
    agent_ranks = ranks(agent_ratings)

    # A single deal would always be resampled as itself, which shows nothing.
    keeps_rank = np.full(len(agent_ranks), np.nan)
    if deals > 1:
        keeps_rank = np.mean(_bootstrap_ranks(gains_by_block, block_sizes) == agent_ranks, axis=0)
    columns = {
        "rating": agent_ratings.round(_RATING_DECIMALS) + 0.0,  # Adding 0.0 turns -0.0 into 0.0.
        "rank": agent_ranks,
        "keeps_rank": keeps_rank,
    }
    return pd.DataFrame(columns, index=tournament.agents)


def _bootstrap_ranks(gains_by_block: Array, block_sizes: Array) -> Array:
    """Return the agents' ranks when the blocks are drawn with replacement, once for each sample.

    Args:
        gains_by_block: The deviation gains summed over each block. Shape (agents, mixes, blocks).
        block_sizes: The number of deals in each block.
    """
    blocks = len(block_sizes)
    rng = np.random.default_rng(0)
    samples = []
    for times_drawn in rng.multinomial(blocks, [1 / blocks] * blocks, _BOOTSTRAP_SAMPLES):
        mean_gains = gains_by_block @ times_drawn / (block_sizes @ times_drawn)
        samples.append(ranks(deviation_ratings(mean_gains)))
    return np.array(samples)


def _elo_table(tournament: StoredTournament, player_counts: list[int]) -> pd.DataFrame:
    """Fit one rating for each agent to its games at all these player counts.

    The model is that a seat wins in proportion to its agent's strength. So a game of one agent
    against copies of another counts as a duel between that agent and an average one of the copies.
    """
    agents = len(tournament.agents)
    most_deals = deals_in(tournament.config.games, min(player_counts))
    wins = np.zeros((agents, agents, most_deals), np.float32)  # How often i beat j in each deal.
    for mix, result in tournament.results.items():
        focal, field = mix[:2]
        players, deals = result.rewards.shape
        if focal == field or players not in player_counts:
            continue
        # A reward is a mean over the deal's games, of which there is one for each player.
        wins[focal, field, :deals] += players * result.rewards[0]
        wins[field, focal, :deals] += players * result.rewards[1:].mean(axis=0)
    most_wins = sum(_most_wins_in_a_deal(players) for players in player_counts)
    estimates = estimate_ratings(wins, most_wins, tournament.config.games)
    return pd.DataFrame(estimates, index=tournament.agents, columns=["rating", "low", "high"])


def _most_wins_in_a_deal(players: int) -> float:
    """Return the most wins over one opponent that a deal can give an agent.

    It can win every game in which it has the single seat. With over two players there is also the
    reverse lineup, in which its copies share the wins.
    """
    as_the_copies = players / (players - 1) if players > 2 else 0
    return players + as_the_copies
