"""Two PyTorch networks that `twelve train` can train in place of its own.

Run these from the repository's root:

    twelve train brothers --out runs/mine --set network.kind=examples.own_network:Scorer
    twelve evaluate brothers runs/mine:network=examples.own_network:Scorer greedy
"""

import torch
from torch import Tensor, nn

from twelve.agents.neural.network import Inputs

EMBEDDING_SIZE = 16


class Perceptron(nn.Module):
    """Maps the raw observation to a value and a logit for every action. Twelve applies the mask."""

    def __init__(self, observation_size: int, action_count: int, width: int = 128) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            nn.Linear(observation_size, width), nn.LayerNorm(width), nn.GELU()
        )
        self.logits = nn.Linear(width, action_count)
        self.value = nn.Linear(width, 1)

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.trunk(observation)
        return self.logits(hidden), self.value(hidden)


class Scorer(nn.Module):
    """Rates each legal action from hand-made features, and so plays with any number of players."""

    uses_features = True  # Twelve then passes the features of docs/features.md to `forward`.

    def __init__(
        self, summary_size: int, feature_size: int, action_count: int, width: int = 64
    ) -> None:
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(summary_size, width), nn.GELU())
        # Actions that differ only in the opponent or brother that they name are in one group.
        self.group = nn.Embedding(action_count, EMBEDDING_SIZE)
        self.rate = nn.Sequential(
            nn.Linear(width + feature_size + EMBEDDING_SIZE, width), nn.GELU(), nn.Linear(width, 1)
        )
        self.value = nn.Linear(width, 1)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Return a logit for each legal action, and a value for each decision."""
        context = self.trunk(inputs.summary)  # one row for each decision
        # `inputs.rows` gives the decision that each legal action belongs to.
        parts = [context[inputs.rows], inputs.features, self.group(inputs.groups)]
        return self.rate(torch.cat(parts, dim=1)), self.value(context)
