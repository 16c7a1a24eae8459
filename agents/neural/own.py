"""A user's own `torch.nn.Module` as a `Network`, and the agent that plays with it.

docs/own-training.md says what the module must do. It reads the raw observations, or hand-made
features if its class sets `uses_features`. Any fault in it is reported under its name.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from twelve.agents.asking import belief_shape
from twelve.agents.identity import identity_in_parts
from twelve.agents.neural.inputs import (
    AnyInputs,
    Inputs,
    converted,
    feature_inputs,
    observation_inputs,
    per_decision,
)
from twelve.agents.neural.network import Network, Outputs
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.neural.storage import Arrays
from twelve.agents.neural.torch_backend import arrays_of, load_arrays, to_array
from twelve.agents.roster import features_of
from twelve.envs.batch import Batch, Step
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError
from twelve.support.process import torch_threads

# The sample is a fixed batch of decisions on which a module is tried. policy.json keeps the
# module's outputs for it, so it must never change. It has one decision from each of 7 games. No
# layer is likely to have 7 units, so a module that confuses the batch axis with another fails.
_SAMPLE_GAMES = 7
_SAMPLE_STEPS = 30
_SAMPLE_SEED = 0

_COPY_TOLERANCE = 1e-6  # Between two copies of a module in one process.
# Between a loaded module and its stored outputs, as a share of the largest of those.
_STORED_TOLERANCE = 0.002
_STORED_TOLERANCE_IN_HALF_PRECISION = 0.05
_SMALLEST_OUTPUT_SCALE = 0.01


class OwnNetwork:
    """The `Network` that builds and calls a user's module.

    Args:
        kind: The name of the class, as `module:Class`.
        module_class: The class.
        arguments: Keyword arguments for its constructor, which gets the game's sizes before them.
    """

    def __init__(self, kind: str, module_class: type, arguments: dict[str, Any]) -> None:
        self.kind = kind
        self.module_class = module_class
        self.arguments = arguments
        self.uses_features = bool(getattr(module_class, "uses_features", False))
        # The features have one size at every player count, and the observation does not.
        self.plays_any_player_count = self.uses_features
        self.has_auxiliary_loss = hasattr(module_class, "auxiliary_loss")
        self._samples: dict[str, AnyInputs] = {}  # The key is `str(setup)`.
        if not issubclass(module_class, nn.Module):
            raise self.error("must subclass torch.nn.Module")

    def error(self, problem: str) -> TwelveError:
        """Return an error that names this network and then says `problem`."""
        return TwelveError(f"network {self.kind!r} {problem}")

    @contextmanager
    def _reporting_errors(self, when: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            raise self.error(f"raised {error!r} {when}") from error

    def config_keys(self) -> dict[str, Any]:
        return {"kind": self.kind, "arguments": self.arguments}

    def takes_belief(self, setup: Setup) -> bool:
        return False

    def inputs(
        self,
        setup: Setup,
        observations: Array,
        action_masks: Array,
        belief_weights: Mapping[str, Array] | None = None,
    ) -> AnyInputs:
        if self.uses_features:
            return feature_inputs(setup, observations, action_masks)
        return observation_inputs(setup, observations, action_masks)

    def build(self, setup: Setup) -> nn.Module:
        sizes: tuple[int, ...] = (setup.observation_size, setup.action_count)
        if self.uses_features:
            features = features_of(setup.game.name)
            sizes = (features.summary.size, features.action.size, setup.action_count)
        with self._reporting_errors(f"when it was built with the sizes {sizes}"):
            module: nn.Module = self.module_class(*sizes, **self.arguments)
        if any(map(nn.parameter.is_lazy, module.parameters())):
            self.sample_outputs(setup, module)  # Lazy layers get their weights at the first call.
        return module

    def load(self, module: nn.Module, weights: Arrays) -> None:
        try:
            load_arrays(module, weights)
        except RuntimeError as error:
            problem = " ".join(str(error).split())
            raise self.error(f"does not fit the stored weights: {problem}") from error

    def forward(self, setup: Setup, module: nn.Module, inputs: AnyInputs) -> Outputs:
        # The module gets a copy, since a layer that works in place would change the rollout.
        dtype = _float_dtype(module)
        argument = per_decision(inputs).to(dtype, copy=True)
        if isinstance(inputs, Inputs):
            argument = inputs._replace(summary=argument, features=inputs.features.to(dtype))
        with self._reporting_errors("in forward"):
            result = module(argument)

        if not _is_forward_result(result):
            raise self.error(
                "must return two tensors from forward, (logits, value), or those and a dict"
            )
        logits, values, *rest = result
        count = len(per_decision(inputs))
        logits = self._legal_logits(setup, logits, inputs).float()
        values = self._as_vector("values", values, count).float()
        auxiliary = rest[0] if rest else {}
        if "beliefs" in auxiliary:
            self._check_beliefs(auxiliary["beliefs"], (count, *belief_shape(setup)))
        return Outputs(logits, values, auxiliary)

    def _check_beliefs(self, beliefs: object, shape: tuple[int, ...]) -> None:
        if not isinstance(beliefs, Tensor) or beliefs.shape != shape:
            actual = tuple(beliefs.shape) if isinstance(beliefs, Tensor) else type(beliefs).__name__
            raise self.error(f"must return beliefs as a tensor of shape {shape}, not {actual}")
        if ((beliefs < 0) | (beliefs > 1)).any():
            raise self.error("must return beliefs from 0 to 1; apply a sigmoid to logits")

    def auxiliary_loss(
        self,
        setup: Setup,
        module: nn.Module,
        outputs: Mapping[str, Any],
        hidden: Mapping[str, Tensor],
    ) -> Tensor:
        dtype = _float_dtype(module)
        labels = {name: counts.to(dtype) for name, counts in hidden.items()}
        with self._reporting_errors("in auxiliary_loss"):
            loss = module.auxiliary_loss(outputs, labels)  # type: ignore[operator]
        if not isinstance(loss, Tensor) or loss.numel() != 1:
            raise self.error("must return a tensor with one number from auxiliary_loss")
        return loss.float().reshape(())

    def _legal_logits(self, setup: Setup, logits: Tensor, inputs: AnyInputs) -> Tensor:
        """Check the shape of the module's logits, and return one for each legal action."""
        if isinstance(inputs, Inputs):
            return self._as_vector("logits, one for each legal action,", logits, len(inputs.rows))
        shape = (len(inputs.observations), setup.action_count)
        if logits.shape != shape:
            raise self.error(f"must return logits of shape {shape}, not {tuple(logits.shape)}")
        return logits[inputs.rows, inputs.actions]

    def _as_vector(self, label: str, output: Tensor, length: int) -> Tensor:
        """Flatten a column. A scalar is accepted too, since `squeeze` makes one of a single row."""
        if output.numel() != length or output.shape not in ((length,), (length, 1), ()):
            raise self.error(
                f"must return {label} of shape ({length},) or ({length}, 1), not "
                f"{tuple(output.shape)}"
            )
        return output.reshape(length)

    def play(self, setup: Setup, module: nn.Module, inputs: AnyInputs) -> Outputs:
        """Call the module on arrays in eval mode, and leave it in the mode that it was in."""
        was_training = module.training
        device = next((parameter.device for parameter in module.parameters()), "cpu")
        try:
            with torch.no_grad(), torch_threads(1):
                tensors = converted(inputs, partial(torch.as_tensor, device=device))
                outputs = self.forward(setup, module.eval(), tensors)
        finally:
            module.train(was_training)
        auxiliary = {}
        if "beliefs" in outputs.auxiliary:  # The other auxiliary outputs serve only in training.
            auxiliary["beliefs"] = to_array(outputs.auxiliary["beliefs"])
        return Outputs(to_array(outputs.logits), to_array(outputs.values), auxiliary)

    def _sample(self, setup: Setup) -> AnyInputs:
        key = str(setup)
        if key not in self._samples:
            _, step = _sample_games(setup)
            self._samples[key] = self.inputs(setup, step.observation, step.action_mask)
        return self._samples[key]

    def sample_outputs(self, setup: Setup, module: nn.Module) -> Array:
        """Return the module's logits and then its values for a fixed sample of decisions."""
        outputs = self.play(setup, module, self._sample(setup))
        return np.concatenate([outputs.logits, outputs.values])

    def validate(self, setup: Setup) -> None:
        """Refuse a class that would fail later, or would play differently once it is stored."""
        module = self.build(setup)
        copy = self.build(setup)
        if not all(isinstance(entry, Tensor) for entry in module.state_dict().values()):
            raise self.error("has something in its state_dict() that is not a tensor")
        outputs = self.sample_outputs(setup, module)
        if not np.isfinite(outputs).all():
            raise self.error("gives NaN or infinity before any training")
        self.load(copy, arrays_of(module))
        if not np.allclose(outputs, self.sample_outputs(setup, copy), atol=_COPY_TOLERANCE):
            raise self.error(
                "answers differently after its state_dict() is copied, so it cannot be stored; "
                "keep layers in an nn.ModuleList and tensors in buffers, and draw nothing at "
                "random in eval mode"
            )
        if self.uses_features:
            self._check_values_ignore_actions(setup, module, values=outputs[-_SAMPLE_GAMES:])
        self._check_backward(setup, module)

    def _check_values_ignore_actions(self, setup: Setup, module: nn.Module, values: Array) -> None:
        summary, *by_action = self._sample(setup)
        without_actions = Inputs(summary, *(field[:0] for field in by_action))
        outputs = self.play(setup, module, without_actions)
        if not np.allclose(outputs.values, values, atol=_COPY_TOLERANCE):
            raise self.error(
                "must compute its value from the summary alone, since a game that was cut off "
                "has no legal actions"
            )

    def _check_backward(self, setup: Setup, module: nn.Module) -> None:
        tensors = converted(self._sample(setup), torch.as_tensor)
        outputs = self.forward(setup, module.train(), tensors)
        if not outputs.logits.requires_grad:
            raise self.error("cannot learn, since its logits depend on no trainable parameter")
        loss = outputs.logits.sum() + outputs.values.sum()
        if self.has_auxiliary_loss:
            games, _ = _sample_games(setup)
            hidden = {name: torch.from_numpy(counts) for name, counts in games.hidden().items()}
            auxiliary_loss = self.auxiliary_loss(setup, module, outputs.auxiliary, hidden)
            if not auxiliary_loss.requires_grad:
                raise self.error("has an auxiliary_loss that depends on no trainable parameter")
            loss = loss + auxiliary_loss
        with self._reporting_errors("in backward"):
            torch.autograd.backward(loss)


def _sample_games(setup: Setup) -> tuple[Batch, Step]:
    """Return the games on which a module is tried, and their latest step."""
    games = Batch(setup.game.name, _SAMPLE_GAMES, _SAMPLE_SEED, **setup.rule_options)
    step = games.reset()
    for _ in range(_SAMPLE_STEPS):
        step = games.step(step.action_mask.argmax(axis=1))
    return games, step


def _is_forward_result(result: object) -> bool:
    """Return whether `result` is two tensors, which a mapping may follow."""
    if not isinstance(result, tuple | list) or len(result) not in (2, 3):
        return False
    logits, values, *rest = result
    are_tensors = isinstance(logits, Tensor) and isinstance(values, Tensor)
    return are_tensors and all(isinstance(auxiliary, Mapping) for auxiliary in rest)


def _float_dtype(module: nn.Module) -> torch.dtype:
    """Return the dtype of the module's first floating-point parameter, which its inputs get."""
    for parameter in module.parameters():
        if parameter.is_floating_point():
            return parameter.dtype
    return torch.float32


class ModuleAgent(NeuralAgent):
    """The agent for a user's network. It builds a `module` of its own and loads the weights."""

    runs_users_code = True
    network: OwnNetwork

    def __init__(
        self,
        name: str,
        trained_on: Setup,
        network: OwnNetwork,
        weights: Arrays,
        deterministic: bool = False,
    ) -> None:
        super().__init__(name, trained_on, network, weights, deterministic)
        with torch.random.fork_rng(devices=()):  # Loading must not advance the global generator.
            self.module = network.build(trained_on).eval()
        network.load(self.module, weights)

    def identity(self) -> str:
        options = (self.network.arguments, self.deterministic)
        weights = [self.weights[name] for name in sorted(self.weights)]
        return identity_in_parts(self.network.module_class, options, weights)

    @property
    def learned_belief(self) -> Arrays:
        """Always empty, since a user's module has no separate network that guesses hidden cards.

        The base class finds that network's weights by name, and a user's names might match.
        """
        return {}

    def _outputs(self, setup: Setup, inputs: AnyInputs) -> Outputs:
        return self.network.play(setup, self.module, inputs)

    def save(self, folder: Path, **facts: Any) -> None:
        outputs = self.network.sample_outputs(self.trained_on, self.module)
        super().save(folder, **facts, answers=outputs.tolist())

    def check_answers(self, stored: Array) -> None:
        """Raise `TwelveError` unless the module repeats the `answers` that `save` stored.

        The weights alone cannot tell, since they may still fit a class that has been edited to
        compute something else.
        """
        outputs = self.network.sample_outputs(self.trained_on, self.module)
        tolerance = _STORED_TOLERANCE
        if any(parameter.element_size() < 4 for parameter in self.module.parameters()):
            tolerance = _STORED_TOLERANCE_IN_HALF_PRECISION
        tolerance *= np.abs(stored).max(initial=_SMALLEST_OUTPUT_SCALE)
        # Written with `not`, so that NaN fails too.
        if outputs.shape != stored.shape or not np.abs(outputs - stored).max() <= tolerance:
            raise self.network.error(
                f"does not compute what agent {self.name!r} did when it was stored; use the "
                "version of the class that it was stored with"
            )


def neural_agent(name: str, setup: Setup, network: Network, weights: Arrays) -> NeuralAgent:
    """Return an agent that plays with these weights of any network, built-in or a user's."""
    if isinstance(network, OwnNetwork):
        return ModuleAgent(name, setup, network, weights)
    return NeuralAgent(name, setup, network, weights)
