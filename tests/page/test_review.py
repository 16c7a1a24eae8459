"""Which moves a review lists. tests/evaluation/test_reviews.py checks their costs."""

import pytest

from twelve.analysis import record_games
from twelve.page.review import MIN_COST


@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_the_champion_lists_few_of_its_own_moves_and_many_of_a_random_agents(game):
    mistakes = {"champion-v2": 0, "random": 0}
    decisions = dict(mistakes)
    for replay in record_games(game, "random", "champion-v2", games=4):
        view = replay.page(review="champion-v2").game["views"][0]
        for frame in view["frames"][:-1]:
            decisions[replay.agents[frame["seat"]]] += 1
        for mistake in view["mistakes"]:
            frame = view["frames"][mistake["frame"]]
            assert mistake["cost"] == frame["review"]["costs"][frame["taken"]] >= MIN_COST
            mistakes[replay.agents[frame["seat"]]] += 1
    assert mistakes["champion-v2"] < decisions["champion-v2"] / 50 and mistakes["random"] >= 4
