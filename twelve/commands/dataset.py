"""Write every decision of many games as Parquet. Run it again to resume."""

from argparse import ArgumentParser, Namespace
from typing import Any

from twelve.commands import common

EXAMPLE = "twelve dataset brothers champion greedy --games 10000 --out data/champion"


def add_arguments(parser: ArgumentParser) -> None:
    common.add_lineup_arguments(parser)
    parser.add_argument("--out", type=common.path, metavar="DIR", required=True)
    common.add_set_argument(parser, "a game option, as in max_turns=200")
    common.add_work_arguments(parser, has_ray=False)


def run(arguments: Namespace) -> None:
    common.report(arguments, _results)


def _results(arguments: Namespace) -> tuple[Any, str]:
    from twelve.agents.notes import counts_in_words
    from twelve.envs.options import Setup
    from twelve.evaluation.datasets.writing import write_dataset
    from twelve.evaluation.transcripts import counts_in

    setup = Setup(arguments.game, **common.game_options(arguments))
    terms = common.given(arguments, "games", "seed") | common.work(arguments) | setup.options
    agents = arguments.agent, *arguments.opponents
    decisions, hidden, games, rows = write_dataset(
        arguments.game, *agents, folder=arguments.out, **terms
    )
    counts = {"decisions": str(decisions), "hidden": str(hidden), "games": games, "rows": rows}
    text = f"{rows:,} decisions of {games:,} games in {decisions}\ntheir hidden truth in {hidden}"
    noted = counts_in(arguments.out)
    lines = [str(setup), text, *(f"{name}: {counts_in_words(noted[name])}" for name in noted)]
    return setup.description | counts | ({"counts": noted} if noted else {}), "\n".join(lines)
