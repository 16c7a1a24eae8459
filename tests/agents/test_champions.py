"""The shipped champions: their strength, their versions, their beliefs and their search."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import invariants
import leak_proof
import numpy as np
import pytest
from helpers import RELEASED, TABLES, played, start
from safetensors.numpy import load_file

import twelve
from twelve.agents.brothers.reading import chance_held
from twelve.agents.neural.belief import beliefs
from twelve.agents.neural.policy import PolicyOutput
from twelve.agents.search import guided
from twelve.envs.observing import observe_rows, sights_in
from twelve.evaluation.matches import evaluate
from twelve.evaluation.replays import Replay
from twelve.training.models.belief import examples_in


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_every_table_has_a_champion_that_beats_greedy(game, players):
    own, champion = (
        evaluate(
            game,
            agent,
            "greedy",
            players=players,
            games=120 * players if game == "labors" else 1200,
        )
        for agent in ("greedy", "champion")
    )
    assert champion.gain_over(own).low > 0


@pytest.mark.parametrize("players", range(2, 10))
def test_a_table_of_brothers_champions_finishes_its_games(players):
    match = evaluate("brothers", "champion", "champion", players=players, games=100)
    assert match.truncated <= 0.01 * match.games


@pytest.mark.parametrize(
    ("game", "homes"), [("labors", [2, 4, 4]), ("brothers", [4, 4, 4, 4, 4, 4, 9, 9])]
)
def test_each_table_gets_the_champion_that_was_measured_there(game, homes):
    for players, home in enumerate(homes, 2):
        assert twelve.agent("champion", game, players).trained_on.players == home


def test_results_say_which_champion_played():
    match = evaluate("brothers", "champion", "champion-v1", "champion-v2", games=4).to_json()
    latest, first, second = (result["identity"] for result in match["results"])
    assert latest == second and latest.startswith("champion-v2/")
    assert first.startswith("champion-v1/")


def test_a_released_run_goes_on_against_the_champion_that_it_began_with(command):
    shutil.copytree(RELEASED / "interrupted", "run")
    manifest = json.loads(Path("run/run.json").read_text())
    manifest["config"]["opponents"] = {"champion": 1.0}
    Path("run/run.json").write_text(json.dumps(manifest))
    command(
        "train --out run --resume --steps 8192 --set opponents=champion", RELEASED / "tiny.yaml"
    )
    identities = json.loads(Path("run/results.json").read_text())["identities"]
    assert identities["champion"] == twelve.agent("champion-v1", "brothers", 3).identity()


@pytest.mark.parametrize("against", ["", "--against champion"])
def test_a_released_saved_game_goes_on_against_its_champion(command, monkeypatch, against):
    saved = Replay.load(RELEASED / "played.json")
    replace(saved, agents=["human", "champion", "champion"]).save("game.json")
    answers = iter("111q")
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    command(f"play brothers --resume game.json {against}")
    replay, first = Replay.load("game.json"), twelve.agent("champion-v1", "brothers", 3)
    assert replay.assessments
    for index, (env, _) in enumerate(replay.steps()):
        if index in replay.assessments:
            assert replay.assessments[index].value == pytest.approx(
                first.advise(env).values, abs=1e-3
            )


def test_ppo_goes_on_from_a_champion_with_its_belief_or_its_scorer(command):
    brief = "--steps 1 --set evaluation.games=1 --set evaluation.final_games=1"
    brief += " --set initial_policy=champion --set ppo.num_envs=4 --set options.max_turns=40"
    command(f"train brothers --out believer {brief}")
    command(f"train brothers --out believer {brief} --steps 256 --resume")
    assert load_file("believer/resume.safetensors")["belief/belief_rows/step"] == 2
    assert twelve.agent("believer", "brothers").learned_belief
    command(f"train brothers --out plain {brief} --set network.belief=false")
    assert not twelve.agent("plain", "brothers").learned_belief
    command(f"train labors {brief} --set network.belief=true", fails="for the scorer in Brothers")


def test_the_learned_belief_about_favorites_beats_the_hand_set_one():
    champion, losses = twelve.agent("champion", "brothers"), np.zeros(2)
    for setup, games, _ in leak_proof.positions("brothers", 4, 200, 0, size=20):
        games = games[:10]  # those that greedy plays, since random moves tell nothing
        observations, _ = observe_rows(setup, games, np.arange(len(games)))
        learned = beliefs(setup, champion.weights, observations).chances
        for game, sight, chances in zip(
            games, sights_in(setup, observations), learned, strict=True
        ):
            for (opponent, brother), chance in np.ndenumerate(chances):
                is_held = game.favorites[(game.seat + opponent + 1) % 4] >> 2 * brother & 3
                both = np.array([chance, chance_held(sight, sight.opponents[opponent], brother, 4)])
                losses -= np.log(both if is_held else 1 - both)
    assert losses[0] < losses[1]


@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_a_beliefs_lessons_start_from_the_chances_of_a_uniform_deal(game):
    env = played(twelve.env(game, 3), 1, "greedy", 150)
    worlds = leak_proof.resampled(
        env.setup,
        env.games.repeat(1500),
        [env.games["seat"][0]] * 1500,
        np.arange(1500, dtype="u8"),
    )
    _, uniform, held, copies = (each.reshape(1500, -1) for each in examples_in(env.setup, worlds))
    assert np.abs((held / copies - uniform).mean(axis=0)).max() < 0.05


@pytest.mark.parametrize(("game", "secrets"), [("labors", 15), ("brothers", 12)])
def test_the_worlds_of_a_search_lean_as_its_belief_does(game, secrets):
    env, held = played(twelve.env(game, 3), 0, limit=2), []
    worlds, left = env.setup.new_games(400), (env.games["seat"][0] + 1) % 3
    for prior in (1.0, 8.0):
        priors = np.ones((2, secrets))
        priors[0, 4] = prior
        guided.deal_worlds(env.games, priors, np.uint64(0), worlds, len(worlds))
        invariants.check(env.setup, worlds)
        seen = [observe_rows(env.setup, each, np.array([-1]))[0] for each in (env.games, worlds)]
        assert np.array_equal(*seen)
        copies = (
            worlds["hands"][:, left, 4]
            if game == "labors"
            else worlds["favorites"][:, left] >> 8 & 3
        )
        held.append(np.mean(copies > 0))
    assert held[1] > held[0] + 0.2


def test_search_overrules_a_policy_that_would_throw_the_game_away():
    hands = [["water", "wits", "strength"], []]
    env = start(
        "labors", 2, {"labors": 1}, hands=hands, labors=["stables"], points=[0, 4],
        spaces=["greece", "delphi"], phase="labor",
    )  # fmt: skip
    searcher = twelve.agent("champion-v1:search=40", "labors")
    searcher.policy.weights["logit"] *= 0  # it has no preference left, and so takes the first
    searcher.policy.deterministic = True
    assert env.action_names[searcher.policy.act(env)] == "labor:stables"
    assert Counter(env.action_names[searcher.act(env)] for _ in range(3)) == {"pass": 3}


@pytest.mark.parametrize(("game", "is_overruled"), [("brothers", True), ("labors", False)])
def test_search_believes_a_noisy_gain_if_such_gains_are_usual_in_the_game(
    game, is_overruled, monkeypatch
):
    env, searcher = twelve.env(game), twelve.agent("champion-v1:search=true", game)
    env.reset(seed=0)
    first, second = env.last()[0]["action_mask"].nonzero()[0][:2]
    output = PolicyOutput(
        np.zeros(2, int), np.array([first, second]), np.array([0, -3.0]), np.zeros(1)
    )
    monkeypatch.setattr(searcher.policy, "forward", lambda *_: output)
    worths = np.array([[0, 0], [0.02 - 0.1, 0.02 + 0.1]]).repeat(50, axis=1)  # 0.02 ± 0.01
    monkeypatch.setattr(searcher, "_simulate", lambda *_: worths)
    assert searcher.act(env) == (second if is_overruled else first)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("search=2", "search must"),
        ("turns=2", "needs search"),
        ("search=on,deterministic=on", "leave out"),
    ],
)
def test_search_options_that_mean_nothing_are_refused(options, problem):
    with pytest.raises(twelve.TwelveError, match=problem):
        twelve.agent(f"champion:{options}", "brothers")
