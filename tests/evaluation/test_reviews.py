"""Win chances, the costs of moves, frames of decisions, habits and error rates."""

import json

import leak_proof
import numpy as np
import pandas as pd
import pytest

import twelve
from twelve import analysis, plots
from twelve.agents.review import costs
from twelve.evaluation.statistics.ratios import (
    linearized,
    nonnegative_ratio,
    paired_gap,
    proportion,
)

GAMES = ("labors", "brothers")


@pytest.fixture(scope="module", params=GAMES)
def replays(request):
    return analysis.record_games(request.param, "greedy", "champion", games=12, seed=3)


@pytest.fixture(scope="module")
def frame(replays):
    return analysis.decisions_frame(replays, reviewer="champion")


@pytest.mark.parametrize(
    ("game", "players", "options"),
    [
        ("labors", 2, {}),
        ("labors", 4, {"recall": "once", "sees": "blind"}),
        ("brothers", 3, {}),
        ("brothers", 9, {"recall": "once", "sees": "blind"}),
    ],
)
def test_no_hindsight_enters_a_chance_or_a_cost(game, players, options):
    assert leak_proof.check_reviews(game, players, 200, **options) == 200


def test_the_proof_fails_when_costs_are_taken_from_the_true_game(monkeypatch):
    def the_true_game(game, priors, noise, worlds, count):
        worlds[:] = game

    monkeypatch.setattr(costs, "deal_worlds", the_true_game)
    with pytest.raises(AssertionError, match="hindsight"):
        leak_proof.check_reviews("brothers", 3, 200)


def test_the_rows_are_the_decisions_that_the_env_asks_for(replays, frame):
    replay = replays[5]
    rows = frame[frame["game"] == 5].to_dict("records")
    champion = twelve.agent("champion", replay.setup.game.name)
    assert len(rows) == len(replay.actions)
    for row, (env, action) in zip(rows, replay.steps(), strict=False):
        player = env.agent_selection
        names = np.array(env.action_names)
        assert row["seat"] == env.seat_of(player) and row["agent"] == replay.agents[row["seat"]]
        assert row["is_focal"] == (row["agent"] == "greedy")
        assert (row["phase"], row["action"]) == (env.view(player)["phase"], names[action])
        assert row["legal_actions"] == tuple(names[env.observe(player)["action_mask"] > 0])
        assert row["best_action"] == names[champion.advise(env).probabilities.argmax()]
        assert row["win_chance"] == pytest.approx(analysis.win_chance(env, player), abs=1e-5)
    last = replay.env()
    assert analysis.win_chance(last, f"player_{row['seat']}") == row["win"]
    assert {row["deal"] for row in rows} == {replay.start}
    assert (frame["decision"] == frame.groupby(["game", "seat"]).cumcount()).all()


def test_only_a_move_that_differs_from_the_reviewers_has_a_cost(frame):
    assert frame["cost"].between(0, 1).all() and frame["win_chance"].between(0, 1).all()
    assert not frame.query("action == best_action")["cost"].any()
    by_agent = frame.groupby("agent")["cost"].mean()
    assert by_agent["greedy"] > 4 * by_agent["champion"]


def test_win_chances_foretell_the_result_better_than_a_constant(replays):
    setup = replays[0].setup
    games = analysis.record_games(setup.game.name, "champion", "champion", games=80, seed=4)
    rows = analysis.decisions_frame(games, reviewer="random", phase="discard")
    assert ((rows["win_chance"] - rows["win"]) ** 2).mean() < 0.95 * rows["win"].var()


def test_a_page_gives_the_frames_costs_with_the_costliest_first(replays):
    for reviewer in ("champion", "greedy"):
        rows = analysis.decisions_frame(replays[0], reviewer)
        view = replays[0].page(review=reviewer).game["views"][0]
        listed = {each["frame"]: each["cost"] for each in view["mistakes"]}
        assert list(listed.values()) == sorted(listed.values(), reverse=True)
        assert listed == pytest.approx(rows["cost"][list(listed)].to_dict(), abs=1e-4)
        assert rows["cost"].drop(list(listed)).max() < min(listed.values(), default=1)
        chances = [each["chance"] for each in view["frames"][:-1]]
        assert chances == pytest.approx(rows["win_chance"].tolist(), abs=1e-3)


def test_a_users_agent_reviews_as_the_built_in_one_that_it_wraps(replays):
    champion = twelve.agent("champion", replays[0].setup.game.name)

    class Wrapper(twelve.Agent):
        def choose(self, decisions):
            return champion.advise(decisions)

    frames = [
        analysis.decisions_frame(replays[:1], reviewer, focal_only=True)
        for reviewer in (Wrapper(), champion)
    ]
    pd.testing.assert_frame_equal(*frames)


def decides_the_game_by_a_save(view):
    living = set(view["favorites"]) - set(view["dead"])
    return view["phase"] == "save" and living == {view["target"]} and len(view["dead"]) == 10


@pytest.mark.parametrize(
    ("game", "is_chance_to_blunder"),
    [("labors", lambda view: view["phase"] == "labor"), ("brothers", decides_the_game_by_a_save)],
)
def test_a_planted_blunder_comes_first(game, is_chance_to_blunder):
    champion = twelve.agent("champion-v2:deterministic=true", game)
    drifter = twelve.agent("champion-v2", game, seed=0)
    is_first = []
    for seed in range(16):
        env = twelve.env(game)
        env.reset(seed)
        while not env.is_over and not is_chance_to_blunder(env.view(env.agent_selection)):
            env.step(drifter.act(env))
        if not env.is_over and champion.act(env) != env.action_names.index("pass"):
            env.step(env.action_names.index("pass"))
            rows = analysis.decisions_frame(twelve.Replay.of(env), "champion-v2")
            is_first.append(rows["cost"].idxmax() == len(rows) - 1)
            assert rows["win"].isna().all() or env.is_over
    assert len(is_first) >= 5 and np.mean(is_first) >= 0.6


def test_a_move_that_wins_at_once_is_worth_a_whole_win_under_any_reward():
    env = twelve.env("labors", labors=1, reward="margin")
    champion = twelve.agent("champion", "labors", seed=0)
    env.reset(seed=0)
    while env.view(env.agent_selection)["phase"] != "labor":
        env.step(champion.act(env))
    action = champion.act(env)
    chance = costs.action_chances(env.setup, env.games)[0, action]
    player = env.agent_selection
    env.step(action)
    assert env.is_over and chance == (env.rewards[player] > 0) == 1


def test_filters_keep_the_same_rows_as_a_query(replays, frame):
    kept = analysis.decisions_frame(
        replays, "champion", agent="greedy", phase=["discard", "keep"], games=3
    )
    expected = frame.query("agent == 'greedy' and phase in ['discard', 'keep'] and game < 3")
    pd.testing.assert_frame_equal(kept, expected.reset_index(drop=True), atol=1e-5)
    focal = analysis.decisions_frame(replays, focal_only=True)
    assert len(focal) == frame["is_focal"].sum() and "cost" not in focal


def test_recorded_folders_give_the_frames_of_their_replays(command, tmp_path):
    command("evaluate brothers hoarder greedy --games 8 --workers 1 --record recorded")
    replays = analysis.record_games("brothers", "hoarder", "greedy", games=8)
    expected = analysis.decisions_frame(replays)
    pd.testing.assert_frame_equal(analysis.decisions_frame("recorded"), expected)
    config = {"game": "brothers", "agents": ["hoarder"], "games": 8, "record": True}
    twelve.run_tournament(config, "cup", workers=1, show_progress=False)
    rows = analysis.decisions_frame("cup", agent="hoarder", focal_only=True)
    assert rows["game"].nunique() == 16 and rows["deal"].nunique() == 2


def test_a_frame_that_would_be_empty_or_wrong_is_refused(replays, tmp_path):
    other_game = next(game for game in GAMES if game != replays[0].setup.game.name)
    other = analysis.record_games(other_game, "greedy", "greedy", games=1, max_turns=5)
    unnamed = twelve.Replay(replays[0].setup, replays[0].start, replays[0].actions)
    assert analysis.decisions_frame(unnamed)["is_focal"].isna().all()
    for source, filters, cause in [
        (replays, {"agent": ["greedy", "gready"]}, "gready"),
        (replays, {"phase": "dance"}, "dance"),
        (replays, {"phase": "start"}, "no such decisions"),
        ([], {}, "no such decisions"),
        ([*replays, *other], {}, "mix"),
        (unnamed, {"focal_only": True}, "no focal seat"),
        (tmp_path, {}, "no recorded games"),
    ]:
        with pytest.raises(twelve.TwelveError, match=cause):
            analysis.decisions_frame(source, **filters)


def test_results_say_when_the_rules_are_not_those_of_the_networks_training():
    match = twelve.evaluate("brothers", "greedy", "greedy", games=4, favorites=2, review=True)
    assert "favorites" in match.to_json()["review"]["notice"]
    (replay, *_) = analysis.record_games("brothers", "greedy", "greedy", games=1, favorites=2)
    with pytest.warns(UserWarning, match="favorites"):
        analysis.decisions_frame(replay, "greedy")
    with pytest.warns(UserWarning, match="favorites"):
        analysis.win_chance(replay.env(), "player_0")
    assert "favorites" in replay.page(review="greedy").notes[-1]
    usual = twelve.evaluate("brothers", "greedy", "greedy", games=4, players=3, review=True)
    assert usual.review.notice is None


def test_habits_count_what_the_views_show():
    replays = analysis.record_games("brothers", "bluffer", "greedy", games=20)
    saved = {True: [], False: []}
    for replay in replays:
        for env, action in replay.steps():
            view = env.view(env.agent_selection)
            if view["phase"] == "save" and env.seat_of(env.agent_selection) == replay.focal_seat:
                is_favorite = view["target"] in view["favorites"]
                saved[is_favorite].append(env.action_names[action] == "save")
    table = analysis.habits(analysis.decisions_frame(replays)).set_index(["agent", "name"])
    for name, moves in (("save_favorite", saved[True]), ("save_stranger", saved[False])):
        row = table.loc["bluffer", name]
        assert (row["value"], row["decisions"]) == (pytest.approx(np.mean(moves)), len(moves))
        assert row["low"] < row["value"] < row["high"]
    assert table.loc["greedy", "save_stranger"]["value"] == 0 and set(table["measure"]) == {"rate"}


def test_habits_in_labors_tell_the_scripted_styles_apart():
    replays = analysis.record_games("labors", "thief", "greedy", games=20)
    table = analysis.habits(analysis.decisions_frame(replays)).set_index(["name", "agent"])
    landing = table.loc["land_on_opponent"]
    assert landing["low"]["thief"] > landing["high"]["greedy"]
    assert table.loc["complete_labor", "greedy"]["value"] == 1


def test_the_costs_of_the_phases_add_up_to_a_games(frame):
    table = analysis.habits(frame.assign(habit_passing=frame["action"] == "pass"))
    costs_by_phase = table.query("measure == 'cost' and agent == 'greedy'")["value"]
    assert costs_by_phase.sum() == pytest.approx(frame.query("is_focal")["cost"].sum() / 12)
    assert "passing" in set(table["name"])
    labels = [label.get_text() for label in plots.habits(table, "cost").get_yticklabels()]
    assert "discard" in labels
    *seats, marks = plots.win_chances(frame, game=2).lines
    assert len(seats) == frame["seat"].nunique() and len(marks.get_xdata()) == 5


def test_an_error_rate_is_the_mean_cost_and_changes_no_verdict(command):
    words = "evaluate brothers greedy hoarder --compare champion --games 24 --workers 1 --json"
    plain = json.loads(command(words))
    reviewed = json.loads(command(f"{words} --review --out stored"))
    review = reviewed.pop("review")
    assert reviewed == plain == json.loads(command(f"{words} --out stored"))
    assert json.loads(command(f"{words} --review --out stored"))["review"] == review

    replays = analysis.record_games("brothers", "greedy", "hoarder", games=24)
    mean_cost = analysis.decisions_frame(replays, "champion", focal_only=True)["cost"].mean()
    assert review["error_rate"]["value"] == pytest.approx(mean_cost)
    gap = mean_cost - review["compared_error_rate"]["value"]
    assert review["difference"]["value"] == pytest.approx(gap) and review["difference"]["low"] > 0
    assert f"{mean_cost:.5f} [" in command(words.replace("--json", "--review"))


def test_a_review_that_cannot_be_made_is_refused_before_any_game(tmp_path):
    twelve.evaluate("labors", "thief", "greedy", games=2, folder=tmp_path / "plain")
    with pytest.raises(twelve.TwelveError, match="without their moves"):
        twelve.evaluate("labors", "thief", "greedy", folder=tmp_path / "plain", review=True)
    with pytest.raises(twelve.TwelveError, match="nobody"):
        twelve.evaluate("labors", "thief", "greedy", folder=tmp_path / "new", review="nobody")
    assert not (tmp_path / "new").exists()


def test_a_match_that_stops_early_reviews_only_the_deals_that_count():
    early = twelve.evaluate("brothers", "random", "greedy", precision=0.15, review="greedy")
    fixed = twelve.evaluate("brothers", "random", "greedy", games=early.games, review="greedy")
    assert early.review == fixed.review


def test_intervals_of_ratios_cover_the_truth_though_a_deals_decisions_are_alike():
    random = np.random.default_rng(0)
    hits = []
    for _ in range(1500):
        trials = random.integers(1, 40, size=25)
        successes = random.binomial(trials, random.beta(1, 3, size=25))
        rivals = random.binomial(trials, 0.1)
        gap = paired_gap(linearized(successes, trials)[None], linearized(rivals, trials)[None])
        estimates = proportion(successes, trials), nonnegative_ratio(successes[None], trials[None])
        pairs = zip((*estimates, gap), (0.25, 0.25, 0.15), strict=True)
        hits.append([each.low <= truth <= each.high for each, truth in pairs])
    assert (np.mean(hits, axis=0) > 0.91).all()
    assert proportion(np.array([9, 9]), np.array([9, 9])).low < 0.2


def test_joined_or_filtered_frames_give_no_wrong_cost_in_silence():
    matches = [
        analysis.record_games("brothers", "greedy", "hoarder", games=4, seed=seed)
        for seed in (0, 1)
    ]
    frames = [analysis.decisions_frame(each, "hoarder", focal_only=True) for each in matches]
    together = analysis.decisions_frame(matches[0] + matches[1], "hoarder", focal_only=True)
    pd.testing.assert_frame_equal(analysis.habits(pd.concat(frames)), analysis.habits(together))
    unreviewed = analysis.decisions_frame(matches[0], agent="hoarder")
    table = analysis.habits(pd.concat([together, unreviewed]))
    assert set(table.query("measure == 'cost'")["agent"]) == {"greedy"}
    with pytest.raises(twelve.TwelveError, match="twice"):
        analysis.habits(pd.concat([together, together]))
    with pytest.warns(UserWarning, match="filtered"):
        analysis.habits(together.query("phase == 'discard'"))


def test_a_reviewed_folder_gives_replays_with_their_figures(tmp_path):
    match = {"games": 4, "folder": tmp_path / "stored"}
    twelve.evaluate("brothers", "champion-v1", "greedy", review="greedy", **match)
    replays = analysis.record_games("brothers", "champion-v1", "greedy", **match)
    assert all(replay.assessments for replay in replays)


def test_a_chat_model_is_not_asked_to_review_a_match(chat_server):
    with pytest.raises(twelve.TwelveError, match="only single games"):
        twelve.evaluate("brothers", "greedy", "greedy", review="chat:model")


def test_the_chances_in_labors_add_up_to_about_one_late_in_a_game():
    sums = []
    for replay in analysis.record_games("labors", "greedy", "thief", players=3, games=30):
        late = twelve.Replay(replay.setup, replay.start, replay.actions[:-30]).env()
        sums.append(sum(analysis.win_chance(late, player) for player in late.possible_agents))
    assert np.mean(np.abs(np.array(sums) - 1)) < 0.12
