"""Mixed lineups, and the ratings that rank a game in which several can win."""

from itertools import combinations_with_replacement

import numpy as np
import pytest

import twelve
from twelve.evaluation.statistics.deviation_ratings import deviation_gains, deviation_ratings


def ratings_of(payoff, agents, players):
    """`payoff(agent, others)` is exact."""
    payoffs = {
        mix: np.array([payoff(agent, mix[:i] + mix[i + 1 :]) for i, agent in enumerate(mix)])
        for mix in combinations_with_replacement(range(agents), players)
    }
    return deviation_ratings(deviation_gains(payoffs, agents))


def random_game(seed):
    return lambda agent, others: np.random.default_rng([seed, agent, *sorted(others)]).random()


def test_worked_cases():
    rock_paper_scissors = ratings_of(lambda a, others: (a - others[0] + 1) % 3 / 2, 3, 2)
    assert rock_paper_scissors == pytest.approx([0, 0, 0], abs=1e-8)
    assert ratings_of(lambda a, _: [0.2, 0.7, 0.4][a], 3, 4) == pytest.approx([-0.5, 0, -0.3])
    # Two who coordinate: half of each match leaves either deviation half a point short.
    assert ratings_of(lambda a, others: 1.0 * (a == others[0]), 2, 2) == pytest.approx([-0.5] * 2)


@pytest.mark.parametrize("seed", range(8))
def test_a_copy_moves_no_rating_and_a_dominated_agent_never_rates_higher(seed):
    game, players = random_game(seed), 2 + seed % 3
    ratings = ratings_of(game, 4, players)

    def with_copy(agent, others, handicap=0.0):
        return game(agent % 4, [each % 4 for each in others]) - handicap * (agent == 4)

    assert ratings_of(with_copy, 5, players) == pytest.approx([*ratings, ratings[0]], abs=1e-6)
    weaker = ratings_of(lambda a, o: with_copy(a, o, 0.1 * random_game(99)(a, o)), 5, players)
    assert weaker[4] < weaker[0] and (ratings <= 1e-8).all()


def test_brothers_is_ranked_by_every_mix_in_an_order_that_varies(tmp_path):
    config = {"game": "brothers", "agents": ["random", "hoarder"], "lineups": "mixed", "games": 200}
    standings = twelve.run_tournament(config | {"record": True}, tmp_path, 1, show_progress=False)
    ratings, payoffs, games = standings.ratings(), standings.payoffs(), standings.games()
    assert ratings.loc["random", ["rank", "keeps_rank"]].tolist() == [3, 1]
    assert len(standings.outcomes()) == 15 and "deviation ratings" in str(standings)
    mix = games.query("focal == 'random' and field == 'hoarder, greedy, greedy'")
    rates = payoffs.loc["random, hoarder, greedy, greedy"]
    assert rates["win_rate"].to_dict() == pytest.approx(dict(mix.groupby("agent")["reward"].mean()))
    assert (rates["low"] < rates["win_rate"]).all() and (rates["win_rate"] < rates["high"]).all()
    seats = mix.query("agent != 'greedy'").pivot(index=["deal", "rotation"], columns="agent")[
        "seat"
    ]
    assert set((seats["hoarder"] - seats["random"]) % 4) == {1, 2, 3}
    alone = games.query("focal == 'hoarder' and field == 'greedy' and is_focal")["reward"].mean()
    assert standings.leaderboard().loc["hoarder", "win_rate"] == pytest.approx(alone)
    replay = next(each for each in standings.replays() if each.agents.count("random") == 3)
    rows = games.query(
        "seed == @replay.start and field == 'random, random, hoarder' and rotation == 0"
    )
    assert rows.sort_values("seat")["agent"].tolist() == replay.agents


def test_too_many_lineups_are_refused_at_once_with_their_number(tmp_path):
    agents = [f"ismcts:simulations={count}" for count in range(1, 12)]
    config = {"game": "brothers", "players": 9, "agents": agents, "lineups": "mixed"}
    with pytest.raises(twelve.TwelveError, match="make 167960 mixed lineups"):
        twelve.run_tournament(config, tmp_path / "cup")
    assert not (tmp_path / "cup").exists()
