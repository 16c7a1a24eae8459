"""Learners draw from the global generators, so a run borrows them and gives them back."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from twelve.support.errors import TwelveError
from twelve.support.process import global_generators_kept, seed_global_generators, torch_threads
from twelve.training.config.schema import TrainConfig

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
    gpus = [torch.cuda.current_device()] if device == "cuda" else []
    with (
        global_generators_kept(),
        torch.random.fork_rng(gpus),
        torch_threads(config.threads),
        torch.enable_grad(),
    ):
        seed_globals(config.derived_seed(0), device)
        yield


def seed_globals(seed: int, device: str) -> None:
    """Unlike `torch.manual_seed`, this leaves alone every GPU that the run does not use."""
    seed_global_generators(seed)
    if device == "cuda":
        torch.cuda.manual_seed(seed)
