"""Worked cases for every event and ruling of Twelve Brothers."""

from collections import Counter

import pytest
from helpers import legal, play, start, view

import twelve
from twelve.envs.brothers.cards import BROTHER_NAMES, COPIES, FLAVORS, KIND_NAMES
from twelve.envs.render.history import games_at

ATTACK = ["kill", "plot"]  # with these in hand, the Kill phase is a decision
PAIR = ["charles", "william"]
FOUR = ["ivan", "morgan", "victor", "robert"]


def at_event(card, *other_hands, players=3, **position):
    hands = [[card, *ATTACK], *other_hands]
    return start(
        "brothers", players, **{"phase": "event", "active": PAIR, "hands": hands, **position}
    )


def after_event(card, *other_hands, **position):
    return play(at_event(card, *other_hands, **position), f"event:{card}")


def attempt(*hands, **position):
    """player_0 attacks Charles. player_1's next turn draws a card that gives it a decision."""
    hands = [ATTACK + hands[0], *hands[1:]]
    position = {"phase": "kill", "active": PAIR, "hands": hands, "deck": ["conspiracy"], **position}
    return play(start("brothers", len(hands), **position), "kill:charles")


def all_dead_but(*living):
    return [name for name in BROTHER_NAMES if name not in living]


def test_cards_add_up_to_the_rulebooks_totals():
    assert COPIES.tolist() == [15, 15, 15] + [1] * 15
    assert [len(set(names)) for names in FLAVORS.values()] == [15, 15, 15]
    assert (len(KIND_NAMES), len(BROTHER_NAMES)) == (18, 12)
    verbs = Counter(name.split(":")[0] for name in twelve.env("brothers", 2).action_names)
    assert verbs == {
        "pass": 1, "event": 13, "opponent": 8, "kill": 12, "pay": 3, "save": 1, "fooled_again": 1,
        "revive": 12, "dismiss": 12, "abandon": 12, "keep": 18, "discard": 18,
    }  # fmt: skip


def test_nine_players_hold_all_36_favorites():
    env = twelve.env("brothers", 9)
    env.reset(seed=1)
    assert games_at(env.setup, env.start)["hand_sizes"].tolist() == [[2] * 9]
    assert Counter(
        name for seat in range(9) for name in view(env, seat)["favorites"]
    ) == dict.fromkeys(BROTHER_NAMES, 3)


def test_a_turn_draws_a_card_and_two_brothers_and_discards_the_survivors():
    env = start("brothers", hands=[["kill"], []], deck=["plot", "spies"], fate=FOUR)
    assert (view(env)["hand"], view(env)["active"]) == (ATTACK, FOUR[:2])
    assert legal(env) == ["pass", "kill:ivan", "kill:morgan"]
    seen = view(play(env, "pass"), 1)
    assert (seen["fate_discard"], seen["active"], seen["turns_since_death"]) == (
        FOUR[:2],
        FOUR[2:],
        1,
    )


def test_the_fate_deck_is_reshuffled_only_for_a_needed_card():
    env = start(
        "brothers", hands=[ATTACK], deck=["save"], fate=["ivan"], fate_discard=all_dead_but("ivan")
    )
    assert (view(env)["active"][0], view(env)["fate_discard"], len(env.position()["fate"])) == (
        "ivan",
        [],
        10,
    )


@pytest.mark.parametrize(
    ("hand", "payments"),
    [
        (["kill", "accomplice"], ["accomplice", "kill"]),
        (["plot", "accomplice"], ["plot", "accomplice"]),
        (["kill", "plot"], ["plot", "kill"]),
    ],
)
def test_a_single_way_to_pay_is_no_decision(hand, payments):
    env = start("brothers", phase="kill", active=PAIR, hands=[hand, ["save"]])
    assert view(play(env, "kill:charles"))["discard"] == payments


def test_the_accomplice_is_either_card_and_is_no_event():
    env = start(
        "brothers",
        phase="event",
        active=PAIR,
        hands=[["accomplice", "fooled_again", "conspiracy", *ATTACK], ["save"]],
    )
    assert legal(env) == ["pass", "event:conspiracy"]
    play(env, "event:conspiracy", "kill:william")
    assert legal(env) == ["pay:plot+kill", "pay:accomplice+kill", "pay:plot+accomplice"]
    assert legal(play(env, "pay:accomplice+kill", "save")) == ["pass", "fooled_again"]


@pytest.mark.parametrize("hand", [["kill", "kill"], ["plot", "plot"], ["accomplice"]])
def test_an_attempt_needs_both_cards(hand):
    assert (
        start("brothers", phase="kill", active=PAIR, hands=[hand, ATTACK]).agent_selection
        == "player_1"
    )


def test_an_unanswered_attempt_kills():
    seen = view(attempt([], [], []), 1)
    assert (seen["dead"], seen["fate_discard"], seen["target"]) == (["charles"], ["william"], None)
    assert seen["attacks"][2]["charles"] == 1


def test_seats_answer_from_the_left_and_the_attacker_last():
    env, asked = attempt(["save"], ["save"], [], ["save"]), []
    assert (view(env, 1)["target"], view(env, 1)["attacker"]) == ("charles", 3)
    while view(env)["target"]:
        asked.append(env.agent_selection)
        play(env, "pass")
    assert (asked, view(env)["dead"]) == (["player_1", "player_3", "player_0"], ["charles"])


def test_a_save_ends_the_attempt():
    seen = view(play(attempt([], ["save"], ["save"]), "save"))
    assert (seen["dead"], seen["turn"], seen["fate_discard"]) == ([], 2, PAIR)
    assert (seen["discard"], seen["saves"][1]["charles"]) == (["plot", "kill", "save"], 1)


def test_fooled_again_negates_a_save_and_the_saver_may_save_again():
    env = play(attempt([], ["save", "save"], ["fooled_again"], ["save"]), "save")
    assert (env.agent_selection, legal(env), view(env, 2)["saver"]) == (
        "player_2",
        ["pass", "fooled_again"],
        3,
    )
    assert view(play(env.clone(), "pass"))["turn"] == 2
    assert play(env, "fooled_again").agent_selection == "player_1"
    assert view(play(env.clone(), "save"))["dead"] == []
    assert play(env, "pass").agent_selection == "player_3"
    assert view(play(env, "pass"))["dead"] == ["charles"]


def test_nobody_fools_their_own_save():
    assert view(play(attempt([], ["save", "fooled_again"]), "save"))["turn"] == 2


def test_one_event_a_turn_and_it_is_discarded_before_its_effect():
    env = after_event("royal_sister", deck=["spies", "save"])
    assert (view(env)["hand"], view(env)["discard"]) == (
        [*ATTACK, "save", "spies"],
        ["royal_sister"],
    )
    assert view(env)["phase"] == "kill"


def test_an_event_can_be_drawn_back_by_its_own_reshuffle():
    rest = list(
        (
            Counter(dict(zip(KIND_NAMES, COPIES.tolist(), strict=True)))
            - Counter(["royal_sister", *ATTACK])
        ).elements()
    )
    env = after_event("royal_sister", [], [], discard=rest)
    assert (view(env)["discard"], view(env)["deck_size"]) == ([], 56)


@pytest.mark.parametrize("card", ["intrigue", "mislead", "spies"])
def test_some_events_need_an_opponent_with_cards(card):
    assert view(at_event(card, [], []))["phase"] == "kill"
    assert legal(after_event(card, ["save"], [], ["save"], players=4)) == [
        "opponent:1",
        "opponent:3",
    ]


def test_intrigue_steals_a_card():
    env = after_event("intrigue", [], ["save"])
    assert (view(env)["hand"], view(env)["hand_sizes"]) == ([*ATTACK, "save"], [3, 0, 0])


@pytest.mark.parametrize(("hand", "left"), [(["save"] * 3, 1), (["save"], 0)])
def test_mislead_discards_two_cards_or_the_only_one(hand, left):
    seen = view(after_event("mislead", hand, []))
    assert (seen["hand_sizes"][1], seen["discard"]) == (left, ["mislead", *hand[:2]])


def test_spies_shows_a_hand():
    env = after_event("spies", ["save", "save", "intrigue"], [])
    assert (view(env)["known_hands"][1], view(env, 2)["known_hands"][2]) == (
        ["save", "save", "intrigue"],
        [],
    )


def test_subterfuge_shows_one_of_the_four_cards_and_the_target_is_not_told():
    env, shown = twelve.env("brothers", 2), Counter()
    position = {
        "phase": "event",
        "hands": [["subterfuge", *ATTACK], []],
        "favorites": [None, ["ivan"] * 3 + ["robert"]],
    }
    for seed in range(400):
        env.reset(seed, {"position": position})
        shown.update(view(play(env, "event:subterfuge"))["known_favorites"][1])
    assert 70 < shown["robert"] < 130 and shown["ivan"] + shown["robert"] == 400
    assert env.log("player_1")[-1].endswith("sees a card.")


def test_miraculous_recovery_needs_a_dead_brother_and_returns_him_to_the_fate_discard():
    assert view(at_event("miraculous_recovery"))["phase"] == "kill"
    env = after_event("miraculous_recovery", dead=["ivan", "robert"])
    assert legal(env) == ["revive:ivan", "revive:robert"]
    seen = view(play(env, "revive:ivan"))
    assert (seen["dead"], seen["fate_discard"]) == (["robert"], ["ivan"])


def test_not_the_time_replaces_both_and_may_bring_them_back():
    seen = view(after_event("not_the_time", fate=FOUR))
    assert (seen["active"], seen["fate_discard"]) == (FOUR[:2], PAIR)
    assert sorted(view(after_event("not_the_time", dead=all_dead_but(*PAIR)))["active"]) == PAIR


def test_manipulation_draws_two_or_as_many_as_live():
    env = after_event("manipulation", fate=FOUR)
    assert legal(env) == [f"dismiss:{name}" for name in PAIR + FOUR[:2]]
    seen = view(play(env, "dismiss:ivan", "dismiss:charles"))
    assert (seen["active"], seen["fate_discard"], seen["phase"]) == (
        ["william", "morgan"],
        ["ivan", "charles"],
        "kill",
    )
    three = after_event("manipulation", dead=all_dead_but(*PAIR, "ivan"))
    assert (len(legal(three)), view(play(three, "dismiss:ivan"))["phase"]) == (3, "kill")
    assert view(after_event("manipulation", dead=all_dead_but(*PAIR)))["phase"] == "kill"


def test_fortune_teller_shows_seven_cards():
    top = ["save", "kill", "spies", "save", "plot", "mislead", "kill", "plot"]
    env = after_event("fortune_teller", deck=top)
    assert (view(env)["known_deck"], view(env, 1)["known_deck"]) == (top[:7], [])


def test_conjuration_keeps_one_of_three():
    env = after_event("conjuration", deck=["save", "spies", "save"])
    assert (legal(env), view(env, 1)["offer"]) == (["keep:save", "keep:spies"], [])
    seen = view(play(env, "keep:save"))
    assert (seen["hand"], seen["discard"]) == ([*ATTACK, "save"], ["conjuration", "spies", "save"])


def test_divination_shows_the_fate_deck_in_order_until_it_is_drawn():
    env = after_event("divination", ATTACK, fate=FOUR, dead=all_dead_but(*PAIR, *FOUR))
    assert (view(env)["known_fate"], view(env, 1)["known_fate"]) == (FOUR, [])
    assert view(play(env, "pass"))["known_fate"] == FOUR[2:]


def test_conspiracy_gives_one_more_turn_that_counts():
    env = play(after_event("conspiracy", ATTACK, deck=["save", "save"]), "pass")
    assert (env.agent_selection, view(env)["turn"]) == ("player_0", 2)
    assert (play(env, "pass").agent_selection, view(env)["turn"]) == ("player_1", 3)
    assert all(
        play(after_event("conspiracy", env_options={"max_turns": 1}), "pass").truncations.values()
    )


def test_change_fate_abandons_a_favorite_dead_or_alive():
    env = after_event(
        "change_fate",
        favorites=[["ivan", "ivan", "victor", "robert"]],
        dead=["ivan"],
        abandoned=["ivan"],
    )
    assert legal(env) == ["abandon:ivan", "abandon:victor", "abandon:robert"]
    seen = view(play(env, "abandon:ivan"))
    assert (seen["favorites"].count("ivan"), len(seen["favorites"])) == (1, 4)
    assert view(env, 1)["abandoned"] == ["ivan", "ivan"]


def test_at_nine_players_the_abandoned_card_comes_straight_back():
    seen = view(play(after_event("change_fate", players=9, favorites=[FOUR]), "abandon:ivan"))
    assert (seen["favorites"], seen["abandoned"]) == (FOUR, [])


def test_the_hand_limit_is_five():
    env = start(
        "brothers", phase="kill", active=PAIR, hands=[["save"] * 5 + ["kill", "spies"], ATTACK]
    )
    assert legal(env) == ["discard:kill", "discard:save", "discard:spies"]
    assert play(env, "discard:save", "discard:spies").agent_selection == "player_1"


@pytest.mark.parametrize(
    ("holders", "rewards"), [([1], [0, 1, 0]), ([0, 2], [1, 0, 1]), ([], [0, 0, 0])]
)
def test_everyone_who_holds_the_last_brother_wins(holders, rewards):
    favorites = [["william", *FOUR[1:]] if seat in holders else FOUR for seat in range(3)]
    env = attempt([], [], [], dead=all_dead_but(*PAIR), favorites=favorites)
    assert (list(env.rewards.values()), all(env.terminations.values())) == (rewards, True)


def test_the_game_goes_on_while_two_live_even_with_every_favorite_dead():
    env = attempt([], [], dead=all_dead_but(*PAIR, "gregory"), favorites=[FOUR, FOUR])
    assert (env.is_over, env.agent_selection) == (False, "player_1")


def test_a_shorter_game_starts_with_brothers_dead():
    env = twelve.env("brothers", brothers=5)
    env.reset(seed=0)
    assert games_at(env.setup, env.start)["dead"].sum() == 7


def test_the_shaped_reward_is_the_change_in_the_share_of_the_living():
    favorites = [FOUR, ["charles", *FOUR[1:]]]
    env = attempt([], [], favorites=favorites, env_options={"reward": "shaped"})
    assert list(env.rewards.values()) == pytest.approx([4 / 11 - 4 / 12, 3 / 11 - 4 / 12], abs=1e-6)
