"""A worked case for each way in which a seat learns or loses a card."""

import pytest
from helpers import legal, play, start, view

ATTACK = ["kill", "plot"]
FOUR = ["ivan", "morgan", "victor", "robert"]


def event(card, *hands, players=3, **position):
    env = start("brothers", players, phase="event", hands=[[card, *ATTACK], *hands], **position)
    return play(env, f"event:{card}")


def knows(env, viewer, holder, key="known_hands"):
    return view(env, viewer)[key][(holder - viewer) % env.setup.players]


@pytest.mark.parametrize(
    ("before", "after"),
    [(["kill", "kill"], ["kill"]), (["kill"], [])],  # even if an unseen copy was there
)
def test_a_public_play_lowers_the_count_by_one_and_never_below_zero(before, after):
    known = [[], [before]]
    env = start(
        "brothers",
        phase="kill",
        active=FOUR[:2],
        hands=[["kill", *ATTACK], ["save"]],
        known_hands=known,
    )
    assert knows(play(env, "kill:ivan"), 1, 0) == after


def test_a_theft_moves_the_count_for_two_seats_and_blurs_it_for_the_rest():
    hand = ["kill", "save", "save"]
    env = event("intrigue", hand, [], known_hands=[[[], hand], [], [[], hand]])
    (stolen,) = knows(env, 1, 0)
    assert sorted([*knows(env, 0, 1), stolen]) == hand
    assert (knows(env, 2, 1), knows(env, 2, 0)) == (["save"], [])
    assert env.log("player_2")[-1] == "player_0 steals a card from player_1."
    assert env.log("player_1")[-1] == f"player_0 steals {stolen.title()} from player_1."


def test_spies_replaces_the_counts():
    env = event("spies", ["kill", "save"], [], known_hands=[[[], ["save"]]])
    assert knows(env, 0, 1) == ["kill", "save"]


def test_seeing_a_favorite_twice_does_not_prove_two():
    favorites = [None, ["ivan", "ivan", "robert", "robert"]]
    known = [[[], ["ivan", "robert"]]]
    env = event("subterfuge", players=2, favorites=favorites, known_favorites=known)
    assert knows(env, 0, 1, "known_favorites") == ["ivan", "robert"]


def test_an_abandoned_favorite_lowers_the_count():
    env = event("change_fate", favorites=[FOUR], known_favorites=[[], [["ivan", "robert"]]])
    assert knows(play(env, "abandon:ivan"), 1, 0, "known_favorites") == ["robert"]


def test_a_known_card_that_is_drawn_is_known_in_that_hand():
    env = event("royal_sister", deck=["save", "spies", "mislead"], known_deck=[0, 3, 1])
    assert (knows(env, 1, 0), view(env, 1)["known_deck"]) == (["save", "spies"], ["mislead"])
    assert (knows(env, 2, 0), view(env, 2)["known_deck"]) == (["save"], [])


@pytest.mark.parametrize(
    ("offer", "depth", "kept", "known"),
    [
        (["save", "spies", "kill"], 3, "kill", ["kill"]),
        (["save", "spies", "kill"], 1, "save", ["save"]),
        (["save", "spies", "kill"], 2, "kill", []),
        (["save", "spies", "save"], 1, "save", []),  # the discarded Save may be the known one
        (["save", "save", "spies"], 2, "save", ["save"]),
    ],
)
def test_from_an_offer_only_the_known_cards_less_the_discards(offer, depth, kept, known):
    env = play(event("conjuration", deck=offer, known_deck=[0, depth]), f"keep:{kept}")
    assert (knows(env, 1, 0), knows(env, 2, 0), view(env, 1)["known_deck"]) == (known, [], [])


def test_open_hands_shows_hands_and_favorites_but_not_the_deck():
    env = start(
        "brothers", 2, {"open_hands": True}, hands=[ATTACK, ["spies"]], favorites=[None, FOUR]
    )
    assert (knows(env, 0, 1), knows(env, 0, 1, "known_favorites"), view(env)["known_deck"]) == (
        ["spies"],
        FOUR,
        [],
    )


@pytest.mark.parametrize(("recall", "shown"), [(True, [1, 1]), ("once", [1, 0]), (False, [0, 0])])
def test_recall_decides_how_long_a_look_is_shown(recall, shown):
    hands = [["spies", "accomplice", *ATTACK], ["save"]]
    env = start("brothers", 2, {"recall": recall}, phase="event", hands=hands)
    first = len(knows(play(env, "event:spies"), 0, 1))
    assert [first, len(knows(play(env, legal(env)[-1]), 0, 1))] == shown
