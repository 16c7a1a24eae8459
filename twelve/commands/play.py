"""Play against any agents, in the terminal or in a browser. Every move is saved at once."""

import os
import shlex
import subprocess
import threading
import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from twelve.commands.common import (
    add_same_agents_argument,
    add_set_argument,
    game_options,
    given,
    path,
    whole,
)
from twelve.support.errors import TwelveError

if TYPE_CHECKING:
    from twelve.play.human_game import HumanGame

EXAMPLE = "twelve play brothers --web --players 3 --against champion greedy"
_USUAL_ADVISER = "champion"
_RECAP_LINES = 10  # at least, when a game is resumed


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "game", metavar="GAME", nargs="?", help="labors or brothers; --resume needs none"
    )
    parser.add_argument("--players", type=whole, help="default: 2 in labors, 4 in brothers")
    parser.add_argument("--against", nargs="+", metavar="AGENT", help="default: greedy")
    parser.add_argument("--seat", type=whole, metavar="N", help="default: 0, who starts")
    parser.add_argument("--seed", type=whole, metavar="N")
    parser.add_argument(
        "--hints", metavar="AGENT", help=f"it also reviews; default: {_USUAL_ADVISER}"
    )
    add_set_argument(parser, "a game option, as in hand_limit=6")
    files = parser.add_mutually_exclusive_group()
    files.add_argument("--save", type=path, metavar="FILE", help="default: GAME-N.json")
    files.add_argument("--resume", type=path, metavar="FILE", help="go on with a saved game")
    add_same_agents_argument(parser)
    parser.add_argument("--web", action="store_true", help="play in a browser")
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")
    parser.add_argument("--port", type=whole, metavar="N", help="default: any free one")


def run(arguments: Namespace) -> None:
    if arguments.web:
        _play_in_browser(arguments)
    elif arguments.no_browser or arguments.port is not None:
        raise TwelveError("--no-browser and --port need --web")
    else:
        with _opened(arguments) as game:
            try:
                _play_in_terminal(game)
            except (KeyboardInterrupt, EOFError):
                print()
            finally:
                _say_goodbye(game, arguments)


def _opened(arguments: Namespace) -> "AbstractContextManager[HumanGame]":
    from twelve.envs.options import Setup
    from twelve.play import human_game

    options = game_options(arguments)
    for name in options.keys() & {"reward", "on_illegal"}:
        raise TwelveError(f"{name} has no bearing on a person's game")
    adviser = _USUAL_ADVISER if arguments.hints is None else arguments.hints
    if arguments.resume:
        _check_resumable(arguments, options)
        return human_game.resumed(
            arguments.resume, arguments.against or (), adviser, arguments.same_agents
        )
    if arguments.game is None:
        raise TwelveError("name a GAME, labors or brothers, or a saved one with --resume")
    return human_game.started(
        Setup(arguments.game, **options),
        arguments.against or ["greedy"],
        adviser,
        arguments.seat or 0,
        arguments.seed,
        arguments.save,
    )


def _check_resumable(arguments: Namespace, options: dict[str, Any]) -> None:
    """The command that began a game may be repeated with --resume, but not changed."""
    from twelve.envs.options import Setup
    from twelve.evaluation.replays import Replay
    from twelve.page.players import HUMAN

    replay = Replay.load(arguments.resume)
    game = arguments.game or replay.setup.game.name
    if replay.setup.game.name != game or replay.agents.count(HUMAN) != 1:
        raise TwelveError(f"{arguments.resume} is not a game of {game} saved by twelve play")
    rules = replay.setup.rule_options
    if (
        Setup(game, **rules | options).rule_options != rules
        or arguments.seat not in (None, replay.agents.index(HUMAN))
        or arguments.seed not in (None, replay.start)
    ):
        raise TwelveError("a resumed game keeps its --players, --seat, --seed and options")


def _resume_command(arguments: Namespace, game: "HumanGame") -> str:
    """With every flag that the file does not hold."""
    words = ["play", "--resume", _as_argument(game.path)]
    for name in ("web", "no_browser", "same_agents"):
        words += [f"--{name.replace('_', '-')}"] * getattr(arguments, name)
    for name, value in given(arguments, "port", "hints", "against").items():
        words += [f"--{name}", *(value if isinstance(value, list) else [str(value)])]
    return _command_line(words)


def _review_command(arguments: Namespace, game: "HumanGame") -> str:
    file, page = _as_argument(game.path), _as_argument(game.path.with_suffix(".html"))
    reviewer = arguments.hints or _USUAL_ADVISER
    return _command_line(["replay", file, "--html", page, "--review", reviewer])


def _as_argument(file: Path) -> str:
    return f"./{file}" if str(file).startswith(("-", "~")) else str(file)


def _command_line(words: list[str]) -> str:
    return f"twelve {subprocess.list2cmdline(words) if os.name == 'nt' else shlex.join(words)}"


def _say_goodbye(game: "HumanGame", arguments: Namespace) -> None:
    if game.env.is_over:
        print(f"Review it with: {_review_command(arguments, game)}")
    else:
        print(f"Go on with: {_resume_command(arguments, game)}")
    print(f"The game is saved in {game.path}")


def _play_in_browser(arguments: Namespace) -> None:
    from twelve.play import server

    # The port comes first, so that a taken one leaves no file behind.
    with server.listening(arguments.port or 0) as socket, _opened(arguments) as game:
        table = server.Table(game, partial(_resume_command, arguments))
        try:
            with server.serving(table, socket) as address:
                print(f"Play at {address}")
                print(f"Every move is saved in {game.path}. Ctrl-C stops the server.", flush=True)
                if not arguments.no_browser:  # a text browser would not return until it is closed
                    threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
                table.wait_for_failure()
        except KeyboardInterrupt:
            print()
        finally:
            _say_goodbye(table.game, arguments)


def _play_in_terminal(game: "HumanGame") -> None:
    """Nothing is printed between the person's decisions: a pause would show who had a choice."""
    from twelve.page.endings import ending_of, laid_open

    env, person = game.env, game.person
    seats = zip(env.possible_agents, game.names, strict=True)
    print(*(f"{seat} is {'you' if seat == person else name}." for seat, name in seats))
    told = min(game.lines_seen, max(len(env.log(person)) - _RECAP_LINES, 0))
    while not env.is_over:
        print("", *env.log(person)[told:], "", env.scene(person).table(), sep="\n")
        game.move(_ask(game))
        told = game.lines_seen
    scene = laid_open(env, env.seat_of(person))
    ending = ending_of(env, scene.tabletop(), is_played=True)
    print("", *env.log(person)[told:], "", scene.table(), "", sep="\n")
    print(f"{ending.headline} {ending.reason}".strip())


def _ask(game: "HumanGame") -> int:
    from twelve.envs.render.briefing import rules_in_words

    table = game.env.scene(game.person).tabletop()
    choices = {action: table.choice(name) for name, action in game.choices().items()}
    by_number = {str(number): action for number, action in enumerate(choices, 1)}
    lines = {action: f"{number}. {choices[action]}" for number, action in by_number.items()}
    print("", table.question(), *lines.values(), sep="\n")
    while True:
        answer = input(f"Your choice (1-{len(lines)}, h for a hint, r for the rules, q to quit): ")
        answer = answer.strip().rstrip(".").lower()
        if answer in by_number:
            return by_number[answer]
        if answer in ("q", "quit"):
            raise EOFError
        if answer in ("h", "hint", "?"):
            print(f"{game.adviser.name} would choose {lines[game.hint().action]}")
        elif answer in ("r", "rules"):
            print(rules_in_words(game.env.setup))
        else:
            print(f"{answer!r} is not one of the choices.")
