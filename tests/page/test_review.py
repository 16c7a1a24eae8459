"""Which moves a review lists, in what order and at what cost."""

import numpy as np
import pytest

import twelve
from twelve.analysis import record_games
from twelve.evaluation.replays import Replay
from twelve.page.opinions import Onlooker
from twelve.page.review import MIN_COST, MIN_PROBABILITY_RATIO, mistakes_in


def reviewed(replay, name):
    reviewer = twelve.agent(name, replay.setup.game.name, replay.setup.players)
    seats = range(replay.setup.players)
    opinions = Onlooker(reviewer, replay, seats).opinions_on(replay.actions)
    return opinions, mistakes_in(replay, reviewer, opinions)


@pytest.mark.parametrize("name", ["champion-v2", "greedy"])
@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_an_agent_finds_almost_no_mistakes_in_its_own_games(game, name):
    decisions = others = mistakes = 0
    for replay in record_games(game, name, name, games=4, max_turns=200):
        opinions, found = reviewed(replay, name)
        decisions, mistakes = decisions + len(opinions), mistakes + len(found)
        others += sum(each.action != replay.actions[index] for index, each in opinions.items())
    assert mistakes <= decisions / 200 and others > 5 * max(mistakes, 1)


def test_mistakes_are_ranked_by_the_points_that_the_reviewers_ratings_give():
    (replay,) = record_games("labors", "thief", "greedy", games=1, max_turns=200)[:1]
    champion, expected = twelve.agent("champion-v2", "labors"), {}
    for index, (env, action) in enumerate(replay.steps()):
        if action is not None:
            seen = (each[None] for each in env.observe(env.agent_selection).values())
            (ratings,) = champion.ratings(env.setup, *seen)
            favorite = champion.advise(env).probabilities.argmax()
            expected[index] = round(ratings[favorite] - ratings[action], 2)
    view = replay.page(review=champion).game["views"][0]
    costs = {each["frame"]: each["cost"] for each in view["mistakes"]}
    assert costs == pytest.approx({i: cost for i, cost in expected.items() if cost >= MIN_COST})
    assert list(costs.values()) == sorted(costs.values(), reverse=True) and len(costs) > 5
    assert any(0 < cost < MIN_COST for cost in expected.values())


def test_throwing_away_the_win_is_the_costliest_mistake():
    env, champion = twelve.env("labors", labors=1), twelve.agent("champion-v2", "labors", seed=0)
    env.reset(seed=0)
    while env.view(env.agent_selection)["phase"] != "labor":
        env.step(champion.act(env))
    env.step(env.action_names.index("pass"))
    _, found = reviewed(Replay.of(env), "champion-v2")
    assert next(iter(found)) == len(env.actions) - 1 and max(found.values()) > 1


def test_probabilities_alone_give_clear_disagreements_in_order_and_no_cost():
    (replay,) = record_games("brothers", "greedy", "greedy", games=1, max_turns=60)[:1]
    opinions, found = reviewed(replay, "champion-v2")
    shares = {}
    for index, (env, action) in enumerate(replay.steps()):
        if action is not None:
            legal = env.observe(env.agent_selection)["action_mask"].nonzero()[0]
            odds = np.array(opinions[index].probabilities)
            shares[index] = odds[legal == action][0] / odds.max()
    assert list(found) == [
        index for index, share in shares.items() if share < 1 / MIN_PROBABILITY_RATIO
    ]
    assert set(found.values()) == {None} and any(0.1 < share < 1 for share in shares.values())
