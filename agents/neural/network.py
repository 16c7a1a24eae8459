"""The interface of a policy network, and the base class of the built-in ones.

A `Network` turns a batch of decisions into a logit for each legal action and a value for each
decision. It holds no weights: a learner keeps those in a torch module, and an agent in arrays.
`kinds.py` lists the built-in networks, and `own.py` wraps a user's module.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from twelve.agents.neural.backend import NUMPY, Backend, Tensor
from twelve.agents.neural.inputs import AnyInputs, Inputs, observation_inputs, scorer_inputs
from twelve.agents.neural.storage import Arrays, Shapes
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup

if TYPE_CHECKING:
    from torch import nn

# Users import `Inputs` and `scorer_inputs` from here.
__all__ = ["BuiltInNetwork", "Inputs", "Network", "Outputs", "bias_shapes", "scorer_inputs"]


class Outputs(NamedTuple):
    """What a network computes for a batch of decisions.

    Attributes:
        logits: One for each legal action, in the order of the inputs' `rows` and `actions`.
        values: One for each decision.
        auxiliary: Any further outputs by name, for the network's own loss. The key "beliefs" holds
            its guesses at the opponents' hidden cards, which its agent reports as `Choice.beliefs`.
    """

    logits: Tensor
    values: Tensor
    auxiliary: Mapping[str, Any] = {}


class Network(Protocol):
    """What agents and learners need from a policy network.

    `setup` is always the game with its player count and options. A network may play in other
    setups than the one that it was built for.
    """

    @property
    def kind(self) -> str:
        """The name that a config gives it in `network.kind`."""

    @property
    def uses_features(self) -> bool:
        """Whether it reads hand-made features, and not the raw observation."""

    @property
    def plays_any_player_count(self) -> bool:
        """Whether the same weights fit every number of players."""

    @property
    def has_auxiliary_loss(self) -> bool:
        """Whether it has a loss of its own, whose labels are the opponents' hidden cards."""

    def config_keys(self) -> dict[str, Any]:
        """Return the keys of a config's `network` section that describe it."""

    def takes_belief(self, setup: Setup) -> bool:
        """Return whether its inputs can include a separate network's guesses at opponents' secrets.

        That network is the learned belief of `belief.py`, and not the output "beliefs".
        """

    def inputs(
        self,
        setup: Setup,
        observations: Array,
        action_masks: Array,
        belief_weights: Mapping[str, Array] | None = None,
    ) -> AnyInputs:
        """Return what it reads, as arrays. `belief_weights` count only if it `takes_belief`."""

    def validate(self, setup: Setup) -> None:
        """Raise `TwelveError` if it could not be trained and stored."""

    def build(self, setup: Setup) -> "nn.Module":
        """Return a module with new weights, which are drawn from torch's global generator."""

    def load(self, module: "nn.Module", weights: Arrays) -> None:
        """Copy stored weights into a module that `build` returned."""

    def forward(self, setup: Setup, module: "nn.Module", inputs: Any) -> Outputs:
        """Compute the outputs in torch, from this network's `inputs` as tensors."""

    def auxiliary_loss(
        self,
        setup: Setup,
        module: "nn.Module",
        outputs: Mapping[str, Any],
        hidden: Mapping[str, Tensor],
    ) -> Tensor:
        """Return its own loss for a batch, from `Outputs.auxiliary` and `Batch.hidden`'s labels."""

    def play(self, setup: Setup, weights: Any, inputs: Any) -> Outputs:
        """Compute the outputs as arrays, from this network's `inputs` as arrays.

        `weights` is a dict of arrays for a built-in network, and the module for a user's.
        """


@dataclass(frozen=True)
class BuiltInNetwork(ABC):
    """A `Network` that is written once for NumPy and torch.

    A subclass sets `kind` and writes `shapes` and `compute`. By default it reads the raw
    observation. Torch is slow to import, so only the methods for learning import it.

    Attributes:
        width: The number of units in the widest hidden layers.
    """

    kind: ClassVar[str]
    uses_features: ClassVar[bool] = False
    plays_any_player_count: ClassVar[bool] = True

    width: int

    @abstractmethod
    def shapes(self, setup: Setup) -> Shapes:
        """Return the shape of each weight. A seed's initial weights depend on their order."""

    @abstractmethod
    def compute(
        self, setup: Setup, weights: Mapping[str, Tensor], inputs: Any, backend: Backend
    ) -> Outputs:
        """Compute the outputs from weights and inputs that are the `backend`'s tensors."""

    @property
    def has_auxiliary_loss(self) -> bool:
        return False

    def config_keys(self) -> dict[str, Any]:
        return {"kind": self.kind, "width": self.width}

    def takes_belief(self, setup: Setup) -> bool:
        return False

    def inputs(
        self,
        setup: Setup,
        observations: Array,
        action_masks: Array,
        belief_weights: Mapping[str, Array] | None = None,
    ) -> AnyInputs:
        return observation_inputs(setup, observations, action_masks)

    def validate(self, setup: Setup) -> None:  # noqa: B027
        """Built-in networks need no validation."""

    def build(self, setup: Setup) -> "nn.Module":
        from twelve.agents.neural.torch_backend import new_weights

        return new_weights(self.shapes(setup))

    def load(self, module: "nn.Module", weights: Arrays) -> None:
        from twelve.agents.neural.torch_backend import load_arrays

        load_arrays(module, weights)

    def forward(self, setup: Setup, module: "nn.Module", inputs: Any) -> Outputs:
        from twelve.agents.neural.torch_backend import TORCH

        # `_parameters` is a plain dict, which is quicker to index than the ParameterDict itself.
        return self.compute(setup, module._parameters, inputs, TORCH)

    def auxiliary_loss(
        self,
        setup: Setup,
        module: "nn.Module",
        outputs: Mapping[str, Any],
        hidden: Mapping[str, Tensor],
    ) -> Tensor:
        raise NotImplementedError

    def play(self, setup: Setup, weights: Mapping[str, Array], inputs: Any) -> Outputs:
        return self.compute(setup, weights, inputs, NUMPY)


def bias_shapes(layers: Shapes) -> Shapes:
    """Return the shape of each linear layer's bias, given its weight's (inputs, outputs)."""
    return {f"{name}_bias": shape[1:] for name, shape in layers.items()}
