"""Narrate a saved game, or write it as a web page."""

import sys
from argparse import ArgumentParser, Namespace

from twelve.commands.common import path
from twelve.support.errors import TwelveError

EXAMPLE = "twelve replay game.json --html game.html --review champion"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=path)
    parser.add_argument(
        "--viewer", default="all", metavar="SEAT", help="show only what player_N saw; default: all"
    )
    parser.add_argument("--html", metavar="OUT", type=path, help="write one self-contained page")
    parser.add_argument("--review", metavar="AGENT", help="list the mistakes that it finds")
    parser.add_argument(
        "--agent",
        action="append",
        default=[],
        metavar="AGENT",
        help="an agent that played, for figures that the replay does not hold",
    )


def run(arguments: Namespace) -> None:
    from twelve.evaluation.replays import Replay

    if not arguments.html:
        if arguments.review is not None or arguments.agent:
            raise TwelveError("--review and --agent need --html")
        print("\n".join(Replay.load(arguments.file).narrate(arguments.viewer)))
        return
    if arguments.html.exists():  # a review may take long
        raise TwelveError(f"{arguments.html} already exists; choose another name")
    page = Replay.load(arguments.file).page(arguments.viewer, arguments.review, arguments.agent)
    page.save(arguments.html)
    for note in page.notes:
        print(f"twelve: {note}", file=sys.stderr)
