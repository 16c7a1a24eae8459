"""A game's options from `--players` and `--set`, read as a config's are."""

from argparse import Namespace
from typing import Any

from twelve.commands.common import config_flags


def game_options(arguments: Namespace) -> dict[str, Any]:
    from twelve.support.configuration import override
    from twelve.support.values import as_option

    options = config_flags(arguments, "players")
    override(options, arguments.set)
    return dict(as_option(options))
