"""Draws each game's seed from Gymnasium's `np_random`.

Gymnasium promises that `np_random` decides every reset. This package promises that a seed gives the
same sequence of games in all of its APIs. To keep both promises, the generator's state is set so
that its next draw is the next seed in that sequence. This relies on how PCG64 computes its output,
which NumPy keeps stable and test_gymnasium_contract.py checks.
"""

import copy
from typing import Any

import gymnasium
import numpy as np

from twelve.envs.core.chance import checked_seed
from twelve.envs.jit.compiled import Array

_UNKNOWN_SEED = -1  # This is Gymnasium's convention.


class SeededEnv(gymnasium.Env[Array, int]):
    """The Gymnasium env's base class, which manages `np_random`.

    An env that is not seeded makes its generator at first use. Copies that are made before then,
    as for worker processes, therefore deal different games.
    """

    @property
    def np_random(self) -> np.random.Generator:
        """The generator from which `reset` draws a game's seed. You may assign another."""
        if self._np_random is None:
            self._seed(None)
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random = generator
        self._np_random_seed = _UNKNOWN_SEED

    @property
    def np_random_seed(self) -> int:
        """The seed of `np_random`. Passing it to `reset` repeats a run that was not seeded.

        Gymnasium's own version would draw 128 bits, and `reset` takes at most 64.
        """
        if self._np_random is None:
            self._seed(None)
        return super().np_random_seed

    def _seed(self, seed: int | None) -> None:
        """Make a new generator whose first draw is `seed`, or a random seed for None."""
        first_seed = checked_seed(seed)
        super().reset(seed=int(first_seed))
        self._set_next_draw(first_seed)

    def _detach_generator(self) -> None:
        """Give a shallow copy of an env a generator of its own, in the same state."""
        self._np_random = copy.deepcopy(self._np_random)

    def _draw_seed(self) -> np.uint64:
        return self.np_random.integers(2**64, dtype=np.uint64)

    def _set_next_draw(self, seed: np.uint64) -> None:
        """Make `_draw_seed` return `seed` next, unless the user's generator is not a PCG64."""
        bit_generator = self.np_random.bit_generator
        if isinstance(bit_generator, np.random.PCG64):
            # A draw advances the 128-bit state and returns it scrambled. A state below 2**64 comes
            # out unchanged, so set the state to `seed` and go back one step.
            state: Any = bit_generator.state
            state["state"]["state"] = int(seed)
            bit_generator.state = state
            bit_generator.advance(-1)
