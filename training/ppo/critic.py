"""A critic that sees the hidden cards while the actor does not."""

from typing import Any

import numpy as np
from gymnasium import spaces

from twelve.agents.arena.vec_env import TwelveVecEnv
from twelve.envs.jit.compiled import Array


class CriticVecEnv(TwelveVecEnv):
    """Each observation is followed by the same one with open hands, which begins `state()`.

    SB3 has one input for actor and critic. `TwelvePolicy` takes the halves apart again.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        highs = np.tile(self.setup.observation_space().high, 2)
        self.observation_space = spaces.Box(0, highs, dtype=np.float32)

    def observe_rows(self, rows: Array) -> tuple[Array, Array]:
        observations, masks = super().observe_rows(rows)
        self.runner.games["open_hands"] = True
        uncovered, _ = super().observe_rows(rows)
        self.runner.games["open_hands"] = self.setup.open_hands
        return np.hstack([observations, uncovered]), masks
