"""The quick paths give what the plain ones do."""

import copy
import gc
import threading

import numba
import numpy as np
import pytest
from helpers import TABLES

import twelve
from twelve.envs.jit import threads as crew
from twelve.envs.jit import words
from twelve.envs.self_play import SelfPlay


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_bytes_times_their_scales_are_the_floats(game, players):
    options = {"players": players, "seed": 0, "max_turns": 20}
    floats, counts = (
        twelve.batch(game, 16, observation_dtype=kind, **options) for kind in ("float32", np.uint8)
    )
    steps, ended = (floats.reset(), counts.reset()), 0
    for _ in range(120):
        assert (
            steps[1].observation.dtype == np.uint8
            and steps[1].observation[0] in counts.observation_space
        )
        assert np.array_equal(
            steps[0].observation, steps[1].observation * counts.observation_scales
        )
        assert all(map(np.array_equal, steps[0][1:], steps[1][1:]))
        finals = counts.final_observations()
        assert np.array_equal(floats.final_observations(), finals * counts.observation_scales)
        ended += len(finals)
        actions = floats.random_actions()
        steps = floats.step(actions), counts.step(actions)
    assert ended and (floats.observation_scales == 1).all()


def test_the_vec_env_and_a_rollout_give_bytes_too():
    options = {"opponents": "champion", "seed": 0, "max_turns": 6}
    envs = [
        twelve.vec_env("labors", 4, observation_dtype=k, **options) for k in ("float32", "uint8")
    ]
    scales, (floats, counts), ended = envs[1].observation_scales, [env.reset() for env in envs], 0
    for _ in range(20):
        assert np.array_equal(floats, counts * scales) and counts[0] in envs[1].observation_space
        actions = envs[0].action_masks().argmax(axis=1)
        (floats, _, dones, infos), (counts, _, _, others) = (env.step(actions) for env in envs)
        for row in dones.nonzero()[0]:
            finals = [each[row]["terminal_observation"] for each in (infos, others)]
            assert np.array_equal(finals[0], finals[1] * scales)
            ended += 1
    games = twelve.batch("labors", 4, max_turns=4, observation_dtype="uint8")
    rollout = SelfPlay(games).collect(lambda step: {"action": games.random_actions()}, 20)
    assert ended and rollout[:]["observation"].dtype == rollout.final_observation.dtype == np.uint8
    with pytest.raises(twelve.TwelveError, match="choose from float32, uint8"):
        twelve.batch("labors", observation_dtype="float16")


def test_the_word_functions_agree_with_numpy_at_every_length():
    def both(counts, flags, places, carriers, floats):
        bits = words.nonzero_bits(counts)
        words.spread(bits, flags)
        words.write_scaled(counts, carriers, floats)
        return words.list_bits(bits, len(counts), 50, places, 1)

    random = np.random.default_rng(0)
    for run in (both, numba.njit(both)):
        for size in range(1, 57):
            counts = (random.integers(128, size=size) * random.integers(2, size=size)).astype(
                np.uint8
            )
            scales = 2.0 ** -random.integers(9, size=size).astype(np.float32)
            flags, places, floats = (
                np.full(size + 1, 9, np.int8),
                np.zeros(70, np.int8),
                np.full(size + 1, 9, np.float32),
            )
            count = run(counts, flags[:size], places, words.carriers_of(scales), floats[:size])
            assert flags.tolist() == [*(counts > 0), 9] and floats.tolist() == [
                *(counts * scales),
                9,
            ]
            assert places[:count].tolist() == [0, *(50 + counts.nonzero()[0])]


def test_pairs_of_bits_are_spread_at_every_length():
    def spread(bits, counts):
        words.spread_pairs(bits, counts)

    for run in (spread, numba.njit(spread)):
        for size in range(8, 17):
            counts, found = np.random.default_rng(size).integers(4, size=size), np.full(17, 9, "u1")
            run(counts @ 4 ** np.arange(size), found[:size])
            assert found.tolist() == [*counts, *[9] * (17 - size)]


def test_threads_end_with_their_batch_and_a_copy_has_its_own():
    gc.collect()
    before = set(threading.enumerate())
    games, alone = (twelve.batch("brothers", 50, seed=0, threads=n) for n in (3, 1))
    games.reset(), alone.reset()
    twin = copy.deepcopy(games)
    for _ in range(300):
        actions = alone.random_actions()
        expected, *steps = (each.step(actions) for each in (alone, games, twin))
        assert all(all(map(np.array_equal, step, expected)) for step in steps)
    helpers = set(threading.enumerate()) - before
    assert len(helpers) == 4
    del games, twin
    gc.collect()
    for helper in helpers:
        helper.join(10)
        assert not helper.is_alive()


def test_a_helpers_error_reaches_the_caller():
    team = crew.ThreadPool()
    with pytest.raises(ZeroDivisionError):
        team.run([len, lambda counts: 1 / 0])
    team.run([len, len])
