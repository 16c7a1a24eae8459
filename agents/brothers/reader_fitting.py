"""Fits the reader, the network with which `hunter` guesses a seat's Favorites, to examples."""

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from twelve.agents.brothers import reader
from twelve.agents.neural.storage import Arrays
from twelve.agents.neural.torch_backend import TORCH, arrays_of, new_weights, to_array
from twelve.envs.jit.compiled import Array
from twelve.support.process import global_generators_seeded, torch_threads

_BATCH_SIZE = 256
_LEARNING_RATE = 2e-2


def fitted(examples: reader.Examples, steps: int, width: int = reader.WIDTH) -> Arrays:
    """Return the weights of a new reader. The same examples always give the same weights."""
    with global_generators_seeded(0), torch_threads(1):
        weights = arrays_of(new_weights(reader.shapes(width)))
    return refitted(weights, examples, np.linspace(_LEARNING_RATE, 0, steps), seed=0)


def refitted(weights: Arrays, examples: reader.Examples, rates: Array, seed: int) -> Arrays:
    """Return a reader's weights after one step of Adam on the log loss for each learning rate."""
    parameters = {name: torch.tensor(array, requires_grad=True) for name, array in weights.items()}
    optimizer = torch.optim.Adam(parameters.values())
    rng = np.random.default_rng(seed)
    with torch_threads(1), torch.enable_grad():
        for rate in rates.tolist():
            batch = examples.take(rng.integers(len(examples), size=_BATCH_SIZE))
            logits = reader.log_odds(parameters, torch.from_numpy(batch.features), TORCH)
            loss = binary_cross_entropy_with_logits(logits, torch.from_numpy(batch.is_held).float())
            optimizer.param_groups[0]["lr"] = rate
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimizer.step()
    return {name: to_array(parameter) for name, parameter in parameters.items()}
