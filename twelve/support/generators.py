"""Recognizes the random generators of `random`, NumPy and torch, and reseeds them for a while."""

import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np


def is_generator(value: object) -> bool:
    """Return whether `value` is a random generator that can be seeded.

    For NumPy that means a `BitGenerator`, which each `Generator` and `RandomState` holds.
    """
    if isinstance(value, random.Random | np.random.BitGenerator):
        return not isinstance(value, random.SystemRandom)
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Generator)


@contextmanager
def forked(generators: Iterable[Any], *key: int) -> Iterator[None]:
    """Reseed each generator for this block, and restore its state afterwards.

    The new seed depends on a draw from the generator and on the integers in `key`. So two
    generators in different states get different seeds, and so does one generator under different
    keys.
    """

    def seed_from(draw: Any) -> int:
        return int(np.random.SeedSequence([int(draw), *key]).generate_state(1, np.uint64)[0])

    with ExitStack() as undo:
        for rng in generators:
            if isinstance(rng, np.random.BitGenerator):
                undo.callback(setattr, rng, "state", rng.state)
                rng.state = type(rng)(seed_from(rng.random_raw())).state
            elif isinstance(rng, random.Random):
                undo.callback(rng.setstate, rng.getstate())
                rng.seed(seed_from(rng.getrandbits(64)))
            else:
                undo.callback(rng.set_state, rng.get_state())
                draw = sys.modules["torch"].randint(2**62, (), generator=rng, device=rng.device)
                rng.manual_seed(seed_from(draw))
        yield
