"""The networks of `twelve.agents.neural.network` as a policy for sb3-contrib's MaskablePPO."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from twelve.agents.neural import belief
from twelve.agents.neural.network import Architecture, Inputs, score
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.neural.storage import Arrays
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError
from twelve.training.learner import Diverged
from twelve.training.models.policy import (
    TORCH,
    check_weights,
    log_softmax_by_row,
    new_adam,
    new_weights,
    row_maxima,
    row_sums,
)
from twelve.training.ppo.rollouts import Described

_CRITIC = ("critic_input", "critic_trunk", "critic_value")


class TwelvePolicy(MaskableActorCriticPolicy):
    """Works on the legal actions alone, which are a few of many.

    It builds no torch distribution, so no sharp policy can fail that class's simplex check.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        setup: Setup,
        architecture: Architecture,
    ) -> None:
        self.setup, self.architecture = setup, architecture
        self._last: tuple[Array, Described] | None = None  # `forward`'s masks and inputs
        self.belief: Arrays = {}  # if there is one, it is learned apart from these weights
        super().__init__(observation_space, action_space, lr_schedule)

    def _build(self, lr_schedule: Schedule) -> None:
        self.weights = nn.ParameterDict()  # first, since a checkpoint has the moments in this order
        shapes = self._build_player()
        if self.observation_space.shape != (self.setup.observation_size,):
            summary = self._inputs(np.zeros((0, self.setup.observation_size), np.float32)).summary
            widths = (summary.shape[1], self.architecture.width, self.architecture.width // 2, 1)
            for name, pair in zip(_CRITIC, pairwise(widths), strict=True):
                shapes |= {name: pair, f"{name}_bias": pair[1:]}
        self.weights.update(new_weights(shapes))
        self.optimizer = new_adam(list(self.parameters()), lr_schedule(1))

    def _build_player(self) -> dict[str, tuple[int, ...]]:
        """Returns the shapes of the weights that `_outputs` needs."""
        return self.architecture.shapes(self.setup)

    def _outputs(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        if not torch.is_grad_enabled() and self.device.type == "cpu":
            weights = {name: weight.detach().numpy() for name, weight in self.weights.items()}
            if compiled := self.architecture.compiled(self.setup, weights):
                logits, values = score(compiled, Inputs(*(each.numpy() for each in inputs)))
                return torch.from_numpy(logits), torch.from_numpy(values)
        return self.architecture.forward(self.setup, self.weights, inputs, TORCH)  # type: ignore[arg-type]

    def _inputs(self, observations: Array, masks: Array | None = None) -> Inputs:
        if masks is None:
            masks = np.zeros((len(observations), self.setup.action_count), np.int8)
        seen, legal = np.ascontiguousarray(observations), np.ascontiguousarray(masks, np.int8)
        return self.architecture.inputs(self.setup, seen, legal, self.belief)

    def _describe(self, observations: Any, masks: Any = None) -> Described:
        seen, legal = (
            each.cpu().numpy() if isinstance(each, Tensor) else each
            for each in (observations, masks)
        )
        own, hidden = np.hsplit(seen, [self.setup.observation_size])
        uncovered = self._inputs(hidden).summary if hidden.size else hidden
        return Described(self._inputs(own, legal), uncovered)

    def described(self, observations: Array, masks: Array) -> Described:
        """For a rollout's step. `forward` has just worked it out, unless a callback has played."""
        if self._last is not None and self._last[0] is masks:
            return self._last[1]
        return self._describe(observations, masks)

    def _hidden_value(self, uncovered: Tensor) -> Tensor:
        """What the hidden cards add to the value."""
        values = uncovered
        for name in _CRITIC:
            values = torch.addmm(self.weights[f"{name}_bias"], values, self.weights[name])
            values = values if name == _CRITIC[-1] else values.relu_()
        if self.training:
            # Every fourth sample learns without it, so the agent's own value stays a true one.
            return values[:, 0] * (torch.arange(len(values), device=self.device) % 4 > 0)
        return values[:, 0]

    def _assess(self, described: Described) -> tuple[Inputs, Tensor, Tensor]:
        """The inputs, each legal action's log-probability, and each decision's value."""
        inputs = Inputs(*(torch.from_numpy(each).to(self.device) for each in described.inputs))
        logits, values = self._outputs(inputs)
        if described.uncovered.size:
            uncovered = torch.from_numpy(described.uncovered).to(self.device)
            values = values + self._hidden_value(uncovered)
        return inputs, log_softmax_by_row(logits, inputs.rows, len(values)), values

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        if action_masks is None:
            raise ValueError("this policy needs action masks")
        self._last = action_masks, self._describe(obs, np.reshape(action_masks, (len(obs), -1)))
        inputs, log_probs, values = self._assess(self._last[1])
        if log_probs.isnan().any():
            raise Diverged("the policy's probabilities are NaN")
        ratings = log_probs
        if not deterministic:
            ratings = log_probs - torch.empty_like(log_probs).exponential_().log()
        is_best = ratings == row_maxima(ratings, inputs.rows, len(values))
        candidates = torch.arange(len(ratings), device=self.device) * is_best
        chosen = candidates.new_zeros(len(values)).scatter_reduce_(
            0, inputs.rows, candidates, "amax"
        )
        return inputs.actions[chosen], values[:, None], log_probs[chosen]

    def obs_to_tensor(self, observation: Any) -> tuple[Tensor, bool]:
        """A callback's own env has no hidden cards, which only the critic would read."""
        tensor = torch.as_tensor(observation, dtype=torch.float32, device=self.device)
        if tensor.shape[-1:] not in ((self.setup.observation_size,), self.observation_space.shape):
            raise TwelveError(f"these observations are not those of {self.setup}")
        return torch.atleast_2d(tensor), tensor.ndim > 1  # type: ignore[no-untyped-call]

    def _predict(
        self, observation: Any, deterministic: bool = False, action_masks: Any = None
    ) -> Tensor:
        return self.forward(observation, deterministic, action_masks)[0]

    def evaluate_actions(
        self, obs: Tensor | Described, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        described = obs if isinstance(obs, Described) else self._describe(obs, action_masks)
        inputs, log_probs, values = self._assess(described)
        taken = log_probs[inputs.actions == actions[inputs.rows]]
        return values, taken, row_sums(-log_probs * log_probs.exp(), inputs.rows, len(values))

    def predict_values(self, obs: Any) -> Tensor:
        return self._assess(self._describe(obs))[2][:, None]

    def check_weights(self) -> None:
        check_weights(self)

    def arrays(self) -> Arrays:
        own = {name: weight.detach().cpu().numpy().copy() for name, weight in self.weights.items()}
        return own | self.belief

    def load_arrays(self, arrays: Arrays) -> None:
        own = {k: torch.tensor(v) for k, v in arrays.items() if k not in belief.part_of(arrays)}
        self.weights.load_state_dict(own)

    def playing_arrays(self) -> Arrays:
        """An agent leaves the critic of hidden cards behind."""
        return {key: array for key, array in self.arrays().items() if not key.startswith(_CRITIC)}

    def load_playing(self, weights: Arrays) -> None:
        self.load_arrays(self.arrays() | weights)

    def agent(self, name: str, weights: Arrays) -> NeuralAgent:
        return NeuralAgent(name, self.setup, self.architecture, weights)

    def snapshot(self, name: str) -> NeuralAgent:
        """`agent_for` takes this for the model, so that a callback can evaluate its own."""
        return self.agent(name, self.playing_arrays())
