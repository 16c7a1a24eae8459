"""How noisy each target is, so that the value can learn most from the calm ones.

A round in which a Labor or the game may be decided is many times as noisy as a quiet one. The
weights depend on the position alone and never on the luck that followed, so they bias nothing.
"""

import torch
from torch import Tensor

from twelve.agents.features.categorical import CategoricalSet
from twelve.envs.jit.compiled import Array
from twelve.training.models.embedding import EmbeddingModel

_WIDTH, _LEARNING_RATE, _BATCHES = 8, 2e-3, 4
_WIDEST = 4.0  # of the log variance
_LEAST_VARIANCE = 0.05  # in squared points


class NoiseModel(EmbeddingModel):
    """Its number is the log of a target's variance."""

    def __init__(self, features: CategoricalSet) -> None:
        super().__init__("noise", features, _WIDTH)

    def variances(self, cases: Array) -> Tensor:
        with torch.no_grad():
            return self(cases).clamp(-_WIDEST, _WIDEST).exp() + _LEAST_VARIANCE

    def learn_from(self, cases: Array, errors: Array) -> None:
        squares = torch.tensor(errors).float().square()
        for batch in torch.randperm(len(errors)).chunk(_BATCHES):
            chosen = cases[batch.numpy()]
            logs = self(chosen).clamp(-_WIDEST, _WIDEST)
            # The errors' negative log likelihood, if they were normal.
            self.improve(chosen, (squares[batch] / logs.exp() + logs).mean(), _LEARNING_RATE)
