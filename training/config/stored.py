"""Configs as run folders keep them, from this release or an earlier one."""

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

# Only a resolved config spells out all of these.
_RESOLVED_KEYS = {
    *("game", "players", "options", "steps", "opponents", "initial_policy", "warm_start", "league"),
    *("network", "ppo", "shaping", "evaluation", "checkpoint_seconds", "threads", "device"),
}


class _Representer(RoundTripRepresenter):
    """Spells out `null`, since a bare key is a section with its defaults."""


_Representer.add_representer(
    type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
)


def config_yaml(config: TrainConfig) -> str:
    writer, text = YAML(), io.StringIO()
    writer.Representer = _Representer
    writer.dump(config.model_dump(), text)
    return text.getvalue()


def upgraded(mapping: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1.0 stored a section that was off as a bare key, and let a run have two starts."""
    if not mapping.keys() >= _RESOLVED_KEYS:
        return mapping
    mapping = {key: None if isinstance(value, Bare) else value for key, value in mapping.items()}
    return mapping | {"warm_start": None} if mapping["initial_policy"] else mapping


def stored_config(mapping: dict[str, Any]) -> dict[str, Any]:
    """A manifest's config, with the default of each key that was added since it was written."""
    return validated(TrainConfig, upgraded(mapping), "the stored config").model_dump()


def how_to_resume(stored: dict[str, Any], wanted: dict[str, Any]) -> str:
    """The arguments that turn the config `wanted` back into the one that a run was started with."""
    return "to resume it, give " + " ".join(_arguments(stored, wanted))


def _arguments(stored: dict[str, Any], wanted: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in wanted.items():
        before = stored[key]
        if before == value:
            continue
        is_section = isinstance(before, dict) and isinstance(value, dict)
        if is_section and key not in ("opponents", "options", "settings", "arguments"):
            yield from _arguments(before, value, f"{key}.")
        elif key in ("steps", "seed"):
            yield f"--{key} {before}"
        else:
            yield set_argument(prefix + key, before)


def set_argument(key: str, value: Any) -> str:
    text = value if is_class_name(value) else json.dumps(value)
    return "--set " + shlex.quote(f"{key}={text}")
