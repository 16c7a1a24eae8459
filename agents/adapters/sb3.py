"""A MaskablePPO as an agent, live or from its zip."""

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


def is_model(thing: object) -> bool:
    """Whether it is one of SB3's algorithms. Unless SB3 has been imported, nothing is."""
    base = sys.modules.get("stable_baselines3.common.base_class")
    return base is not None and isinstance(thing, base.BaseAlgorithm)


class Sb3Agent(Agent):
    """Follows the model as it learns. It samples its actions unless `deterministic`.

    `normalizer` is a `VecNormalize`, by default the one that the model trains in.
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
        # Not the model itself, which holds its envs and cannot go to a worker.
        self.policy: Any = model.policy
        self.deterministic, self.decisions_trained = deterministic, int(model.num_timesteps)
        normalizer = normalizer or model.get_vec_normalize_env()
        # Likewise its parts, since a VecNormalize that was loaded cannot be pickled again.
        self._scaling = None
        if normalizer is not None and normalizer.norm_obs:
            self._scaling = normalizer.obs_rms, normalizer.epsilon, normalizer.clip_obs
        self._has_lost_its_normalizer = normalizer is None and (
            model._last_original_obs is not None  # SB3 sets this only under a VecNormalize
        )

    @classmethod
    def load(cls, file: Path, name: str, deterministic: bool, normalize: str | None) -> "Sb3Agent":
        """Both files are pickles, which can run code: pass only what the user has named."""
        with process_state_restored():
            from sb3_contrib import MaskablePPO

            try:
                with global_generators_seeded(0):  # loading draws from them, or reseeds them
                    model = MaskablePPO.load(file, device="cpu", custom_objects={"seed": None})
                is_given = normalize not in (None, "false")
                normalizer = pickle.loads(Path(str(normalize)).read_bytes()) if is_given else None
            except Exception as error:
                raise TwelveError(f"cannot load agent {name!r}: {error!r}") from error
        if is_given and not hasattr(normalizer, "normalize_obs"):
            raise TwelveError(f"{normalize} is not a saved VecNormalize")
        agent = cls(model, name, deterministic, normalizer)
        agent._has_lost_its_normalizer &= normalize is None
        return agent

    def check(self, setup: Setup) -> None:
        if self._has_lost_its_normalizer:
            raise TwelveError(
                f"agent {self.name!r} was trained under a VecNormalize, which it has lost; name it "
                "as sb3:FILE.zip:normalize=FILE.pkl, or with normalize=false if only rewards were "
                "scaled, or give a live model its env"
            )
        theirs = self.policy.observation_space.shape, getattr(self.policy.action_space, "n", None)
        if theirs != ((setup.observation_size,), setup.action_count):
            raise TwelveError(
                f"agent {self.name!r} takes observations of shape {theirs[0]} and has {theirs[1]} "
                f"actions, but {setup} has {(setup.observation_size,)} and {setup.action_count}"
            )
        space = self.policy.observation_space
        ours = setup.observation_space(np.uint8 if space.dtype == np.uint8 else np.float32)
        # Rule options move a few bounds. A wrapper that rescales observations moves most of them.
        if np.mean(np.isclose(space.low, ours.low) & np.isclose(space.high, ours.high)) < 0.5:
            raise TwelveError(
                f"agent {self.name!r} takes observations in {space}, so it trained under a wrapper "
                "that changes them; make the same change in a twelve.Agent around the model"
            )

    def _as_trained(self, decisions: Decisions) -> Array:
        """A model that learned from bytes is given the plain counts."""
        if self.policy.observation_space.dtype != np.uint8:
            return decisions.observation
        counts: Array = decisions.observation / decisions.setup.scales
        return counts

    def _scaled(self, observations: Array) -> Array:
        if self._scaling is None:
            return observations
        moments, epsilon, limit = self._scaling
        scaled: Array = (observations - moments.mean) / np.sqrt(moments.var + epsilon)
        return scaled.clip(-limit, limit).astype(np.float32)

    def choose(self, decisions: Decisions) -> Choice:
        import torch

        policy, seen = self.policy, self._scaled(self._as_trained(decisions))
        was_training = policy.training
        policy.set_training_mode(False)
        try:
            with torch.no_grad():
                tensor = torch.as_tensor(seen, device=policy.device)
                # Unmasked: sb3-contrib's own masking fails its checks on a sharp policy.
                logits = policy.get_distribution(tensor).distribution.logits.cpu().numpy()
                values = policy.predict_values(tensor).cpu().numpy()[:, 0]
        finally:
            policy.set_training_mode(was_training)
        logits = np.where(decisions.action_mask, logits.astype(np.float64), -np.inf)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        actions = odds.argmax(axis=1) if self.deterministic else decisions.sample(odds)
        return Choice(actions, odds, values)
