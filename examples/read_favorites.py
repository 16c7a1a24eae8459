"""A Brothers network that learns to read its opponents' Favorites while it learns to play.

Run these from the repository's root:

    twelve train brothers-selfplay --out runs/reader --steps 2e6 \
        --set network.kind=examples.read_favorites:Reader
    twelve evaluate brothers runs/reader:network=examples.read_favorites:Reader greedy
"""

import torch
from torch import Tensor, nn

import twelve

ENTITIES = twelve.entities("brothers", players=4)
OPPONENTS = 3


class Reader(nn.Module):
    """Guesses each brother's backers from what is known of him, and plays by those guesses."""

    def __init__(self, observation_size: int, action_count: int, width: int = 96) -> None:
        super().__init__()
        brothers, columns = ENTITIES.positions["brother"].shape
        # One small network serves all twelve brothers, since the rules treat them alike.
        self.guess = nn.Sequential(nn.Linear(columns, 32), nn.ReLU(), nn.Linear(32, OPPONENTS))
        self.trunk = nn.Sequential(
            nn.Linear(observation_size + OPPONENTS * brothers, width), nn.ReLU()
        )
        self.logits = nn.Linear(width, action_count)
        self.value = nn.Linear(width, 1)

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        by_brother = ENTITIES.split(observation)["brother"].sqrt()
        belief_logits = self.guess(by_brother).transpose(1, 2)  # (n, opponents, brothers)
        beliefs = belief_logits.sigmoid()
        hidden = self.trunk(torch.cat([observation, beliefs.detach().flatten(1)], dim=1))
        outputs = {"beliefs": beliefs, "belief_logits": belief_logits}
        return self.logits(hidden), self.value(hidden), outputs

    def auxiliary_loss(self, outputs: dict[str, Tensor], hidden: dict[str, Tensor]) -> Tensor:
        """Score the guesses against the true Favorites, which `forward` never gets."""
        is_held = hidden["favorites"].clamp(max=1)
        return nn.functional.binary_cross_entropy_with_logits(outputs["belief_logits"], is_held)
