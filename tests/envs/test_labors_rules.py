"""Worked cases for every space and ruling of Twelve Labors."""

from collections import Counter

import pytest
from helpers import legal, play, start, view

import twelve
from twelve.envs.labors.cards import ADVENTURES, HEROES, LABORS, SPACE_NAMES
from twelve.envs.render.history import games_at

EASY = ["lion", "hydra", "hind", "boar", "stables", "birds"]
HARD = ["bull", "mares", "belt", "cattle", "apples", "cerberus"]


def arrive(space, hand=(), players=2, **position):
    """player_0 moves to `space`. The next player then has a free move, and so a decision."""
    env = start(
        "labors",
        players,
        phase="move",
        destinations=[space, "black_sea" if space == "africa" else "africa"],
        **{
            "spaces": ["crete" if space == "spain" else "spain", "mycenae"],
            "next_moves": ["roll", "any_empty"],
            "hands": [list(hand), []],
            **position,
        },
    )
    return play(env, f"move:{space}")


def arrive_alone_on_mycenae():
    env = start(
        "labors",
        phase="move",
        spaces=["greece", "crete"],
        next_moves=["roll", "two_dice"],
        destinations=["mycenae", "africa"],
    )
    return play(env, "move:mycenae")


def test_cards_add_up_to_the_rulebooks_totals():
    assert sum(hero.copies for hero in HEROES) == 86
    assert [hero.copies for hero in HEROES] == [4, 4, 8, 4, 8, 8, 4, 8, 8, 4, 4, 8, 4, 6, 4]
    assert list(LABORS) == EASY + HARD
    assert [labor.points for labor in LABORS.values()] == [4, 4, 3, 4, 3, 3, 5, 6, 5, 5, 6, 6]
    assert (len(ADVENTURES), sum(adventure.points for adventure in ADVENTURES)) == (42, 52)
    assert all(q.points == len(set(q.needs.split())) for q in (*LABORS.values(), *ADVENTURES))
    assert Counter(kind for quest in ADVENTURES for kind in quest.needs.split()) == {
        "agreement": 8, "strength": 8, "companion": 6, "bow": 4, "journey": 4, "gift": 4,
        "sword": 4, "wrestle": 4, "wits": 3, "poison": 2, "track": 2, "club": 1, "reflexes": 1,
        "water": 1,
    }  # fmt: skip
    assert all(len(twelve.env("labors", players).action_names) == 62 for players in (2, 3, 4))


@pytest.mark.parametrize("seed", range(10))
def test_setup(seed):
    env = twelve.env("labors", 3)
    env.reset(seed=seed)
    first = games_at(env.setup, env.start)[0]
    assert first.hand_sizes.tolist() == [2, 2, 2, 0]
    assert [SPACE_NAMES[space] for space in first.spaces[:3]] == ["mycenae"] * 3
    assert not first.next_moves.any()  # starting on Mycenae grants nothing
    assert env.chronicle().game_events[0].seat == 0
    position = env.position()
    assert sorted(position["labors"] + position["labor_deck"][:2]) == sorted(EASY)
    assert sorted(position["labor_deck"][2:]) == sorted(HARD)


def rolls(how, space, seeds=600):
    env = twelve.env("labors")
    for seed in range(seeds):
        env.reset(seed, {"position": {"spaces": [space, "delphi"], "next_moves": [how]}})
        dice = next(h.subjects for h in env.chronicle().game_events if h.event == "roll")
        yield env, [int(die) for die in dice]


def test_a_fair_die_moves_either_way_and_a_six_is_no_decision():
    faces = Counter()
    for env, (die,) in rolls("roll", "greece"):
        faces[die] += 1
        if die == 6:
            assert "player_0 moves to Anatolia." in env.log("all")
        else:
            assert legal(env) == [f"move:{SPACE_NAMES[die]}", f"move:{SPACE_NAMES[-die]}"]
    assert set(faces) == {1, 2, 3, 4, 5, 6} and min(faces.values()) > 70


def test_crete_rolls_two_dice_next_turn():
    assert view(arrive("crete"))["next_moves"][0] == "two_dice"
    for env, dice in rolls("two_dice", "crete", 50):
        reach = {SPACE_NAMES[(10 + sign * die) % 12] for die in dice for sign in (1, -1)}
        assert len(dice) == 2
        assert dice == [6, 6] or set(legal(env)) == {f"move:{space}" for space in reach}


def test_mycenae_moves_to_any_space_without_a_pawn():
    assert view(arrive_alone_on_mycenae())["next_moves"][0] == "any_empty"
    env = start("labors", 3, spaces=["mycenae", "greece", "crete"], next_moves=["any_empty"])
    assert set(legal(env)) == {f"move:{s}" for s in SPACE_NAMES} - {
        "move:mycenae",
        "move:greece",
        "move:crete",
    }
    assert view(play(env, "move:thrace"))["next_moves"][0] == "roll"


def test_greece_draws_or_takes_the_top_discard():
    piles = {"deck": ["net"], "discard": ["club", "water"]}
    assert legal(arrive("greece", **piles)) == ["draw", "take_discard"]
    assert view(play(arrive("greece", **piles), "draw"))["hand"] == ["net"]
    taken = play(arrive("greece", **piles), "take_discard")
    assert (view(taken)["hand"], view(taken)["discard"]) == (["water"], ["club"])
    assert view(taken, 1)["known_hands"][1] == ["water"]
    assert view(arrive("greece", deck=["net"]))["hand"] == ["net"]  # an empty pile leaves no choice


def test_delphi_shows_seven_cards_to_that_seat_alone():
    top = ["net", "bow", "net", "wits", "club", "gift", "water", "sword"]
    env = arrive("delphi", deck=top)
    assert (view(env)["known_deck"], view(env, 1)["known_deck"]) == (top[:7], [])


def all_but(*cards):
    return list((Counter({hero.name: hero.copies for hero in HEROES}) - Counter(cards)).elements())


def test_a_look_shows_what_there_is_and_never_reshuffles():
    env = arrive("delphi", deck=["net", "bow"], discard=all_but("net", "bow"))
    assert (view(env)["known_deck"], len(view(env)["discard"])) == (["net", "bow"], 84)


def test_olympus_draws_two_and_reshuffles_only_for_a_needed_card():
    env = arrive("mount_olympus", deck=["net", "bow"], discard=all_but("net", "bow"))
    assert (view(env)["hand"], view(env)["deck_size"], len(view(env)["discard"])) == (
        ["net", "bow"],
        0,
        84,
    )
    env = arrive("mount_olympus", deck=["net"], discard=all_but("net"))
    assert (len(view(env)["hand"]), view(env)["deck_size"], view(env)["discard"]) == (2, 84, [])


@pytest.mark.parametrize(
    ("space", "end"),
    [
        ("thrace", "anatolia"),
        ("anatolia", "greece"),
        ("spain", "africa"),
        ("africa", "mediterranean"),
    ],
)
def test_a_route_is_a_draw_or_a_binding_move(space, end):
    assert view(play(arrive(space, deck=["net"]), "draw"))["hand"] == ["net"]
    env = arrive(space)
    assert legal(env) == ["draw", "travel"]
    play(env, "travel")
    assert view(env)["hand"] == []
    play(env, "move:delphi")
    log = env.log("all")
    assert log[log.index("Turn 3: player_0.") + 1] == f"player_0 moves to {end.title()}."


def test_the_labor_phase_follows_travel():
    env = arrive("thrace", LABORS["mares"].needs.split(), labors=["mares"], labors_done=EASY)
    assert legal(play(env, "travel")) == ["labor:mares", "pass"]


def test_black_sea_discards_then_draws_two():
    env = arrive("black_sea", ["bow", "bow", "club"], deck=["net", "wits"])
    assert legal(env) == ["discard:club", "discard:bow"]
    play(env, "discard:bow")
    assert (view(env)["hand"], view(env)["discard"]) == (["net", "club", "bow", "wits"], ["bow"])
    assert view(arrive("black_sea", deck=["net", "wits"]))["hand"] == ["net", "wits"]


def test_italy_keeps_one_of_three():
    env = arrive("italy", ["water"], deck=["bow", "net", "bow"])
    assert legal(env) == ["keep:net", "keep:bow"]
    assert (view(env)["offer"], view(env, 1)["offer"]) == (["bow", "net", "bow"], [])
    assert view(env, 1)["hand_sizes"][1] == 1
    play(env, "keep:bow")
    assert (view(env)["hand"], view(env)["discard"]) == (["bow", "water"], ["net", "bow"])
    assert view(env, 1)["known_hands"][1] == []
    assert view(arrive("italy", deck=["bow"] * 3))["hand"] == ["bow"]  # no choice


def test_mediterranean_offers_the_top_adventure():
    deck = {"adventure_deck": ["Sack Troy", "Fates"]}
    env = arrive("mediterranean", ["companion", "sword", "net"], **deck)
    assert legal(env) == ["adventure", "pass"]
    assert view(play(env.clone(), "pass"))["points"] == [0, 0]
    seen = view(play(env, "adventure"))
    assert (seen["points"], seen["hand"], seen["discard"]) == (
        [2, 0],
        ["net"],
        ["sword", "companion"],
    )
    assert seen["adventure"] == {"name": "Fates", "points": 1, "needs": ["journey"]}
    assert arrive("mediterranean", ["sword"], **deck).agent_selection == "player_1"
    empty = arrive("mediterranean", ["sword", "bow"], adventures_left=0)
    assert (empty.agent_selection, view(empty)["adventure"]) == ("player_1", None)


@pytest.mark.parametrize(
    ("labor", "space", "needs"),
    [
        ("lion", "greece", "net wrestle club bow"),
        ("hydra", "greece", "sword bow poison companion"),
        ("hind", "greece", "bow track agreement"),
        ("boar", "greece", "track club wits bow"),
        ("stables", "greece", "water wits strength"),
        ("birds", "greece", "wits bow gift"),
        ("bull", "crete", "wrestle reflexes net agreement journey"),
        ("mares", "thrace", "companion reflexes sword water net journey"),
        ("belt", "anatolia", "agreement companion sword wits journey"),
        ("cattle", "spain", "gift strength bow wits journey"),
        ("apples", "africa", "wrestle agreement poison bow wits journey"),
        ("cerberus", "greece", "journey agreement wrestle net strength reflexes"),
    ],
)
def test_each_labor_needs_its_place_and_its_cards(labor, space, needs):
    needs = needs.split()

    def offered(at, hand):
        env = start(
            "labors",
            phase="labor",
            spaces=[at],
            hands=[hand],
            labors=[labor],
            next_moves=["roll", "any_empty"],
        )
        return env if f"labor:{labor}" in legal(env) else None

    assert [at for at in SPACE_NAMES if at != "mycenae" and offered(at, needs)] == [space]
    assert not any(offered(space, [kind for kind in needs if kind != lacking]) for lacking in needs)
    seen = view(play(offered(space, needs), f"labor:{labor}"))
    assert (seen["discard"], seen["points"][0], seen["labors_done"]) == (needs, len(needs), [labor])
    assert len(seen["labors"]) == 4 and labor not in seen["labors"]


def test_one_labor_a_turn():
    hand = ["bow", "track", "agreement", "water", "wits", "strength"]
    env = play(
        arrive(
            "greece",
            hand,
            labors=["hind", "stables", "lion", "hydra"],
            labor_deck=["boar"],
            deck=["net"],
        )
    )
    assert legal(env) == ["labor:hind", "labor:stables", "pass"]
    play(env, "labor:hind")
    assert (env.agent_selection, view(env)["labors"]) == (
        "player_1",
        ["lion", "hydra", "boar", "stables"],
    )


def test_landing_on_an_opponent_steals_and_skips_the_action_and_the_labor():
    ready = {"labors": ["hind"], "spaces": ["crete", "mycenae", "greece"], "players": 3}
    env = arrive("greece", hands=[["bow", "track", "agreement"], [], ["net"]], **ready)
    assert (env.agent_selection, view(env)["hand"]) == (
        "player_1",
        ["net", "bow", "track", "agreement"],
    )
    env = arrive("greece", hands=[["bow", "track", "agreement"], [], []], **ready)
    assert (env.agent_selection, view(env)["hand_sizes"]) == ("player_1", [3, 0, 0])
    assert view(arrive("mycenae"))["next_moves"][0] == "roll"


def test_travelling_onto_an_opponent_steals_too():
    env = start(
        "labors",
        3,
        spaces=["anatolia", "mycenae", "greece"],
        next_moves=["travel", "any_empty"],
        hands=[[], [], ["net"]],
    )
    assert view(env)["hand"] == ["net"]


def test_the_victim_is_chosen_among_those_who_hold_cards():
    crowd = {"spaces": ["crete", "mycenae", "mycenae", "mycenae"], "players": 4}
    env = arrive("mycenae", hands=[[], ["bow"], [], ["net"]], **crowd)
    assert legal(env) == ["opponent:1", "opponent:3"]
    assert view(play(env, "opponent:3"))["hand"] == ["net"]


def test_each_card_is_equally_likely_to_be_stolen():
    env, stolen = twelve.env("labors"), Counter()
    position = {
        "phase": "steal",
        "next_moves": ["roll", "any_empty"],
        "hands": [[], ["bow", "bow", "bow", "net"]],
    }
    for seed in range(400):
        env.reset(seed, {"position": position})
        stolen.update(view(env)["hand"])
    assert 70 < stolen["net"] < 130 and stolen.total() == 400


def test_the_hand_limit_is_met_one_card_at_a_time():
    env = arrive("mount_olympus", ["bow"] * 7, deck=["net", "club"])
    assert legal(env) == ["discard:net", "discard:club", "discard:bow"]
    assert legal(play(env, "discard:net")) == ["discard:club", "discard:bow"]
    assert (play(env, "discard:bow").agent_selection, view(env)["hand_sizes"][0]) == ("player_1", 7)


@pytest.mark.parametrize(
    ("points", "rewards"),
    [([1, 5, 0], [1, 0, 0]), ([0, 5, 0], [0.5, 0.5, 0]), ([0, 3, 9], [0, 0, 1])],
)
def test_the_twelfth_labor_ends_the_game_at_once(points, rewards):
    hand = [*LABORS["bull"].needs.split(), "bow"]
    env = start(
        "labors",
        3,
        phase="labor",
        spaces=["crete"],
        hands=[hand],
        labors_done=EASY + HARD[1:],
        points=points,
    )
    play(env, "labor:bull")
    assert list(env.rewards.values()) == rewards
    assert all(env.terminations.values()) and not any(env.truncations.values())


def test_the_last_turn_is_played_in_full_and_nobody_wins():
    env = arrive(
        "mount_olympus",
        ["bow"] * 6,
        deck=["net", "club"],
        env_options={"max_turns": 5},
        turn=5,
        points=[9, 0],
    )
    assert not env.is_over
    play(env, "discard:net")
    assert all(env.truncations.values()) and not any(env.terminations.values())
    assert list(env.rewards.values()) == [0, 0]
    assert twelve.env("labors", 3).setup.max_turns == 3000


def test_a_shorter_game_ends_with_its_last_labor():
    hand = ["bow", "track", "agreement"]
    env = start(
        "labors",
        env_options={"labors": 1},
        phase="labor",
        spaces=["greece"],
        hands=[hand],
        labors=["hind"],
    )
    assert view(env)["labors"] == ["hind"]
    assert play(env, "labor:hind").rewards == {"player_0": 1, "player_1": 0}


def test_the_shaped_reward_pays_a_twentieth_for_each_point_of_lead():
    hand = ["bow", "track", "agreement"]
    env = start(
        "labors",
        3,
        {"reward": "shaped"},
        phase="labor",
        spaces=["greece"],
        hands=[hand],
        labors=["hind"],
    )
    assert list(play(env, "labor:hind").rewards.values()) == pytest.approx([0.15, -0.075, -0.075])
