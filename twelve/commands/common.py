"""Arguments and tables that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from twelve.support.errors import TwelveError
from twelve.support.files import user_path
from twelve.support.values import as_whole


def whole(text: str) -> int:
    """A whole number, also as `1e6` or `1_000_000`."""
    try:
        return as_whole(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a whole number") from None


def path(text: str) -> Path:
    """The type of every path argument. Shells leave the `~` of `--out=~/run` as it is."""
    if not text:
        raise ArgumentTypeError("the path is empty")
    return user_path(text)


def add_table_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("game", metavar="GAME", help="labors or brothers")
    parser.add_argument("--players", type=whole, help="default: 2 in labors, 4 in brothers")


def add_lineup_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser)
    parser.add_argument("agent", metavar="AGENT", help="a name, a run folder or module:attribute")
    parser.add_argument(
        "opponents", metavar="OPPONENT", nargs="+", help="they fill the other seats"
    )
    parser.add_argument("--games", type=whole, default=1000, metavar="N", help="default: 1000")
    parser.add_argument("--seed", type=whole, default=0, metavar="N")


def add_run_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=path, metavar="DIR", help="default: a new folder under runs/")
    parser.add_argument("--steps", type=whole, metavar="N", help="the learner's decisions")
    parser.add_argument("--seed", type=whole, metavar="N")
    parser.add_argument(
        "--resume", action="store_true", help="go on from the last checkpoint, or to more --steps"
    )
    add_set_argument(parser, "change a config key, as in ppo.gamma=0.99")


def add_set_argument(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=meaning)


def config_flags(arguments: Namespace, *names: str) -> dict[str, Any]:
    """Those of the flags `names` that were given. Each is a config key."""
    from twelve.support.configuration import assigned_keys

    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    for name in given.keys() & assigned_keys(arguments.set):
        raise TwelveError(f"give --{name} or --set {name}=N, not both")
    return given


def interval(value: float, low: float, high: float) -> str:
    return f"{value:.3f} [{low:.3f}, {high:.3f}]"


def rate(result: dict[str, Any]) -> str:
    return interval(result["win_rate"], result["low"], result["high"])


def aligned(rows: Sequence[Sequence[object]]) -> str:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(f"{cell!s:{width}}" for cell, width in zip(row, widths, strict=True))
        for row in rows
    )
    return "\n".join(line.rstrip() for line in lines)
