"""Reads YAML configs, applies `--set key=value` to them, and has the types that validate them.

A bare key is one with nothing after its colon, such as `league:`. If the key names a section (a
nested group of keys), it means "on, with the defaults", whereas `league: null` means "off".
"""

import math
import re
from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent
from ruamel.yaml.tokens import FlowEntryToken, KeyToken, ScalarToken

from twelve.support import values
from twelve.support.errors import TwelveError
from twelve.support.files import read_bytes, user_path
from twelve.support.values import Bare

SHIPPED = Path(str(resources.files("twelve.configs")))  # The configs that come with the package.
MAX_YAML_DEPTH = 32
MAX_YAML_VALUES = 20_000

# Pydantic types for the fields of a `Section`.
one_or_many = BeforeValidator(values.as_list)
Whole = Annotated[int, BeforeValidator(values.as_whole)]
Number = Annotated[float, BeforeValidator(values.as_number), Field(allow_inf_nan=False)]
Weight = Annotated[Number, Field(ge=0)]
Seed = Annotated[Whole, Field(ge=0, lt=2**64)]
Flag = Annotated[bool, BeforeValidator(values.as_flag)]
Name = Annotated[str, BeforeValidator(values.as_name)]
Names = Annotated[list[Name], Field(min_length=1), one_or_many]
GameOptions = dict[str, Annotated[Any, BeforeValidator(values.as_option)]]


class Section(BaseModel):
    """The base class of a config and of its sections. It is frozen, and refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _read_bare_keys(cls, mapping: Any) -> Any:
        """Leave a bare section as an empty dict, and read any other bare key as null."""
        if not isinstance(mapping, dict):
            return mapping
        sections = {key for key, field in cls.model_fields.items() if _has_keys(field.annotation)}
        return {
            key: None if isinstance(value, Bare) and key not in sections else value
            for key, value in mapping.items()
        }


def _has_keys(annotation: Any) -> bool:
    """Return whether a field's type is a dict or a `Section`, or a union that includes one."""
    options = [get_origin(annotation) or annotation, *get_args(annotation)]
    classes = [option for option in options if isinstance(option, type)]
    return any(issubclass(cls, dict | Section) for cls in classes)


class _Constructor(SafeConstructor):
    """Reads a bare `key:` as `Bare()`, and only `key: null` as None."""


_Constructor.add_constructor(
    "tag:yaml.org,2002:null", lambda _, node: None if node.value else Bare()
)


def parse_yaml(content: str | bytes, source: object) -> Any:
    """Parse YAML 1.2, in which `3e-4` is a number and a repeated key is an error.

    Args:
        content: The YAML text.
        source: What error messages call it, such as the file's path.

    Raises:
        TwelveError: If it is invalid or too large, or if a comma would split an agent's name.
    """
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = _Constructor
    try:
        _check_size(content)
        comma_problem = _name_split_by_comma(content)
        if comma_problem is None:
            return reader.load(content)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raw = content.encode() if isinstance(content, str) else content
        hint = " (it has a no-break space: retype it)" if "\xa0".encode() in raw else ""
        raise TwelveError(f"{source}{line}: {error.problem}{hint}") from error
    except KeyError as error:
        raise TwelveError(
            f"{source} cannot be read as YAML: {error} does not fit its tag"
        ) from error
    except Exception as error:  # ruamel.yaml also raises AssertionError, TypeError and others.
        raise TwelveError(
            f"{source} cannot be read as YAML: {' '.join(str(error).split())}"
        ) from error
    raise TwelveError(f"{source}, {comma_problem}")


def _check_size(content: str | bytes) -> None:
    """Refuse YAML that is nested too deeply, or too large once its aliases are written out."""
    count: float = 0
    anchor_sizes: dict[str | None, float] = {}
    # For each list or mapping that has begun and not ended: its anchor, and `count` at its start.
    open_collections: list[tuple[str | None, float]] = []
    for event in YAML(typ="safe", pure=True).parse(content):
        if isinstance(event, CollectionStartEvent):
            open_collections.append((event.anchor, count))
            anchor_sizes[event.anchor] = math.inf  # An alias inside its own anchor never ends.
            count += 1
        elif isinstance(event, CollectionEndEvent):
            anchor, count_before = open_collections.pop()
            anchor_sizes[anchor] = count - count_before
        elif isinstance(event, AliasEvent):
            count += anchor_sizes.get(event.anchor, 1)
        elif isinstance(event, ScalarEvent):
            count += 1
        if len(open_collections) > MAX_YAML_DEPTH:
            raise ValueError(f"it is nested more than {MAX_YAML_DEPTH} levels deep")
        if count > MAX_YAML_VALUES:
            raise ValueError(f"it has more than {MAX_YAML_VALUES} values, counting each alias")


def _name_split_by_comma(content: str | bytes) -> str | None:
    """Return an error message if YAML would read one agent's name as two values.

    Inside `[]` or `{}`, that happens to an unquoted name like `ismcts:simulations=500,turns=2`.
    """
    scanned = YAML(typ="safe", pure=True).scan(content)
    tokens = [token for token in scanned if not isinstance(token, KeyToken)]
    for before, comma, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if not (isinstance(comma, FlowEntryToken) and _is_unquoted(before) and _is_unquoted(after)):
            continue
        is_between_options = "=" in before.value and re.match(r"\w+=", after.value)
        has_space = after.start_mark.index != comma.end_mark.index
        if is_between_options and (":" in before.value or not has_space):
            return (
                f"line {comma.start_mark.line + 1}: YAML splits "
                f"{before.value},{after.value} at the comma; quote each name that has one"
            )
    return None


def _is_unquoted(token: object) -> bool:
    return isinstance(token, ScalarToken) and bool(token.plain)


def read_mapping(name: str | Path) -> dict[str, Any]:
    """Read a config from a YAML file, or by the name of one in the package, such as `labors`."""
    path = user_path(name)
    if not path.is_file():
        shipped = {file.stem: file for file in SHIPPED.rglob("*.yaml")}
        if str(name) not in shipped:
            names = ", ".join(sorted(file.stem for file in SHIPPED.glob("*.yaml")))
            raise TwelveError(f"no config file {str(name)!r}; give a YAML file or one of {names}")
        path = shipped[str(name)]
    mapping = parse_yaml(read_bytes(path), path)
    if not isinstance(mapping, dict):
        raise TwelveError(f"{path} must hold `key: value` lines")
    return mapping


def override(mapping: dict[str, Any], assignments: Iterable[str]) -> None:
    """Change `mapping` in place by assignments such as `ppo.gamma=0.99`, whose values are YAML."""
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not text.strip():
            raise TwelveError(f"--set takes key=value, not {assignment!r}")
        *sections, last_key = key.strip().split(".")
        if len(sections) > MAX_YAML_DEPTH:
            raise TwelveError(f"a key of --set has at most {MAX_YAML_DEPTH} dots")
        target = mapping
        for section in sections:
            inner = target.get(section)
            if not isinstance(inner, dict | None):
                raise TwelveError(f"--set {key}: {section} has no keys of its own")
            target[section] = dict(inner or {})  # Copy it, since a YAML alias may share it.
            target = target[section]
        target[last_key] = parse_yaml(text, f"--set {key}")


def assigned_keys(assignments: Iterable[str]) -> set[str]:
    """Return the top-level keys that `override` would change."""
    return {assignment.partition("=")[0].strip().split(".")[0] for assignment in assignments}


def differences(old: dict[str, Any], new: dict[str, Any], prefix: str = "") -> list[str]:
    """Describe each value that differs between two configs, as in `ppo.gamma was 1 and is now 0`.

    `prefix` is put before each key.
    """
    changes = []
    for key in {**old, **new}:
        before = old.get(key)
        after = new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            changes += differences(before, after, f"{prefix}{key}.")
        elif before != after:
            changes.append(f"{prefix}{key} was {before!r} and is now {after!r}")
    return changes
