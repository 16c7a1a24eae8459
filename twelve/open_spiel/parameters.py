"""Options as OpenSpiel's game parameters, each of which has one type and a fixed default."""

from typing import Any

from twelve.envs.options import Setup
from twelve.support.errors import TwelveError

BY_PLAYERS = -1  # for `max_turns`, whose default depends on the table


def specification(game: str) -> dict[str, Any]:
    return parameters_of(Setup(game)) | {"max_turns": BY_PLAYERS, "deck": {}}


def parameters_of(setup: Setup) -> dict[str, Any]:
    # An empty deck is left out, since a game string would read it back as a text.
    rules = {name: value for name, value in setup.rules.items() if value != {}}
    recall = {"recall": bool(setup.recall), "recall_once": setup.recall == "once"}
    return rules | recall | {"reward": setup.reward}


def setup_of(game: str, parameters: dict[str, Any]) -> Setup:
    options = specification(game) | parameters
    if options["max_turns"] == BY_PLAYERS:
        del options["max_turns"]
    if options.pop("recall_once"):
        if not options["recall"]:
            raise TwelveError("recall_once cannot go with recall=False, which remembers nothing")
        options["recall"] = "once"
    # A game string gives each nested set of parameters a name, here an empty one.
    options["deck"] = {k: n for k, n in options["deck"].items() if (k, n) != ("name", "")}
    return Setup(game, **options)
