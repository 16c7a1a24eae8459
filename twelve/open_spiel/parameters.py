"""Converts between a setup, which is a game with its options, and OpenSpiel's parameters.

An OpenSpiel parameter has one type and one fixed default, and three of our options do not. The
default of `max_turns` depends on the player count, so -1 stands for it. `recall` is a bool or
"once", so it is split into the two bools `recall` and `recall_once`. The list `sees` is a text such
as "all+blind", since a comma would end the parameter in a game string.
"""

from typing import Any

from twelve.envs.options import Setup
from twelve.support.errors import TwelveError

_DEFAULT_MAX_TURNS = -1
# Game strings and serialized states name these only if they are changed. Those of other games then
# read as they did in the releases before these options.
_LATER_OPTIONS = ("living_favorites", "sees")


def default_parameters(game: str) -> dict[str, Any]:
    """Return every parameter of a game, with its default value."""
    setup = Setup(game)
    return setup.rules | parameters_of(setup) | {"max_turns": _DEFAULT_MAX_TURNS, "sees": "usual"}


def stored_options(setup: Setup) -> dict[str, Any]:
    """Return the options that a serialized state keeps, from which an equal setup can be made."""
    options = setup.options
    for name in _LATER_OPTIONS:
        if name not in setup.changes:
            options.pop(name, None)
    return options


def parameters_of(setup: Setup) -> dict[str, Any]:
    """Return the parameters with which OpenSpiel loads this setup."""
    parameters = stored_options(setup)
    del parameters["on_illegal"]
    if not parameters["deck"]:
        # A game string such as `twelve_labors(players=3)` would read an empty dict back as a text.
        del parameters["deck"]
    if "sees" in parameters:
        parameters["sees"] = "+".join(parameters["sees"])
    parameters["recall"] = bool(setup.recall)
    parameters["recall_once"] = setup.recall == "once"
    return parameters


def setup_of(game: str, parameters: dict[str, Any]) -> Setup:
    """Return the setup that `parameters` describe. Those that are left out get their defaults.

    Raises:
        TwelveError: If a value is not allowed, or two of them contradict each other.
    """
    options = default_parameters(game) | parameters
    if options["max_turns"] == _DEFAULT_MAX_TURNS:
        del options["max_turns"]
    if options.pop("recall_once"):
        if not options["recall"]:
            raise TwelveError("recall_once cannot go with recall=False, which remembers nothing")
        options["recall"] = "once"
    options["sees"] = options["sees"].replace("+", ",")
    deck = dict(options["deck"])
    if deck.get("name") == "":
        del deck[
            "name"
        ]  # OpenSpiel adds this key when it parses `deck=(save=10)` in a game string.
    options["deck"] = deck
    return Setup(game, **options)
