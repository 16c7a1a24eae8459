"""The policy networks in torch: a built-in one offers what a user's `OwnNetwork` does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from twelve.agents.neural.backend import Backend
from twelve.agents.neural.network import Architecture, Inputs
from twelve.agents.neural.own import OwnNetwork
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.neural.storage import Arrays
from twelve.envs.options import Setup
from twelve.training.learner import Diverged

TORCH = Backend(
    torch.addmm,
    torch.relu_,
    lambda x, rows: x.index_select(0, rows),
    torch.cat,  # type: ignore[arg-type]
    lambda x: x.amax(dim=0),
    torch.sign,
    lambda x: x.T.contiguous(),
    lambda array, other: torch.from_numpy(array).to(other.device),
)
# By the last part of a weight's name.
_GAINS = {"logit": 0.01, "value": 0.1, "context": 1.0, "action": 1.0, "gate": 1.0, "message": 0.25}
_EMBEDDINGS = ("group", "embedding")
_MAX_WEIGHT = 1e6  # a few layers of such weights overflow float32


def new_weights(shapes: Mapping[str, tuple[int, ...]]) -> nn.ParameterDict:
    weights = nn.ParameterDict()
    for name, shape in shapes.items():
        weight, role = torch.zeros(shape), name.rpartition("_")[2]
        if role in _EMBEDDINGS:
            nn.init.normal_(weight, std=0.3)
        elif len(shape) == 2:
            nn.init.orthogonal_(weight, _GAINS.get(role, 2**0.5))
        weights[name] = nn.Parameter(weight)
    return weights


def new_adam(parameters: Sequence[Tensor], learning_rate: float) -> torch.optim.Adam:
    """Return Adam for these parameters, fused where that is safe.

    The fused kernel reads a parameter, its gradient and its moments in the order of their memory.
    It would pair the wrong numbers for a weight that is stored transposed or channels-last.
    """
    fused = all(parameter.is_contiguous() for parameter in parameters)
    return torch.optim.Adam(parameters, learning_rate, eps=1e-5, fused=fused)


def check_weights(module: nn.Module) -> None:
    if not all(weight.detach().abs().max() < _MAX_WEIGHT for weight in module.parameters()):
        raise Diverged("the network's weights are NaN or huge")


@dataclass(frozen=True)
class BuiltInNetwork:
    encoding: Architecture
    setup: Setup

    def check(self) -> None:
        """There is nothing to doubt."""

    def build(self) -> nn.Module:
        return new_weights(self.encoding.shapes(self.setup))

    def forward(self, module: Any, inputs: Inputs) -> tuple[Tensor, Tensor]:
        return self.encoding.forward(self.setup, module._parameters, inputs, TORCH)

    def load(self, module: nn.Module, weights: Arrays) -> None:
        module.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})

    def agent(self, name: str, weights: Arrays) -> NeuralAgent:
        return NeuralAgent(name, self.setup, self.encoding, weights)


Network: TypeAlias = BuiltInNetwork | OwnNetwork


def row_sums(values: Tensor, rows: Tensor, count: int) -> Tensor:
    return values.new_zeros(count).index_add(0, rows, values)


def row_maxima(values: Tensor, rows: Tensor, count: int) -> Tensor:
    """For each entry, the largest in its row."""
    maxima = values.new_full((count,), -torch.inf).scatter_reduce_(0, rows, values, "amax")
    return maxima.index_select(0, rows)


def log_softmax_by_row(logits: Tensor, rows: Tensor, count: int) -> Tensor:
    """Over the legal actions of each of `count` decisions, which are a few of many."""
    logits = logits - row_maxima(logits.detach(), rows, count)
    return logits - row_sums(logits.exp(), rows, count).log().index_select(0, rows)
