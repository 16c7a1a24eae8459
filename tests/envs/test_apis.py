"""The public APIs against their checkers, and against faults reported in other environments."""

import copy
import json
import multiprocessing
import pickle
import random

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import decisions, highest, legal, lowest, play, played, python, start
from pettingzoo.test import api_test, seed_test

import twelve
from twelve.envs.brothers.cards import BROTHER_NAMES

both_games = pytest.mark.parametrize("game", ["labors", "brothers"])


def gym_env(game, **options):
    return gymnasium.make(f"twelve/{game.title()}-v0", **options)


@pytest.mark.filterwarnings(
    "ignore::UserWarning"
)  # advice against dict observations and zero masks
@pytest.mark.parametrize(
    ("game", "players"), [("labors", 2), ("labors", 4), ("brothers", 2), ("brothers", 9)]
)
@pytest.mark.parametrize("reward", ["win", "shaped"])
def test_pettingzoo_checkers(game, players, reward):
    def make():
        return pettingzoo.make(
            "aec", f"twelve/{game}-v0", players=players, max_turns=200, reward=reward
        )

    api_test(make(), num_cycles=500)
    seed_test(make)


@both_games
def test_gymnasium_and_sb3_checkers(game, monkeypatch):
    from stable_baselines3.common import env_checker, env_util

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    check_env(gym_env(game, on_illegal="terminate").unwrapped)
    env_checker.check_env(gym_env(game, on_illegal="terminate"))
    assert env_util.make_vec_env(f"twelve/{game.title()}-v0", 2).reset().shape[0] == 2


def test_import_brings_in_neither_torch_nor_plotting():
    code = "import sys, twelve; print({'torch', 'matplotlib', 'pandas'} & set(sys.modules))"
    assert python("-c", code).stdout.strip() == "set()"


def test_a_win_on_another_seats_move_is_paid_once_and_each_seat_is_visited_once():
    favorites = [["ivan"] * 3 + ["robert"], ["william"], ["william"]]
    position = {
        "phase": "kill",
        "hands": [["kill", "plot"], [], []],
        "active": BROTHER_NAMES[:2],
        "dead": BROTHER_NAMES[2:],
    }
    env = play(start("brothers", 3, favorites=favorites, **position), "kill:charles")
    visits = []
    for agent in env.agent_iter():
        visits.append((agent, *env.last()[1:4]))
        env.step(None)
    assert visits == [
        ("player_0", 0, True, False),
        ("player_1", 1, True, False),
        ("player_2", 1, True, False),
    ]
    assert env.agents == []


def test_the_vec_env_pays_each_win_once():
    venv, paid, wins = twelve.vec_env("brothers", 32, seed=0), 0, []
    venv.reset()
    while len(wins) < 100:
        _, rewards, dones, infos = venv.step(highest(venv.action_masks()))
        assert not rewards[~dones].any()
        paid += rewards.sum()
        wins += [infos[row]["win"] for row in np.flatnonzero(dones)]
    assert paid == sum(wins) > 0


@both_games
def test_last_sums_the_shaped_rewards_since_the_seats_move(game):
    env = twelve.env(game, 3, reward="shaped")
    agent = twelve.agent("greedy", game, 3, 0)
    env.reset(seed=0)
    by_last, by_rewards = (dict.fromkeys(env.agents, 0.0) for _ in range(2))
    for name in env.agent_iter():
        by_last[name] += env.last()[1]
        env.step(None if env.is_over else agent.act(env))
        for each, reward in env.rewards.items():
            by_rewards[each] += reward
    assert by_last == pytest.approx(by_rewards) and any(by_last.values())


@both_games
def test_a_tiny_max_turns_truncates_and_reset_always_gives_a_decision(game):
    env, gym, venv = (
        twelve.env(game, max_turns=1),
        gym_env(game, max_turns=1),
        twelve.vec_env(game, 64, max_turns=1),
    )
    for seed in range(50):
        env.reset(seed=seed)
        gym.reset(seed=seed)
        assert len(legal(env)) > 1 and gym.unwrapped.action_masks().sum() > 1
    assert (twelve.batch(game, 64, max_turns=1).reset().action_mask.sum(axis=1) > 1).all()
    venv.reset()
    _, _, dones, infos = venv.step(lowest(venv.action_masks()))
    assert dones.any() and all(infos[row]["TimeLimit.truncated"] for row in np.flatnonzero(dones))


@both_games
def test_masks_are_int8_and_zero_for_a_seat_that_is_not_to_move(game):
    env = twelve.env(game, 3)
    for _ in decisions(env, 0, limit=50):
        for agent in env.agents:
            seen = env.observe(agent)
            assert env.observation_space(agent).contains(seen) and env.state_space.contains(
                env.state()
            )
            assert seen["action_mask"].any() == (agent == env.agent_selection)
            assert seen["action_mask"].any() or env.view(agent)["phase"] == "waiting"
        mask = env.last()[0]["action_mask"]
        assert mask[env.action_space(env.agent_selection).sample(mask)]


@pytest.mark.parametrize(
    ("game", "shared", "key", "values"),
    [
        (
            "labors",
            {"phase": "draw_or_travel", "spaces": ["spain", "thrace"]},
            "next_moves",
            (["roll", "roll"], ["roll", "travel"]),
        ),
        (
            "labors",
            {"phase": "move"},
            "destinations",
            (["greece", "delphi"], ["africa", "mount_olympus"]),
        ),
        (
            "labors",
            {"phase": "greece", "spaces": ["greece"], "discard": ["net"], "known_deck": [2]},
            "deck",
            (["bow", "wits"], ["wits", "bow"]),
        ),
        (
            "brothers",
            {"phase": "save", "seat": 1, "hands": [[], ["save"]], "active": ["ivan", "robert"]},
            "target",
            ("ivan", "robert"),
        ),
    ],
)
def test_positions_that_a_player_can_tell_apart_differ(game, shared, key, values):
    first, second = (
        start(game, **shared, **{key: value}).last()[0]["observation"] for value in values
    )
    assert not np.array_equal(first, second)


@both_games
def test_the_layout_covers_the_observation_and_the_view_is_json(game):
    env = played(twelve.env(game, 3), 0, "greedy", 100)
    observation, parts = env.observe("player_1")["observation"], env.observation_layout
    assert [i for part in parts.values() for i in range(part.start, part.stop)] == list(
        range(len(observation))
    )
    view = env.view("player_1")
    assert json.loads(json.dumps(view)) == view
    assert (
        observation[parts["opponent_2.hand_size"]] * 8
        == view["hand_sizes"][2]
        == len(env.view("player_0")["hand"])
    )


@both_games
@pytest.mark.parametrize(
    "duplicate",
    [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env)), lambda env: env.clone()],
)
def test_a_copy_in_mid_game_goes_on_alike_and_alone(game, duplicate):
    env = played(twelve.env(game), 1, limit=30)
    twin, before = duplicate(env), env.games.tobytes()
    for each in (twin, env):
        assert env.games.tobytes() == before
        for _ in range(40):
            each.step(highest(each.last()[0]["action_mask"]))
    assert (env.log("all"), env.position()) == (twin.log("all"), twin.position())


def test_unseeded_resets_follow_from_the_seed_in_any_process():
    code = (
        "import twelve; env = twelve.env('brothers')\n"
        "for seed in (1, None, None): env.reset(seed=seed); print(env.position()['deck'])"
    )
    first, second = (python("-c", code).stdout for _ in range(2))
    assert first == second and len(set(first.splitlines())) == 3


def test_no_global_generator_is_touched():
    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]  # noqa: NPY002

    before = states()
    played(twelve.env("labors"), 1, limit=20).reset()
    twelve.vec_env("labors", 2).reset()
    assert states() == before


def test_neighboring_seeds_share_no_games():
    first, second = (twelve.batch("labors", 256, seed=seed).seeds for seed in (0, 1))
    assert len({*first, *second}) == 512


def test_an_illegal_action_is_named_or_forfeits():
    env = start("labors", phase="draw_or_travel", spaces=["spain"])
    with pytest.raises(
        twelve.IllegalAction, match=r"61 \(pass\) is illegal .* 15 \(draw\), 17 \(travel\)"
    ):
        env.step(61)
    for action in (None, 15.0, "draw", 2**70):
        with pytest.raises(twelve.IllegalAction):
            env.step(action)
    env = play(
        start("labors", 2, {"on_illegal": "terminate"}, phase="draw_or_travel", spaces=["spain"]),
        "pass",
    )
    assert (env.rewards, all(env.terminations.values())) == ({"player_0": -1, "player_1": 0}, True)


def test_one_illegal_action_leaves_a_whole_batch_unplayed():
    batch = twelve.batch("labors", 8, seed=0)
    batch.reset()
    actions, before = batch.random_actions(), batch.games.tobytes()
    actions[5] += 256
    with pytest.raises(twelve.IllegalAction, match="game 5"):
        batch.step(actions)
    for bad in (actions[:3], actions.astype(float)):
        with pytest.raises(twelve.TwelveError, match="8 whole numbers"):
            batch.step(bad)
    assert batch.games.tobytes() == before


def test_batch_and_vec_env_forfeit_when_asked():
    batch, venv = (
        twelve.batch("labors", 2, on_illegal="terminate"),
        twelve.vec_env("labors", 2, on_illegal="terminate"),
    )
    seats = batch.reset().seat
    venv.reset()
    assert batch.step([-5, 999]).rewards[[0, 1], seats].tolist() == [-1, -1]
    assert venv.step(np.array([-(2**62), 999]))[1].tolist() == [-1, -1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: twelve.env("chess"), "unknown game 'chess'; choose from labors, brothers"),
        (lambda: twelve.env("labors", 5), "players must be a whole number from 2 to 4, not 5"),
        (lambda: twelve.env("brothers", 2.0), "from 2 to 9, not 2.0"),
        (lambda: twelve.env("labors", max_turns=0), "max_turns must be"),
        (
            lambda: twelve.env("labors", reward="points"),
            "unknown reward 'points'; choose from win, shaped",
        ),
        (lambda: twelve.env("labors", brothers=3), "unknown option .* 'brothers'"),
        (lambda: twelve.env("labors", open_hands="no"), "unknown open_hands 'no'"),
        (lambda: twelve.env("labors", render_mode="svg"), "unknown render_mode"),
        (lambda: twelve.env("labors").reset(seed=-1), "seed must be"),
        (lambda: twelve.env("labors").reset(seed=2**64), "seed must be"),
        (lambda: twelve.env("labors").step(0), "call reset"),
        (lambda: twelve.env("labors").last(), "call reset"),
        (lambda: start("labors").view("player_2"), "unknown agent 'player_2'"),
        (lambda: twelve.batch("labors", 0), "size must be"),
        (lambda: twelve.batch("labors", 4).step([0] * 4), "call reset"),
        (
            lambda: twelve.vec_env("labors", opponents=["greedy"] * 2),
            "2 opponents were named for 1",
        ),
        (lambda: twelve.vec_env("labors", opponents={"greedy": -1}), "weights must be"),
        (
            lambda: twelve.agent("bluffer", "labors"),
            "unknown agent for labors: 'bluffer'; choose from random",
        ),
        (
            lambda: twelve.agent("ismcts:depth=3", "labors"),
            "'depth'; choose from simulations, turns",
        ),
        (lambda: twelve.agent("ismcts:simulations=many", "labors"), "simulations must be"),
        (
            lambda: twelve.agent("greedy", "brothers").act(start("labors")),
            "plays brothers, not labors",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(twelve.TwelveError, match=message):
        call()


def test_arrays_are_overwritten_only_on_request():
    for reuse in (False, True):
        batch = twelve.batch("labors", 4, seed=0, reuse_buffers=reuse)
        first = batch.reset()
        kept = first.observation.copy()
        batch.step(batch.random_actions())
        assert np.array_equal(first.observation, kept) != reuse


def run_batch(batch, steps=200):
    for _ in range(steps):
        step = batch.step(batch.random_actions())
    return step.observation.tobytes()


@both_games
def test_games_are_the_same_for_any_number_of_threads(game):
    batches = [
        twelve.batch(game, 50, seed=3, threads=threads, max_turns=50) for threads in (1, 2, 7)
    ]
    for batch in batches:
        batch.reset()
    assert len({run_batch(batch) for batch in batches}) == 1


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_after_a_threaded_batch_goes_on():
    batch = twelve.batch("labors", 64, seed=0, threads=2)
    batch.reset()
    run_batch(batch, 5)
    child = multiprocessing.get_context("fork").Process(
        target=run_batch, args=(batch,), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


@both_games
@pytest.mark.parametrize("option", [{"open_hands": True}, {"recall": False}, "shorter"])
def test_research_options_keep_the_spaces_on_every_api(game, option):
    option = {game: 3} if option == "shorter" else option
    space = twelve.env(game).observation_space("player_0")["observation"]
    assert twelve.env(game, **option).observation_space("player_0")["observation"] == space
    assert gym_env(game, **option).reset()[0] in space
    assert twelve.vec_env(game, 2, **option).reset()[0] in space
    assert twelve.batch(game, 2, **option).reset().observation[0] in space


def test_the_learner_takes_every_seat():
    venv = twelve.vec_env("brothers", 400, seed=0)
    venv.reset()
    assert np.bincount(venv.seats).min() > 70


def test_maskable_ppo_applies_masks_in_subprocesses_and_in_evaluation():
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
    from stable_baselines3.common.vec_env import SubprocVecEnv

    env = SubprocVecEnv(
        [lambda: gymnasium.make("twelve:twelve/Labors-v0", max_turns=20)] * 2, "spawn"
    )
    callback = MaskableEvalCallback(
        twelve.vec_env("labors", 2, max_turns=20), eval_freq=32, warn=False, verbose=0
    )
    model = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1).learn(
        64, callback
    )  # illegal actions raise
    env.close()
    assert (model.num_timesteps, callback.last_mean_reward) == (64, 0)
