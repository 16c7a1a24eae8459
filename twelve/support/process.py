"""Leaving the user's process as it was, whatever the libraries that we call do to it."""

import os
import random
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def process_kept() -> Iterator[None]:
    """Restore what torch and Ray change as they are imported or started."""
    variables, path, hook = dict(os.environ), list(sys.path), sys.excepthook
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        for name in os.environ.keys() - variables.keys():
            del os.environ[name]
        os.environ.update(variables.items() - os.environ.items())
        sys.path[:], sys.excepthook = path, hook
        if on_terminate not in (None, signal.getsignal(signal.SIGTERM)):
            signal.signal(signal.SIGTERM, on_terminate)


def seed_global_generators(seed: int) -> None:
    """Those of `random` and `np.random`, and torch's for the CPU if torch has been imported."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


@contextmanager
def global_generators_kept() -> Iterator[None]:
    torch = sys.modules.get("torch")
    before = random.getstate(), np.random.get_state(legacy=False), torch and torch.get_rng_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])  # noqa: NPY002
        if torch:
            torch.set_rng_state(before[2])


@contextmanager
def global_generators_seeded(*key: int) -> Iterator[None]:
    """Make a user's draws from `random`, `np.random` and torch follow from `key`, for a while."""
    with global_generators_kept():
        seed_global_generators(int(np.random.SeedSequence(key).generate_state(1)[0]))
        yield


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """For a while. A sum depends on how many threads take part."""
    torch = sys.modules.get("torch")
    before = torch and torch.get_num_threads()
    if torch:
        torch.set_num_threads(count)
    try:
        yield
    finally:
        if torch:
            torch.set_num_threads(before)
