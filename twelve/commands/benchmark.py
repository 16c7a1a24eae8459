"""Score agents on a game's frozen suite, among the reference results. Run it again to resume."""

from argparse import ArgumentParser, Namespace
from typing import Any

from twelve.commands import common

EXAMPLE = "twelve benchmark brothers runs/mine --out results/mine --transfer"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("game", metavar="GAME", help="labors or brothers")
    add("agents", metavar="AGENT", nargs="+", help="an agent, or a folder of seeds")
    add("--out", type=common.path, metavar="DIR", help="store the games, and benchmark.json")
    add("--transfer", action="store_true", help="add other player counts and rules")
    add("--games", type=common.whole, metavar="N", help="fewer against each field, if it is slow")
    add("--seed", type=common.whole, metavar="N", help="other deals than the suite's")
    common.add_work_arguments(parser)


def run(arguments: Namespace) -> None:
    common.report(arguments, _results)


def _results(arguments: Namespace) -> tuple[Any, str]:
    from twelve.evaluation.benchmark.running import run_benchmark

    terms = common.given(arguments, "transfer", "games", "seed") | common.work(arguments)
    found = run_benchmark(arguments.game, *arguments.agents, folder=arguments.out, **terms)
    return found.to_json(), str(found)
