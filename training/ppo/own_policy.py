"""The MaskablePPO policy for a user's own `torch.nn.Module`.

The state critic is an optional extra value network that sees the hidden cards during training.
"""

import numpy as np
from torch import nn

from twelve.agents.neural.inputs import AnyInputs
from twelve.agents.neural.network import Outputs
from twelve.agents.neural.own import OwnNetwork
from twelve.agents.neural.storage import Arrays, under_prefix, with_prefix
from twelve.agents.neural.torch_backend import arrays_of
from twelve.training.learner import Diverged
from twelve.training.ppo.policy import TwelvePolicy

_PREFIX = "own/"  # In a checkpoint, this keeps the module's names apart from the state critic's.


class OwnPolicy(TwelvePolicy):
    """A policy that keeps the user's module in `module`, and only the state critic in `weights`.

    The module may compute anything, so its outputs are checked at every call.
    """

    network: OwnNetwork

    def _adopt(self, module: nn.Module) -> None:
        self.module = module

    def _outputs(self, inputs: AnyInputs) -> Outputs:
        outputs = self.network.forward(self.setup, self.module, inputs)
        for name, tensor in (("logits", outputs.logits), ("values", outputs.values)):
            if not tensor.isfinite().all():
                raise Diverged(f"network {self.network.kind!r} gives NaN or infinite {name}")
        return outputs

    def check_not_diverged(self) -> None:
        super().check_not_diverged()
        # Finite weights can still lead to NaN, for example under a logarithm.
        if not np.isfinite(self.network.sample_outputs(self.setup, self.module)).all():
            raise Diverged(f"network {self.network.kind!r} gives NaN or infinity")

    def checkpoint_weights(self) -> Arrays:
        return super().checkpoint_weights() | with_prefix(_PREFIX, self.agent_weights())

    def load_checkpoint_weights(self, weights: Arrays) -> None:
        critic = {name: array for name, array in weights.items() if not name.startswith(_PREFIX)}
        super().load_checkpoint_weights(critic)
        self.load_agent_weights(under_prefix(_PREFIX, weights))

    def agent_weights(self) -> Arrays:
        return arrays_of(self.module)

    def load_agent_weights(self, weights: Arrays) -> None:
        self.network.load(self.module, weights)
