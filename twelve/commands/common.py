"""Arguments and tables that several commands share."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from twelve.support.errors import TwelveError
from twelve.support.files import user_path
from twelve.support.values import as_option, as_whole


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
    add_deal_arguments(parser)


def add_deal_arguments(parser: ArgumentParser, games: str = "default: 1000") -> None:
    parser.add_argument("--games", type=whole, metavar="N", help=games)
    parser.add_argument("--seed", type=whole, metavar="N", help="of the deals; default: 0")


def add_work_arguments(parser: ArgumentParser, has_ray: bool = True) -> None:
    """For each command that can store its work, and go on with it."""
    parser.add_argument("--workers", type=whole, metavar="N", help="default: one for each core")
    if has_ray:
        parser.add_argument("--ray", metavar="ADDRESS", help="work on Ray; `local` starts one")
    add_same_agents_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def add_same_agents_argument(parser: ArgumentParser) -> None:
    meaning = "reuse stored work though an agent does not repeat its games, or its server has moved"
    parser.add_argument("--same-agents", action="store_true", help=meaning)


def given(arguments: Namespace, *names: str) -> dict[str, Any]:
    """Those of the flags `names` that were given."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def work(arguments: Namespace) -> dict[str, Any]:
    """Those flags as keyword arguments. Unlike a function, a command uses every core by default."""
    from twelve.support.machine import core_count

    ray = {"ray": arguments.ray} if getattr(arguments, "ray", None) is not None else {}
    workers = core_count() if arguments.workers is None and not ray else arguments.workers
    return {"workers": workers, "same_agents": arguments.same_agents, "show_progress": True, **ray}


def report(arguments: Namespace, results: Callable[[Namespace], tuple[Any, str]]) -> None:
    """Print what `results` gives, as JSON or as text. What an agent or Ray prints is no result."""
    with redirect_stdout(sys.stderr):
        document, text = results(arguments)
    print(json.dumps(document, indent=2) if arguments.json else text)


def game_options(arguments: Namespace) -> dict[str, Any]:
    """From `--players` and `--set`, read as a config's are."""
    from twelve.support.configuration import override

    options = config_flags(arguments, "players")
    override(options, arguments.set)
    return dict(as_option(options))


def add_run_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=path, metavar="DIR", help="default: a new folder under runs/")
    parser.add_argument("--steps", type=whole, metavar="N", help="the learner's decisions")
    parser.add_argument("--seed", type=whole, metavar="N")
    parser.add_argument(
        "--resume", action="store_true", help="go on from the last checkpoint, or to other --steps"
    )
    add_set_argument(parser, "change a config key, as in ppo.gamma=0.99")


def add_set_argument(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=meaning)


def config_flags(arguments: Namespace, *names: str) -> dict[str, Any]:
    """Those of the flags `names` that were given. Each is a config key."""
    from twelve.support.configuration import assigned_keys

    flags = given(arguments, *names)
    for name in flags.keys() & assigned_keys(arguments.set):
        raise TwelveError(f"give --{name} or --set {name}=N, not both")
    return flags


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
