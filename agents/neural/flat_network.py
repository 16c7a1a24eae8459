"""The network `flat`: a plain multilayer perceptron from the observation to all actions."""

from collections.abc import Mapping

from twelve.agents.neural.backend import Backend, Tensor
from twelve.agents.neural.inputs import ObservationInputs
from twelve.agents.neural.network import BuiltInNetwork, Outputs, bias_shapes
from twelve.agents.neural.storage import Shapes
from twelve.envs.options import Setup


class FlatNetwork(BuiltInNetwork):
    """Two hidden layers, which the policy and the value share."""

    kind = "flat"
    plays_any_player_count = False  # The observation's length depends on the number of players.

    def shapes(self, setup: Setup) -> Shapes:
        layers: Shapes = {
            "trunk": (self.width, self.width),
            "value": (self.width, 1),
            "input": (setup.observation_size, self.width),
            "logit": (self.width, setup.action_count),
        }
        return layers | bias_shapes(layers)

    def compute(
        self,
        setup: Setup,
        weights: Mapping[str, Tensor],
        inputs: ObservationInputs,
        backend: Backend,
    ) -> Outputs:
        hidden = backend.relu(backend.linear(weights, "input", inputs.observations))
        trunk = backend.relu(backend.linear(weights, "trunk", hidden))
        values = backend.linear(weights, "value", trunk)[:, 0]
        all_logits = backend.linear(weights, "logit", trunk).reshape(-1)
        legal_indices = inputs.rows * setup.action_count + inputs.actions
        return Outputs(backend.take(all_logits, legal_indices), values)
