"""A user's own `torch.nn.Module`: building it, calling it, checking it and playing with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from twelve.agents.identity import identity_in_parts
from twelve.agents.neural.network import Architecture, Inputs
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.neural.storage import Arrays
from twelve.agents.roster import features_of
from twelve.envs.batch import Batch
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError
from twelve.support.process import torch_threads

_SAMPLE_GAMES, _SAMPLE_STEPS = 7, 30  # no size of a layer is likely to be 7 as well


@dataclass(frozen=True)
class OwnNetwork:
    """A class with its keyword arguments, at the table that gives it its sizes."""

    name: str
    kind: type
    arguments: dict[str, Any]
    setup: Setup

    def __post_init__(self) -> None:
        if not issubclass(self.kind, nn.Module):
            raise self.fault("must subclass torch.nn.Module")

    def fault(self, problem: str) -> TwelveError:
        return TwelveError(f"network {self.name!r} {problem}")

    @contextmanager
    def _blamed(self, doing: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            raise self.fault(f"raised {error!r} {doing}") from error

    @property
    def uses_features(self) -> bool:
        return bool(getattr(self.kind, "uses_features", False))

    @property
    def encoding(self) -> Architecture:
        """The built-in network that has the same inputs."""
        return Architecture("scorer" if self.uses_features else "flat")

    def build(self) -> nn.Module:
        sizes = [self.setup.observation_size, self.setup.action_count]
        if self.uses_features:
            features = features_of(self.setup.game.name)
            sizes[:1] = features.summary.size, features.action.size
        with self._blamed(f"when it was built with the sizes {tuple(sizes)}"):
            module: nn.Module = self.kind(*sizes, **self.arguments)
        if any(map(nn.parameter.is_lazy, module.parameters())):
            self.play(module, self.sample)  # which gives lazy layers their weights
        return module

    def forward(self, module: nn.Module, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """A logit for each legal action and a value for each decision, from tensors."""
        floats = (each.dtype for each in module.parameters() if each.is_floating_point())
        dtype, count = next(floats, torch.float32), len(inputs.summary)
        # Copies, since a layer may work in place on what is the rollout's own memory.
        given = summary = inputs.summary.to(dtype, copy=True)
        if self.uses_features:
            given = inputs._replace(summary=summary, features=inputs.features.to(dtype))
        with self._blamed("in forward"):
            result = module(given)
        is_pair = isinstance(result, tuple | list) and len(result) == 2
        if not is_pair or not all(isinstance(each, Tensor) for each in result):
            raise self.fault("must return two tensors from forward, (logits, value)")
        logits, values = result
        if self.uses_features:
            logits = self._column("logits, one for each legal action,", logits, len(inputs.rows))
        elif logits.shape == (shape := (count, self.setup.action_count)):
            logits = logits[inputs.rows, inputs.actions]
        else:
            raise self.fault(f"must return logits of shape {shape}, not {tuple(logits.shape)}")
        return logits.float(), self._column("values", values, count).float()

    def _column(self, what: str, given: Tensor, count: int) -> Tensor:
        if given.numel() != count or given.shape not in ((count,), (count, 1), ()):
            raise self.fault(
                f"must return {what} of shape ({count},) or ({count}, 1), not {tuple(given.shape)}"
            )
        return given.reshape(count)

    def play(self, module: nn.Module, inputs: Inputs) -> tuple[Array, Array]:
        """`forward` on arrays, with dropout and batch statistics off."""
        was_training = module.training
        device = next((each.device for each in module.parameters()), "cpu")
        try:
            with torch.no_grad(), torch_threads(1):
                tensors = Inputs(*(torch.as_tensor(each, device=device) for each in inputs))
                logits, values = self.forward(module.eval(), tensors)
        finally:
            module.train(was_training)
        return logits.detach().cpu().numpy(), values.detach().cpu().numpy()

    @cached_property
    def sample(self) -> Inputs:
        """A few decisions that are always the same. Stored policies depend on them."""
        games = Batch(self.setup.game.name, _SAMPLE_GAMES, 0, **self.setup.rule_options)
        step = games.reset()
        for _ in range(_SAMPLE_STEPS):
            step = games.step(step.action_mask.argmax(axis=1))
        return self.encoding.inputs(self.setup, step.observation, step.action_mask)

    def answers(self, module: nn.Module) -> Array:
        """All that it says of the sample."""
        return np.concatenate(self.play(module, self.sample))

    def check(self) -> None:
        """Refuse a class that would fail later, or play differently once it is stored."""
        first, second = self.build(), self.build()
        if not all(isinstance(each, Tensor) for each in first.state_dict().values()):
            raise self.fault("has something in its state_dict() that is not a tensor")
        if not np.isfinite(answers := self.answers(first)).all():
            raise self.fault("gives NaN or infinity before any training")
        self.load(second, arrays_of(first))
        if not np.allclose(answers, self.answers(second), atol=1e-6):
            raise self.fault(
                "answers differently after its state_dict() is copied, so it cannot be stored; "
                "keep layers in an nn.ModuleList and tensors in buffers, and draw nothing at "
                "random in eval mode"
            )
        if self.uses_features:
            bare = Inputs(self.sample.summary, *(each[:0] for each in self.sample[1:]))
            if not np.allclose(self.play(first, bare)[1], answers[-_SAMPLE_GAMES:], atol=1e-6):
                raise self.fault(
                    "must compute its value from the summary alone, since a game that was cut off "
                    "has no legal actions"
                )
        logits, values = self.forward(first.train(), Inputs(*map(torch.as_tensor, self.sample)))
        if not logits.requires_grad:
            raise self.fault("cannot learn, since its logits depend on no trainable parameter")
        with self._blamed("in backward"):
            torch.autograd.backward(logits.sum() + values.sum())

    def load(self, module: nn.Module, weights: Arrays) -> None:
        try:
            module.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
        except RuntimeError as error:
            problem = " ".join(str(error).split())
            raise self.fault(f"does not fit the stored weights: {problem}") from error

    def agent(self, name: str, weights: Arrays) -> "ModuleAgent":
        return ModuleAgent(name, self, weights)


def to_array(tensor: Tensor) -> Array:
    """A copy. NumPy has no bfloat16, all of whose values float32 can hold."""
    tensor = tensor.detach().cpu()
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy().copy()


def arrays_of(module: nn.Module) -> Arrays:
    """Its parameters and buffers."""
    return {name: to_array(each) for name, each in module.state_dict().items()}


class ModuleAgent(NeuralAgent):
    """Plays with a `module` of its own, which is built from the weights."""

    runs_users_code = True

    def __init__(
        self, name: str, network: OwnNetwork, weights: Arrays, deterministic: bool = False
    ) -> None:
        super().__init__(name, network.setup, network.encoding, weights, deterministic)
        with torch.random.fork_rng(()):  # the weights that it draws are replaced
            self.network, self.module = network, network.build().eval()
        network.load(self.module, weights)

    def identity(self) -> str:
        options = self.network.arguments, self.deterministic
        weights = [self.weights[name] for name in sorted(self.weights)]
        return identity_in_parts(self.network.kind, options, weights)

    @property
    def learned_belief(self) -> Arrays:
        return {}  # whatever its own weights are called

    def _outputs(self, setup: Setup, inputs: Inputs) -> tuple[Array, Array]:
        return self.network.play(self.module, inputs)

    def network_keys(self) -> dict[str, Any]:
        return {"kind": self.network.name, "arguments": self.network.arguments}

    def save(self, folder: Path, **facts: Any) -> None:
        super().save(folder, **facts, answers=self.network.answers(self.module).tolist())

    def check_answers(self, stored: Array) -> None:
        """Weights may well fit a class that has been edited to compute something else."""
        answers = self.network.answers(self.module)
        is_coarse = any(each.element_size() < 4 for each in self.module.parameters())
        slack = (0.05 if is_coarse else 0.002) * np.abs(stored).max(initial=0.01)
        if answers.shape != stored.shape or not np.abs(answers - stored).max() <= slack:
            raise self.network.fault(
                f"does not compute what agent {self.name!r} did when it was stored; name the "
                "class as it was then"
            )
