"""Training small models over categorical features.

They serve as the belief, which predicts the opponents' hidden cards, and as the value function of
the agent that searches to the end of its turn (`lookahead`).

Each feature takes one of a few values, called cases, and each case has a row in an embedding
matrix. A model sums the rows of a position's cases, adds a bias, applies a ReLU, and ends in one
linear output. `agents/features/categorical.py` computes the same in compiled code, to play.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from twelve.agents.features.categorical import CategoricalSet, weight_names
from twelve.agents.neural.storage import Arrays
from twelve.agents.neural.torch_backend import to_array
from twelve.envs.jit.compiled import Array, kernel

_INITIAL_STD = 0.002
_ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")
_FREQUENCY_DECAY = 0.99  # For each step, in the moving average of how often each row is used.


@kernel
def _add_to_rows(rows: Array, sum_gradients: Array, row_gradients: Array) -> None:
    """Add the gradient of each position's sum to that of every row in the sum."""
    for position in range(len(rows)):
        gradient = sum_gradients[position]
        for row in rows[position]:
            total = row_gradients[row]
            for unit in range(len(total)):
                total[unit] += gradient[unit]


class _SumOfRows(torch.autograd.Function):
    """`embedding_bag` with a faster backward pass. Torch's own sorts the rows first."""

    @staticmethod
    def forward(context: Any, embeddings: Tensor, rows: Tensor) -> Tensor:
        context.rows = rows
        context.shape = embeddings.shape
        return nn.functional.embedding_bag(rows, embeddings.detach(), mode="sum")

    @staticmethod
    def backward(context: Any, sum_gradients: Tensor) -> tuple[Tensor, None]:
        gradients = torch.zeros(context.shape)
        _add_to_rows(context.rows.numpy(), sum_gradients.contiguous().numpy(), gradients.numpy())
        return gradients, None


class EmbeddingModel:
    """One such model with its optimizer. Its first weights come from torch's global generator.

    While it learns, the sum is centered by subtracting that of the average position. Otherwise the
    rows that occur in most positions would all push a hidden unit the same way at each step, and
    most ReLUs would end up dead. `weights` folds that term into the bias.

    Args:
        name: What the names of its weights start with.
        features: The features that it reads.
        width: The length of each row.
    """

    def __init__(self, name: str, features: CategoricalSet, width: int) -> None:
        self._name = name
        self._first_rows = torch.tensor(features.starts)  # For each feature.
        self._embeddings = nn.Parameter(_INITIAL_STD * torch.randn(features.row_count, width))
        self._bias = nn.Parameter(torch.zeros(width))
        # The output layer has a weight for each unit, with alternating signs, and then its bias.
        signs = (-1.0) ** torch.arange(width)
        self._output = nn.Parameter(torch.cat([signs / width**0.5, torch.zeros(1)]))
        self._frequencies = torch.zeros(features.row_count)  # Each row's mean uses in a position.
        parameters = (self._embeddings, self._bias, self._output)
        self._parameters = dict(zip(weight_names(name), parameters, strict=True))
        self._optimizer = torch.optim.Adam(parameters, eps=1e-6, fused=True)

    def __call__(self, cases: Array) -> Tensor:
        """Return a number for each position. `cases` has the shape (positions, features)."""
        rows = torch.from_numpy(cases) + self._first_rows
        sums: Tensor = _SumOfRows.apply(self._embeddings, rows)  # type: ignore[no-untyped-call]
        hidden = (sums + self._centering_bias()).relu()
        return hidden @ self._output[:-1] + self._output[-1]

    def _centering_bias(self) -> Tensor:
        """Return the bias less the sum for the average position."""
        return self._bias - self._frequencies @ self._embeddings

    def improve(self, cases: Array, loss: Tensor, learning_rate: float) -> float:
        """Take one step of Adam on a loss that was computed from `cases`, and return the loss."""
        self._optimizer.param_groups[0]["lr"] = learning_rate
        self._optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        self._optimizer.step()
        self._update_frequencies(cases)
        return loss.item()

    @torch.no_grad()
    def _update_frequencies(self, cases: Array) -> None:
        rows = (torch.from_numpy(cases) + self._first_rows).flatten()
        batch_frequencies = rows.bincount(minlength=len(self._embeddings)) / len(cases)
        is_first_batch = not self._frequencies.any()
        rate = 1 if is_first_batch else 1 - _FREQUENCY_DECAY
        change = (batch_frequencies - self._frequencies) * rate
        self._frequencies += change
        self._bias.add_(change @ self._embeddings)  # Compensate, so that no output changes.

    def weights(self) -> Arrays:
        """Return copies of the weights that an agent plays with."""
        tensors = (self._embeddings, self._centering_bias(), self._output)
        return dict(zip(self._parameters, map(to_array, tensors), strict=True))

    def load_weights(self, weights: Mapping[str, Array]) -> None:
        """Start from what `weights` returned. The model must not have taken a step yet."""
        for name, parameter in self._parameters.items():
            parameter.detach().copy_(torch.tensor(weights[name]))

    def state(self) -> Arrays:
        """Return all that resuming needs: the parameters, the frequencies and Adam's state."""
        state = {f"{self._name}_frequencies": to_array(self._frequencies)}
        for name, parameter in self._parameters.items():
            state[name] = to_array(parameter)
            for key, tensor in self._optimizer.state.get(parameter, {}).items():
                state[f"{name}/{key}"] = to_array(tensor)
        return state

    def restore(self, state: Mapping[str, Array]) -> None:
        """Load what `state` returned. Any other arrays are ignored."""
        self.load_weights(state)
        self._frequencies.copy_(torch.tensor(state[f"{self._name}_frequencies"]))
        for name, parameter in self._parameters.items():
            if f"{name}/step" in state:
                adam_state = {key: torch.tensor(state[f"{name}/{key}"]) for key in _ADAM_STATE}
                self._optimizer.state[parameter] = adam_state
