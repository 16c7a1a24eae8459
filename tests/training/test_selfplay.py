"""The learner `selfplay` learns, and has all that a run offers."""

import json
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import ROOT
from safetensors.numpy import load_file

import twelve
from twelve.training.config.loading import LoadedConfig
from twelve.training.loop import Loop
from twelve.training.runs import learner_for
from twelve.training.selfplay.learner import SelfPlayLearner

TINY = """
game: brothers
players: 3
options: {brothers: 4, max_turns: 30}
learner: selfplay
steps: 512
checkpoint_seconds: 0
network: {kind: entities, width: 12}
ppo: {num_envs: 16, n_steps: 16, batch_size: 64}
evaluation: {every: 1e9, games: 6, final_games: 6}
"""


@pytest.fixture(autouse=True)
def tiny(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("tiny.yaml").write_text(TINY)


def run(folder, *changes, **values):
    twelve.train(twelve.load_config("tiny.yaml", *changes, **values), folder, show_progress=False)
    return Path(folder, "policy.safetensors").read_bytes()


def metrics(folder):
    return [json.loads(line) for line in Path(folder, "metrics.jsonl").read_text().splitlines()]


def test_it_learns_from_nothing():
    """A random player wins about 0.33 of these games."""
    changes = (
        "ppo.num_envs=256",
        "ppo.batch_size=512",
        "ppo.learning_rate=5e-3",
        "evaluation.final_games=4",
    )
    config = twelve.load_config(
        "brothers-selfplay", *changes, "evaluation.games=4", steps=80_000, threads=1
    )
    twelve.train(config, "run", show_progress=False)
    assert twelve.evaluate("brothers", "run", "random", games=400).win_rate().low > 0.6


@pytest.mark.parametrize("threads", [1, 2])
def test_a_seed_repeats_its_weights_and_leaves_torch_as_it_was(threads):
    before, changes = torch.get_num_threads(), (f"threads={threads}", "league.snapshot_every=1")
    first, again = run("first", *changes), run("again", *changes)
    assert first == again != run("other", *changes, "seed=1")
    assert torch.get_num_threads() == before


def test_the_gradients_of_a_minibatchs_parts_add_up_to_its_own():
    with learner_for(LoadedConfig(twelve.load_config("tiny.yaml"))) as learner:
        Loop(learner, Path()).begin()
        whole = learner._collect(learner._actors[0][0])
        size = len(whole.indices)
        gradient, losses = learner._gradient(whole, size)
        parts = [learner._gradient(part, size)[0] for part in whole.split(3)]
    assert torch.allclose(sum(parts), gradient, atol=1e-5) and gradient.norm() > 0.01
    assert losses["approx_kl"] == pytest.approx(
        0, abs=1e-6
    )  # it learns from the policy that played


@pytest.mark.parametrize("kind", ["entities", "flat", "scorer"])
def test_a_run_of_any_network_extends_and_is_an_agent(kind, command):
    command(f"train tiny.yaml --out run --set network.kind={kind}")
    before = load_file("run/resume.safetensors")["optimizer/0/step"]
    command(f"train tiny.yaml --out run --set network.kind={kind} --resume --steps 800")
    assert load_file("run/resume.safetensors")["optimizer/0/step"] > before
    steps = [row["step"] for row in metrics("run")]
    assert steps == sorted(set(steps)) and steps[-1] >= 800
    match = "evaluate brothers run:search=6 run:deterministic=true --games 2 --workers 1"
    command(f"{match} --players 3 --set max_turns=6")
    command(f"{match} --set max_turns=6", fails="flat network for 3" if kind == "flat" else None)


def test_a_users_network_trains_and_is_loaded_by_its_name(command):
    Path("mine.py").write_text((ROOT / "examples/own_network.py").read_text())
    for kind in ("mine:Perceptron", "mine:Scorer"):
        first = run(kind[5:], network={"kind": kind}, threads=2)
        assert first != run(f"short-{kind[5:]}", network={"kind": kind}, steps=1)
        command(f"evaluate brothers {kind[5:]}:network={kind} random --players 3 --games 3")


def test_it_trains_at_every_player_count_that_it_is_given(monkeypatch):
    seen, collect = set(), SelfPlayLearner._collect

    def noting(learner, actor):
        seen.add((actor.games.players, actor.games.setup.max_turns, actor.games.shaping))
        return collect(learner, actor)

    monkeypatch.setattr(SelfPlayLearner, "_collect", noting)
    run("run", "selfplay.players=[2, 9]", "selfplay.turns_a_seat=5", "shaping.weight=0.5")
    assert seen == {(2, 10, 0.5), (9, 30, 0.5)}
    assert any(row.get("truncated_share") for row in metrics("run"))


class Counter(twelve.Agent):
    """Takes its first legal action, and counts its decisions in each game."""

    decisions, seats_at_the_end = 0, 0

    def choose(self, decisions):
        for index, memory in enumerate(decisions.memory):
            memory["events"] = len(decisions.events(index))
        Counter.decisions += len(decisions)
        return decisions.action_mask.argmax(axis=1)

    def finish(self, endings):
        assert all("events" in memory for memory in endings.memory)
        Counter.seats_at_the_end += len(endings)


def test_an_opponent_has_the_other_seats_and_its_decisions_are_not_learned_from():
    with learner_for(LoadedConfig(twelve.load_config("tiny.yaml", opponents=Counter()))) as learner:
        Counter.decisions = Counter.seats_at_the_end = 0
        loop = Loop(learner, Path())
        loop.begin()
        rows = [loop.update() for _ in range(8)]
    held_over = 8 * 16 * 16 - Counter.decisions - loop.progress.step
    assert 0 <= held_over <= 16 and Counter.decisions > 0 and Counter.seats_at_the_end > 0
    assert any("training_win_rate" in row for row in rows)


def test_a_league_gives_its_snapshots_their_share_and_hears_the_results():
    league = {"current": 0.25, "past": 0.5, "pool": 1, "snapshot_every": 1}
    with learner_for(
        LoadedConfig(twelve.load_config("tiny.yaml", league=league, opponents="greedy"))
    ) as learner:
        loop = Loop(learner, Path())
        loop.begin()
        for _ in range(6):
            loop.update()
    agents, shares = loop.league.others()
    assert [agent.name for agent in agents] == ["greedy", "league:past-0"]
    assert shares == pytest.approx([0.25, 0.5])
    assert loop.league.win_rates["past-0"] != 0.5


def test_its_policy_is_exploited_by_itself_and_by_maskable_ppo(command):
    run("run")
    for learner in ("selfplay", "ppo"):
        command(
            f"exploit brothers run --config tiny.yaml --out {learner} --games 3 --workers 1 "
            f"--set learner={learner} --set ppo.learning_rate=1e-6 --set network.critic=state"
        )
        start, end = (load_file(f"{folder}/policy.safetensors") for folder in ("run", learner))
        assert all(np.allclose(start[name], end[name], atol=1e-3) for name in start)
        assert not np.array_equal(start["trunk"], end["trunk"])
        assert any("training_win_rate" in row for row in metrics(learner))


def test_memory_does_not_grow_with_the_run():
    with learner_for(
        LoadedConfig(twelve.load_config("tiny.yaml", "ppo.num_envs=64", league={}))
    ) as learner:
        loop, used = Loop(learner, Path()), []
        loop.begin()
        loop.update()
        tracemalloc.start()
        for _ in range(12):
            loop.update()
            used.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
    assert used[-1] - used[3] < 64 * 16 * learner.config.setup.observation_size  # one rollout


def test_a_rollout_of_one_step_waits_for_a_decision_to_learn_from():
    run("run", "ppo.num_envs=2", "ppo.n_steps=1", "steps=6", "threads=2", "opponents=greedy")
    assert metrics("run")[-1]["step"] >= 6


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ("warm_start={}", "no use for the key 'warm_start'"),
        ("network.belief=true --set network.kind=flat", "only for the network entities"),
        ("initial_policy=champion-v2", "has a belief"),
        ("initial_policy=greedy", "is not a trained agent"),
        ("selfplay.players=10", "players must be a whole number from 2 to 9"),
        ("selfplay.players=4 --set network.kind=flat", "a flat network for 3 players, not 4"),
        ("selfplay.players=4 --set learner=ppo", "no use for the key 'selfplay'"),
        ("opponents={} --set learner=ppo", "opponents must name an agent"),
        ("opponents.greedy=0", "weights"),
    ],
)
def test_what_it_cannot_do_is_refused_before_anything_is_written(change, error, command):
    command(f"train tiny.yaml --out run --set {change}", fails=error)
    assert not Path("run").exists()


def test_divergence_stops_the_run_and_names_a_remedy(command):
    command("train tiny.yaml --set ppo.learning_rate=1e9", fails="lower ppo.learning_rate")
