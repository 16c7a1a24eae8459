"""A user's torch module gets all of a run, and is imported only when the user names it."""

import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import ROOT
from safetensors.numpy import load_file
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

import twelve
from twelve.agents.neural.network import scorer_inputs
from twelve.agents.neural.own import ModuleAgent, OwnNetwork
from twelve.agents.neural.torch_backend import arrays_of
from twelve.agents.roster import features_of
from twelve.agents.specs.names import may_run_code
from twelve.analysis import record_games
from twelve.envs.options import Setup
from twelve.training.runs import load_config, train

EXAMPLE = (ROOT / "examples/own_network.py").read_text()
TINY = """
game: brothers
players: 3
options: {brothers: 4, max_turns: 12}
steps: 256
checkpoint_seconds: 0
league: {snapshot_every: 128, pool: 1}
ppo: {num_envs: 16, n_steps: 8, batch_size: 64}
evaluation: {every: 128, games: 6, final_games: 6}
"""
SMALL = "--set ppo.num_envs=4 --set evaluation.games=3 --set evaluation.final_games=3"


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("tiny.yaml").write_text(TINY)
    Path("mine.py").write_text(EXAMPLE)
    yield
    sys.modules.pop("mine", None)


def run(kind, *changes, folder="run", **values):
    config = load_config("tiny.yaml", *changes, network={"kind": kind}, **values)
    return train(config, folder, resume=True, show_progress=False)


@pytest.mark.parametrize("kind", ["mine:Perceptron", "mine:Scorer"])
def test_a_network_goes_through_every_tool(command, kind):
    line = (
        f"train tiny.yaml --out run --set network.kind={kind} --set network.arguments.width=8 "
        "--set network.critic=state --set warm_start.decisions=512"
    )
    command(line)
    command(f"{line} --resume --steps 384")
    assert load_file("run/resume.safetensors")["optimizer/0/step"] == 6
    name = f"run:network={kind}"
    assert twelve.agent(name, "brothers", 3).module.value.in_features == 8
    table = "--players 3 --set options.brothers=4 --set options.max_turns=12"
    command(f"exploit brothers {name} --out best --steps 1 --games 3 --workers 1 {table} {SMALL}")
    assert json.loads(Path("best/run.json").read_text())["config"]["initial_policy"] == name
    Path("cup.yaml").write_text(
        "game: brothers\nplayers: 3\ngames: 3\noptions: {max_turns: 9}\n"
        f"agents: 'run/checkpoints/*:network={kind}'"
    )
    assert "000000000384" in command("tournament cup.yaml --out cup --workers 1")


def test_a_stored_run_imports_nothing_and_says_what_to_type(command):
    run("mine:Scorer")
    name = "run:network=mine:Scorer"
    record_games("brothers", name, "greedy", games=1, max_turns=5)[0].save("game.json")
    del sys.modules["mine"]
    command("replay game.json --html page.html")
    hint = f"name the agent {name}"
    command("evaluate brothers run greedy", fails=hint)
    command("exploit brothers run", fails=hint)
    command("train tiny.yaml --set initial_policy=run", fails=hint)
    Path("cup.yaml").write_text("{game: brothers, agents: 'r*n'}")
    command("tournament cup.yaml --out cup", fails=hint)
    advice = "--set network.kind=mine:Scorer"
    command("train tiny.yaml --out run --resume", fails=f"to resume it, give {advice}")
    command("train run/config.yaml --out run --resume", fails=f"trust that code, add {advice}")
    command("exploit brothers greedy --config run/config.yaml", fails=f"add {advice}")
    assert "mine" not in sys.modules and may_run_code(name)
    command("train run/config.yaml --out run --resume", *shlex.split(advice))
    command("evaluate brothers run:network=mine:Perceptron greedy", fails="does not fit the stored")
    command("evaluate brothers champion:network=mine:Scorer greedy", fails="unknown option")


def test_an_edited_class_is_noticed():
    run("mine:Scorer")
    del sys.modules["mine"]
    Path("mine.py").write_text(EXAMPLE.replace("nn.GELU", "nn.Tanh"))
    with pytest.raises(twelve.TwelveError, match="'mine:Scorer' has changed since run was started"):
        run("mine:Scorer", steps=512)
    with pytest.raises(twelve.TwelveError, match="does not compute what agent"):
        twelve.agent("run:network=mine:Scorer", "brothers")
    assert Path("run/results.json").exists()


class Odd(nn.Module):
    """Tied, frozen and lazy weights, buffers, and layers that act otherwise as they learn."""

    def __init__(self, observation_size, action_count, dtype="float32"):
        super().__init__()
        self.first, self.norm = nn.Linear(observation_size, 8), nn.BatchNorm1d(8)
        self.second, self.tied = nn.Linear(8, 8), nn.Linear(8, 8)
        self.tied.weight = self.second.weight
        self.first.bias.requires_grad = False
        self.register_buffer("mixer", torch.randn(8, 8).T)
        self.register_buffer("floor", torch.tensor(-torch.inf))
        self.drop, self.head = nn.Dropout(0.5), nn.LazyLinear(action_count + 1)
        self.to(getattr(torch, dtype))

    def forward(self, observation):
        hidden = self.tied(self.second(self.norm(self.first(observation.mul_(2))))) @ self.mixer
        out = self.head(self.drop(hidden)).maximum(self.floor)
        return out[:, 1:], out[:, :1].squeeze()


@pytest.mark.parametrize("dtype", ["float64", "bfloat16"])
def test_the_stored_agent_is_the_module_that_learned(dtype):
    class Keep(BaseCallback):
        def _on_step(self):
            return True

    keep = Keep()
    config = load_config("tiny.yaml", network={"kind": Odd, "arguments": {"dtype": dtype}})
    train(config.changed(steps=128), "run", show_progress=False)
    train(config, "run", resume=True, show_progress=False, callbacks=keep)
    generator = torch.get_rng_state()
    name = "run/checkpoints/000000000256:network=test_own_networks:Odd"
    stored, learned = twelve.agent(name, "brothers", 3).module, keep.model.policy.module.eval()
    assert torch.equal(generator, torch.get_rng_state())
    seen = torch.rand(5, config.setup.observation_size, dtype=getattr(torch, dtype))
    assert torch.equal(stored(seen.clone())[0], learned(seen.clone())[0])
    assert stored.norm.num_batches_tracked == 4 and stored.tied.weight is stored.second.weight


def network_with(forward, uses_features=False):
    class Net(nn.Module):
        def __init__(self, size, *others):
            super().__init__()
            self.layer, self.loose = nn.Linear(size, others[-1]), torch.randn(1)

        def forward(self, given):
            return forward(self, self.layer(given.summary if uses_features else given), given)

    Net.uses_features = uses_features
    return Net


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (network_with(lambda n, y, x: y), "must return two tensors"),
        (network_with(lambda n, y, x: (y[:, 1:], y[:, 0])), r"logits of shape \(7, \d+\), not"),
        (network_with(lambda n, y, x: (y, y)), r"values of shape \(7,\) or \(7, 1\), not"),
        (network_with(lambda n, y, x: (y, y[:, 0] * np.nan)), "NaN or infinity before any"),
        (network_with(lambda n, y, x: (y + n.loose, y[:, 0])), "cannot be stored"),
        (network_with(lambda n, y, x: (y.detach(), y[:, 0])), "cannot learn"),
        (network_with(lambda n, y, x: (y.exp().add_(1), y[:, 0])), "in backward"),
        (network_with(lambda n, y, x: n.layer(y)), "RuntimeError.* in forward"),
        (network_with(lambda n, y, x: (y, y[:, 0]), True), "one for each legal action"),
        (network_with(lambda n, y, x: (y[x.rows, 0], y[:, 0] + len(x.rows)), True), "summary"),
        (type("Net", (nn.Module,), {}), "when it was built with the sizes"),
        ("json:JSONDecoder", "must subclass torch.nn.Module"),
        ("mine:Absent", "cannot load network 'mine:Absent'"),
        ("scoring", "should be scorer, flat, entities or module:Class"),
    ],
    ids=range(14),
)
def test_a_faulty_network_is_refused_before_anything_is_written(kind, message):
    with pytest.raises(twelve.TwelveError, match=message):
        run(kind)
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("network", "message"),
    [({"kind": "mine:Scorer", "width": 8}, "use arguments"), ({"arguments": {"a": 1}}, "your own")],
)
def test_no_key_of_the_network_is_ignored(network, message):
    with pytest.raises(twelve.TwelveError, match=message):
        load_config("tiny.yaml", network=network)


class Decays(nn.Module):
    """Its weights stay sound, and its answers turn NaN at the end of the second update."""

    def __init__(self, observation_size, action_count):
        super().__init__()
        self.layer = nn.Linear(observation_size, action_count)
        self.register_buffer("fuel", torch.tensor(3.5))

    def forward(self, observation):
        out = self.layer(observation) * self.fuel.sqrt()
        self.fuel -= float(self.training)
        return out, out[:, 0]


def test_nan_stops_the_run_and_keeps_the_last_good_checkpoint():
    with pytest.raises(twelve.TwelveError, match=r"after step 128: network .*Decays' gives NaN"):
        run(Decays)
    assert load_file("run/resume.safetensors")["policy/own/fuel"] == 1.5
    assert twelve.agent("run:network=test_own_networks:Decays", "brothers", 3).module.fuel == 1.5


def test_a_network_is_given_the_named_features():
    seen = []
    kind = network_with(lambda n, y, x: seen.append(x) or (y[x.rows, 0], y[:, 0]), True)
    network, setup = OwnNetwork("it", kind, {}), Setup("labors")
    env = twelve.env("labors")
    env.reset(seed=0)
    ModuleAgent("it", setup, network, arrays_of(network.build(setup))).act(env)
    inputs, features = seen[-1], features_of("labors")
    assert inputs.actions.tolist() == env.last()[0]["action_mask"].nonzero()[0].tolist()
    assert inputs.features.shape == (len(inputs.actions), features.action.size)
    assert inputs.summary[0, features.summary.layout["phase"]].sum() == 1
    observation, mask = (env.last()[0][key][None] for key in ("observation", "action_mask"))
    for given, public in zip(inputs, scorer_inputs(env.setup, observation, mask), strict=True):
        assert np.array_equal(given, public)
    for wrong, message in ((observation[0], "shapes"), (observation * 255, "normalize")):
        with pytest.raises(twelve.TwelveError, match=message):
            scorer_inputs(env.setup, wrong, mask)


def test_a_faulty_network_claims_no_folder_of_seeds(command):
    line = "train tiny.yaml --seeds 0 1 --set network.kind=mine:Scorer --set network.arguments.a=1"
    command(line, fails="unexpected keyword argument 'a'")
    assert not Path("runs").exists()


class AnyLayout(nn.Module):
    def __init__(self, observation_size, action_count, transposed):
        super().__init__()
        weight = 0.01 * torch.randn(observation_size, action_count + 1)
        self.weight = nn.Parameter(weight.T.contiguous().T if transposed else weight)

    def forward(self, observation):
        outputs = observation @ self.weight
        return outputs[:, 1:], outputs[:, 0]


@pytest.mark.parametrize("learner", ["selfplay", "ppo"])
def test_a_weight_learns_the_same_in_any_layout_also_after_a_resume(learner):
    weights = []
    for transposed in (False, True):
        network = {"kind": AnyLayout, "arguments": {"transposed": transposed}}
        for steps in (64, 256):
            config = load_config("tiny.yaml", learner=learner, network=network, steps=steps)
            train(config, f"run-{transposed}", resume=True, show_progress=False)
        weights.append(load_file(max(Path(f"run-{transposed}").glob("checkpoints/*/*tensors"))))
    np.testing.assert_allclose(weights[0]["weight"], weights[1]["weight"], atol=1e-4)
