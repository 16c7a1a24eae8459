"""What the built-in networks need from torch: its array operations, and trainable weights."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from twelve.agents.neural.backend import Backend
from twelve.agents.neural.storage import Arrays, Shapes
from twelve.envs.jit.compiled import Array

TORCH = Backend(
    affine=torch.addmm,
    relu=torch.relu_,
    take=lambda x, indices: x.index_select(0, indices),
    concatenate=torch.cat,  # type: ignore[arg-type]
    max=lambda x: x.amax(dim=0),
    sign=torch.sign,
    sigmoid=torch.sigmoid,
    transposed=lambda x: x.T.contiguous(),
    constant=lambda array, x: torch.from_numpy(array).to(x.device),
)

# The last word of a weight's name says how it is initialized.
_EMBEDDINGS = ("group", "embedding")
_EMBEDDING_STD = 0.3
_GAINS = {"logit": 0.01, "value": 0.1, "context": 1.0, "action": 1.0, "gate": 1.0, "message": 0.25}
_RELU_GAIN = 2**0.5


def new_weights(shapes: Shapes) -> nn.ParameterDict:
    """Return normal embeddings, orthogonal matrices and zero biases, drawn in the given order."""
    weights = nn.ParameterDict()
    for name, shape in shapes.items():
        weight = torch.zeros(shape)
        last_word = name.rpartition("_")[2]
        if last_word in _EMBEDDINGS:
            nn.init.normal_(weight, std=_EMBEDDING_STD)
        elif len(shape) == 2:
            nn.init.orthogonal_(weight, _GAINS.get(last_word, _RELU_GAIN))
        weights[name] = nn.Parameter(weight)
    return weights


def to_array(tensor: Tensor) -> Array:
    """Return a NumPy copy. NumPy has no bfloat16, so that becomes float32, which loses nothing."""
    tensor = tensor.detach().cpu()
    if tensor.dtype == torch.bfloat16:
        tensor = tensor.float()
    return tensor.numpy().copy()


def arrays_of(module: nn.Module) -> Arrays:
    """Return copies of the module's parameters and buffers, by name."""
    return {name: to_array(tensor) for name, tensor in module.state_dict().items()}


def load_arrays(module: nn.Module, arrays: Mapping[str, Array]) -> None:
    """Copy what `arrays_of` returned into the module."""
    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
