"""The networks of `twelve.agents.features.categorical` in torch, to learn them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from twelve.agents.features.categorical import CategoricalSet, weight_names
from twelve.agents.neural.storage import Arrays
from twelve.envs.jit.compiled import Array, kernel

_MOMENTS = ("step", "exp_avg", "exp_avg_sq")
_MEMORY = 0.99  # of the rows' frequencies, for each step


@kernel
def _add_to_rows(rows: Array, slopes: Array, totals: Array) -> None:
    for position in range(len(rows)):
        slope = slopes[position]
        for row in rows[position]:
            total = totals[row]
            for unit in range(len(total)):
                total[unit] += slope[unit]


class _SumOfRows(torch.autograd.Function):
    """`embedding_bag`, whose own gradient sorts the rows first and takes several times as long."""

    @staticmethod
    def forward(context: Any, table: Tensor, rows: Tensor) -> Tensor:
        context.rows, context.shape = rows, table.shape
        return nn.functional.embedding_bag(rows, table.detach(), mode="sum")

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor, None]:
        totals = torch.zeros(context.shape)
        _add_to_rows(context.rows.numpy(), slopes.contiguous().numpy(), totals.numpy())
        return totals, None


class EmbeddingModel:
    """A network with its optimizer. Its first weights come from torch's global generator.

    It learns with the average position's sum taken away. Otherwise every common row would push a
    unit the same way at each step, and most units would end up dead.
    """

    def __init__(self, name: str, features: CategoricalSet, width: int) -> None:
        self._name, self._starts = name, torch.tensor(features.starts)
        self._rows = nn.Parameter(0.002 * torch.randn(features.row_count, width))
        self._bias = nn.Parameter(torch.zeros(width))
        signs = (-1.0) ** torch.arange(width)
        self._output = nn.Parameter(torch.cat([signs / width**0.5, torch.zeros(1)]))
        self._frequencies = torch.zeros(features.row_count)
        weights = self._rows, self._bias, self._output
        self._named = dict(zip(weight_names(name), weights, strict=True))
        self._optimizer = torch.optim.Adam(weights, eps=1e-6, fused=True)

    def __call__(self, cases: Array) -> Tensor:
        rows = torch.from_numpy(cases) + self._starts
        sums: Tensor = _SumOfRows.apply(self._rows, rows) + self._plain_bias()  # type: ignore[no-untyped-call]
        return sums.relu() @ self._output[:-1] + self._output[-1]

    def _plain_bias(self) -> Tensor:
        return self._bias - self._frequencies @ self._rows

    def improve(self, cases: Array, loss: Tensor, learning_rate: float) -> float:
        """Take one step down the `loss` on `cases`, and return it."""
        self._optimizer.param_groups[0]["lr"] = learning_rate
        self._optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        self._optimizer.step()
        with torch.no_grad():
            rows = (torch.from_numpy(cases) + self._starts).flatten()
            seen = rows.bincount(minlength=len(self._rows)) / len(cases)
            change = (seen - self._frequencies) * (1 - _MEMORY if self._frequencies.any() else 1)
            self._frequencies += change
            self._bias.add_(change @ self._rows)  # so that no answer changes
        return loss.item()

    def weights(self) -> Arrays:
        tensors = self._rows, self._plain_bias(), self._output
        return dict(zip(self._named, map(_copied, tensors), strict=True))

    def load_weights(self, weights: Mapping[str, Array]) -> None:
        """Go on from what `weights` returned. The frequencies must still be zeros."""
        for name, weight in self._named.items():
            weight.detach().copy_(torch.tensor(weights[name]))

    def state(self) -> Arrays:
        state = {f"{self._name}_frequencies": _copied(self._frequencies)}
        for name, weight in self._named.items():
            moments = self._optimizer.state.get(weight, {})
            state |= {name: _copied(weight)} | {f"{name}/{k}": _copied(moments[k]) for k in moments}
        return state

    def restore(self, state: Mapping[str, Array]) -> None:
        self.load_weights(state)
        self._frequencies.copy_(torch.tensor(state[f"{self._name}_frequencies"]))
        for name, weight in self._named.items():
            if f"{name}/step" in state:
                moments = {each: torch.tensor(state[f"{name}/{each}"]) for each in _MOMENTS}
                self._optimizer.state[weight] = moments


def _copied(tensor: Tensor) -> Array:
    return np.array(tensor.detach().numpy())
