"""The compiled scorer says what the plain network does, in a batch and inside a game's loop."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import twelve
from twelve.agents.neural.backend import NUMPY
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.neural.scorer_network import ScorerNetwork
from twelve.envs.options import Setup
from twelve.evaluation.results.deals import play_deals
from twelve.support.errors import TwelveError


class Asked(NeuralAgent):
    """A subclass may choose in its own way, so it never plays inside the loop."""


def untrained(setup, width, seed=0, kind=NeuralAgent, deterministic=False):
    network, random = ScorerNetwork(width), np.random.default_rng(seed)
    weights = {
        name: random.normal(0, shape[0] ** -0.5, shape).astype(np.float32)
        for name, shape in network.shapes(setup).items()
    }
    return kind(f"net-{seed}", setup, network, weights, deterministic)


@pytest.mark.parametrize("width", [4, 13, 64, 96, 128, 191, 200])
def test_it_computes_what_the_plain_network_does(width):
    games = twelve.batch("brothers", 16, seed=0)
    step, agent = games.reset(), untrained(games.setup, width)
    inputs = agent.network.inputs(games.setup, step.observation, step.action_mask)
    played = agent.network.play(games.setup, agent.weights, inputs)
    plain = agent.network.compute(games.setup, agent.weights, inputs, NUMPY)
    np.testing.assert_allclose(played.logits, plain.logits, atol=1e-5)
    np.testing.assert_allclose(played.values, plain.values, atol=1e-5)


@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_inside_the_loop_it_plays_as_when_it_is_asked(game):
    setup = Setup(game, players=4, max_turns=80)

    def games(*kinds):
        first = untrained(setup, 16, 1, kinds[0])
        second = untrained(setup, 24, 2, kinds[1], deterministic=True)
        lineup = [first, second, twelve.agent("greedy", game, 4), first]
        return play_deals(setup, lineup, 0, range(3), record=True).actions

    assert untrained(setup, 16).scorer(setup)
    assert not untrained(setup, 16, kind=Asked).scorer(setup)
    assert games(NeuralAgent, NeuralAgent) == games(NeuralAgent, Asked) == games(Asked, Asked)


def moves(setup, agent, seed=0):
    return play_deals(setup, [agent] * setup.players, seed, range(4), record=True).actions


@pytest.mark.parametrize("players", [2, 4, 9])
def test_with_a_learned_belief_it_plays_as_the_plain_policy_does(players):
    setup = Setup("brothers", players=players)
    champion = twelve.agent("champion-v2", "brothers", players)
    plain = Asked("plain", champion.trained_on, champion.network, champion.weights)
    plain.deterministic = champion.deterministic
    assert champion.scorer(setup).learned_belief
    assert moves(setup, champion) == moves(setup, plain)

    # Beside a user's agent it is asked in Python, and decides in one compiled call.
    mine = twelve.agent(lambda observation, mask: mask.argmax(), "brothers", players)
    lineups = [[mine] + [agent] * (players - 1) for agent in (champion, plain)]
    games = [play_deals(setup, lineup, 0, range(4), record=True).actions for lineup in lineups]
    assert games[0] == games[1]


def test_threads_that_share_an_agent_share_no_buffers():
    setup = Setup("brothers", players=4)
    agent = untrained(setup, 8)
    with ThreadPoolExecutor(1) as thread:
        other = thread.submit(agent.scorer, setup).result()
    assert agent.scorer(setup) is agent.scorer(setup)
    assert not np.shares_memory(other.buffers.actions, agent.scorer(setup).buffers.actions)


@pytest.mark.parametrize("order", "CF")
def test_it_follows_weights_that_change_in_place(order):
    setup = Setup("brothers", players=3)

    def before_and_after(kind):
        agent = untrained(setup, 8, kind=kind, deterministic=True)
        agent.weights["action"] = np.asarray(agent.weights["action"], order=order)
        before = moves(setup, agent)
        agent.weights["action"] *= -1
        return before, moves(setup, agent)

    before, after = before_and_after(NeuralAgent)
    assert before != after
    assert (before, after) == before_and_after(Asked)


@pytest.mark.parametrize(
    ("name", "spoiled", "problem"),
    [
        ("trunk_bias", lambda bias: bias * np.nan, "NaN or infinity"),
        ("hidden", lambda weight: weight[1:], "ValueError"),
    ],
)
def test_unsound_weights_are_reported(name, spoiled, problem):
    setup = Setup("brothers", players=3)
    sound, agent = untrained(setup, 8, 1), untrained(setup, 8, 2)
    agent.weights[name] = spoiled(agent.weights[name])
    with pytest.raises(TwelveError, match=f"'net-2' failed in the game with seed .*{problem}"):
        play_deals(setup, [sound, agent, sound], 0, range(2))


def test_a_vec_env_follows_its_opponent_through_new_weights_and_a_copy():
    setup = Setup("brothers", players=4)

    def seen(kind):
        opponent = untrained(setup, 8, kind=kind)
        env = twelve.vec_env("brothers", 4, opponents=opponent, seed=0, players=4)
        steps = [env.reset()]
        for step in range(30):
            if step == 10:
                opponent.weights["logit"] = -9 * opponent.weights["logit"]
            env = copy.deepcopy(env) if step == 20 else env
            steps.append(env.step(env.action_masks().argmax(axis=1))[0])
        return steps

    np.testing.assert_array_equal(seen(NeuralAgent), seen(Asked))
