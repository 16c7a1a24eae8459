"""The option `sees` where it goes by seat: what a seat is given, and what is refused."""

import pickle

import leak_proof
import numpy as np
import pytest
from helpers import decisions, play, played, start, view

import twelve
from twelve.envs.options import Setup

both_games = pytest.mark.parametrize("game", ["labors", "brothers"])
HIDDEN_FROM_THE_BLIND = ("known_hand", "known_favorites", "attacks", "saves")


@pytest.mark.parametrize("sees", ["all", ["all"], ("all", "usual"), "all, usual,usual"])
def test_every_spelling_is_stored_alike(sees):
    setup = pickle.loads(pickle.dumps(Setup("brothers", sees=sees)))
    assert setup.sees == ("all", "usual", "usual", "usual")
    assert setup.rule_options["sees"] == ["all"]
    assert str(setup) == 'brothers-v0, 4 players, sees=["all"]'


def test_the_default_is_stored_nowhere():
    assert Setup("labors", sees=["usual", "usual"]).description == Setup("labors").description
    assert "sees" not in Setup("labors").rule_options


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"sees": "everything"}, "unknown sees 'everything'"),
        ({"sees": ["all", None]}, "unknown sees None"),
        ({"sees": True}, "sees must be"),
        ({"sees": ["all"] * 3}, "3 entries for 2 players"),
        ({"sees": "blind", "open_hands": True}, "cannot go with sees"),
    ],
)
def test_bad_values_are_refused(options, reason):
    with pytest.raises(twelve.TwelveError, match=reason):
        twelve.env("labors", **options)


def test_a_rotation_moves_the_list_and_can_be_undone():
    setup = Setup("brothers", sees=["all", "blind"])
    assert setup.rotated(3).sees == ("blind", "usual", "usual", "all")
    assert setup.rotated(3).rotated(-3).options == setup.options
    assert setup.for_self_play.sees == ("all",) * 4


@both_games
def test_each_seat_observes_what_its_entry_says(game):
    usual = twelve.env(game, 3, max_turns=60)
    opened = twelve.env(game, 3, max_turns=60, open_hands=True)
    mixed = twelve.env(game, 3, max_turns=60, sees=["blind", "all"])
    is_hidden = np.zeros(usual.setup.observation_size, bool)
    for name, part in usual.observation_layout.items():
        is_hidden[part] = "." in name and name.endswith(HIDDEN_FROM_THE_BLIND)

    opened.reset(0)
    mixed.reset(0)
    hidden_values = 0
    for action in decisions(usual, 0, "greedy"):
        blind, seeing, other = (mixed.observe(agent)["observation"] for agent in mixed.agents)
        unhidden = usual.observe("player_0")["observation"]
        assert np.array_equal(blind, np.where(is_hidden, 0, unhidden))
        assert np.array_equal(seeing, opened.observe("player_1")["observation"])
        assert np.array_equal(other, usual.observe("player_2")["observation"])
        assert np.array_equal(mixed.state(), usual.state())
        hidden_values += np.count_nonzero(unhidden[is_hidden])
        opened.step(action)
        mixed.step(action)
    assert hidden_values > 0
    assert mixed.log("player_2") == usual.log("player_2")
    assert mixed.log("all") == usual.log("all")


def test_a_blind_seat_is_given_nothing_that_depends_on_what_rivals_held_or_did():
    position = {"phase": "kill", "hands": [["kill", "plot"], ["save"]], "favorites": [[], ["ivan"]]}
    facts = {
        "known_hands": [[[], ["save"]], [[], ["save"]]],
        "known_favorites": [[[], ["ivan"]]],
        "attacks": [{}, {"robert": 3}],
        "saves": [{}, {"ivan": 2}],
    }
    for sees, is_alike in (("blind", True), ("usual", False)):
        without = start("brothers", 2, {"sees": sees}, **position)
        with_facts = start("brothers", 2, {"sees": sees}, **position, **facts)
        traces = [leak_proof.trace(env, "player_0") for env in (without, with_facts)]
        assert (traces[0] == traces[1]) == is_alike


@both_games
def test_a_blind_seats_log_has_only_its_own_moves(game):
    env = played(twelve.env(game, 3, sees="blind", max_turns=60), 0, "greedy")
    assert {event["seat"] for event in env.story.events(0)} == {0}
    assert ", blind)" in env.text("player_0")
    assert ", blind)" not in env.text("player_1")


@pytest.mark.parametrize("card", ["spies", "subterfuge"])
def test_a_blind_seat_learns_nothing_by_looking(card):
    env = start("brothers", 2, {"sees": "blind"}, phase="event", hands=[[card], ["save"]])
    play(env, f"event:{card}")
    (look,) = [event for event in env.story.events(0) if event["event"].startswith("look")]
    assert look["subjects"] == []
    assert view(env)["known_hands"][1] == view(env)["known_favorites"][1] == []


def test_a_seat_that_sees_all_is_told_of_draws_and_keeps_the_truth_when_resampled():
    env = twelve.env("brothers", 3, sees="all")
    for index, _ in enumerate(decisions(env, 0, "greedy")):
        if index > 30 and env.agent_selection == "player_0":
            break
    draws = [event for event in env.story.events(0) if event["event"] == "draw"]
    assert {event["seat"] for event in draws} == {0, 1, 2}
    assert all(event["subjects"] for event in draws)
    real = env.position()
    world = env.resample(0).position()
    assert (world["hands"], world["favorites"]) == (real["hands"], real["favorites"])
    assert world["deck"] != real["deck"]


def test_nested_worlds_keep_the_public_past_though_another_seat_is_blind():
    env = played(twelve.env("brothers", sees=["usual"] * 3 + ["blind"]), 0, "greedy", 40)
    viewers = set()
    greedy = twelve.agent("greedy", "brothers")
    while len(viewers) < 3:
        if env.agent_selection != "player_3":
            viewers.add(env.agent_selection)
            env = env.resample(0)
        env.step(greedy.act(env))
    assert env.log("all")[0] == "Turn 1: player_0."


def test_a_position_serves_under_any_sees():
    blind = played(twelve.env("labors", sees="blind"), 0, "greedy", 20)
    seeing = twelve.env("labors", sees="all")
    seeing.reset(options={"position": blind.position()})
    assert view(seeing)["known_hands"] == blind.position()["hands"]
    with pytest.raises(twelve.TwelveError, match="a position cannot have the option sees"):
        start("labors", options={"sees": "all"})


def test_the_rules_in_words_say_how_many_seats_see_what():
    rules = twelve.rules("brothers", sees="all,blind,blind")
    assert "one player is shown all" in rules
    assert "2 players are blind" in rules
    assert twelve.rules("labors", sees="all,all") == twelve.rules("labors", open_hands=True)
