"""Adam for a policy network: making it, saving and restoring it, and noticing divergence."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from twelve.agents.neural.storage import Arrays, under_prefix
from twelve.agents.neural.torch_backend import to_array
from twelve.training.learner import Diverged

_PREFIX = "optimizer/"
_MAX_WEIGHT = 1e6  # A few layers of such weights overflow float32.


def new_adam(parameters: Sequence[Tensor], learning_rate: float) -> torch.optim.Adam:
    """Return Adam for these parameters, fused where that is safe.

    The fused kernel reads a parameter, its gradient and its moments in the order of their memory.
    It would pair the wrong numbers for a weight that is stored transposed or channels-last.
    """
    fused = all(parameter.is_contiguous() for parameter in parameters)
    return torch.optim.Adam(parameters, learning_rate, eps=1e-5, fused=fused)


def optimizer_state(optimizer: torch.optim.Optimizer) -> Arrays:
    """Return the moments for a checkpoint, named `optimizer/INDEX/MOMENT` by parameter index."""
    state = {}
    for index, moments in optimizer.state_dict()["state"].items():
        for name, moment in moments.items():
            state[f"{_PREFIX}{index}/{name}"] = to_array(moment)
    return state


def restore_optimizer(optimizer: torch.optim.Optimizer, state: Arrays) -> None:
    """Load what `optimizer_state` returned. Any other arrays in `state` are ignored."""
    state_dict = optimizer.state_dict()
    for key, array in under_prefix(_PREFIX, state).items():
        index, name = key.split("/")
        state_dict["state"].setdefault(int(index), {})[name] = torch.tensor(array)
    optimizer.load_state_dict(state_dict)


def check_not_diverged(module: nn.Module) -> None:
    """Raise `Diverged` if any of the module's parameters is NaN or huge."""
    if not all(weight.detach().abs().max() < _MAX_WEIGHT for weight in module.parameters()):
        raise Diverged("the network's weights are NaN or huge")
