"""Afterstates, SOAP, the state critic and auxiliary losses in the learner `selfplay`."""

import json
import runpy
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import ROOT

import twelve
from twelve.envs.batch import Batch
from twelve.envs.core import single
from twelve.training.config.loading import LoadedConfig
from twelve.training.loop import Loop
from twelve.training.runs import learner_for
from twelve.training.selfplay.model import Model
from twelve.training.selfplay.optimizers import OPTIMIZERS

TINY = """
game: brothers
options: {brothers: 4, max_turns: 12}
learner: selfplay
steps: 512
network: {kind: entities, width: 12}
selfplay: {optimizer: soap, afterstates: true}
ppo: {num_envs: 16, n_steps: 16, batch_size: 64}
evaluation: {every: 1e9, games: 4, final_games: 4}
"""
Reader = runpy.run_path(str(ROOT / "examples/read_favorites.py"), run_name=__name__)["Reader"]


@pytest.fixture(autouse=True)
def tiny(command):
    Path("tiny.yaml").write_text(TINY)


@contextmanager
def begun(*changes, **values):
    with learner_for(LoadedConfig(twelve.load_config("tiny.yaml", *changes, **values))) as learner:
        loop = Loop(learner, Path())
        loop.begin()
        yield learner, loop


def test_the_advantages_are_q_less_its_mean_under_the_policy():
    with begun("ppo.gamma=0.5") as (learner, _), torch.no_grad():
        games = learner._actors[0][0].games
        step = games.reset()
        for _ in range(20):
            step = games.step(games.random_actions())
        columns = learner._act(games, step)
        after = games.afterstates()
        next_values = learner.model.values(games.setup, after.observation).numpy()
        policy = learner.agent(learner.weights()).advise(games).probabilities
    q_values = np.zeros(policy.shape)
    q_values[after.slot, after.action] = after.reward + 0.5 * next_values * ~after.terminated
    values = (policy * q_values).sum(axis=1)
    assert columns["value"] == pytest.approx(values, abs=1e-5)
    advantages = (q_values - values[:, None]) * step.action_mask
    assert columns["advantages"] == pytest.approx(advantages, abs=1e-5)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_restored_optimizer_takes_the_same_steps(name):
    torch.manual_seed(0)
    gradients = [(torch.randn(5, 3), torch.randn(3)) for _ in range(25)]

    def follow(optimizer, parameters, gradients):
        for pair in gradients:
            for parameter, gradient in zip(parameters, pair, strict=True):
                parameter.grad = gradient.clone()
            optimizer.step(0.1)

    parameters = [torch.zeros(5, 3), torch.zeros(3)]
    optimizer = OPTIMIZERS[name](parameters)
    follow(optimizer, parameters, gradients[:12])
    copies = [parameter.clone() for parameter in parameters]
    restored = OPTIMIZERS[name](copies)
    restored.restore(optimizer.state())
    follow(optimizer, parameters, gradients[12:])
    follow(restored, copies, gradients[12:])
    assert all(map(torch.allclose, parameters, copies)) and parameters[0].norm() > 0.01


@pytest.mark.parametrize(
    "changes",
    [
        "network.critic=state threads=2 selfplay.players=[2,5]",
        "network.critic=state selfplay.afterstates=false network.kind=scorer",
        "network.belief=true opponents=greedy",
        "network.critic=state game=labors options={max_turns:12}",
    ],
)
def test_a_run_extends_and_stores_only_its_policy(changes, command):
    sets = [word for each in changes.split() for word in ("--set", each.replace(":", ": "))]
    command("train tiny.yaml --out run", *sets)
    command("train tiny.yaml --out run --resume --steps 800", *sets)
    config = json.loads(Path("run/run.json").read_text())["config"]
    games = twelve.batch(config["game"], 2)
    games.reset()
    beliefs = twelve.agent("run", config["game"]).advise(games).beliefs
    if "belief" in changes:
        assert beliefs.shape == games.hidden()["favorites"].shape
    else:
        assert beliefs is None
    provenance = json.loads(Path("run/policy.json").read_text())["provenance"]
    assert provenance["used_simulator"] == config["selfplay"]["afterstates"]


@pytest.mark.parametrize("afterstates", [False, True])
def test_the_policy_reads_only_what_its_seat_sees_whatever_the_losses_read(
    afterstates, monkeypatch
):
    """Each of the policy's inputs also comes from a game whose secrets were dealt again."""
    honest, predicted, valued = set(), set(), set()
    step, predict, values = Batch._run_kernel, Model.predict, Model.values

    def noting_step(games, *arguments, **keywords):
        result = step(games, *arguments, **keywords)
        for slot, seat in enumerate(result.seat.tolist()):
            world = games.setup.new_games(1)
            single.resample(games.games[slot : slot + 1], seat, np.uint64(slot), world)
            seen, _ = twelve.envs.observing.observe_rows(
                games.setup, world, np.arange(1), dtype=np.uint8
            )
            honest.add(seen.tobytes())
        return result

    def noting(method, seen):
        def call(model, setup, observations, *masks):
            seen.update(row.tobytes() for row in observations)
            return method(model, setup, observations, *masks)

        return call

    monkeypatch.setattr(Batch, "_run_kernel", noting_step)
    monkeypatch.setattr(Model, "predict", noting(predict, predicted))
    monkeypatch.setattr(Model, "values", noting(values, valued))
    changes = ("network.critic=state", "network.belief=true", f"selfplay.afterstates={afterstates}")
    with begun(*changes) as (_, loop):
        loop.update()
        loop.update()
    assert predicted and predicted <= honest
    assert valued and not valued & honest  # The critic does see the secrets.


@pytest.mark.parametrize("network", [{"kind": Reader}, {"kind": "entities", "belief": True}])
def test_an_auxiliary_loss_is_logged_and_teaches_the_beliefs(network):
    changes = ("ppo.num_envs=64", "ppo.learning_rate=0.01", "options={}")
    with begun(*changes, network=network, steps=10**6) as (learner, loop):
        losses = [loop.update()["auxiliary_loss"] for _ in range(10)]
        agent = learner.agent(learner.weights())
    games = twelve.batch("brothers", 256, seed=1)
    games.reset()
    base_rate = (games.hidden()["favorites"] > 0).mean()
    assert losses[-1] < losses[0] - 0.03
    assert agent.advise(games).beliefs.mean() == pytest.approx(base_rate, abs=0.08)


class Logits(Reader):
    def forward(self, observation):
        logits, values, outputs = super().forward(observation)
        return logits, values, outputs | {"beliefs": outputs["beliefs"] - 1}


class Transposed(Reader):
    def forward(self, observation):
        logits, values, outputs = super().forward(observation)
        return logits, values, outputs | {"beliefs": outputs["beliefs"].transpose(1, 2)}


class Unreduced(Reader):
    def auxiliary_loss(self, outputs, hidden):
        return outputs["beliefs"] - hidden["favorites"]


class Detached(Reader):
    def auxiliary_loss(self, outputs, hidden):
        return super().auxiliary_loss(outputs, hidden).detach()


class Misspelled(Reader):
    def auxiliary_loss(self, outputs, hidden):
        return hidden["favourites"]


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ({"network": {"kind": Logits}}, "beliefs from 0 to 1"),
        ({"network": {"kind": Transposed}}, r"shape \(7, 3, 12\), not \(7, 12, 3\)"),
        ({"network": {"kind": Unreduced}}, "one number"),
        ({"network": {"kind": Detached}}, "no trainable parameter"),
        ({"network": {"kind": Misspelled}}, "KeyError.*in auxiliary_loss"),
        (
            {"network": {"kind": Reader}, "learner": "ppo", "selfplay": {}},
            "set learner to selfplay",
        ),
        ({"shaping": {"final_gamma": 0}}, "afterstates need a gamma above 0"),
        (
            {"game": "labors", "options": {}, "network": {"kind": "entities", "belief": True}},
            "Favorites",
        ),
        ({"ppo": {"clip_range": 0.1}}, "clip_range has no effect"),
    ],
)
def test_what_could_not_be_learned_is_refused_before_anything_is_written(values, problem):
    with pytest.raises(twelve.TwelveError, match=problem):
        twelve.train(twelve.load_config("tiny.yaml", **values), "run", show_progress=False)
    assert not Path("run").exists()


def test_a_run_takes_over_the_belief_head_of_its_initial_policy(command):
    command("train tiny.yaml --out plain --steps 1")
    command("train tiny.yaml --out head --steps 1 --set network.belief=true")
    assert twelve.load_config("plain/config.yaml", "initial_policy=head").network.belief
