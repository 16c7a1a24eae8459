"""The two files of a trained agent, whatever its kind: a description in JSON, and safetensors."""

import json
from collections.abc import Iterator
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

FORMAT, FORMAT_VERSION = "twelve-policy", 1  # the version fixes the networks' features too
DESCRIPTION_FILE, WEIGHTS_FILE = "policy.json", "policy.safetensors"
Arrays: TypeAlias = dict[str, Array]


def packed(arrays: Arrays, facts: dict[str, Any] | None = None) -> bytes:
    """safetensors reads an array's memory as it lies, which would scramble a transposed one."""
    ordered = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    # Under one key, since several would be written in any order.
    metadata = {"facts": json.dumps({"checksum": _checksum(ordered), **(facts or {})})}
    return safetensors.numpy.save(ordered, metadata)


def _checksum(arrays: Arrays) -> str:
    return digest(dict(sorted(arrays.items())))


def read_arrays(file: Path) -> Arrays:
    """Checked against their checksum, if the file has one."""
    with safetensors.safe_open(file, "np") as content:
        arrays = {name: content.get_tensor(name) for name in content.keys()}  # noqa: SIM118
        checksum = json.loads((content.metadata() or {}).get("facts", "{}")).get("checksum")
    if checksum not in (None, _checksum(arrays)):
        raise TwelveError(f"{file} is damaged: it does not match its checksum")
    return arrays


def write_policy(folder: Path, setup: Setup, weights: Arrays, facts: dict[str, Any]) -> None:
    """`facts` name the `network`, and may add anything else, such as the training cost."""
    description = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "game": setup.game.name,
        "env_version": setup.game.version,
        "options": setup.rule_options,
        **facts,
    }
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / WEIGHTS_FILE, packed(weights))
    write_atomically(folder / DESCRIPTION_FILE, json.dumps(description, indent=2) + "\n")


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, OSError, SafetensorError, JSONDecodeError) as error:
        raise TwelveError(f"the policy in {folder} is damaged: {error!r}") from error


def read_description(folder: Path, name: str) -> tuple[dict[str, Any], Setup]:
    """All of policy.json, and the table that the agent `name` was trained at."""
    description = read_json(folder / DESCRIPTION_FILE, FORMAT, FORMAT_VERSION)
    with reading(folder):
        setup = Setup(description["game"], **description["options"])
        setup.game.check_version(description["env_version"], f"agent {name!r}")
    return description, setup


def read_weights(folder: Path) -> Arrays:
    with reading(folder):
        return read_arrays(folder / WEIGHTS_FILE)


def check_weights(weights: Arrays, shapes: dict[str, tuple[int, ...]], folder: Path) -> None:
    is_sound = all(array.dtype == np.float32 for array in weights.values())
    if {name: array.shape for name, array in weights.items()} != shapes or not is_sound:
        raise TwelveError(f"the weights in {folder} do not fit the network in {DESCRIPTION_FILE}")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise TwelveError(f"the weights in {folder} hold NaN or infinity: its training diverged")
