"""Writing and reading a trained agent's two files, whatever its kind.

policy.json describes the agent, and policy.safetensors holds its weights. Neither is a pickle, so
reading them runs no code.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from twelve.agents.identity import digest
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support.errors import TwelveError
from twelve.support.files import read_json, write_atomically

FORMAT = "twelve-policy"
FORMAT_VERSION = 1  # A change to the features that the networks read needs a new version too.
DESCRIPTION_FILE = "policy.json"
WEIGHTS_FILE = "policy.safetensors"

Arrays: TypeAlias = dict[str, Array]
Shapes: TypeAlias = dict[str, tuple[int, ...]]


def with_prefix(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    """Return the arrays with `prefix` before each name, so that several sets can share a file."""
    return {prefix + name: array for name, array in arrays.items()}


def under_prefix(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    """Return the arrays whose names start with `prefix`, with it removed."""
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}


def safetensors_bytes(arrays: Arrays, facts: dict[str, Any] | None = None) -> bytes:
    """Return a safetensors file of the arrays, whose metadata has their checksum and `facts`."""
    # safetensors copies an array's memory as it lies, which would scramble a transposed array.
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    # Everything goes under one key, since safetensors writes several keys in no fixed order.
    metadata = {"facts": json.dumps({"checksum": _checksum(contiguous), **(facts or {})})}
    return safetensors.numpy.save(contiguous, metadata)


def _checksum(arrays: Arrays) -> str:
    return digest(dict(sorted(arrays.items())))


def read_arrays(file: Path) -> Arrays:
    """Read a safetensors file, and check the arrays against its checksum if it has one."""
    with safetensors.safe_open(file, "np") as content:
        arrays = {name: content.get_tensor(name) for name in content.keys()}  # noqa: SIM118
        metadata = content.metadata() or {}
    checksum = json.loads(metadata.get("facts", "{}")).get("checksum")
    if checksum not in (None, _checksum(arrays)):
        raise TwelveError(f"{file} is damaged: it does not match its checksum")
    return arrays


def write_policy(folder: Path, setup: Setup, weights: Arrays, facts: dict[str, Any]) -> None:
    """Write both files into `folder`.

    Args:
        folder: The agent's folder, which is made if it is missing.
        setup: The game, player count and options that the agent was trained with.
        weights: Its weights by name.
        facts: More keys for policy.json. They must include `network`, and may add anything else,
            such as the cost of training.
    """
    description = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "game": setup.game.name,
        "env_version": setup.game.version,
        "options": setup.rule_options,
        **facts,
    }
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / WEIGHTS_FILE, safetensors_bytes(weights))
    write_atomically(folder / DESCRIPTION_FILE, json.dumps(description, indent=2) + "\n")


@contextmanager
def reporting_damage(folder: Path) -> Iterator[None]:
    """Turn the errors of reading a malformed policy into a `TwelveError` that names its folder."""
    try:
        yield
    except (KeyError, TypeError, OSError, SafetensorError, JSONDecodeError) as error:
        raise TwelveError(f"the policy in {folder} is damaged: {error!r}") from error


def read_description(folder: Path, name: str) -> tuple[dict[str, Any], Setup]:
    """Return policy.json, and the game and options that the agent was trained with.

    `name` is what error messages call the agent.
    """
    description = read_json(folder / DESCRIPTION_FILE, FORMAT, FORMAT_VERSION)
    with reporting_damage(folder):
        setup = Setup(description["game"], **description["options"])
        setup.game.check_version(description["env_version"], f"agent {name!r}")
    return description, setup


def read_weights(folder: Path) -> Arrays:
    """Return the weights of the agent in `folder`, by name."""
    with reporting_damage(folder):
        return read_arrays(folder / WEIGHTS_FILE)


def check_weights(weights: Arrays, shapes: Shapes, folder: Path) -> None:
    """Raise `TwelveError` unless the weights are finite float32 arrays of exactly these shapes."""
    actual_shapes = {name: array.shape for name, array in weights.items()}
    are_float32 = all(array.dtype == np.float32 for array in weights.values())
    if actual_shapes != shapes or not are_float32:
        raise TwelveError(f"the weights in {folder} do not fit the network in {DESCRIPTION_FILE}")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise TwelveError(f"the weights in {folder} hold NaN or infinity: its training diverged")
