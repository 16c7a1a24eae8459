"""The flags that several commands share, and the printing of their results."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from twelve.support.errors import TwelveError
from twelve.support.files import user_path
from twelve.support.machine import core_count
from twelve.support.values import as_option, as_whole

GAME_HELP = "the game: labors or brothers"
AGENT_FORMS = (
    "a built-in name such as greedy or champion, a training run's folder, module:attribute for "
    "your own code, sb3:FILE.zip or chat:MODEL"
)

# Types of arguments


def parse_whole(text: str) -> int:
    """Read a whole number, which may be written as `1e6` or `1_000_000`."""
    try:
        return as_whole(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a whole number") from None


def parse_path(text: str) -> Path:
    """Read a path and expand its `~`, which a shell leaves as it is in `--out=~/run`."""
    if not text:
        raise ArgumentTypeError("the path is empty")
    return user_path(text)


# Declaring flags


def add_players_argument(parser: ArgumentParser) -> None:
    """Add `--players`."""
    parser.add_argument(
        "--players",
        type=parse_whole,
        metavar="N",
        help="the number of players (default: 2 in labors, 4 in brothers)",
    )


def add_match_arguments(parser: ArgumentParser, agent_help: str, games_help: str) -> None:
    """Add the arguments that say who plays which games: GAME, AGENT, OPPONENT and their flags."""
    parser.add_argument("game", metavar="GAME", help=GAME_HELP)
    parser.add_argument("agent", metavar="AGENT", help=agent_help)
    parser.add_argument(
        "opponents",
        metavar="OPPONENT",
        nargs="+",
        help="the agents in the other seats, in order; they repeat until all seats are filled",
    )
    add_players_argument(parser)
    parser.add_argument("--games", type=parse_whole, metavar="N", help=games_help)
    parser.add_argument(
        "--seed",
        type=parse_whole,
        default=0,
        metavar="N",
        help="the seed for the shuffles, the dice and the agents' random choices (default: 0)",
    )
    add_set_argument(parser, "change one of the game's options, as in max_turns=200")


def add_training_arguments(parser: ArgumentParser) -> None:
    """Add the flags of a command that trains: `--out`, `--steps`, `--seed`, `--resume`, `--set`."""
    parser.add_argument(
        "--out",
        type=parse_path,
        metavar="DIR",
        help="the folder for the policy, checkpoints and metrics (default: a new one under runs/)",
    )
    parser.add_argument(
        "--steps",
        type=parse_whole,
        metavar="N",
        help="how many of the learner's decisions to train on, as in 5e6 (default: the config's)",
    )
    parser.add_argument(
        "--seed", type=parse_whole, metavar="N", help="the training seed (default: the config's)"
    )
    parser.add_argument(
        "--resume",
        action="store_true",
        help="continue a run from its last checkpoint, or extend it with more --steps; without "
        "--out, take the latest run under runs/ with this config",
    )
    add_set_argument(parser, "change a key of the config, as in ppo.gamma=0.99")


def add_set_argument(parser: ArgumentParser, purpose: str) -> None:
    """Add `--set KEY=VALUE`, whose help text starts with `purpose`."""
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"{purpose}; repeat the flag to change several",
    )


def add_label_argument(parser: ArgumentParser, labelled_agents: str) -> None:
    """Add `--label`, whose help text ends with `labelled_agents`."""
    parser.add_argument(
        "--label",
        action="append",
        default=[],
        metavar="TEXT",
        help=f"what the results call an agent; give the flag once for {labelled_agents} (default: "
        "the agent's name)",
    )


def add_execution_arguments(
    parser: ArgumentParser,
    has_ray: bool = True,
    workers_help: str = "the number of processes that play games (default: one for each core)",
) -> None:
    """Add `--workers`, `--ray`, `--same-agents` and `--json`, none of which changes a result."""
    parser.add_argument("--workers", type=parse_whole, metavar="N", help=workers_help)
    if has_ray:
        parser.add_argument(
            "--ray",
            metavar="ADDRESS",
            help="run on the Ray cluster at this address, or give `local` to start one on this "
            "machine (default: no Ray)",
        )
    add_same_agents_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the results as JSON, not text")


def add_same_agents_argument(parser: ArgumentParser) -> None:
    """Add `--same-agents`."""
    parser.add_argument(
        "--same-agents",
        action="store_true",
        help="go on from saved work even if an agent now plays differently, or its chat server "
        "has another address (default: stop with an error)",
    )


# Reading flags


def given_flags(arguments: Namespace, *names: str) -> dict[str, Any]:
    """Return the values of those of the named flags that the user gave."""
    flags = {name: getattr(arguments, name) for name in names}
    return {name: value for name, value in flags.items() if value is not None}


def labelled(agents: Sequence[str], labels: Sequence[str]) -> list[Any]:
    """Return each agent as a dict from its `--label` to its name, or as it is without labels."""
    if not labels:
        return list(agents)
    if len(labels) != len(agents):
        raise TwelveError(
            f"give --label once for each of {', '.join(agents)}; it was given {len(labels)} times"
        )
    return [{label: agent} for label, agent in zip(labels, agents, strict=True)]


def config_flags(arguments: Namespace, *names: str) -> dict[str, Any]:
    """Return `given_flags` that are also config keys, and refuse any that `--set` changes too."""
    from twelve.support.configuration import assigned_keys

    flags = given_flags(arguments, *names)
    set_keys = assigned_keys(arguments.set)
    for name in flags:
        if name in set_keys:
            raise TwelveError(f"give --{name} or --set {name}=N, not both")
    return flags


def game_options(arguments: Namespace) -> dict[str, Any]:
    """Return the game's options from `--players` and `--set`, parsed as in a config file."""
    from twelve.support.configuration import override

    options = config_flags(arguments, "players")
    override(options, arguments.set)
    return dict(as_option(options))


def execution_options(arguments: Namespace) -> dict[str, Any]:
    """Return `--workers`, `--ray` and `--same-agents` as keyword arguments, plus `show_progress`.

    Unlike the Python functions, a command uses every core by default.
    """
    options = {
        "workers": arguments.workers,
        "same_agents": arguments.same_agents,
        "show_progress": True,
    }
    ray = getattr(arguments, "ray", None)  # Not every command has this flag.
    if ray is not None:
        options["ray"] = ray
    elif arguments.workers is None:
        options["workers"] = core_count()
    return options


# Printing results


class Output(NamedTuple):
    """A command's results in both forms. `--json` chooses which is printed."""

    json: Any
    text: str


def print_output(arguments: Namespace, compute: Callable[[Namespace], Output]) -> None:
    """Call `compute(arguments)`, and print its output as JSON or as text.

    Anything that is printed meanwhile, as by an agent or by Ray, goes to standard error, so that
    standard output has only the results.
    """
    with redirect_stdout(sys.stderr):
        output = compute(arguments)
    print(json.dumps(output.json, indent=2) if arguments.json else output.text)
