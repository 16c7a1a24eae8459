"""Pydantic validation with errors of one line."""

import difflib
import reprlib
from collections.abc import Iterable
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from twelve.support.errors import TwelveError

_Model = TypeVar("_Model", bound=BaseModel)
_brief = reprlib.Repr()  # a few YAML aliases can stand for an enormous value
_brief.maxlevel, _brief.maxstring = 2, 200


def validated(model: type[_Model], mapping: Any, source: object) -> _Model:
    try:
        return model.model_validate(mapping)
    except ValidationError as failure:
        # A misspelled key also makes the right one missing. The misspelling is the cause.
        error = min(failure.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key = ".".join(map(str, error["loc"]))
        problem = error["msg"].removeprefix("Value error, ")
        if error["type"] == "extra_forbidden":
            allowed = _keys_beside(model, error["loc"][:-1])
            guess = difflib.get_close_matches(str(error["loc"][-1]), allowed, n=1)
            hint = f"did you mean {guess[0]!r}? " if guess else ""
            problem = f"unknown key {key!r}; {hint}The keys are {', '.join(allowed)}"
        elif error["type"] == "missing":
            problem = f"the key {key!r} is required"
        elif key:
            if error["type"] in ("model_type", "dict_type"):
                problem = "Input should be `key: value` lines"
            problem = f"{key}: {problem}, not {_brief.repr(error['input'])}"
        raise TwelveError(f"{source}: {problem}") from failure


def _keys_beside(model: Any, sections: Iterable[Any]) -> list[str]:
    for section in sections:
        annotation = model.model_fields[section].annotation
        model = getattr(annotation, "__args__", [annotation])[0]  # a section may be optional
    return list(model.model_fields)
