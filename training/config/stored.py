"""The config that a run's folder keeps.

This module writes that config, and reads the form that older releases wrote. If a user tries to
resume with a different config, it lists the arguments that would restore the stored one.
"""

import io
import json
import shlex
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import RoundTripRepresenter

from twelve.support.schema import validated
from twelve.support.user_code import is_class_name
from twelve.support.values import Bare
from twelve.training.config.schema import TrainConfig

CONFIG_FILE = "config.yaml"

# A config with all of these keys is taken to be one that a run stored. A run stores every key,
# whereas a person rarely writes them all.
_ALWAYS_STORED_KEYS = {
    "game",
    "players",
    "options",
    "steps",
    "opponents",
    "initial_policy",
    "warm_start",
    "league",
    "network",
    "ppo",
    "shaping",
    "evaluation",
    "checkpoint_seconds",
    "threads",
    "device",
}
# These hold a mapping whose keys the user chooses, so `--set` has to replace it as a whole.
_FREE_MAPPINGS = ("opponents", "options", "settings", "arguments")
_KEYS_WITH_FLAGS = ("steps", "seed")


class _Representer(RoundTripRepresenter):
    """Writes None as `null`. A key with no value would mean a section with its defaults."""


_Representer.add_representer(
    type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
)


def config_yaml(config: TrainConfig) -> str:
    """Return the config as YAML, with every key spelled out."""
    writer = YAML()
    writer.Representer = _Representer
    text = io.StringIO()
    writer.dump(config.model_dump(), text)
    return text.getvalue()


def upgraded(mapping: dict[str, Any]) -> dict[str, Any]:
    """Convert a config in the stored format of release 0.1.0. Other configs keep their meaning.

    In that format, a key with no value (parsed as `Bare`) is a section that is off, so it becomes
    None. The format also allows both an `initial_policy` and a `warm_start` (imitation of a
    teacher). The initial policy takes precedence, so the warm start becomes None.
    """
    if not mapping.keys() >= _ALWAYS_STORED_KEYS:
        return mapping
    mapping = {key: None if isinstance(value, Bare) else value for key, value in mapping.items()}
    if mapping["initial_policy"]:
        mapping["warm_start"] = None
    return mapping


def stored_config(mapping: dict[str, Any]) -> dict[str, Any]:
    """Validate the config from a training folder's JSON manifest, such as run.json.

    Return it upgraded, with defaults for any keys that it lacks.
    """
    return validated(TrainConfig, upgraded(mapping), "the stored config").model_dump()


def how_to_resume(stored: dict[str, Any], wanted: dict[str, Any]) -> str:
    """Return advice with the arguments that turn the config `wanted` back into `stored`."""
    return "to resume it, give " + " ".join(_arguments(stored, wanted))


def _arguments(stored: dict[str, Any], wanted: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, wanted_value in wanted.items():
        stored_value = stored[key]
        if stored_value == wanted_value:
            continue
        are_mappings = isinstance(stored_value, dict) and isinstance(wanted_value, dict)
        if are_mappings and key not in _FREE_MAPPINGS:
            yield from _arguments(stored_value, wanted_value, f"{key}.")
        elif key in _KEYS_WITH_FLAGS:
            yield f"--{key} {stored_value}"
        else:
            yield set_argument(prefix + key, stored_value)


def set_argument(key: str, value: Any) -> str:
    """Return the `--set` argument that gives a key this value, quoted for a shell."""
    text = value if is_class_name(value) else json.dumps(value)
    return "--set " + shlex.quote(f"{key}={text}")
