"""Print a saved game in words, or write it as a web page."""

import sys
from argparse import ArgumentParser, Namespace

from twelve.commands import common
from twelve.support.errors import TwelveError

EXAMPLE = "twelve replay game.json --html game.html --review champion"


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "file",
        metavar="FILE",
        type=common.parse_path,
        help="a game that `twelve play` or `twelve evaluate --record` saved",
    )
    parser.add_argument(
        "--viewer",
        default="all",
        metavar="SEAT",
        help="show only what one player saw, as in player_0 (default: all, with every secret)",
    )
    parser.add_argument(
        "--html",
        metavar="OUT",
        type=common.parse_path,
        help="write the game to this new file, as a self-contained web page (default: print it)",
    )
    parser.add_argument(
        "--review",
        metavar="AGENT",
        help="with --html, let this agent go over the moves and list the mistakes that it finds",
    )
    parser.add_argument(
        "--agent",
        action="append",
        default=[],
        metavar="AGENT",
        help="with --html, load this agent, which played in the game, to show its probabilities "
        "and values if the file lacks them; repeat the flag for several",
    )


def run(arguments: Namespace) -> None:
    """Print the game, or write its page."""
    from twelve.evaluation.replays import Replay

    if not arguments.html:
        if arguments.review is not None or arguments.agent:
            raise TwelveError("--review and --agent need --html")
        replay = Replay.load(arguments.file)
        print("\n".join([*replay.narrate(arguments.viewer), *replay.why_it_stops()]))
        return
    if arguments.html.exists():  # Saving checks this too, but only after a slow review.
        raise TwelveError(f"{arguments.html} already exists; choose another name")
    page = Replay.load(arguments.file).page(arguments.viewer, arguments.review, arguments.agent)
    page.save(arguments.html)
    for note in page.notes:
        print(f"twelve: {note}", file=sys.stderr)
