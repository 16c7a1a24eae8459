"""One set of weights plays at every table, alike in NumPy and torch."""

import numpy as np
import pytest
import torch
from helpers import TABLES, entity_agent, python

import twelve
from twelve.agents.neural.inputs import converted


def some_step(game, players):
    games = twelve.batch(game, 48, players, seed=0)
    games.reset()
    for _ in range(80):
        step = games.step(games.random_actions())
    return games.setup, step.observation, step.action_mask


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_it_plays_as_it_learns_and_every_weight_counts(game, players):
    agent, (setup, observations, masks) = entity_agent(game), some_step(game, players)
    played = agent.forward(setup, observations, masks)
    network = agent.network
    network.load(module := network.build(setup), agent.weights)
    inputs = converted(network.inputs(setup, observations, masks), torch.from_numpy)
    logits, values, _ = network.forward(setup, module, inputs)
    assert logits.detach().numpy() == pytest.approx(played.logits, rel=1e-3, abs=1e-3)
    assert values.detach().numpy() == pytest.approx(played.values, rel=1e-3, abs=1e-3)
    (logits.sum() + values.sum()).backward()
    assert all(weight.grad.any() for weight in module.parameters())
    alone = agent.forward(setup, observations[5:6], masks[5:6])
    assert alone.logits == pytest.approx(played.logits[played.rows == 5], rel=1e-3, abs=1e-3)


def test_renaming_the_brothers_renames_the_actions_and_no_more():
    agent, (setup, observations, masks) = entity_agent("brothers"), some_step("brothers", 5)
    entities, order = twelve.entities("brothers", 5), np.random.default_rng(0).permutation(12)
    renamed, positions = observations.copy(), entities.positions["brother"]
    renamed[:, positions] = observations[:, positions[order]]
    actions = [
        entities.actions.index(each._replace(row=order[each.row])) if each.kind == "brother" else i
        for i, each in enumerate(entities.actions)
    ]
    before, after = (
        agent.forward(setup, *seen).table(setup.action_count)
        for seen in ((observations, masks), (renamed, masks[:, actions]))
    )
    assert after == pytest.approx(before[:, actions], abs=1e-3)
    assert not np.allclose(after, before, atol=1e-3)


def test_a_stored_one_plays_without_torch(tmp_path):
    entity_agent("labors").save(tmp_path)
    code = (
        f"import sys, twelve; agent = twelve.agent({str(tmp_path)!r}, 'labors', 4);"
        "games = twelve.batch('labors', 2, 4); games.reset(); games.step(agent.act(games));"
        "print('torch' in sys.modules)"
    )
    assert python("-c", code).stdout == "False\n"
