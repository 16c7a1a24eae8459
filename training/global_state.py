"""The process-wide settings that training uses: the device, threads and global generators."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from twelve.support.errors import TwelveError
from twelve.support.process import global_generators_kept, seed_global_generators, torch_threads
from twelve.training.config.schema import SeedPurpose, TrainConfig

# For a narrower network, copying its inputs to a GPU is likely to cost more than the GPU saves.
_MIN_GPU_WIDTH = 512


def device_for(config: TrainConfig) -> str:
    """Return the torch device to train on, and raise `TwelveError` if it is not available."""
    if config.device == "auto":
        is_wide = config.network.width >= _MIN_GPU_WIDTH
        return "cuda" if is_wide and torch.cuda.is_available() else "cpu"
    backend = {"cuda": torch.cuda, "mps": torch.backends.mps}.get(config.device)
    if backend and not backend.is_available():
        raise TwelveError(f"device is {config.device}, but torch finds no GPU; use auto or cpu")
    return config.device


@contextmanager
def globals_borrowed(config: TrainConfig) -> Iterator[None]:
    """Set torch's thread count and seed `random`, NumPy and torch, and restore them afterwards."""
    device_for(config)  # A missing GPU must be reported before anything is written.
    with global_generators_kept(), torch_threads(config.threads), torch.enable_grad():
        seed_global_generators(config.derived_seed(SeedPurpose.INITIALIZATION))
        yield
