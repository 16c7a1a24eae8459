"""A MaskablePPO is an agent, live or saved."""

import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import twelve
from twelve.evaluation.matches import evaluate
from twelve.evaluation.tournament.running import run_tournament

SHORT = {"games": 8, "max_turns": 10}


def model_in(wrap=lambda env: env, **options):
    env = wrap(twelve.vec_env("brothers", 4, seed=0, **options))
    model = MaskablePPO("MlpPolicy", env, n_steps=16, n_epochs=1, seed=0).learn(64)
    with torch.no_grad():
        model.policy.action_net.weight *= 300  # so that its choices depend on what it sees
    return model


@pytest.mark.parametrize("wrap", [lambda env: env, VecNormalize], ids=["plain", "normalized"])
def test_a_live_or_saved_model_plays_as_sb3_would(wrap, command):
    model, games = model_in(wrap), twelve.batch("brothers", 50, seed=0)
    step, normalizer, name = games.reset(), model.get_vec_normalize_env(), "sb3:model.zip"
    model.save("model.zip")
    seen = step.observation
    if normalizer:
        normalizer.save("scales.pkl")
        command("evaluate brothers", name, "greedy", fails="normalize=FILE.pkl")
        name, seen = f"{name}:normalize=scales.pkl", normalizer.normalize_obs(seen)
    expected, _ = model.predict(seen, action_masks=step.action_mask, deterministic=True)
    assert np.array_equal(twelve.agent(model, "brothers").advise(games)[1].argmax(1), expected)
    generators = torch.get_rng_state().tolist()
    fixed = twelve.agent(f"{name}:deterministic=true", "brothers")
    assert np.array_equal(fixed.act(games), expected)
    assert torch.get_rng_state().tolist() == generators
    live, saved = (
        evaluate("brothers", each, "greedy", workers=1, **SHORT) for each in (model, name)
    )
    assert live.identities == saved.identities and live.mean_turns == saved.mean_turns
    model.learn(64)
    assert evaluate("brothers", model, "greedy", **SHORT).identities != live.identities


def test_a_model_for_another_table_or_without_masks_is_refused():
    with pytest.raises(twelve.TwelveError, match=r"shape \(391,\).*3 players has \(334,\)"):
        evaluate("brothers", model_in(), "greedy", players=3)
    with pytest.raises(twelve.TwelveError, match="takes no action masks"):
        evaluate("brothers", PPO("MlpPolicy", twelve.vec_env("brothers", 2)), "greedy")


def test_a_zip_loads_only_when_it_is_named_as_one(command, monkeypatch):
    Path("model.zip").write_bytes(pickle.dumps(None))
    command("evaluate brothers sb3:model.zip greedy", fails="cannot load agent")
    monkeypatch.setattr(MaskablePPO, "load", lambda *_, **__: pytest.fail("it was loaded"))
    command("evaluate brothers model.zip greedy", fails="name it sb3:model.zip")
    for pattern in ("*.zip", "*", "."):
        with pytest.raises(twelve.TwelveError, match="no trained agent"):
            run_tournament({"game": "brothers", "agents": [pattern]}, "out")


def test_a_model_that_learned_from_bytes_is_given_bytes():
    model = model_in(observation_dtype="uint8")
    games = twelve.batch("brothers", 200, seed=0, observation_dtype="uint8")
    step = games.reset()
    expected, _ = model.predict(step.observation, action_masks=step.action_mask, deterministic=True)
    assert np.array_equal(twelve.agent(model, "brothers").advise(games)[1].argmax(1), expected)


def test_a_model_that_learned_under_a_rescaling_wrapper_is_refused():
    env = gymnasium.wrappers.NormalizeObservation(gymnasium.make("twelve/Brothers-v0"))
    with pytest.raises(twelve.TwelveError, match="trained under a wrapper"):
        twelve.agent(MaskablePPO("MlpPolicy", env), "brothers")
