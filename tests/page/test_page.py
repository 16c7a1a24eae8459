"""What a replay's page holds. test_web.py has it in a browser."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import RELEASED, played
from pins import RECORDED
from web_support import Rememberer, retrain, saved_attack

import twelve
from twelve.analysis import record_games
from twelve.cli import main
from twelve.evaluation.replays import Replay


def frames(page, viewer="all"):
    return next(view for view in page.game["views"] if view["name"] == viewer)["frames"]


def figures(page, seat=0, key="figures"):
    return [frame[key] for frame in frames(page) if frame.get("seat") == seat and key in frame]


def short_game(game, *agents, **options):
    return record_games(game, *agents, games=1, **{"max_turns": 24} | options)[0]


def test_a_seats_page_holds_only_its_own_decisions_and_figures():
    replay = short_game("brothers", "champion", "champion")
    (view,) = replay.page("player_1").game["views"]
    assert {frame["seat"] for frame in view["frames"][:-1]} == {1}
    assert [frame["step"] for frame in view["frames"]] == list(range(len(view["frames"])))
    assert view["log"] == replay.env().log("player_1")


def test_a_seats_page_is_the_same_whether_or_not_the_others_passed(tmp_path):
    pages = []
    for card, moves in (("save", 1), ("save", 3), ("plot", 1)):
        replay = Replay.load(saved_attack(tmp_path / f"{card}{moves}", card))
        actions = [replay.setup.game.action_names.index("kill:ivan"), *[0] * (moves - 1)]
        pages.append(replace(replay, actions=actions).page("player_0"))
    paused, passed, unable = pages
    assert passed.html == unable.html and len(frames(passed, "player_0")) == 2
    (view,) = paused.game["views"]  # of a file that stops at another seat's decision
    assert len(view["frames"]) == 1 and view["log"] == view["moments"] == []


@pytest.mark.parametrize(
    ("game", "options", "words"),
    [
        ("labors", {"hand_limit": 9, "revealed_labors": 2}, ["down to 9", "show 2 at a time"]),
        ("brothers", {"favorites": 1, "deck": {"save": 3}}, ["1 hidden Favorite ", "game has 3."]),
    ],
)
def test_every_piece_is_explained_by_the_rules_at_that_table(game, options, words):
    page = short_game(game, "greedy", "greedy", **options).page()
    pieces, meanings = page.game["pieces"], page.game["meanings"]
    tiles = [each for each in pieces if isinstance(each, dict) and "tiles" not in each]
    names = {tile.get("name") for tile in tiles}
    names |= {
        chip.name for tile in tiles for row in tile.get("rows", ()) for chip in pieces[row][1]
    }
    assert len(names) > 8 and names - {None, ""} <= meanings.keys()
    assert all(each in json.dumps([page.game["course"], meanings]) for each in words)
    first = frames(page)[0]
    if game == "labors":
        assert len(pieces[first["zones"][1]]["tiles"]) == 2
    else:
        assert page.game["views"][0]["standings"][0]["bySeat"] == (1, 1, 1, 1)


@pytest.mark.parametrize(
    ("game", "options", "printed_rules"),
    [
        ("labors", {"mycenae": "optional"}, ["next turn, go to any", ", moves freely next"]),
        ("labors", {"mycenae": "optional"}, ["Next turn, in place of the roll, you must"]),
        ("labors", {"labors": 6}, ["cheaper six"]),
        ("labors", {"labors": 3}, ["show 4 at a time", "is replaced"]),
        ("labors", {"open_hands": True}, ["hidden Hero"]),
        ("brothers", {"fooled_again": "attacker"}, ["Any player may", '"cancel a Save"']),
        ("brothers", {"favorites": 1}, ["one of your secret", "hold one twice"]),
        ("brothers", {"open_hands": True}, ["secret", "hidden Favorite", "hidden Action"]),
        ("brothers", {"deck": {"save": 0}}, ["may play a Save"]),
        ("brothers", {"deck": {"fooled_again": 0}}, ["with Fooled Again"]),
        ("brothers", {"deck": {"plot": 0}}, ["paying a Plot and a Kill"]),
    ],
)
def test_no_sentence_gives_a_printed_rule_that_an_option_has_changed(game, options, printed_rules):
    printed, varied = (
        json.dumps(Replay.of(played(twelve.env(game, **each), 1, limit=150)).page().game)
        for each in ({}, options)
    )
    assert [rule for rule in printed_rules if rule not in printed or rule in varied] == []


@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_every_phase_has_its_question(game):
    described = twelve.env(game).setup.game
    phases = {phase.name.lower() for phase in described.phases} - {"start"}
    assert described.tabletop.QUESTIONS.keys() == phases
    page = Replay.of(played(twelve.env(game, hand_limit=6), 0, limit=200)).page()
    assert "Discard which card, to get down to 6?" in [each["question"] for each in frames(page)]


def test_a_value_has_the_unit_of_the_agent_that_gave_it():
    page = short_game("labors", "champion-v2", "champion-v1").page(review="champion-v2")
    assert [seat["unit"] for seat in page.game["seats"]] == ["points", "reward"]
    assert page.game["reviewer"] == {"name": "champion-v2", "unit": "points"}


def test_the_figures_are_those_of_the_policy_that_played(command, capsys):
    shutil.copytree(RELEASED / "run", "run")
    game = json.loads(Path("run/policy.json").read_text())["game"]
    replay = replace(short_game(game, "run", "greedy"), assessments={})
    true = figures(replay.page())
    retrain("run")
    assert figures(replay.page()) == true != figures(replay.page(review="run"), key="review")
    shutil.move("run/checkpoints", "elsewhere")
    assert not figures(page := replay.page()) and "run has changed since" in page.notes[0]
    assert "run has changed since" in page.game["seats"][0]["whyNoFigures"]
    assert figures(replay.page(agents=[max(Path("elsewhere").iterdir())])) == true
    with pytest.raises(twelve.TwelveError, match="run did not play in this game"):
        replay.page(agents=["run"])

    unsigned = replace(replay, identities=())  # as the release wrote them
    assert not figures(page := unsigned.page()) and "which weights" in page.notes[0]
    assert figures(unsigned.page(agents=["run"]))
    shutil.rmtree("run")
    replay.save("game.json")
    assert main(["replay", "game.json", "--html", "game.html"]) == 0
    assert "no figures for player_0: run cannot be loaded" in capsys.readouterr().err


@pytest.mark.parametrize(("game", "value"), [("labors", 0.2307), ("brothers", 0.6324)])
def test_champion_in_a_replay_without_identities_is_the_released_one(game, value):
    env = played(twelve.env(game), 0, limit=1)
    replay = Replay(env.setup, 0, list(env.actions), ["champion"] * env.setup.players)
    assert frames(replay.page())[0]["figures"]["value"] == pytest.approx(value, abs=2e-4)


def test_ones_own_agent_has_its_recorded_figures_or_is_asked_again_when_named():
    replay = short_game("labors", Rememberer(), "greedy")
    recorded = [(each["odds"], each["value"]) for each in figures(replay.page())]
    assert [value for _, value in recorded] == list(range(1, len(recorded) + 1)) != []
    bare = replace(replay, assessments={})
    assert not figures(bare.page())
    again = figures(bare.page(agents=[Rememberer()]))
    assert [(each["odds"], each["value"]) for each in again] == recorded


@pytest.mark.parametrize(
    "name", ["this:s", "sb3:model.zip", "a\0b", "x" * 5000, "champion:a=1:a=2"]
)
def test_no_name_in_a_replay_runs_code_or_stops_the_page(name):
    replay = short_game("labors", "greedy", "greedy", max_turns=4)
    page = replace(replay, agents=[name, "greedy"]).page()
    assert "no figures for player_0" in page.notes[0] and "this" not in sys.modules


def test_a_review_asks_the_agent_at_each_decision_that_the_person_made():
    env = played(twelve.env("brothers", 2, max_turns=20), 0)
    replay = Replay.of(env, ["random", "human"])
    page, champion = replay.page(review="champion"), twelve.agent("champion", "brothers", 2)
    expected = []
    for env, action in replay.steps():
        if action is not None and env.agent_selection == "player_1":
            legal = env.observe("player_1")["action_mask"].nonzero()[0]
            expected.append(champion.advise(env).probabilities[legal].argmax())
    assert [each["choice"] for each in figures(page, 1, "review")] == expected
    assert not figures(page, 0, "review")
    asked = [each["value"] for each in figures(replay.page(review=Rememberer), 1, "review")]
    assert asked == list(range(1, len(expected) + 1))


def test_the_command_writes_a_review_and_overwrites_nothing(command):
    line = f"replay {RECORDED[0]} --viewer player_1 --review greedy --html page.html"
    command(line)
    assert Path("page.html").read_text() == Replay.load(RECORDED[0]).page("player_1", "greedy").html
    command(line, fails="already exists")
