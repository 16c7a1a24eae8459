"""A model of how noisy the value's target is in each position, so that noisy targets count less.

The targets are for a value function, and are measured in game points. They vary many times as much
in a round that may decide the game, or a Labor (a task worth many points), as in other rounds. The
variance is predicted from the position alone, never from the luck that followed it, so weighting
the targets by it adds no bias.
"""

import torch
from torch import Tensor

from twelve.agents.features.categorical import CategoricalSet
from twelve.envs.jit.compiled import Array
from twelve.training.models.embedding import EmbeddingModel

_WIDTH = 8
_LEARNING_RATE = 2e-3
_BATCH_COUNT = 4
_MAX_LOG_VARIANCE = 4.0
_MIN_VARIANCE = 0.05  # In squared points.


class NoiseModel(EmbeddingModel):
    """A model whose output is the log of a target's variance.

    Its methods take positions as `cases`, an array of each feature's category index, with shape
    (positions, features).
    """

    def __init__(self, features: CategoricalSet) -> None:
        super().__init__("noise", features, _WIDTH)

    def _log_variances(self, cases: Array) -> Tensor:
        return self(cases).clamp(-_MAX_LOG_VARIANCE, _MAX_LOG_VARIANCE)

    def variances(self, cases: Array) -> Tensor:
        """Return the predicted variance of the target in each position."""
        with torch.no_grad():
            return self._log_variances(cases).exp() + _MIN_VARIANCE

    def learn_from(self, cases: Array, errors: Array) -> None:
        """Take one pass over the positions and the errors that the value made in them."""
        squared_errors = torch.tensor(errors).float().square()
        for batch in torch.randperm(len(errors)).chunk(_BATCH_COUNT):
            batch_cases = cases[batch.numpy()]
            log_variances = self._log_variances(batch_cases)
            # Up to constants, this is the negative log likelihood of normal errors.
            loss = (squared_errors[batch] / log_variances.exp() + log_variances).mean()
            self.improve(batch_cases, loss, _LEARNING_RATE)
