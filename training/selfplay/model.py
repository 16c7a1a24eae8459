"""The torch side of the learner `selfplay`: the policy network and, optionally, a state critic.

With `network.critic: state`, a second network estimates the values from observations in which all
hands are open, as are the Favorites (the brothers whom a seat secretly backs in Brothers). It
serves only in training, and the stored agent leaves it out.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from twelve.agents.neural.entity_network import EntityNetwork
from twelve.agents.neural.inputs import AnyInputs, ObservationInputs, converted
from twelve.agents.neural.network import Network, Outputs
from twelve.agents.neural.storage import Arrays, under_prefix, with_prefix
from twelve.agents.neural.torch_backend import arrays_of
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.training.config.schema import TrainConfig
from twelve.training.global_state import device_for
from twelve.training.models.legal_actions import log_softmax_by_row
from twelve.training.models.optimizer import check_not_diverged
from twelve.training.policy_gradient import POLICY_PREFIX

_CRITIC_PREFIX = "critic/"


class Prediction(NamedTuple):
    """What the policy network says of n decisions that have m legal actions in all.

    Attributes:
        rows: The decision that each legal action belongs to, as an array of shape (m,).
        actions: Each legal action's index among all of the game's, as an array of shape (m,).
        log_probs: Each legal action's log-probability, of shape (m,).
        values: Each decision's value, of shape (n,).
        auxiliary: The network's further outputs by name, such as "beliefs".
    """

    rows: Array
    actions: Array
    log_probs: Tensor
    values: Tensor
    auxiliary: Any


class Model:
    """All the weights that the learner trains. Observations may be bytes or floats.

    Attributes:
        device: Where the weights are.
        module: The policy network's weights.
        critic: The state critic's weights, or None without one.
        parameters: The trainable weights of both.
    """

    def __init__(self, config: TrainConfig, network: Network) -> None:
        self.device = device_for(config)
        self._network = network
        self.module = network.build(config.setup).to(self.device)
        self._modules = nn.ModuleList([self.module])
        self._critic_network = EntityNetwork(config.network.width)
        self.critic = None
        if config.network.critic == "state":
            self.critic = self._critic_network.build(config.setup).to(self.device)
            self._modules.append(self.critic)
        self.parameters = [weight for weight in self._modules.parameters() if weight.requires_grad]

    def train(self, is_training: bool) -> None:
        """Switch layers such as dropout between learning and playing."""
        self._modules.train(is_training)

    def tensor(self, array: Array) -> Tensor:
        """Return an array as a tensor on the model's device."""
        return torch.from_numpy(array).to(self.device)

    def predict(self, setup: Setup, observations: Array, action_masks: Array) -> Prediction:
        """Run the policy network on what the seats to move really see."""
        inputs = self._network.inputs(setup, observations, action_masks)
        outputs = self._forward(setup, self._network, self.module, inputs)
        log_probs = log_softmax_by_row(outputs.logits, self.tensor(inputs.rows), len(observations))
        return Prediction(inputs.rows, inputs.actions, log_probs, outputs.values, outputs.auxiliary)

    def values(self, setup: Setup, observations: Array) -> Tensor:
        """Return the state critic's values or, without one, those of the policy network.

        For the state critic, the observations must have been made with open hands.
        """
        if not len(observations):  # A user's network need not handle an empty batch.
            return torch.zeros(0, device=self.device)
        network, module = self._network, self.module
        if self.critic is not None:
            network, module = self._critic_network, self.critic
        no_actions = np.zeros((len(observations), setup.action_count), np.int8)
        inputs = network.inputs(setup, observations, no_actions)
        values: Tensor = self._forward(setup, network, module, inputs).values
        return values

    def _forward(
        self, setup: Setup, network: Network, module: nn.Module, inputs: AnyInputs
    ) -> Outputs:
        tensors = converted(inputs, self.tensor)
        # Bytes are scaled only now, so that less memory travels to a GPU.
        if isinstance(tensors, ObservationInputs) and tensors.observations.dtype == torch.uint8:
            scaled = tensors.observations.float().mul_(self.tensor(setup.scales))
            tensors = tensors._replace(observations=scaled)
        return network.forward(setup, module, tensors)

    def check_not_diverged(self) -> None:
        """Raise `Diverged` if any weight is NaN or huge."""
        check_not_diverged(self._modules)

    def state(self) -> Arrays:
        """Return copies of all weights, for a checkpoint."""
        state = with_prefix(POLICY_PREFIX, arrays_of(self.module))
        if self.critic is not None:
            state |= with_prefix(_CRITIC_PREFIX, arrays_of(self.critic))
        return state

    def restore(self, state: Arrays) -> None:
        """Load what `state` returned. Any other arrays are ignored."""
        self._network.load(self.module, under_prefix(POLICY_PREFIX, state))
        if self.critic is not None:
            self._critic_network.load(self.critic, under_prefix(_CRITIC_PREFIX, state))
        self.check_not_diverged()
