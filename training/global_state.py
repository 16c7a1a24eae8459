"""Stable-Baselines3 draws from the global generators, so a run borrows them and gives them back."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


@contextmanager
def globals_borrowed(device: str) -> Iterator[None]:
    """Restore torch's thread count and the generators of random, NumPy and torch afterwards."""
    threads, python_state = torch.get_num_threads(), random.getstate()
    numpy_state = np.random.get_state(legacy=False)  # noqa: NPY002
    gpus = [torch.cuda.current_device()] if device == "cuda" else []
    try:
        with torch.random.fork_rng(gpus), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


def seed_globals(seed: int, device: str) -> None:
    """Unlike `torch.manual_seed`, this leaves alone every GPU that the run does not use."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    torch.default_generator.manual_seed(seed)
    if device == "cuda":
        torch.cuda.manual_seed(seed)
