import json

import gymnasium
import invariants
import numpy as np
import pytest
from helpers import TABLES, decisions, legal, start, view

import twelve
from twelve.envs.brothers.cards import BROTHER_NAMES


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_a_saved_game_loads_and_goes_on_alike(game, players):
    env, loaded = twelve.env(game, players), twelve.env(game, players)
    for action in decisions(env, players, "greedy", limit=250):
        loaded.reset(options={"position": json.loads(json.dumps(env.position()))})
        assert np.array_equal(loaded.state(), env.state())
        twin = env.clone()
        for each in (twin, loaded):
            each.step(action)
        assert twin.is_over or twin.position() == loaded.position()


def test_what_a_position_leaves_open_is_dealt_from_the_seed():
    position = {
        "phase": "kill",
        "hands": [["kill", "plot"], ["save"]],
        "hand_sizes": [3, 4],
        "dead": ["ivan"],
        "deck": ["spies"],
    }
    env, dealt = twelve.env("brothers", 3), []
    for seed in (0, 1, 0):
        env.reset(seed, {"position": position})
        invariants.check(env.setup, env.games)
        dealt.append(whole := env.position())
        assert (view(env)["hand_sizes"], whole["dead"], whole["deck"][0]) == (
            [3, 4, 2],
            ["ivan"],
            "spies",
        )
        assert "save" in whole["hands"][1]
    assert dealt[0] == dealt[2] != dealt[1]


def test_the_gymnasium_learner_takes_the_seat_to_move():
    env = gymnasium.make("twelve/Labors-v0", players=3)
    env.reset(
        seed=0,
        options={
            "position": {
                "turn_seat": 2,
                "phase": "draw_or_travel",
                "spaces": ["greece", "crete", "spain"],
            }
        },
    )
    assert (env.unwrapped.learner, env.unwrapped.action_masks().sum()) == ("player_2", 2)
    env.step(env.unwrapped.action_names.index("travel"))


@pytest.mark.parametrize(
    ("game", "position", "reason"),
    [
        ("labors", {"hands": [["bow"] * 5, ["bow"] * 4]}, "more than the 8 × bow"),
        ("labors", {"hands": [["bow"] * 8]}, "holds 8 cards, and at most 7"),
        ("labors", {"hands": [["axe"]]}, "unknown card 'axe'"),
        ("labors", {"hand": [["bow"]]}, "unknown key 'hand'; did you mean 'hands'"),
        ("labors", {"hands": [[], [], []]}, "3 entries for 2 players"),
        ("labors", {"turn_seat": 2}, "seats go up to 1"),
        ("labors", {"turn": 2001}, "past max_turns"),
        ("labors", {"phase": "keep", "spaces": ["italy"]}, "an offer has three cards"),
        ("labors", {"phase": "greece"}, "needs the pawn alone on a space that has it"),
        ("labors", {"next_moves": ["travel"]}, "mycenae does not grant the move travel"),
        ("labors", {"labors": ["lion"], "labors_done": ["lion"]}, "more than the 1 × lion"),
        ("labors", {"labor_deck": ["bull"]}, "easy Labors above"),
        ("labors", {"known_hands": [[[], ["net"]]], "hands": [[], []]}, "cards not held"),
        ("labors", {"known_deck": [8]}, "known_deck counts more than the 7"),
        ("labors", {"points": [100]}, "could pass 127"),
        ("labors", {"version": 2}, "version 2"),
        ("labors", {"env_version": 1}, "is for labors-v1"),
        ("labors", {"game": "brothers"}, "is for brothers"),
        ("labors", {"options": {"players": 3}}, "players=3, but this env has 2"),
        ("brothers", {"dead": list(BROTHER_NAMES[1:])}, "at least two brothers"),
        ("brothers", {"dead": ["ivan"], "fate": ["ivan"]}, "more than the 1 × ivan"),
        ("brothers", {"favorites": [["ivan"] * 4]}, "more than the 3 × ivan"),
        ("brothers", {"active": ["ivan", "robert"]}, "has 0 Active"),
        ("brothers", {"phase": "save"}, "needs a target"),
        ("brothers", {"phase": "revive"}, "no action in phase revive"),
        ("brothers", {"phase": "event", "seat": 1}, "answered out of turn"),
    ],
)
def test_an_impossible_position_is_refused_and_the_game_is_kept(game, position, reason):
    env = start(game)
    before = env.position()
    with pytest.raises(twelve.TwelveError, match=reason):
        env.reset(options={"position": position})
    assert env.position() == before


@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_a_scrambled_position_is_refused_or_plays_soundly(game):
    """Keys from different moments of a game are mixed, and some are dropped."""
    env, random, accepted = twelve.env(game, 3), np.random.default_rng(0), 0
    real = [env.position() for _ in decisions(env, 0, "greedy")]
    for seed in range(600):
        position, other = (dict(real[index]) for index in random.integers(len(real), size=2))
        for key in random.choice(list(position), 3, replace=False):
            position.pop(key) if random.random() < 0.5 else position.update({key: other[key]})
        try:
            env.reset(seed, {"position": position})
        except twelve.TwelveError:
            continue
        accepted += 1
        for _ in range(20):
            if not env.is_over:
                invariants.check(env.setup, env.games, scores=False)
                env.step(env.action_names.index(random.choice(legal(env))))
    assert 50 < accepted < 550
