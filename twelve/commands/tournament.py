"""Play many agents against each other, and print their standings.

The games are stored. Repeat the command to resume, to add agents or games, or to print the
standings again.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from twelve.commands import common

EXAMPLE = "twelve tournament tournament-labors --out results/baselines"


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "config",
        metavar="CONFIG",
        help="a YAML file that names the game and the agents, or tournament-labors or "
        "tournament-brothers, which come with the package",
    )
    parser.add_argument(
        "--out",
        type=common.parse_path,
        metavar="DIR",
        help="the folder in which to store the games (default: results/CONFIG)",
    )
    parser.add_argument(
        "--games",
        type=common.parse_whole,
        metavar="N",
        help="the number of games for each combination of agents (default: the config's, or 2000)",
    )
    parser.add_argument(
        "--seed",
        type=common.parse_whole,
        metavar="N",
        help="the seed for the shuffles, the dice and the agents' random choices (default: the "
        "config's, or 0)",
    )
    common.add_set_argument(parser, "change a key of the config, as in record=true")
    common.add_execution_arguments(parser)


def run(arguments: Namespace) -> None:
    """Play the games that are missing, and print the standings."""
    common.print_output(arguments, _tournament)


def _tournament(arguments: Namespace) -> common.Output:
    from twelve.evaluation.tournament.running import run_tournament

    folder = arguments.out or Path("results", Path(arguments.config).stem)
    flags = common.config_flags(arguments, "games", "seed")
    changes = arguments.set + [f"{key}={value}" for key, value in flags.items()]
    standings = run_tournament(
        arguments.config, folder, changes=changes, **common.execution_options(arguments)
    )
    print(f"results folder: {folder}")
    return common.Output(standings.to_json(), str(standings))
