"""Wraps a MaskablePPO of Stable-Baselines3 (SB3) as an agent, from memory or from its zip file."""

import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np

from twelve.agents.asking import Choice
from twelve.agents.base import Agent
from twelve.agents.decisions import Decisions
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError
from twelve.support.process import global_generators_seeded, process_state_restored

# A model is refused unless this share of its observation space's bounds equal the game's. Rule
# options change only a few bounds, whereas a wrapper that rescales observations changes most.
_LEAST_SHARE_OF_EQUAL_BOUNDS = 0.5


def is_model(value: object) -> bool:
    """Return whether `value` is one of SB3's algorithms, without importing SB3."""
    base_class = sys.modules.get("stable_baselines3.common.base_class")
    return base_class is not None and isinstance(value, base_class.BaseAlgorithm)


class Sb3Agent(Agent):
    """Plays with a model's policy. It shares the weights, so it changes as the model learns.

    Args:
        model: A MaskablePPO.
        name: What results call the agent, by default the name of the model's class.
        deterministic: Whether to take the most probable action instead of sampling one.
        normalizer: The `VecNormalize` that scales observations, by default the model's own.

    Raises:
        TwelveError: If the model's policy takes no action masks.
    """

    games_at_once = 2048

    def __init__(
        self,
        model: Any,
        name: str | None = None,
        deterministic: bool = False,
        normalizer: Any = None,
    ) -> None:
        from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

        super().__init__(name or type(model).__name__)
        if not isinstance(model.policy, MaskableActorCriticPolicy):
            raise TwelveError(
                f"{self.name} takes no action masks; use MaskablePPO, or wrap it in a twelve.Agent"
            )
        # Only the policy is kept, since the model holds its envs and cannot be sent to a worker.
        self.policy: Any = model.policy
        self.deterministic = deterministic
        self.decisions_trained = int(model.num_timesteps)

        normalizer = normalizer or model.get_vec_normalize_env()
        # Only its statistics are kept, since a VecNormalize that was loaded cannot be pickled.
        self._normalization = None
        if normalizer is not None and normalizer.norm_obs:
            self._normalization = normalizer.obs_rms, normalizer.epsilon, normalizer.clip_obs
        # SB3 sets `_last_original_obs` only while it trains under a VecNormalize.
        self._lacks_normalizer = normalizer is None and model._last_original_obs is not None

    @classmethod
    def load(cls, file: Path, name: str, deterministic: bool, normalize: str | None) -> "Sb3Agent":
        """Load a saved model. Its files can run code, so pass only those that the user has named.

        Args:
            file: The zip file from `model.save`.
            name: What results call the agent.
            deterministic: Whether to take the most probable action instead of sampling one.
            normalize: The path of a saved `VecNormalize`; or "false" if the model trained under
                one that scaled only rewards; or None if the user has not said.

        Raises:
            TwelveError: If a file cannot be loaded.
        """
        normalizer_file = None if normalize is None or normalize == "false" else Path(normalize)
        normalizer = None
        with process_state_restored():
            from sb3_contrib import MaskablePPO

            try:
                # Loading draws from the global generators, whose state this block restores.
                with global_generators_seeded(0):
                    model = MaskablePPO.load(file, device="cpu", custom_objects={"seed": None})
                if normalizer_file is not None:
                    normalizer = pickle.loads(normalizer_file.read_bytes())
            except Exception as error:
                raise TwelveError(f"cannot load agent {name!r}: {error!r}") from error
        if normalizer_file is not None and not hasattr(normalizer, "normalize_obs"):
            raise TwelveError(f"{normalize} is not a saved VecNormalize")
        agent = cls(model, name, deterministic, normalizer)
        if normalize is not None:
            agent._lacks_normalizer = False
        return agent

    def check(self, setup: Setup) -> None:
        """Raise unless the game in `setup` has the observations and actions of the training."""
        if self._lacks_normalizer:
            raise TwelveError(
                f"agent {self.name!r} was trained under a VecNormalize, which it has lost; name it "
                "as sb3:FILE.zip:normalize=FILE.pkl, or with normalize=false if only rewards were "
                "scaled, or give a live model its env"
            )
        model_space = self.policy.observation_space
        model_actions = getattr(self.policy.action_space, "n", None)
        game_shape = (setup.observation_size,)
        if model_space.shape != game_shape or model_actions != setup.action_count:
            raise TwelveError(
                f"agent {self.name!r} takes observations of shape {model_space.shape} and has "
                f"{model_actions} actions, but {setup} has {game_shape} and {setup.action_count}"
            )
        dtype = np.uint8 if model_space.dtype == np.uint8 else np.float32
        game_space = setup.observation_space(dtype)
        has_equal_low = np.isclose(model_space.low, game_space.low)
        has_equal_high = np.isclose(model_space.high, game_space.high)
        if np.mean(has_equal_low & has_equal_high) < _LEAST_SHARE_OF_EQUAL_BOUNDS:
            raise TwelveError(
                f"agent {self.name!r} takes observations in {model_space}, so it trained under a "
                "wrapper that changes them; make the same change in a twelve.Agent around the model"
            )

    def _observations_as_in_training(self, decisions: Decisions) -> Array:
        observations = decisions.observation
        if self.policy.observation_space.dtype == np.uint8:
            # With observation_dtype="uint8", the model learned from the unscaled counts.
            observations = observations / decisions.setup.scales
        if self._normalization is not None:
            moments, epsilon, limit = self._normalization
            observations = (observations - moments.mean) / np.sqrt(moments.var + epsilon)
            observations = observations.clip(-limit, limit).astype(np.float32)
        return observations

    def choose(self, decisions: Decisions) -> Choice:
        import torch

        policy = self.policy
        observations = self._observations_as_in_training(decisions)
        was_training = policy.training
        policy.set_training_mode(False)
        try:
            with torch.no_grad():
                inputs = torch.as_tensor(observations, device=policy.device)
                # The mask is applied below: sb3-contrib's masking fails torch's check that the
                # probabilities sum to 1 when a policy is nearly deterministic.
                logits = policy.get_distribution(inputs).distribution.logits.cpu().numpy()
                values = policy.predict_values(inputs).cpu().numpy()[:, 0]
        finally:
            policy.set_training_mode(was_training)

        logits = np.where(decisions.action_mask, logits.astype(np.float64), -np.inf)
        probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        if self.deterministic:
            actions = probabilities.argmax(axis=1)
        else:
            actions = decisions.sample(probabilities)
        return Choice(actions, probabilities, values)
