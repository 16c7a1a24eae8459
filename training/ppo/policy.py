"""A `Network` as a policy for sb3-contrib's MaskablePPO.

With `network.critic: state`, each observation has a second half that shows the hidden cards. Only
a separate perceptron, the state critic, reads that half. Its output is added to the network's
value while training, and the stored agent leaves it out.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from twelve.agents.neural import belief
from twelve.agents.neural.inputs import AnyInputs, Inputs, converted, per_decision
from twelve.agents.neural.network import Network, Outputs
from twelve.agents.neural.own import neural_agent
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.neural.scorer_network import ScorerNetwork, compiled_outputs
from twelve.agents.neural.storage import Arrays, Shapes
from twelve.agents.neural.torch_backend import arrays_of, load_arrays, new_weights
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError
from twelve.training.learner import Diverged
from twelve.training.models.legal_actions import log_softmax_by_row, row_maxima, row_sums
from twelve.training.models.optimizer import check_not_diverged, new_adam
from twelve.training.ppo.rollouts import EncodedBatch

_CRITIC_LAYERS = ("critic_input", "critic_trunk", "critic_value")
# One training sample in this many learns without the state critic. Otherwise the network's own
# value, which the stored agent uses alone, could drift from the true one.
_CRITIC_DROPOUT_PERIOD = 4


def _as_array(data: Any) -> Any:
    return data.cpu().numpy() if isinstance(data, Tensor) else data


class TwelvePolicy(MaskableActorCriticPolicy):
    """A policy for a built-in network, which computes logits only for the legal actions.

    It builds no `torch.distributions` object, whose check that the probabilities sum to 1 can fail
    for a nearly deterministic policy.

    Args:
        observation_space: That of the env. It is twice as long if there is a state critic.
        action_space: That of the env.
        lr_schedule: The learning rate, by the share of the run that remains.
        setup: The game with its player count and options.
        network: The network to train.
        critic_width: The width of the state critic, if there is one.

    Attributes:
        weights: The trainable weights of the network and of the state critic.
        belief_weights: The weights of the belief, a separately trained model that predicts the
            opponents' hidden cards for the network's inputs.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        setup: Setup,
        network: Network,
        critic_width: int,
    ) -> None:
        self.setup = setup
        self.network = network
        self.belief_weights: Arrays = {}
        self._critic_width = critic_width
        # The action masks of the latest call to `forward`, and the batch that it encoded.
        self._latest: tuple[Array, EncodedBatch] | None = None
        super().__init__(observation_space, action_space, lr_schedule)

    def _build(self, lr_schedule: Schedule) -> None:
        # This is registered first, since a checkpoint numbers Adam's moments in parameter order.
        self.weights = nn.ParameterDict()
        self.network.validate(self.setup)
        self._adopt(self.network.build(self.setup))
        if self.observation_space.shape != (self.setup.observation_size,):
            self.weights.update(new_weights(self._critic_shapes()))
        self.optimizer = new_adam(list(self.parameters()), lr_schedule(1))

    def _adopt(self, module: Any) -> None:
        """Make the module that the network has built a part of this policy."""
        self.weights.update(module)

    def _critic_shapes(self) -> Shapes:
        no_observations = np.zeros((0, self.setup.observation_size), np.float32)
        input_size = per_decision(self._inputs(no_observations)).shape[1]
        sizes = (input_size, self._critic_width, self._critic_width // 2, 1)
        shapes: Shapes = {}
        for name, (size_in, size_out) in zip(_CRITIC_LAYERS, pairwise(sizes), strict=True):
            shapes[name] = (size_in, size_out)
            shapes[f"{name}_bias"] = (size_out,)
        return shapes

    def _inputs(self, observations: Array, action_masks: Array | None = None) -> AnyInputs:
        """Return the network's inputs. Without masks, they are good only for the values."""
        if action_masks is None:
            action_masks = np.zeros((len(observations), self.setup.action_count), np.int8)
        observations = np.ascontiguousarray(observations)
        action_masks = np.ascontiguousarray(action_masks, np.int8)
        return self.network.inputs(self.setup, observations, action_masks, self.belief_weights)

    def _encode(self, observations: Any, action_masks: Any = None) -> EncodedBatch:
        observations, critic_inputs = np.hsplit(
            _as_array(observations), [self.setup.observation_size]
        )
        if critic_inputs.size:
            critic_inputs = per_decision(self._inputs(critic_inputs))
        return EncodedBatch(self._inputs(observations, _as_array(action_masks)), critic_inputs)

    def encode_step(self, observations: Array, action_masks: Array) -> EncodedBatch:
        """Return the network's inputs for a rollout's step.

        Those that `forward` computed are reused, unless a callback has run the policy since.
        """
        if self._latest is not None and self._latest[0] is action_masks:
            return self._latest[1]
        return self._encode(observations, action_masks)

    def _outputs(self, inputs: AnyInputs) -> Outputs:
        """Run the network. Without gradients, a `ScorerNetwork` runs in faster compiled code."""
        can_use_numpy = not torch.is_grad_enabled() and self.device.type == "cpu"
        if can_use_numpy and isinstance(self.network, ScorerNetwork):
            arrays = {name: weight.detach().numpy() for name, weight in self.weights.items()}
            if compiled_weights := self.network.compiled_weights(self.setup, arrays):
                outputs = compiled_outputs(compiled_weights, Inputs(*map(Tensor.numpy, inputs)))
                return Outputs(torch.from_numpy(outputs.logits), torch.from_numpy(outputs.values))
        return self.network.forward(self.setup, self.weights, inputs)

    def _state_critic(self, critic_inputs: Tensor) -> Tensor:
        """Return what knowing the hidden cards adds to each decision's value."""
        hidden = critic_inputs
        for name in _CRITIC_LAYERS:
            hidden = torch.addmm(self.weights[f"{name}_bias"], hidden, self.weights[name])
            if name != _CRITIC_LAYERS[-1]:
                hidden = hidden.relu_()
        values = hidden[:, 0]
        if not self.training:
            return values
        is_kept = torch.arange(len(values), device=self.device) % _CRITIC_DROPOUT_PERIOD > 0
        return values * is_kept

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _evaluate(self, batch: EncodedBatch) -> tuple[AnyInputs, Tensor, Tensor]:
        """Return the inputs as tensors, each legal action's log-probability, and the values."""
        inputs = converted(batch.inputs, self._tensor)
        outputs = self._outputs(inputs)
        values = outputs.values
        if batch.critic_inputs.size:
            values = values + self._state_critic(self._tensor(batch.critic_inputs))
        return inputs, log_softmax_by_row(outputs.logits, inputs.rows, len(values)), values

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Choose an action for each observation. Return the actions, values and log-probs."""
        if action_masks is None:
            raise ValueError("this policy needs action masks")
        batch = self._encode(obs, np.reshape(action_masks, (len(obs), -1)))
        self._latest = (action_masks, batch)
        inputs, log_probs, values = self._evaluate(batch)
        if log_probs.isnan().any():
            raise Diverged("the policy's probabilities are NaN")
        scores = log_probs
        if not deterministic:  # With Gumbel noise, the best score is a sample of the policy.
            scores = log_probs - torch.empty_like(log_probs).exponential_().log()
        # This is an argmax within each decision: the largest index at which the score is best.
        is_best = scores == row_maxima(scores, inputs.rows, len(values))
        indices = torch.arange(len(scores), device=self.device) * is_best
        chosen = indices.new_zeros(len(values)).scatter_reduce_(0, inputs.rows, indices, "amax")
        return inputs.actions[chosen], values[:, None], log_probs[chosen]

    def obs_to_tensor(self, observation: Any) -> tuple[Tensor, bool]:
        """Return the observations as a batch, and whether they were given as one.

        They may lack the state critic's half, as those of a callback's evaluation env do.
        """
        tensor = torch.as_tensor(observation, dtype=torch.float32, device=self.device)
        if tensor.shape[-1:] not in ((self.setup.observation_size,), self.observation_space.shape):
            raise TwelveError(f"these observations are not those of {self.setup}")
        return torch.atleast_2d(tensor), tensor.ndim > 1  # type: ignore[no-untyped-call]

    def _predict(
        self, observation: Any, deterministic: bool = False, action_masks: Any = None
    ) -> Tensor:
        actions, _, _ = self.forward(observation, deterministic, action_masks)
        return actions

    def evaluate_actions(
        self, obs: Tensor | EncodedBatch, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return each decision's value, the log-probability of its action, and its entropy."""
        batch = obs if isinstance(obs, EncodedBatch) else self._encode(obs, action_masks)
        inputs, log_probs, values = self._evaluate(batch)
        log_prob = log_probs[inputs.actions == actions[inputs.rows]]
        entropy = row_sums(-log_probs * log_probs.exp(), inputs.rows, len(values))
        return values, log_prob, entropy

    def predict_values(self, obs: Any) -> Tensor:
        _, _, values = self._evaluate(self._encode(obs))
        return values[:, None]

    def check_not_diverged(self) -> None:
        """Raise `Diverged` if the weights can no longer be used."""
        check_not_diverged(self)

    def checkpoint_weights(self) -> Arrays:
        """Return copies of all weights: the network's, the state critic's and the belief's."""
        return arrays_of(self.weights) | self.belief_weights

    def load_checkpoint_weights(self, weights: Arrays) -> None:
        """Load what `checkpoint_weights` returned, except the belief, which has its own trainer."""
        belief_weights = belief.part_of(weights)
        trained = {name: array for name, array in weights.items() if name not in belief_weights}
        load_arrays(self.weights, trained)

    def agent_weights(self) -> Arrays:
        """Return copies of the weights that an agent plays with, so not the state critic's."""
        weights = self.checkpoint_weights()
        return {name: weights[name] for name in weights if not name.startswith(_CRITIC_LAYERS)}

    def load_agent_weights(self, weights: Arrays) -> None:
        """Load an agent's weights, and leave the state critic as it is."""
        self.load_checkpoint_weights(self.checkpoint_weights() | weights)

    def snapshot(self, name: str) -> NeuralAgent:
        """Return the policy as an agent. This lets a callback pass its model to `evaluate`."""
        return neural_agent(name, self.setup, self.network, self.agent_weights())
