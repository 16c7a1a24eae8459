import json
import shutil

import numpy as np
import pytest
from helpers import CHAMPIONS, TABLES, played, start

import twelve
from twelve.envs.brothers.cards import BROTHER_NAMES
from twelve.evaluation.matches import evaluate


def test_greedy_crushes_random():
    assert evaluate("labors", "greedy", "random", games=1000).win_rate().low >= 0.99
    assert evaluate("brothers", "greedy", "random", games=2000).win_rate().low >= 0.95


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_greedy_finishes_its_games(game, players):
    match = evaluate(game, "greedy", "greedy", players=players, games=1500)
    assert match.truncated <= 0.01 * match.games
    assert (game, players) != ("labors", 2) or match.mean_turns <= 250


@pytest.mark.parametrize(("game", "held_out"), [("labors", "planner"), ("brothers", "schemer")])
def test_the_held_out_heuristic_is_about_as_strong_as_greedy(game, held_out):
    own, other = (evaluate(game, agent, "greedy", games=4000) for agent in ("greedy", held_out))
    assert abs(other.gain_over(own).value) < 0.05


def test_search_saves_its_last_favorite_and_takes_a_winning_labor():
    attempt = {
        "phase": "save",
        "turn_seat": 1,
        "seat": 0,
        "target": "charles",
        "active": BROTHER_NAMES[:2],
    }
    favorites = [["charles", "ivan", "ivan", "ivan"]]
    env = start(
        "brothers", 3, hands=[["save"]], dead=BROTHER_NAMES[2:], favorites=favorites, **attempt
    )
    assert env.action_names[twelve.agent("ismcts", "brothers", 3, 0).act(env)] == "save"
    last = {
        "phase": "labor",
        "spaces": ["greece"],
        "hands": [["bow", "track", "agreement"]],
        "labors": ["hind"],
    }
    for points, choice in (([0, 2], "labor:hind"), ([0, 4], "pass")):
        env = start("labors", 2, {"labors": 1}, points=points, **last)
        assert env.action_names[twelve.agent("ismcts", "labors", 2, 0).act(env)] == choice


def test_search_repeats_under_a_seed():
    logs = [
        played(twelve.env("labors", 3), 0, "ismcts:simulations=30", 60).log("all") for _ in range(2)
    ]
    assert logs[0] == logs[1]


def test_neural_agents_sample_unless_told_not_to():
    env = played(twelve.env("labors"), 0, "greedy", 1)
    agent = twelve.agent("champion-v1", "labors", seed=0)
    while (odds := agent.advise(env).probabilities).max() > 0.8:
        env.step(agent.act(env))
    drawn = np.bincount([agent.act(env) for _ in range(2000)], minlength=len(odds)) / 2000
    assert np.abs(drawn - odds).max() < 0.04
    fixed = twelve.agent("champion-v1:deterministic=true", "labors")
    assert {fixed.act(env) for _ in range(20)} == {odds.argmax()}


def test_neural_agents_decide_in_batches():
    agent, sizes = twelve.agent("champion", "labors"), []
    decide = agent.decide
    agent.decide = lambda setup, games, rows, noise: (
        sizes.append(len(rows)) or decide(setup, games, rows, noise)
    )
    evaluate("labors", agent, "greedy", games=400, max_turns=40)
    assert sum(sizes) / len(sizes) > 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"env_version": 7}, "is for labors-v7"),
        ({"version": 2}, "upgrade twelve-games"),
        ({"width": 8}, "do not fit"),
        ({"options": None}, "damaged"),
        (b"\x80\x04 a pickle", "damaged"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused(change, message, tmp_path):
    folder = shutil.copytree(CHAMPIONS / "labors-2", tmp_path / "policy")
    with pytest.raises(twelve.TwelveError, match="plays labors, not brothers"):
        twelve.agent(folder, "brothers")
    if isinstance(change, bytes):
        (folder / "policy.safetensors").write_bytes(change)
    else:
        (folder / "policy.json").write_text(
            json.dumps(json.loads((folder / "policy.json").read_text()) | change)
        )
    with pytest.raises(twelve.TwelveError, match=message):
        twelve.agent(folder, "labors")


@pytest.mark.parametrize(
    ("function", "problem"),
    [
        (lambda observation, mask: 1 / 0, "raised ZeroDivisionError"),
        (lambda observation, mask: mask.argmin(), "is illegal for player_"),
        (lambda observation, mask: "draw", "returned 'draw'"),
    ],
)
def test_a_failing_agent_is_named_with_the_seed_and_turn(function, problem):
    with pytest.raises(
        twelve.TwelveError,
        match=rf"agent '<lambda>' failed in the game with seed \d+ on turn \d+: .*{problem}",
    ):
        evaluate("labors", function, "greedy", games=2)
