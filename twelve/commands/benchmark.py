"""Score agents on a game's fixed benchmark, and rank them among the reference results.

The benchmark's opponents and shuffles never change, so scores can be compared between projects.
With --out, repeating the command plays only the games that are missing.
"""

from argparse import ArgumentParser, Namespace

from twelve.commands import common

EXAMPLE = "twelve benchmark brothers runs/mine --out results/mine --transfer"


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("game", metavar="GAME", help=common.GAME_HELP)
    parser.add_argument(
        "agents",
        metavar="AGENT",
        nargs="+",
        help=f"each is {common.AGENT_FORMS}; or a folder from `twelve train --seeds`",
    )
    parser.add_argument(
        "--suite",
        default="v1",
        metavar="NAME",
        help="v1 measures strength; secrets, for Brothers, measures how well an agent reads the "
        "others' Favorites and hides its own (default: v1)",
    )
    common.add_label_argument(parser, "each AGENT, in order")
    parser.add_argument(
        "--out",
        type=common.parse_path,
        metavar="DIR",
        help="a folder in which to store the games and benchmark.json (default: store nothing)",
    )
    parser.add_argument(
        "--transfer",
        action="store_true",
        help="also test the agents with other player counts and rules",
    )
    parser.add_argument(
        "--games",
        type=common.parse_whole,
        metavar="N",
        help="play fewer games against each set of opponents, for a slow agent; the score is then "
        "marked as not standard (default: 2000); the suite secrets has 6000, and from 2000 up it "
        "adds 6000 in which hunters learn to read the agent",
    )
    parser.add_argument(
        "--seed",
        type=common.parse_whole,
        metavar="N",
        help="play other shuffles and dice; the score is then marked as not standard (default: "
        "the benchmark's own seed)",
    )
    common.add_execution_arguments(parser)


def run(arguments: Namespace) -> None:
    """Play the benchmark, and print the scores."""
    common.print_output(arguments, _benchmark)


def _benchmark(arguments: Namespace) -> common.Output:
    from twelve.evaluation.benchmark.running import run_benchmark

    benchmark = run_benchmark(
        arguments.game,
        *common.labelled(arguments.agents, arguments.label),
        suite=arguments.suite,
        folder=arguments.out,
        transfer=arguments.transfer,
        games=arguments.games,
        seed=arguments.seed,
        **common.execution_options(arguments),
    )
    return common.Output(benchmark.to_json(), str(benchmark))
