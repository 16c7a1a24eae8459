"""The two optimizers of the learner `selfplay`, behind the same three methods.

The caller puts each parameter's gradient in its `.grad`, and then calls `step`. `state` returns the
arrays for a checkpoint, and `restore` loads them and ignores any others.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from twelve.agents.neural.storage import Arrays
from twelve.agents.neural.torch_backend import to_array
from twelve.training.models.optimizer import new_adam, optimizer_state, restore_optimizer

_PREFIX = "optimizer/"
_WARM_UP_STEPS = 30  # The first eigenbases rest on few gradients, and full steps in them diverge.


class Adam:
    """Torch's Adam."""

    def __init__(self, parameters: Sequence[Tensor]) -> None:
        self._optimizer = new_adam(parameters, learning_rate=0.0)

    def step(self, learning_rate: float) -> None:
        self._optimizer.param_groups[0]["lr"] = learning_rate
        self._optimizer.step()

    def state(self) -> Arrays:
        return optimizer_state(self._optimizer)

    def restore(self, state: Arrays) -> None:
        restore_optimizer(self._optimizer, state)


class Soap:
    """SOAP (Vyas et al., 2024, arXiv 2409.11321), with a warm-up of the learning rate.

    It runs Adam in the eigenbasis of each weight matrix's gradient covariance. A step costs more
    than Adam's, but a small network learns more from each decision.
    """

    def __init__(self, parameters: Sequence[Tensor]) -> None:
        from pytorch_optimizer import SOAP  # It is slow to import.

        self._parameters = parameters
        self._optimizer = SOAP(parameters, betas=(0.9, 0.99), weight_decay=0.0, eps=1e-5)
        (self._group,) = self._optimizer.param_groups

    def step(self, learning_rate: float) -> None:
        step_number = self._group.get("step", 0) + 1
        self._group["lr"] = learning_rate * min(step_number / _WARM_UP_STEPS, 1) ** 2
        self._optimizer.step()

    def state(self) -> Arrays:
        state = {name: to_array(tensor) for name, tensor in self._tensors()}
        return state | {f"{_PREFIX}step": np.array(self._group.get("step", 0))}

    def restore(self, state: Arrays) -> None:
        if not state[f"{_PREFIX}step"]:
            return
        # The library makes its tensors when it first sees a gradient.
        for parameter in self._parameters:
            parameter.grad = torch.zeros_like(parameter)
        self._optimizer.init_group(self._group)
        for name, tensor in self._tensors():
            tensor.copy_(torch.tensor(state[name]))
        self._group["step"] = int(state[f"{_PREFIX}step"])

    def _tensors(self) -> Iterator[tuple[str, Tensor]]:
        """Yield each tensor of the library's state, with its name in a checkpoint."""
        for index, parameter in enumerate(self._parameters):
            for key, entry in self._optimizer.state.get(parameter, {}).items():
                # The covariances and eigenbases are lists, with an entry for each axis.
                for axis, tensor in enumerate(entry if isinstance(entry, list) else [entry]):
                    if isinstance(tensor, Tensor):
                        yield f"{_PREFIX}{index}/{key}/{axis}", tensor


OPTIMIZERS: dict[str, type[Adam | Soap]] = {"adam": Adam, "soap": Soap}
