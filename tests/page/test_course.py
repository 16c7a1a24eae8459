"""The key moments, the chart and the ending, against what happened in many games."""

import re
from functools import cache
from itertools import pairwise

import pytest
from helpers import played

import twelve
from twelve.evaluation.replays import Replay
from twelve.page.storyboard import Storyboard

TABLES = {
    **{f"labors-{players}": {"players": players, "labors": 4} for players in (2, 3, 4)},
    "brothers-2": {"players": 2, "favorites": 1},
    "brothers-4": {"players": 4, "favorites": 2, "brothers": 8},
    "brothers-9": {"players": 9, "brothers": 5, "max_turns": 80},
}
LABORS, BROTHERS = list(TABLES)[:3], list(TABLES)[3:]


def views_of(replay, *viewers, is_played=False):
    return Storyboard(replay, viewers, is_played).to_json((), {}, {}, {})["views"]


@cache
def games(table):
    """Each with the view of everything, and one seat's."""
    found, options = [], {"max_turns": 250} | TABLES[table]
    for seed in range(6):
        env = played(twelve.env(table.partition("-")[0], **options), seed, "greedy")
        replay, seat = Replay.of(env), env.possible_agents[seed % env.setup.players]
        found.append((env, replay, views_of(replay, "all", seat)))
    return found


def told_by_turn(log):
    """The lines of `twelve replay`, each with the turn under whose heading it stands."""
    turn = 0
    for line in log:
        if heading := re.match(r"Turn (\d+)", line):
            turn = int(heading[1])
        yield turn, line


def pairs(entries, key):
    return [(each["turn"], each[key]) for each in entries]


@pytest.mark.parametrize("table", LABORS + BROTHERS)
def test_each_key_event_has_its_own_turn_and_the_frame_just_after_it(table):
    is_key, count = re.compile("completes the|is killed|brings back|abandons").search, 0
    for env, _, views in games(table):
        for view in views:
            events = [each for each in view["moments"] if "line" in each]
            told = list(told_by_turn(env.log(view["name"])))
            assert pairs(events, "text") == [pair for pair in told if is_key(pair[1])]
            assert pairs(view["moments"], "text")[-1] == told[-1]
            lengths = [0, *(frame["told"] for frame in view["frames"])]
            assert all(lengths[e["frame"]] <= e["line"] < lengths[e["frame"] + 1] for e in events)
            count += len(events)
        # A link names a line of the log, which must be the same line from every point of view.
        whole, own = ({each["step"]: each["told"] for each in view["frames"]} for view in views)
        assert own.items() <= whole.items()
    assert count > 20


@pytest.mark.parametrize("table", LABORS)
def test_points_and_changes_of_the_lead_follow_the_scorings(table):
    changes = 0
    for env, replay, views in games(table):
        points, leader, leads = [0] * env.setup.players, None, []
        standings = [(1, tuple(points))]
        for event in replay.events():
            if event["event"] in ("labor", "adventure"):
                seat = event["seat"]
                points[seat] += event["number"]
                standings.append((event["turn"], tuple(points)))
                if seat != leader and sorted(points)[-2] < points[seat]:
                    leader = seat
                    leads.append((event["turn"], f"player_{seat} takes the lead."))
        for view in views:
            assert pairs(view["standings"], "bySeat") == standings
            assert [each for each in pairs(view["moments"], "text") if "lead" in each[1]] == leads
        changes += len(leads) - 1
    assert changes > 3


@pytest.mark.parametrize("table", BROTHERS)
def test_living_favorites_follow_the_game_and_a_seat_gets_only_true_ones(table):
    losses = 0
    for env, replay, (whole, own) in games(table):
        standings, turn = [], 1
        for now, _ in replay.steps():
            views = list(map(now.view, env.possible_agents))
            living = tuple(len({*view["favorites"]} - {*view["dead"]}) for view in views)
            if not standings or living != standings[-1][1]:
                standings.append((turn, living))
            turn = views[0]["turn"]
        assert pairs(whole["standings"], "bySeat") == standings
        for seat, name in enumerate(env.possible_agents):
            steps = pairwise(standings)
            lost = [turn for (_, was), (turn, now) in steps if was[seat] and not now[seat]]
            for view in (whole, own) if seat == own["seat"] else (whole,):
                told = pairs(view["moments"], "text")
                assert [t for t, text in told if text == f"{name} has no living Favorite."] == lost
            losses += len(lost)
        for turn, known in pairs(own["standings"], "bySeat"):
            truths = [each for at, each in standings if at == turn]
            truths += [each for at, each in standings if at < turn][-1:]
            assert any(all(k in (None, n) for k, n in zip(known, t, strict=True)) for t in truths)
    assert losses > 3


@pytest.mark.parametrize("table", [LABORS[0], BROTHERS[1]])
def test_the_ending_names_the_winners_and_only_a_played_game_gives_away_secrets(table):
    verdicts = set()
    for env, replay, (whole, own) in games(table):
        (person,) = views_of(replay, own["name"], is_played=True)
        true, kept, shown = (view["frames"][-1]["ending"] for view in (whole, own, person))
        winners = [seat for seat, name in enumerate(env.possible_agents) if env.rewards[name] > 0]
        assert true["winners"] == kept["winners"] == shown["winners"] == winners
        assert shown["headline"].startswith("You win") == (own["seat"] in winners)
        assert all(f"player_{seat}" in true["headline"] for seat in winners)
        assert shown["results"] == true["results"] and all(true["results"]) and true["reason"]
        assert (kept["results"] == true["results"]) == (table in LABORS)
        verdicts.add(shown["headline"][:7])
    assert verdicts >= {"You win", "You los"}
