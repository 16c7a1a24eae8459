"""`Choice.beliefs`: the champion's, and those of a user's agent."""

import numpy as np
import pytest

import twelve


def games_under_way(players=4):
    games = twelve.batch("brothers", 256, players=players, seed=1)
    greedy = twelve.agent("greedy", "brothers", players, seed=0)
    games.reset()
    for _ in range(80):
        games.step(greedy.act(games))
    return games


@pytest.mark.parametrize("players", [3, 4])
def test_the_champions_beliefs_beat_the_base_rate(players):
    games = games_under_way(players)
    beliefs = twelve.agent("champion", "brothers", players).advise(games).beliefs
    is_held = games.hidden()["favorites"] > 0
    assert beliefs.shape == is_held.shape == (256, players - 1, 12)
    assert np.mean((beliefs - is_held) ** 2) < 0.9 * is_held.var()


def test_in_an_env_beliefs_have_no_batch_axis_and_others_have_none():
    env = twelve.env("brothers")
    env.reset(seed=0)
    assert twelve.agent("champion", "brothers").advise(env).beliefs.shape == (3, 12)
    assert twelve.agent("greedy", "brothers").advise(env).beliefs is None


class Believer(twelve.Agent):
    def __init__(self, chance, opponents=3):
        self.chance = chance
        self.opponents = opponents

    def choose(self, decisions):
        beliefs = np.full((len(decisions), self.opponents, 12), self.chance)
        return twelve.Choice(decisions.action_mask.argmax(axis=1), beliefs=beliefs)


def test_a_users_beliefs_are_checked_and_handed_on():
    games = games_under_way()
    assert (Believer(0.25).advise(games).beliefs == 0.25).all()
    for agent, problem in [
        (Believer(1.5), "beliefs must be from 0 to 1"),
        (Believer(np.nan), "beliefs must be from 0 to 1"),
        (Believer(0.5, opponents=4), r"beliefs must be numbers of shape \(256, 3, 12\)"),
    ]:
        with pytest.raises(twelve.TwelveError, match=problem):
            agent.advise(games)
