"""Learners draw from the global generators, so a run borrows them and gives them back."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from twelve.support.errors import TwelveError
from twelve.training.config import TrainConfig

_GPU_WIDTH = 512  # below this, copying the compiled features to a GPU is likely to cost more


def device_for(config: TrainConfig) -> str:
    if config.device == "auto":
        return "cuda" if config.network.width >= _GPU_WIDTH and torch.cuda.is_available() else "cpu"
    if config.device == "cuda" and not torch.cuda.is_available():
        raise TwelveError("device is cuda, but torch finds no GPU; use auto or cpu")
    return config.device


@contextmanager
def globals_borrowed(config: TrainConfig) -> Iterator[None]:
    """Set torch's thread count and seed random, NumPy and torch, and restore them afterwards."""
    device = device_for(config)
    threads, python_state = torch.get_num_threads(), random.getstate()
    numpy_state = np.random.get_state(legacy=False)  # noqa: NPY002
    gpus = [torch.cuda.current_device()] if device == "cuda" else []
    try:
        with torch.random.fork_rng(gpus), torch.enable_grad():
            torch.set_num_threads(config.threads)
            seed_globals(config.derived_seed(0), device)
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
