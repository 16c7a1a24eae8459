"""The option `living_favorites`, which keeps the brothers who start dead out of the deal."""

from collections import Counter

import invariants
import numpy as np
import pytest
from helpers import play, played, start, view
from scipy import stats

import twelve
from twelve.agents import hooks
from twelve.agents.brothers.belief_features import BELIEF_FEATURES
from twelve.agents.neural.network import scorer_inputs
from twelve.envs.brothers.cards import BROTHER_NAMES
from twelve.envs.observing import sights_in

SHORT = {"brothers": 3, "favorites": 1, "living_favorites": True}
ALIVE = ["ivan", "robert", "victor"]
OTHERS = [name for name in BROTHER_NAMES if name not in ALIVE]


def dealt_favorites(**options):
    """Return each seat's Favorites by brother, and the dead, in 3,000 new games of two players."""
    batch = twelve.batch("brothers", 3000, players=2, seed=0, **options)
    batch.reset()
    invariants.check(batch.setup, batch.games)
    return invariants.unpacked(batch.games["favorites"][:, :2], 12, 2), batch.games["dead"]


def test_only_the_option_keeps_dead_brothers_out_of_the_deal():
    favorites, dead = dealt_favorites(**SHORT)
    assert not (favorites * dead[:, None]).any()
    favorites, dead = dealt_favorites(brothers=2, favorites=1)
    assert (favorites * dead[:, None]).sum(axis=2).mean() == pytest.approx(5 / 6, abs=0.02)


def test_the_deal_is_uniform_over_the_living_brothers_cards():
    favorites, _ = dealt_favorites(**SHORT)
    # Two of the eight cards that the first seat leaves are of its own brother.
    shared = int((favorites[:, 0] * favorites[:, 1]).sum())
    assert stats.binomtest(shared, len(favorites), 2 / 8).pvalue > 1e-3


def test_it_changes_no_game_in_which_all_start_alive():
    usual = played(twelve.env("brothers"), 0, "greedy", 150)
    living = played(twelve.env("brothers", living_favorites=True), 0, "greedy", 150)
    assert living.log("all") == usual.log("all")


def test_too_few_cards_are_refused():
    with pytest.raises(twelve.TwelveError, match=r"leaves 9 Favorite cards .* need 16"):
        twelve.env("brothers", brothers=3, living_favorites=True)


def test_change_fate_never_draws_a_card_that_was_set_aside():
    options = SHORT | {"favorites": 3}  # Three players hold all nine cards.
    position = {"hands": [["change_fate"]], "favorites": [ALIVE], "dead": OTHERS, "phase": "event"}
    env = play(start("brothers", 3, options, **position), "event:change_fate", "abandon:ivan")
    assert view(env)["favorites"] == sorted(ALIVE, key=BROTHER_NAMES.index)
    assert Counter(view(env)["abandoned"]) == dict.fromkeys(OTHERS, 3)


def test_resampling_and_beliefs_give_rivals_only_cards_that_are_in_the_game():
    env = start("brothers", 2, SHORT, favorites=[["ivan"]], dead=OTHERS, hands=[["spies"]])
    held = Counter(env.resample(seed).position()["favorites"][1][0] for seed in range(400))
    assert held.keys() == set(ALIVE)

    seen = env.observe("player_0")
    sight = sights_in(env.setup, seen["observation"][None])[0]
    features, chances = np.zeros(12, BELIEF_FEATURES.dtype).view(np.recarray), np.zeros(12)
    expected = {"ivan": 2 / 8, "robert": 3 / 8, "victor": 3 / 8}
    hooks.describe_secrets(sight, env.games[0], 0, features, chances)
    assert chances == pytest.approx([expected.get(name, 0) for name in BROTHER_NAMES])
    inputs = scorer_inputs(env.setup, seen["observation"][None], seen["action_mask"][None])
    assert np.isfinite(inputs.summary).all()


def test_a_position_keeps_the_cards_that_are_set_aside():
    env = played(twelve.env("brothers", **SHORT | {"brothers": 6}), 0, "greedy", 30)
    position = env.position()
    assert len(position["set_aside"]) == 6
    copy = twelve.env("brothers", **env.setup.options)
    copy.reset(options={"position": position})
    assert copy.position() == position
    assert view(copy) == view(env)
    assert "set_aside" not in start("brothers").position()


def test_a_partial_position_keeps_its_favorites_alive():
    env = twelve.env("brothers", 2, **SHORT)
    for seed in range(20):
        env.reset(seed, {"position": {"favorites": [["ivan"]]}})
        position = env.position()
        assert position["set_aside"] == position["dead"]
        assert "ivan" not in position["dead"]
    assert sorted(start("brothers", 2, SHORT, set_aside=OTHERS).position()["dead"]) == sorted(
        OTHERS
    )


@pytest.mark.parametrize(
    ("options", "position", "reason"),
    [
        ({}, {"set_aside": ["ivan"]}, "needs the option living_favorites"),
        (SHORT, {"set_aside": ["ivan"]}, "must name the 9 brothers"),
        (SHORT, {"set_aside": OTHERS, "favorites": [OTHERS[:1]]}, "is also a Favorite"),
        (SHORT, {"dead": OTHERS, "favorites": [OTHERS[:1]]}, "needs 9 dead brothers"),
    ],
)
def test_impossible_positions_are_refused(options, position, reason):
    with pytest.raises(twelve.TwelveError, match=reason):
        start("brothers", 2, options, **position)


def test_the_rules_in_words_say_so():
    assert "Favorite cards are out of the game" in twelve.rules("brothers", **SHORT)
    assert "may be Favorites all the same" in twelve.rules("brothers", brothers=3)
