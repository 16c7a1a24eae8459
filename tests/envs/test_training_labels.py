"""`Batch.afterstates` and `Batch.hidden` agree with the AEC API, and leave the games alone."""

import numpy as np
import pytest

import twelve

SETUPS = [("labors", 2), ("labors", 4), ("brothers", 2), ("brothers", 5)]


def batch_and_envs(game, players, size, **options):
    """Yield a batch and its latest step, with an AEC env at the same point of each game."""
    games = twelve.batch(game, size, players=players, seed=3, **options)
    greedy = twelve.agent("greedy", game, players, seed=0)
    envs = [twelve.env(game, players, **options) for _ in range(size)]
    step = games.reset()
    restarted = np.ones(size, bool)
    for _ in range(60):
        for slot in np.flatnonzero(restarted):
            envs[slot].reset(seed=int(games.seeds[slot]))
        yield games, step, envs
        actions = greedy.act(games)
        for env, action in zip(envs, actions, strict=True):
            env.step(action)
        step = games.step(actions)
        restarted = step.terminated | step.truncated


@pytest.mark.parametrize(("game", "players"), SETUPS)
def test_an_afterstate_is_what_the_mover_gets_from_that_action(game, players):
    for games, step, envs in batch_and_envs(game, players, 3, reward="shaped", max_turns=12):
        before = games.games.tobytes()
        after = games.afterstates()
        assert games.games.tobytes() == before
        assert np.array_equal([after.slot, after.action], step.action_mask.nonzero())
        for row, (slot, action) in enumerate(zip(after.slot, after.action, strict=True)):
            env = envs[slot].clone()
            mover = env.agent_selection
            env.step(action)
            seen = env.observe(mover)
            assert np.array_equal(after.observation[row], seen["observation"])
            assert np.array_equal(after.action_mask[row], seen["action_mask"])
            assert after.reward[row] == pytest.approx(env.rewards[mover], abs=1e-6)
            assert after.terminated[row] == env.terminations[mover]
            assert after.truncated[row] == env.truncations[mover]


def test_afterstates_that_end_a_game_pay_its_result():
    games = twelve.batch("brothers", 64, seed=0, brothers=3, observation_dtype="uint8")
    step = games.reset()
    endings = 0
    for _ in range(60):
        after = games.afterstates()
        movers = step.seat
        actions = games.random_actions()
        step = games.step(actions)
        taken = after.action == actions[after.slot]
        assert after.observation.dtype == np.uint8
        assert np.array_equal(after.terminated[taken], step.terminated)
        assert np.array_equal(after.reward[taken], step.rewards[np.arange(64), movers])
        endings += after.reward[taken].sum()
    assert endings > 0


@pytest.mark.parametrize(("game", "players"), SETUPS)
def test_the_labels_are_what_each_opponent_sees_of_itself(game, players):
    for games, step, envs in batch_and_envs(game, players, 2):
        hidden = games.hidden()
        assert list(hidden) == (["hands", "favorites"] if game == "brothers" else ["hands"])
        for slot, env in enumerate(envs):
            for places in range(1, players):
                opponent = env.possible_agents[(step.seat[slot] + places) % players]
                counts = env.observe(opponent)["observation"] / games.setup.scales
                for label, labels in hidden.items():
                    part = games.observation_layout["hand" if label == "hands" else label]
                    assert np.array_equal(labels[slot, places - 1], counts[part])


@pytest.mark.parametrize("method", ["hidden", "afterstates"])
def test_labels_need_games_in_progress(method):
    with pytest.raises(twelve.TwelveError, match="reset"):
        getattr(twelve.batch("labors", 2), method)()
