"""Random generators that a user's object holds, of whatever library."""

import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np


def is_generator(thing: object) -> bool:
    """NumPy's `Generator` and `RandomState` each hold a `BitGenerator`."""
    torch = sys.modules.get("torch")
    kinds = random.Random, np.random.BitGenerator, torch.Generator if torch else ()
    return isinstance(thing, kinds) and not isinstance(thing, random.SystemRandom)


@contextmanager
def forked(generators: Iterable[Any], *key: int) -> Iterator[None]:
    """For a while, each goes on to a stream that follows from its own state and from `key`."""

    def seed_from(draw: Any) -> int:
        return int(np.random.SeedSequence([int(draw), *key]).generate_state(1, np.uint64)[0])

    with ExitStack() as stack:
        for each in generators:
            if isinstance(each, np.random.BitGenerator):
                stack.callback(setattr, each, "state", each.state)
                each.state = type(each)(seed_from(each.random_raw())).state
            elif isinstance(each, random.Random):
                stack.callback(each.setstate, each.getstate())
                each.seed(seed_from(each.getrandbits(64)))
            else:
                stack.callback(each.set_state, each.get_state())
                draw = sys.modules["torch"].randint(2**62, (), generator=each, device=each.device)
                each.manual_seed(seed_from(draw))
        yield
