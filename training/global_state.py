"""Learners draw from the global generators, so a run borrows them and gives them back."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from twelve.support.errors import TwelveError
from twelve.support.process import global_generators_kept, seed_global_generators, torch_threads
from twelve.training.config.schema import SeedPurpose, TrainConfig

_GPU_WIDTH = 512  # below this, copying the compiled features to a GPU is likely to cost more


def device_for(config: TrainConfig) -> str:
    if config.device == "auto":
        return "cuda" if config.network.width >= _GPU_WIDTH and torch.cuda.is_available() else "cpu"
    backend = {"cuda": torch.cuda, "mps": torch.backends.mps}.get(config.device)
    if backend and not backend.is_available():
        raise TwelveError(f"device is {config.device}, but torch finds no GPU; use auto or cpu")
    return config.device


@contextmanager
def globals_borrowed(config: TrainConfig) -> Iterator[None]:
    """Set torch's thread count and seed random, NumPy and torch, and restore them afterwards."""
    device_for(config)  # a missing GPU must show before anything is written
    with global_generators_kept(), torch_threads(config.threads), torch.enable_grad():
        seed_global_generators(config.derived_seed(SeedPurpose.INITIALIZATION))
        yield
