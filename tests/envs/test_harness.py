"""One harness over both games and all player counts."""

import hashlib

import gymnasium
import invariants
import leak_proof
import numpy as np
import pytest
from helpers import TABLES, TESTS, decisions, highest, played, python, random_options, with_helpers

import twelve
from twelve.agents.arena.runner import seat_streams
from twelve.agents.roster import ROSTERS
from twelve.envs.core.chance import next_noise

every_table = pytest.mark.parametrize(("game", "players"), TABLES)


@every_table
def test_cards_are_conserved_and_observations_stay_in_their_space(game, players):
    batch = twelve.batch(game, 64, players=players, seed=players, max_turns=300)
    step, ended = batch.reset(), 0
    assert batch.games.itemsize <= 2048
    for _ in range(600):
        invariants.check(batch.setup, batch.games)
        assert (step.observation >= 0).all() and (
            step.observation <= batch.observation_space.high
        ).all()
        step = batch.step(batch.random_actions())
        ended += (step.terminated | step.truncated).sum()
    assert ended >= 32


@every_table
def test_masked_in_actions_apply_and_all_others_are_refused(game, players):
    env = twelve.env(game, players)
    for _ in decisions(env, players, "greedy", limit=60):
        before, mask = env.games.tobytes(), env.last()[0]["action_mask"]
        for action in range(-1, len(mask) + 1):
            if 0 <= action < len(mask) and mask[action]:
                twin = env.clone()
                twin.step(action)
                assert twin.games.tobytes() != before
            else:
                with pytest.raises(twelve.IllegalAction):
                    env.step(action)
        assert env.games.tobytes() == before


@every_table
def test_the_batch_plays_the_same_games_as_the_aec_env(game, players):
    options = {"players": players, "max_turns": 40, "reward": "shaped"}
    env, batch = twelve.env(game, **options), twelve.batch(game, 3, seed=7, **options)
    env.reset(seed=7)
    step, games = batch.reset(), 0
    while games < 3:
        seen = env.last()[0]
        assert env.agent_selection == f"player_{step.seat[0]}"
        assert np.array_equal(seen["observation"], step.observation[0])
        assert np.array_equal(seen["action_mask"], step.action_mask[0])
        assert np.array_equal(env.state(), batch.state()[0])
        actions = batch.random_actions()
        env.step(actions[0])
        step = batch.step(actions)
        assert list(env.rewards.values()) == pytest.approx(step.rewards[0].tolist())
        assert (env.terminations["player_0"], env.truncations["player_0"]) == (
            step.terminated[0],
            step.truncated[0],
        )
        if env.is_over:
            finals = [env.observe(agent)["observation"] for agent in env.possible_agents]
            assert np.array_equal(finals, batch.final_observations(0))
            games += 1
            env.reset()


@every_table
def test_the_gymnasium_env_and_the_vec_env_play_the_same_games(game, players):
    options = {
        "players": players,
        "max_turns": 60,
        "reward": "shaped",
        "opponents": {"greedy": 1, "random": 1},
    }
    env = gymnasium.make(f"twelve/{game.title()}-v0", **options)
    venv = twelve.vec_env(game, 3, seed=7, **options)
    observation, observations, games = env.reset(seed=7)[0], venv.reset(), 0
    while games < 3:
        assert np.array_equal(observation, observations[0])
        assert np.array_equal(env.unwrapped.action_masks(), venv.env_method("action_masks")[0])
        assert np.array_equal(env.unwrapped.state(), venv.state()[0])
        actions = highest(venv.action_masks())
        observation, reward, terminated, truncated, _ = env.step(actions[0])
        observations, rewards, dones, infos = venv.step(actions)
        assert (reward, terminated or truncated) == (pytest.approx(rewards[0], abs=1e-6), dones[0])
        if dones[0]:
            assert np.array_equal(observation, infos[0]["terminal_observation"])
            assert infos[0]["TimeLimit.truncated"] == truncated
            observation, games = env.reset()[0], games + 1


def check_drawn_options(game, seed):
    """The invariants and the leak proof, with every built-in agent playing, under any rules."""
    options = random_options(game, seed)
    assert leak_proof.check_positions(game, count=80, seed=seed, size=16, **options) == 80
    leak_proof.check_games(game, seed=seed, every=100, **options)
    batch = twelve.batch(game, 16, seed=seed, **options)
    batch.reset()
    for _ in range(300):
        assert (
            batch.step(batch.random_actions()).observation <= batch.observation_space.high
        ).all()
    assert (batch.state() <= batch.state_space.high).all()
    env = played(twelve.env(game, **options), seed, "champion", 150)
    if not env.is_over:
        twin = twelve.env(game, **options)
        twin.reset(options={"position": env.position()})
        assert twin.position() == env.position() and np.array_equal(twin.state(), env.state())


def fingerprint(runner):
    """A hash of games in which every scripted style, resampling and search take part."""
    digest = hashlib.sha256()
    for game, players in runner:
        env = twelve.env(game, players, max_turns=120, reward="shaped")
        agents = [twelve.agent(name, game, players) for name in ROSTERS[game].names]
        streams = seat_streams(np.uint64(1), 1)
        env.reset(seed=2**64 - players)
        while not env.is_over:
            digest.update(
                env.last()[0]["observation"].tobytes() + np.float32(env.last()[1]).tobytes()
            )
            agent = agents[len(env.actions) % len(agents)]
            if len(env.actions) % 50 == 49:
                digest.update(env.resample(len(env.actions)).state().tobytes())
                agent = twelve.agent("ismcts:simulations=4,turns=1", game, players)
            env.step(agent.decide(env.setup, env.games, np.arange(1), next_noise(streams))[0])
        digest.update(env.state().tobytes())
    return digest.hexdigest()


def fingerprint_elsewhere(runner, **variables):
    code = f"import test_harness; print(test_harness.fingerprint({runner}))"
    return python(
        "-W",
        "error::RuntimeWarning",
        "-c",
        code,
        cwd=TESTS / "envs",
        env=with_helpers() | variables,
    ).stdout.strip()


def test_games_are_the_same_with_the_jit_off():
    assert fingerprint_elsewhere(TABLES, NUMBA_DISABLE_JIT="1") == fingerprint(TABLES)


@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_compiled_code_stays_in_bounds(game):
    runner = [table for table in TABLES if table[0] == game]
    code = (
        f"import leak_proof; import test_harness; tables = {runner}\n"
        "for table in tables: leak_proof.check_positions(*table, 1000, size=50)\n"
        f"for seed in range(40): test_harness.check_drawn_options({game!r}, seed)\n"
        "print(test_harness.fingerprint(tables))"
    )
    done = python("-c", code, cwd=TESTS / "envs", env=with_helpers() | {"NUMBA_BOUNDSCHECK": "1"})
    assert done.stdout.strip() == fingerprint(runner)
