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
    """Restore what torch, joblib and Ray change as they are imported or started."""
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


@contextmanager
def global_generators_seeded(*key: int) -> Iterator[None]:
    """Make a user's draws from `random`, `np.random` and torch follow from `key`, for a while."""
    seed, torch = int(np.random.SeedSequence(key).generate_state(1)[0]), sys.modules.get("torch")
    before = random.getstate(), np.random.get_state(legacy=False), torch and torch.get_rng_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch:
        torch.default_generator.manual_seed(seed)
    try:
        yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])  # noqa: NPY002
        if torch:
            torch.set_rng_state(before[2])


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """A worker has one core, and a sum must not depend on how many threads took part."""
    torch = sys.modules.get("torch")
    before = torch and torch.get_num_threads()
    if torch:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if torch:
            torch.set_num_threads(before)
