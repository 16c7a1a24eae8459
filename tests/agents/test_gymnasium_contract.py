"""Gymnasium's contract. What any env owes is asked of CartPole too, as a check on the test."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from helpers import highest

import twelve

OURS = "twelve/Brothers-v0"
any_env = pytest.mark.parametrize("name", ["CartPole-v1", OURS])
any_copy = pytest.mark.parametrize(
    "copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
)


def deal(env, seed=None):
    observation = env.reset(seed=seed)[0]
    return (env.unwrapped.state() if env.spec.id == OURS else observation).tobytes()


def deals(env, seed=None):
    return [deal(env, seed), deal(env), deal(env)]


def finish(env):
    while True:
        *_, terminated, truncated, info = env.step(highest(env.unwrapped.action_masks()))
        if terminated or truncated:
            return info


@any_env
@any_copy
def test_copies_differ_until_there_is_a_generator_and_then_go_on_alike(name, copied):
    env = gymnasium.make(name)
    assert len({deal(copied(env)) for _ in range(8)}) == 8
    env.reset()
    assert deals(copied(env)) == deals(env)


@any_env
@pytest.mark.parametrize("is_read_first", [False, True])
def test_np_random_seed_repeats_an_unseeded_run(name, is_read_first):
    env = gymnasium.make(name)
    seed = env.np_random_seed if is_read_first else None
    first = deals(env)
    assert seed in (None, env.np_random_seed)
    assert deals(env, env.np_random_seed) == first
    deals(env, 7)
    assert env.np_random_seed == 7


@any_env
@pytest.mark.parametrize("bits", [np.random.PCG64, np.random.MT19937])
def test_an_assigned_generator_decides_the_games(name, bits):
    env, runs = gymnasium.make(name), []
    for seed in (1, 1, 2):
        env.reset(seed=len(runs))
        env.np_random = generator = np.random.Generator(bits(seed))
        runs.append(deals(env))
        assert env.np_random is generator and env.np_random_seed == -1
    assert runs[0] == runs[1] and len({*runs[0], *runs[2]}) == 6


@any_env
def test_a_saved_generator_state_brings_the_same_games(name):
    env, other = gymnasium.make(name), gymnasium.make(name)
    env.reset(seed=3)
    other.np_random.bit_generator.state = env.np_random.bit_generator.state
    assert deals(other) == deals(env)


@any_env
def test_render_with_no_mode_warns_and_close_may_be_repeated(name):
    with gymnasium.make(name) as env:
        env.reset()
        with pytest.warns(UserWarning, match="render_mode"):
            assert env.render() is None
    env.close()


@pytest.mark.parametrize("seed", [0, 2**63, 2**64 - 1])
def test_a_seed_deals_what_it_deals_in_the_aec_env(seed):
    env, aec = gymnasium.make(OURS).unwrapped, twelve.env("brothers")
    for each in (seed, None, None):
        env.reset(seed=each)
        aec.reset(seed=each)
        assert env.aec.start == aec.start


def test_clones_and_resampled_worlds_have_generators_of_their_own():
    env = gymnasium.make(OURS).unwrapped
    env.reset(seed=0)
    worlds = [deals(env.resample(seed)) for seed in (1, 1, 2)]
    assert deals(env.clone()) == deals(env) != worlds[0] == worlds[1] != worlds[2]


def test_the_spec_makes_the_same_env():
    env = gymnasium.make(OURS, players=3, opponents={"hoarder": 1}, recall="once")
    spec = gymnasium.envs.registration.EnvSpec.from_json(env.spec.to_json())
    assert deals(gymnasium.make(spec), 0) == deals(env, 0)


@pytest.mark.parametrize(
    ("vectorization", "mode"),
    [*(("sync", mode) for mode in AutoresetMode), ("async", AutoresetMode.NEXT_STEP)],
)
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_vector_envs_always_give_masks_that_can_be_sampled(vectorization, mode):
    envs = gymnasium.make_vec(OURS, 2, vectorization, {"autoreset_mode": mode}, brothers=3)
    envs.reset(seed=0)
    games = 0
    while games < 6:
        masks = np.array(envs.call("action_masks"))
        assert masks.any(axis=1).all()
        _, _, terminated, truncated, _ = envs.step(highest(masks))
        games += (ended := terminated | truncated).sum()
        if mode == AutoresetMode.DISABLED and ended.any():
            envs.reset(options={"reset_mask": ended})
    envs.close()


def test_new_opponents_sit_down_with_the_next_game():
    env = gymnasium.make(OURS, brothers=3)
    env.reset(seed=0)
    env.set_wrapper_attr("opponents", "hoarder")
    assert finish(env)["opponent"] == "greedy"
    assert deals(env, 1) == deals(gymnasium.make(OURS, brothers=3, opponents="hoarder"), 1)
    assert finish(env)["opponent"] == "hoarder"


def test_the_games_options_can_be_read_but_not_assigned():
    env = gymnasium.make(OURS, max_turns=9)
    for name, value in env.unwrapped.setup.options.items():
        assert env.get_wrapper_attr(name) == value
        with pytest.raises(twelve.TwelveError, match=f"{name} is fixed"):
            env.set_wrapper_attr(name, value)


def test_the_viewer_is_the_learner_unless_another_is_named():
    env = gymnasium.make(OURS, render_mode="ansi", viewer="all")
    env.reset(seed=0)
    assert "everything shown" in env.render()
    for viewer in ("player_0", "player_1", None):
        env.set_wrapper_attr("viewer", viewer)
        assert f"as {viewer or env.unwrapped.learner} sees it" in env.render()
    with pytest.raises(twelve.TwelveError, match="unknown viewer 'player_4'"):
        env.set_wrapper_attr("viewer", "player_4")


@pytest.mark.parametrize("options", [{"opponents": "random"}, {"position": {"turn_seat": 99}}])
def test_a_refused_reset_leaves_the_game_as_it_was(options):
    env = gymnasium.make(OURS, brothers=4).unwrapped
    env.reset(seed=0)
    twin = env.clone()
    with pytest.raises(twelve.TwelveError, match=r"option 'opponents'|impossible position"):
        env.reset(seed=1, options=options)
    assert finish(env) == finish(twin) and env.aec.actions == twin.aec.actions
