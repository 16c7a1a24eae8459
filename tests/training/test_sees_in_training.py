"""Every learner makes all of its decisions with the first entry of the option `sees`."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

import twelve
from twelve.agents.arena.runner import CALLER
from twelve.envs.core.state import Sees
from twelve.envs.options import Setup
from twelve.evaluation.benchmark.results import _track
from twelve.evaluation.provenance import provenance_of
from twelve.training.lookahead.play import TargetCollector
from twelve.training.ppo.critic import CriticVecEnv
from twelve.training.selfplay.games import TrainingGames


@pytest.mark.parametrize("opponents", [[], ["random"]])
def test_in_the_games_of_selfplay(opponents):
    setup = Setup("brothers", players=3, max_turns=6, sees="all")
    games = TrainingGames(setup, 16, 0, np.float32)
    agents = [twelve.agent(name, "brothers", 3) for name in opponents]
    games.set_opponents(agents, [0.5] * len(agents))
    part = games.observation_layout["opponent_1.known_favorites"]
    step = games.reset()
    for _ in range(60):
        knows_all = step.observation[:, part].sum(axis=1) == 4
        assert np.array_equal(knows_all, games.is_learners_move(step))
        step = games.step(games.random_actions())
    assert bool(games.take_results()) == bool(opponents)


def test_in_the_games_of_lookahead():
    setup = Setup("labors", players=3, sees="blind,all")
    agents = [twelve.agent(name, "labors", 3) for name in ("greedy", "random")]
    league = SimpleNamespace(agents=lambda: agents, weights=lambda: [1, 1])
    runner = TargetCollector(setup, 32, 0, league, current_index=1).runner
    is_learner = runner.seated == CALLER
    assert set(is_learner.sum(axis=1)) == {1, 3}
    assert np.array_equal(runner.games["sees"][:, :3] == Sees.BLIND, is_learner)


def test_the_critic_of_ppo_sees_all_and_leaves_a_blind_actor_blind():
    envs = CriticVecEnv("brothers", 8, seed=0, sees="blind")
    plain = twelve.vec_env("brothers", 8, seed=0, sees="blind")
    size = envs.setup.observation_size
    envs.reset()
    plain.reset()
    for _ in range(30):
        actions = envs.action_masks().argmax(axis=1)
        observations, *_ = envs.step(actions)
        assert np.array_equal(observations[:, :size], plain.step(actions)[0])
        assert np.array_equal(observations[:, size:], plain.state()[:, :size])


@pytest.mark.parametrize("sees", ["all", "blind"])
@pytest.mark.parametrize("name", ["brothers", "brothers-selfplay", "labors-from-nothing"])
def test_a_run_says_so_and_its_policy_is_on_the_open_track(name, sees, tmp_path):
    changes = [f"options.sees={sees}", "options.max_turns=20"]
    changes += ["evaluation.games=4", "evaluation.final_games=4"]
    if name.startswith("brothers"):
        changes += ["ppo.num_envs=8", "ppo.n_steps=16", "ppo.batch_size=64"]
    if name == "brothers":
        changes.append("warm_start=null")
    config = twelve.load_config(name, *changes, steps=128, threads=1)
    twelve.train(config, tmp_path / "run", show_progress=False)
    assert json.loads((tmp_path / "run/policy.json").read_text())["options"]["sees"] == [sees]

    policy = twelve.agent(str(tmp_path / "run"), config.game)
    provenance = provenance_of(policy)
    assert provenance.from_scratch
    assert _track(SimpleNamespace(agent=policy), provenance) == "open"
