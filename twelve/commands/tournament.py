"""Play each agent in a field of each other. Run it again to resume, or to print the tables."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path

from twelve.commands.common import add_set_argument, path, whole
from twelve.support.errors import whole_number

EXAMPLE = "twelve tournament tournament-labors --out results/baselines"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("config", metavar="CONFIG", help="a YAML file or a shipped config's name")
    parser.add_argument("--out", type=path, metavar="DIR", help="default: results/CONFIG")
    parser.add_argument("--workers", type=whole, metavar="N", help="default: one for each core")
    parser.add_argument(
        "--ray", metavar="ADDRESS", help="play on a Ray cluster; `local` starts one"
    )
    add_set_argument(parser, "change a config key, as in games=100")


def run(arguments: Namespace) -> None:
    from twelve.evaluation.tournament import run_tournament
    from twelve.support.workers import MAX_WORKERS

    if arguments.workers is not None:
        whole_number("--workers", arguments.workers, 1, MAX_WORKERS)
    folder = arguments.out or Path("results", Path(arguments.config).stem)
    with redirect_stdout(sys.stderr):  # what Ray or an agent prints is no result
        standings = run_tournament(
            arguments.config, folder, arguments.workers, arguments.ray, changes=arguments.set
        )
    print(standings)
    print(f"results folder: {folder}", file=sys.stderr)
