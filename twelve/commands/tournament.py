"""Play agents against each other. Run it again to resume, add to it, or print the tables."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from twelve.commands import common

EXAMPLE = "twelve tournament tournament-labors --out results/baselines"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("config", metavar="CONFIG", help="a YAML file or a shipped config's name")
    parser.add_argument("--out", type=common.path, metavar="DIR", help="default: results/CONFIG")
    common.add_deal_arguments(parser, "for each lineup")
    common.add_set_argument(parser, "change a config key, as in record=true")
    common.add_work_arguments(parser)


def run(arguments: Namespace) -> None:
    common.report(arguments, _results)


def _results(arguments: Namespace) -> tuple[Any, str]:
    from twelve.evaluation.tournament.running import run_tournament

    folder = arguments.out or Path("results", Path(arguments.config).stem)
    flags = common.config_flags(arguments, "games", "seed")
    changes = [*arguments.set, *(f"{key}={value}" for key, value in flags.items())]
    standings = run_tournament(arguments.config, folder, changes=changes, **common.work(arguments))
    print(f"results folder: {folder}")
    return standings.to_json(), str(standings)
