"""YAML configs, validated by pydantic, with errors of one line."""

import math
import re
from collections.abc import Iterable, Iterator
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

SHIPPED = Path(str(resources.files("twelve.configs")))
MAX_YAML_DEPTH = 32
MAX_YAML_VALUES = 20_000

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
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _read_bare_keys(cls, given: Any) -> Any:
        """A bare section has its defaults. Any other bare key is null."""
        if not isinstance(given, dict):
            return given
        sections = {key for key, field in cls.model_fields.items() if _has_keys(field.annotation)}
        return {
            key: None if isinstance(value, Bare) and key not in sections else value
            for key, value in given.items()
        }


def _has_keys(annotation: Any) -> bool:
    kinds = [get_origin(annotation) or annotation, *get_args(annotation)]
    return any(isinstance(kind, type) and issubclass(kind, dict | Section) for kind in kinds)


class _Constructor(SafeConstructor):
    """Tells `key:` from `key: null`."""


_Constructor.add_constructor(
    "tag:yaml.org,2002:null", lambda _, node: None if node.value else Bare()
)


def parse_yaml(content: str | bytes, source: object) -> Any:
    """YAML 1.2, in which `3e-4` is a number and a repeated key is an error."""
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = _Constructor
    try:
        _check_size(content)
        split = next(_split_names(content), None)
        if split is None:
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
    except Exception as error:  # ruamel.yaml also raises AssertionError, TypeError and others
        raise TwelveError(
            f"{source} cannot be read as YAML: {' '.join(str(error).split())}"
        ) from error
    raise TwelveError(f"{source}, {split}")


def _check_size(content: str | bytes) -> None:
    """Refuse YAML that is nested too deeply, or too large once its aliases are written out."""
    count: float = 0
    anchor_sizes: dict[str | None, float] = {}
    open_collections: list[tuple[str | None, float]] = []  # Each anchor, and the values before it.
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


def _split_names(content: str | bytes) -> Iterator[str]:
    """Where a comma inside `[]` or `{}` cuts a name such as `ismcts:simulations=500,turns=2`."""
    scanned = YAML(typ="safe", pure=True).scan(content)
    tokens = [each for each in scanned if not isinstance(each, KeyToken)]
    for before, comma, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_plain = all(isinstance(each, ScalarToken) and each.plain for each in (before, after))
        if is_plain and isinstance(comma, FlowEntryToken) and "=" in before.value:
            is_joined = after.start_mark.index == comma.end_mark.index or ":" in before.value
            if is_joined and re.match(r"\w+=", after.value):
                yield (
                    f"line {comma.start_mark.line + 1}: YAML splits "
                    f"{before.value},{after.value} at the comma; quote each name that has one"
                )


def read_mapping(name: str | Path) -> dict[str, Any]:
    """A config file, or one that ships with the package, such as `labors`."""
    path, shipped = user_path(name), {file.stem: file for file in SHIPPED.rglob("*.yaml")}
    if not path.is_file():
        if str(name) not in shipped:
            names = ", ".join(sorted(file.stem for file in SHIPPED.glob("*.yaml")))
            raise TwelveError(f"no config file {str(name)!r}; give a YAML file or one of {names}")
        path = shipped[str(name)]
    mapping = parse_yaml(read_bytes(path), path)
    if not isinstance(mapping, dict):
        raise TwelveError(f"{path} must hold `key: value` lines")
    return mapping


def override(mapping: dict[str, Any], assignments: Iterable[str]) -> None:
    """Apply `ppo.gamma=0.99` and the like."""
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not text.strip():
            raise TwelveError(f"--set takes key=value, not {assignment!r}")
        *sections, last = key.strip().split(".")
        if len(sections) > MAX_YAML_DEPTH:
            raise TwelveError(f"a key of --set has at most {MAX_YAML_DEPTH} dots")
        target = mapping
        for section in sections:
            inner = target.get(section)
            if not isinstance(inner, dict | None):
                raise TwelveError(f"--set {key}: {section} has no keys of its own")
            target[section] = dict(inner or {})  # a copy, since a YAML alias may share it
            target = target[section]
        target[last] = parse_yaml(text, f"--set {key}")


def assigned_keys(assignments: Iterable[str]) -> set[str]:
    """The top-level keys that `override` would change."""
    return {assignment.partition("=")[0].strip().split(".")[0] for assignment in assignments}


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
