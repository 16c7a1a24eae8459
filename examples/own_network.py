"""Networks of your own. From the repository's root:

twelve train brothers --out runs/mine --set network.kind=examples.own_network:Scorer
twelve evaluate brothers runs/mine:network=examples.own_network:Scorer greedy
"""

import torch
from torch import Tensor, nn

from twelve.agents.neural.network import Inputs


class Perceptron(nn.Module):
    """From the raw observation to a logit for every action. The run applies the mask."""

    def __init__(self, observation_size: int, action_count: int, width: int = 128) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            nn.Linear(observation_size, width), nn.LayerNorm(width), nn.GELU()
        )
        self.logits, self.value = nn.Linear(width, action_count), nn.Linear(width, 1)

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.trunk(observation)
        return self.logits(hidden), self.value(hidden)


class Scorer(nn.Module):
    """Rates each legal action from its own features, and so plays at any player count."""

    uses_features = True

    def __init__(
        self, summary_size: int, feature_size: int, action_count: int, width: int = 64
    ) -> None:
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(summary_size, width), nn.GELU())
        self.group = nn.Embedding(action_count, 16)
        self.rate = nn.Sequential(
            nn.Linear(width + feature_size + 16, width), nn.GELU(), nn.Linear(width, 1)
        )
        self.value = nn.Linear(width, 1)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        context = self.trunk(inputs.summary)
        parts = [context[inputs.rows], inputs.features, self.group(inputs.groups)]
        return self.rate(torch.cat(parts, dim=1)), self.value(context)
