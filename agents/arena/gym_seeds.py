"""Each game's seed, drawn from Gymnasium's `np_random`.

Gymnasium promises that `np_random` decides every reset. We promise that a seed gives the same games
in every API. Both hold because the generator is set so that its next draw is the next game's seed.
That rests on PCG64's output, which NumPy keeps stable and test_gymnasium_contract.py checks.
"""

import copy
from typing import Any

import gymnasium
import numpy as np

from twelve.envs.core.chance import checked_seed
from twelve.envs.jit.compiled import Array


class SeededEnv(gymnasium.Env[Array, int]):
    """Unseeded, it has no generator until one is needed, so copies of it deal different games."""

    @property
    def np_random(self) -> np.random.Generator:
        if self._np_random is None:
            self._seed(None)
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = generator, -1  # Gymnasium's word for "unknown"

    @property
    def np_random_seed(self) -> int:
        """Gymnasium's own would have 128 bits, which `reset` could not take back."""
        if self._np_random is None:
            self._seed(None)
        return super().np_random_seed

    def _seed(self, seed: int | None) -> None:
        checked = checked_seed(seed)
        super().reset(seed=int(checked))
        self._set_next_draw(checked)

    def _detach_generator(self) -> None:
        """For a shallow copy of an env."""
        self._np_random = copy.deepcopy(self._np_random)

    def _draw_seed(self) -> np.uint64:
        return self.np_random.integers(2**64, dtype=np.uint64)

    def _set_next_draw(self, seed: np.uint64) -> None:
        bits = self.np_random.bit_generator
        if isinstance(bits, np.random.PCG64):  # a user's generator of another kind just goes on
            # PCG64 steps and then scrambles its state, which leaves one below 2⁶⁴ as it is.
            state: Any = bits.state
            state["state"]["state"] = int(seed)
            bits.state = state
            bits.advance(-1)
