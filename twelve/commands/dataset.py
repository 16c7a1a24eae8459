"""Write every decision of many games as Parquet. Run it again to resume."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout

from twelve.commands.common import add_lineup_arguments, add_set_argument, path, whole
from twelve.commands.game_options import game_options

EXAMPLE = "twelve dataset brothers champion greedy --games 10000 --out data/champion"


def add_arguments(parser: ArgumentParser) -> None:
    add_lineup_arguments(parser)
    parser.add_argument("--out", type=path, metavar="DIR", required=True)
    parser.add_argument("--workers", type=whole, metavar="N", help="default: one for each core")
    add_set_argument(parser, "a game option, as in max_turns=200")


def run(arguments: Namespace) -> None:
    from twelve.envs.options import Setup
    from twelve.evaluation.datasets import write_dataset
    from twelve.support.machine import core_count

    setup = Setup(arguments.game, **game_options(arguments))
    with redirect_stdout(sys.stderr):  # what an agent prints is no result
        dataset = write_dataset(
            arguments.game,
            arguments.agent,
            *arguments.opponents,
            folder=arguments.out,
            games=arguments.games,
            seed=arguments.seed,
            workers=core_count() if arguments.workers is None else arguments.workers,
            show_progress=True,
            **setup.options,
        )
    print(setup)
    print(f"{dataset.rows:,} decisions of {dataset.games:,} games in {dataset.decisions}")
    print(f"their hidden truth in {dataset.hidden}")
