"""The network `scorer`, which rates each legal action from hand-written features.

A trunk reads a summary of the decision and gives the value. One small head, which all actions
share, then gives each legal action a logit from the trunk and from the features of what that action
concerns, such as a card or a space of the board. `scoring.py` has the same steps in compiled code,
for faster play.
"""

from collections.abc import Mapping

import numpy as np

from twelve.agents.neural import belief, scoring
from twelve.agents.neural.backend import Backend, Tensor
from twelve.agents.neural.inputs import Inputs, feature_inputs
from twelve.agents.neural.network import BuiltInNetwork, Outputs, bias_shapes
from twelve.agents.neural.storage import Shapes
from twelve.agents.roster import features_of
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup


class ScorerNetwork(BuiltInNetwork):
    """The default network. Its features have the same size at every player count."""

    kind = "scorer"
    uses_features = True

    def takes_belief(self, setup: Setup) -> bool:
        return features_of(setup.game.name).takes_belief

    def inputs(
        self,
        setup: Setup,
        observations: Array,
        action_masks: Array,
        belief_weights: Mapping[str, Array] | None = None,
    ) -> Inputs:
        return feature_inputs(setup, observations, action_masks, belief_weights)

    def shapes(self, setup: Setup) -> Shapes:
        features = features_of(setup.game.name)
        half = self.width // 2
        quarter = half // 2
        layers: Shapes = {
            "trunk": (self.width, self.width),
            "value": (self.width, 1),
            "input": (features.summary.size, self.width),
            "context": (self.width, half),
            "hidden": (half, quarter),
            "logit": (quarter, 1),
        }
        without_bias: Shapes = {
            "action": (features.action.size, half),
            "group": (setup.action_count, half),
        }
        return layers | without_bias | bias_shapes(layers)

    def compute(
        self, setup: Setup, weights: Mapping[str, Tensor], inputs: Inputs, backend: Backend
    ) -> Outputs:
        # These have a row for each decision.
        hidden = backend.relu(backend.linear(weights, "input", inputs.summary))
        trunk = backend.relu(backend.linear(weights, "trunk", hidden))
        values = backend.linear(weights, "value", trunk)[:, 0]
        context = backend.linear(weights, "context", trunk)

        # These have a row for each legal action.
        bias = backend.take(context, inputs.rows) + backend.take(weights["group"], inputs.groups)
        head = backend.relu(backend.affine(bias, inputs.features, weights["action"]))
        head = backend.relu(backend.linear(weights, "hidden", head))
        return Outputs(backend.linear(weights, "logit", head)[:, 0], values)

    def compiled_weights(
        self, setup: Setup, weights: Mapping[str, Array]
    ) -> scoring.Weights | None:
        """Return the weights as compiled code takes them, or None if it cannot play with them."""
        if self.width > scoring.MAX_COMPILED_WIDTH:
            return None
        return scoring.Weights.from_arrays(weights, self.shapes(setup))

    def scorer(
        self, setup: Setup, weights: Mapping[str, Array], samples: bool
    ) -> scoring.Scorer | None:
        """Return the weights with all the buffers for playing in compiled code, if it can."""
        compiled_weights = self.compiled_weights(setup, weights)
        if compiled_weights is None:
            return None
        learned_belief = None
        if belief.part_of(weights):
            learned_belief = scoring.LearnedBelief.from_arrays(setup, weights)
        activations = scoring.Activations.for_weights(compiled_weights)
        buffers = scoring.InputBuffers.for_setup(setup)
        return scoring.Scorer(compiled_weights, activations, buffers, learned_belief, samples)

    def play(self, setup: Setup, weights: Mapping[str, Array], inputs: Inputs) -> Outputs:
        if compiled_weights := self.compiled_weights(setup, weights):
            return compiled_outputs(compiled_weights, inputs)
        return super().play(setup, weights, inputs)


def compiled_outputs(weights: scoring.Weights, inputs: Inputs) -> Outputs:
    """Compute the scorer's outputs in compiled code, from inputs that are arrays."""
    logits = np.empty(len(inputs.rows), np.float32)
    values = np.empty(len(inputs.summary), np.float32)
    scoring.score_all(
        weights,
        scoring.Activations.for_weights(weights),
        inputs.summary,
        inputs.rows,
        inputs.groups,
        inputs.features,
        logits,
        values,
    )
    return Outputs(logits, values)
