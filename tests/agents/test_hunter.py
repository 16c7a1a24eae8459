"""`hunter` reads one seat from public play, makes it lose, and keeps up with a learner."""

import numpy as np
import pytest
from leak_proof import positions

import twelve
from twelve.agents.brothers import reader
from twelve.agents.brothers.hunter import Hunter
from twelve.agents.neural.storage import read_arrays, under_prefix
from twelve.envs.options import Setup
from twelve.evaluation.hunting import hunter_with
from twelve.play.human_game import resumed, started
from twelve.training.config.loading import named_agent
from twelve.training.exploit import exploiter_config
from twelve.training.league import League
from twelve.training.selfplay.games import TrainingGames


class Spy(Hunter):
    """Notes the seat to move and the prey of each of its decisions."""

    def __init__(self):
        super().__init__("spy")
        self.seen = []

    def decide(self, setup, games, rows, noise):
        seats, prey = (games[field][rows].tolist() for field in ("seat", "focal_seat"))
        self.seen += zip(seats, prey, strict=True)
        return super().decide(setup, games, rows, noise)


def test_reading_costs_the_prey_most_of_its_wins():
    guessing = hunter_with(reader.unfitted())
    match = twelve.evaluate("brothers", "greedy", "hunter", games=400)
    unread = twelve.evaluate("brothers", "greedy", guessing, games=400)
    assert match.win_rate().high < 0.25 and unread.win_rate().low > 0.35


@pytest.mark.parametrize("players", [2, 3, 5, 9])
@pytest.mark.parametrize("prey", ["hoarder", "champion-v1", "hunter"])
def test_games_against_it_end(prey, players):
    match = twelve.evaluate("brothers", prey, "hunter", games=18, players=players)
    assert match.to_json()["truncated"] == 0


def test_its_reader_knows_no_more_in_one_seat_than_in_another():
    for setup, games, _ in positions("brothers", 4, 400, seed=0):
        rows, prey = np.arange(len(games)), np.zeros(len(games), np.int64)
        first, *others = (reader.features_of(setup, games, rows, prey + n, prey) for n in (1, 2, 3))
        assert first[..., 5].any() and all(np.array_equal(first, other) for other in others)


def in_a_match(spy):
    twelve.evaluate("brothers", "random", spy, games=4, max_turns=20)


def in_the_vec_env(spy):
    envs = twelve.vec_env("brothers", 16, opponents=spy, seed=0, max_turns=10)
    envs.reset()
    for _ in range(20):
        envs.step(envs.action_masks().argmax(axis=1))


def in_the_gymnasium_env(spy):
    import gymnasium

    env = gymnasium.make("twelve/Brothers-v0", opponents=spy).unwrapped
    for seed in range(24):
        env.reset(seed=seed)
        for _ in range(3):
            env.step(env.action_masks().argmax())


def in_self_play(spy):
    games = TrainingGames(Setup("brothers", max_turns=10), 16, 0, np.float32)
    games.set_opponents([spy], [1.0])
    step = games.reset()
    for _ in range(60):
        mine = games.is_learners_move(step)
        step = games.step(np.where(mine, games.random_actions(), games.opponents_actions(step)))


@pytest.mark.parametrize("play", [in_a_match, in_the_vec_env, in_the_gymnasium_env, in_self_play])
def test_its_prey_is_the_one_seat_that_it_does_not_play(play):
    spy = Spy()
    play(spy)
    assert {prey for _, prey in spy.seen} == {0, 1, 2, 3}
    assert all(seat != prey for seat, prey in spy.seen)


def test_its_prey_is_the_person_also_in_a_resumed_game(tmp_path):
    with started(Setup("brothers"), ["hunter"], "greedy", 2, 0, tmp_path / "game.json") as game:
        for _ in range(3):
            game.move(min(game.choices().values()))
        assert game.env.games["focal_seat"] == 2
    with resumed(tmp_path / "game.json", [], "greedy") as game:
        assert game.env.games["focal_seat"] == 2


def test_labors_has_none():
    with pytest.raises(twelve.TwelveError, match="unknown agent for labors"):
        twelve.agent("hunter", "labors")


def test_in_training_it_learns_to_read_the_prey_unless_it_is_fixed():
    unread = hunter_with(reader.unfitted())
    # A network of zeros has no gradient, so only the last layer is cleared.
    unread.weights = Hunter("").weights | {"logit": unread.weights["logit"]}
    config = twelve.load_config("brothers-selfplay", opponents=["hunter", "hunter:fixed=true"])
    fixed = twelve.agent("hunter:fixed=true", "brothers")
    league = League(config, {"hunter": unread, "hunter:fixed=true": fixed}, {}, make_agent=None)
    learning, unchanged = league.agents()
    rates = []
    for step in range(6):
        match = twelve.evaluate("brothers", "greedy", learning, games=800, seed=step)
        rates.append(match.win_rate())
        league.follow({}, step)
    assert rates[-1].high < rates[0].low
    assert unchanged is fixed and not unread.weights["logit"].any()

    restored = League(config, {"hunter": unread, "hunter:fixed=true": fixed}, {}, make_agent=None)
    restored.restore(*league.state())
    assert restored.agents()[0].identity() == learning.identity()


@pytest.mark.parametrize("name", ["brothers", "brothers-selfplay"])
def test_a_run_against_it_repeats_and_stores_its_reader(name, tmp_path, monkeypatch):
    monkeypatch.setattr("twelve.training.hunter._MIN_EXAMPLES", 1)
    changes = ["opponents=hunter", "options.max_turns=20", "ppo.num_envs=16", "ppo.n_steps=16"]
    changes += ["ppo.batch_size=64", "evaluation.games=4", "evaluation.final_games=4"]
    changes += ["warm_start=null"] if name == "brothers" else []
    readers = []
    for folder in (tmp_path / "first", tmp_path / "second"):
        twelve.train(twelve.load_config(name, *changes, steps=600), folder, show_progress=False)
        weights = under_prefix("league/hunter-0/", read_arrays(folder / "resume.safetensors"))
        readers.append(Hunter("", weights).identity())
    assert readers[0] == readers[1] != Hunter("").identity()


def test_a_mixed_tournament_has_no_prey_and_refuses_it(tmp_path):
    config = {"game": "brothers", "agents": ["hunter"], "lineups": "mixed", "games": 4}
    with pytest.raises(twelve.TwelveError, match="mixed lineups have none"):
        twelve.run_tournament(config, tmp_path / "cup", workers=1)


def test_an_exploiter_trains_against_the_hunter_that_it_is_measured_against():
    for target in ("hunter", Hunter("mine")):
        config = exploiter_config("brothers", target)
        (name,) = config.opponents
        assert named_agent(config, name).is_fixed and config.evaluation.opponents == [name]
