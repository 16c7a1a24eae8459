"""YAML configs, validated by pydantic, with errors of one line."""

from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from twelve.support.errors import TwelveError
from twelve.support.files import read_bytes

SHIPPED = Path(str(resources.files("twelve.configs")))


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Number = Annotated[float, BeforeValidator(_not_a_flag), Field(allow_inf_nan=False)]
Seed = Annotated[Whole, Field(ge=0, lt=2**64)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


def parse_yaml(content: str | bytes, source: object) -> Any:
    """YAML 1.2, in which `3e-4` is a number and a repeated key is an error."""
    try:
        return YAML(typ="safe", pure=True).load(content)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raw = content.encode() if isinstance(content, str) else content
        hint = " (it has a no-break space: retype it)" if "\xa0".encode() in raw else ""
        raise TwelveError(f"{source}{line}: {error.problem}{hint}") from error
    except (YAMLError, ValueError, RecursionError) as error:
        raise TwelveError(
            f"{source} cannot be read as YAML: {' '.join(str(error).split())}"
        ) from error


def read_mapping(name: str | Path) -> dict[str, Any]:
    """A config file, or one that ships with the package, such as `labors`."""
    path, shipped = Path(name), SHIPPED / f"{name}.yaml"
    if not path.is_file():
        if not shipped.is_file():
            names = ", ".join(sorted(file.stem for file in SHIPPED.glob("*.yaml")))
            raise TwelveError(f"no config file {str(name)!r}; give a YAML file or one of {names}")
        path = shipped
    mapping = parse_yaml(read_bytes(path), path)
    if not isinstance(mapping, dict):
        raise TwelveError(f"{path} must hold `key: value` lines")
    return mapping


def override(mapping: dict[str, Any], assignments: Iterable[str]) -> None:
    """Apply `ppo.gamma=0.99` and the like."""
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise TwelveError(f"--set takes key=value, not {assignment!r}")
        *sections, last = key.strip().split(".")
        target = mapping
        for section in sections:
            if target.get(section) is None:
                target[section] = {}
            if not isinstance(target := target[section], dict):
                raise TwelveError(f"--set {key}: {section} has no keys of its own")
        target[last] = parse_yaml(text, f"--set {key}")


def differences(old: dict[str, Any], new: dict[str, Any], prefix: str = "") -> list[str]:
    """What changed between two resolved configs, for error messages."""
    found = []
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            found += differences(before, after, f"{prefix}{key}.")
        elif before != after:
            found.append(f"{prefix}{key} was {before!r} and is now {after!r}")
    return found
