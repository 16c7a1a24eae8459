"""Validates data with a pydantic model, and reports a failure as one line that names the key."""

import difflib
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from twelve.support.errors import TwelveError

_Model = TypeVar("_Model", bound=BaseModel)
_UNKNOWN_KEY = "extra_forbidden"  # This is pydantic's name for that type of error.

# Errors show values in short, since a few YAML aliases can stand for an enormous one.
_shortener = reprlib.Repr()
_shortener.maxlevel = 2
_shortener.maxstring = 200


def validated(model: type[_Model], mapping: Any, source: object) -> _Model:
    """Return `mapping` as an instance of `model`.

    Raises:
        TwelveError: If it is invalid. The message starts with `source`, such as the file's path,
            and describes one problem.
    """
    try:
        return model.model_validate(mapping)
    except ValidationError as failure:
        errors = failure.errors()
        # A misspelled key also makes the right one missing, so an unknown key is reported first.
        unknown_keys = [error for error in errors if error["type"] == _UNKNOWN_KEY]
        first_error = (unknown_keys or errors)[0]
        raise TwelveError(f"{source}: {_described(first_error, model)}") from failure


def _described(error: Mapping[str, Any], model: type[BaseModel]) -> str:
    """Return one of pydantic's errors in words."""
    key = ".".join(map(str, error["loc"]))
    if error["type"] == _UNKNOWN_KEY:
        *sections, last_key = error["loc"]
        allowed = _keys_of_section(model, sections)
        guesses = difflib.get_close_matches(str(last_key), allowed, n=1)
        hint = f"did you mean {guesses[0]!r}? " if guesses else ""
        return f"unknown key {key!r}; {hint}The keys are {', '.join(allowed)}"
    if error["type"] == "missing":
        return f"the key {key!r} is required"
    problem: str = error["msg"].removeprefix("Value error, ")
    if not key:
        return problem
    if error["type"] in ("model_type", "dict_type"):
        problem = "Input should be `key: value` lines"
    return f"{key}: {problem}, not {_shortener.repr(error['input'])}"


def _keys_of_section(model: Any, sections: Iterable[Any]) -> list[str]:
    """Return the keys of the nested model that the field names in `sections` lead to."""
    for section in sections:
        annotation = model.model_fields[section].annotation
        model = getattr(annotation, "__args__", [annotation])[0]  # It may be `Model | None`.
    return list(model.model_fields)
