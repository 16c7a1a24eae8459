"""Where agents change seats, the option `sees` follows them, and every result says so."""

import json

import gymnasium
import numpy as np
import pandas as pd
import pyspiel
import pytest
from helpers import highest

import twelve
from twelve.open_spiel import BotAgent

SHORT = {"players": 3, "max_turns": 15}


def knows_all_favorites(view):
    """Return whether a view shows all of the rivals' Favorites."""
    return all(len(known) == 4 for known in view["known_favorites"])


class Checker(twelve.Agent):
    """Asserts that every channel shows it what its place should see."""

    def __init__(self, sees):
        super().__init__(sees)
        self.sees = sees
        self.seats = set()

    def choose(self, decisions):
        for index, seat in enumerate(decisions.seat.tolist()):
            self.seats.add(seat)
            assert knows_all_favorites(decisions.view(index)) == (self.sees == "all")
            assert (", blind)" in decisions.text(index)) == (self.sees == "blind")
            others = [event for event in decisions.events(index) if event["seat"] != seat]
            assert not (others and self.sees == "blind")
            for event in others:
                assert event["event"] != "draw" or bool(event["subjects"]) == (self.sees == "all")
            world = decisions.resample(index)
            assert world.setup.sees[seat] == self.sees
            assert world.view(f"player_{seat}") == decisions.view(index)
        return highest(decisions.action_mask)


def test_a_match_and_its_replays_follow_the_agents():
    agents = [Checker("all"), Checker("blind"), Checker("usual")]
    replays = []
    match = twelve.evaluate(
        "brothers", *agents, games=3, sees="all,blind", on_replay=replays.append, **SHORT
    )
    assert all(agent.seats == {0, 1, 2} for agent in agents)
    assert match.to_json()["options"]["sees"] == ["all", "blind"]
    assert len(replays) == 3
    for replay in replays:
        assert list(replay.setup.sees) == list(replay.agents)
        assert "sees" in replay.to_json()["options"]
        assert replay.page().html


@pytest.mark.parametrize("position", [None, {"turn_seat": 2}])
def test_the_learner_comes_first_in_the_gymnasium_env_and_the_vec_env(position):
    opponents = [Checker("blind"), Checker("usual")]
    options = SHORT | {"sees": "all,blind", "opponents": opponents}
    env = gymnasium.make("twelve/Brothers-v0", **options).unwrapped
    envs = twelve.vec_env("brothers", 1, seed=0, positions=position and [position], **options)
    observation, _ = env.reset(seed=0, options={"position": position})
    observations = envs.reset()
    learners = []
    while len(learners) < 6:
        assert knows_all_favorites(env.view())
        assert np.array_equal(observation, observations[0])
        actions = highest(envs.action_masks())
        observation, *_ = env.step(actions[0])
        observations, _, (is_done,), _ = envs.step(actions)
        if is_done:
            learners.append(env.learner)
            assert twelve.Replay.of(env).setup.sees[int(env.learner[-1])] == "all"
            observation, _ = env.reset(options={"position": position})
    assert set(learners) != {"player_0"}


def test_a_dataset_has_what_each_agent_observed(tmp_path):
    dataset = twelve.write_dataset(
        "brothers", "greedy", "random", folder=tmp_path / "data", games=3, sees="all", **SHORT
    )
    rows = pd.read_parquet(dataset.decisions)
    part = twelve.env("brothers", 3).observation_layout["opponent_1.known_favorites"]
    knows_all = np.stack(rows.observation)[:, part].sum(axis=1) == 4
    assert np.array_equal(knows_all, rows.agent == "greedy")
    hidden = pd.read_parquet(dataset.hidden).filter(like="opponent_1.favorites.")
    assert (hidden.sum(axis=1) == 4).all()
    assert json.loads((tmp_path / "data/dataset.json").read_text())["options"]["sees"] == ["all"]


def test_the_command_says_so_and_a_folder_refuses_to_mix(command):
    line = "evaluate brothers greedy random --games 4 --set max_turns=9 --workers 1 --out match"
    assert 'sees=["blind", "all"]' in command(line, "--set", "sees=blind,all").splitlines()[0]
    command(line, fails="sees")
    command(line, "--set", "sees=blind", fails="sees")


def test_a_two_player_tournament_plays_both_orders_and_pools_no_seats(tmp_path):
    options = {"sees": "all", "max_turns": 9}
    config = {"game": "labors", "agents": ["greedy", "random"], "games": 2, "options": options}
    standings = twelve.run_tournament(config, tmp_path / "cup", workers=1, show_progress=False)
    assert len(standings.outcomes()) == 4
    assert 'sees=["all"]' in str(standings)
    assert "Elo" not in str(standings)
    for table in (standings.ratings, standings.payoffs):
        with pytest.raises(twelve.TwelveError, match="see differently"):
            table()
    with pytest.raises(twelve.TwelveError, match="mixed lineups have no first agent"):
        twelve.run_tournament(config | {"lineups": "mixed"}, tmp_path / "mixed", workers=1)


def test_a_person_comes_first_in_any_seat_and_can_resume(command, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda prompt: "q")
    flags = "--players 3 --seat 2 --hints greedy --set sees=blind"
    assert "as player_2 sees it, blind" in command(f"play brothers {flags} --save game.json")
    assert twelve.Replay.load("game.json").setup.sees == ("usual", "usual", "blind")
    assert "as player_2 sees it, blind" in command(f"play {flags} --resume game.json")
    command("play --resume game.json --set sees=all", fails="keeps its")


def test_open_spiel_takes_it_by_seat_and_its_bots_by_place():
    game = pyspiel.load_game("twelve_brothers(sees=blind+all)")
    assert pyspiel.load_game(str(game)).setup.sees == ("blind", "all", "usual", "usual")
    usual = pyspiel.load_game("twelve_brothers")
    assert "sees" not in str(usual)
    assert "sees" not in usual.deal(0).course.__getstate__()["options"]

    seats = set()

    def make_bot(game, seat, seed):
        seats.add(seat)
        assert game.setup.sees[seat] == "all"
        return pyspiel.make_uniform_random_bot(seat, seed)

    bot = BotAgent(make_bot)
    twelve.evaluate("brothers", bot, "greedy", games=3, sees="all", **SHORT)
    assert seats == {0, 1, 2}
