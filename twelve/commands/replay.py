"""Narrate a saved game, or write it as a web page."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from twelve.support.files import write_new

EXAMPLE = "twelve replay game.json --viewer player_1"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument(
        "--viewer", metavar="SEAT", help="show only what player_N saw; default: all"
    )
    parser.add_argument("--html", metavar="OUT", type=Path, help="write one self-contained page")


def run(arguments: Namespace) -> None:
    from twelve.evaluation.replays import Replay

    replay = Replay.load(arguments.file)
    if arguments.html:
        from twelve.evaluation.replay_page import page

        write_new(arguments.html, page(replay, arguments.viewer))
    else:
        print("\n".join(replay.narrate(arguments.viewer or "all")))
