"""The env for `network.critic: state`, where only the critic sees the hidden cards."""

from typing import Any

import numpy as np
from gymnasium import spaces

from twelve.agents.arena.vec_env import TwelveVecEnv
from twelve.envs.core.state import Sees
from twelve.envs.jit.compiled import Array


class CriticVecEnv(TwelveVecEnv):
    """A `VecEnv` that appends to each observation what the seat would see with no card hidden.

    Stable-Baselines3 has one input for the actor and the critic, so both views are concatenated and
    `TwelvePolicy` splits them again. The second view is also how the env's global `state()` begins.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        highs = np.tile(self.setup.observation_space().high, 2)
        self.observation_space = spaces.Box(0, highs, dtype=np.float32)

    def observe_rows(self, rows: Array) -> tuple[Array, Array]:
        observations, action_masks = super().observe_rows(rows)
        games = self.runner.games
        sees = games["sees"].copy()  # This is far smaller than a copy of the games.
        games["sees"] = Sees.ALL
        open_observations, _ = super().observe_rows(rows)
        games["sees"] = sees
        return np.hstack([observations, open_observations]), action_masks
