"""Play a game yourself against any agents, in the terminal or in a browser.

Every move is saved at once, so you can stop at any time and go on later with --resume.
"""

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

from twelve.commands import common
from twelve.support.errors import TwelveError

if TYPE_CHECKING:
    from twelve.play.human_game import HumanGame

EXAMPLE = "twelve play brothers --web --players 3 --against champion greedy"
_DEFAULT_OPPONENT = "greedy"
_DEFAULT_ADVISER = "champion"
_RECAP_LINES = 10  # A resumed game starts by repeating at least this many lines of its log.


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "game", metavar="GAME", nargs="?", help=f"{common.GAME_HELP}; --resume needs none"
    )
    common.add_players_argument(parser)
    parser.add_argument(
        "--against",
        nargs="+",
        metavar="AGENT",
        help="your opponents, in the order of play after you, repeated until all seats are "
        f"filled; each is {common.AGENT_FORMS} (default: {_DEFAULT_OPPONENT})",
    )
    parser.add_argument(
        "--seat",
        type=common.parse_whole,
        metavar="N",
        help="your seat, counted from 0 (default: 0, which moves first)",
    )
    parser.add_argument(
        "--seed",
        type=common.parse_whole,
        metavar="N",
        help="the seed for the shuffle and the dice (default: a random one)",
    )
    parser.add_argument(
        "--hints",
        metavar="AGENT",
        help="the agent that gives you hints, and reviews the game afterwards (default: "
        f"{_DEFAULT_ADVISER})",
    )
    common.add_set_argument(parser, "change one of the game's options, as in hand_limit=6")
    files = parser.add_mutually_exclusive_group()
    files.add_argument(
        "--save",
        type=common.parse_path,
        metavar="FILE",
        help="the new file to save the game in (default: GAME-N.json, with the first free N)",
    )
    files.add_argument(
        "--resume",
        type=common.parse_path,
        metavar="FILE",
        help="go on with the game that is saved in this file",
    )
    common.add_same_agents_argument(parser)
    parser.add_argument(
        "--web", action="store_true", help="play in a browser (default: in the terminal)"
    )
    parser.add_argument(
        "--no-browser",
        action="store_true",
        help="with --web, print the page's address without opening it",
    )
    parser.add_argument(
        "--port",
        type=common.parse_whole,
        metavar="N",
        help="with --web, the port to serve the page on (default: any free one)",
    )


def run(arguments: Namespace) -> None:
    """Play until the game ends or the person stops, and print the command to use next."""
    if arguments.web:
        _play_in_browser(arguments)
    elif arguments.no_browser or arguments.port is not None:
        raise TwelveError("--no-browser and --port need --web")
    else:
        with _opened_game(arguments) as game:
            try:
                _play_in_terminal(game)
            except (KeyboardInterrupt, EOFError):
                print()
            finally:
                _say_goodbye(game, arguments)


# Starting or resuming


def _opened_game(arguments: Namespace) -> "AbstractContextManager[HumanGame]":
    """Return a context manager that starts or resumes the game, and holds the lock on its file."""
    from twelve.envs.options import Setup
    from twelve.play import human_game

    options = common.game_options(arguments)
    for name in ("reward", "on_illegal"):
        if name in options:
            raise TwelveError(f"{name} has no bearing on a person's game")
    adviser = _DEFAULT_ADVISER if arguments.hints is None else arguments.hints
    if arguments.resume:
        _check_resumable(arguments, options)
        return human_game.resumed(
            arguments.resume, arguments.against or (), adviser, arguments.same_agents
        )
    if arguments.game is None:
        raise TwelveError("name a GAME, labors or brothers, or a saved one with --resume")
    return human_game.started(
        Setup(arguments.game, **options),
        arguments.against or [_DEFAULT_OPPONENT],
        adviser,
        arguments.seat or 0,
        arguments.seed,
        arguments.save,
    )


def _check_resumable(arguments: Namespace, options: dict[str, Any]) -> None:
    """Refuse flags that contradict the saved game. Flags that agree with it are allowed."""
    from twelve.envs.options import Setup
    from twelve.evaluation.replays import Replay
    from twelve.page.players import HUMAN

    replay = Replay.load(arguments.resume)
    game = arguments.game or replay.setup.game.name
    if replay.setup.game.name != game or replay.agents.count(HUMAN) != 1:
        raise TwelveError(f"{arguments.resume} is not a game of {game} saved by twelve play")
    seat = replay.agents.index(HUMAN)
    # The file has `sees` by seat, whereas the flag starts with the person.
    saved_options = replay.setup.rotated(-seat).rule_options
    requested_options = Setup(game, **(saved_options | options)).rule_options
    if (
        requested_options != saved_options
        or arguments.seat not in (None, seat)
        or arguments.seed not in (None, replay.start)
    ):
        raise TwelveError("a resumed game keeps its --players, --seat, --seed and options")


# Playing


def _play_in_browser(arguments: Namespace) -> None:
    from twelve.play import server
    from twelve.play.session import PlaySession

    # The port is opened first, so that no game file is left behind if the port is in use.
    with server.listening(arguments.port or 0) as socket, _opened_game(arguments) as game:
        served = PlaySession(game, partial(_resume_command, arguments))
        try:
            with server.serving(served, socket) as address:
                print(f"Play at {address}")
                print(f"Every move is saved in {game.path}. Ctrl-C stops the server.", flush=True)
                if not arguments.no_browser:
                    # This runs in a thread, since a text browser blocks until it is closed.
                    threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
                served.wait_for_failure()
        except KeyboardInterrupt:
            print()
        finally:
            _say_goodbye(served.game, arguments)  # The page may have started another game.


def _play_in_terminal(game: "HumanGame") -> None:
    """Play to the end, printing only at the person's own decisions.

    An opponent is asked only when it has a choice, which can depend on its hidden cards. If moves
    were printed as they came, a pause would show that it had been asked, and so hint at its cards.
    """
    from twelve.page.endings import ending_of, laid_open

    env = game.env
    person = game.person  # This is the seat's name, such as "player_0".
    introductions = []
    for seat, name in zip(env.possible_agents, game.names, strict=True):
        introductions.append(f"{seat} is {'you' if seat == person else name}.")
    print(" ".join(introductions))

    recap_start = max(len(env.log(person)) - _RECAP_LINES, 0)
    next_line = min(game.lines_seen, recap_start)
    while not env.is_over:
        print("", *env.log(person)[next_line:], "", env.scene(person).table(), sep="\n")
        game.move(_ask_for_action(game))
        next_line = game.lines_seen

    revealed = laid_open(env, env.seat_of(person))
    ending = ending_of(env, revealed.tabletop(), is_played=True)
    print("", *env.log(person)[next_line:], "", revealed.table(), "", sep="\n")
    print(f"{ending.headline} {ending.reason}".strip())


def _ask_for_action(game: "HumanGame") -> int:
    """Print a menu of the legal actions, and return the chosen one. Quitting raises `EOFError`."""
    from twelve.agents.review.win_chance import untrained_options_notice
    from twelve.envs.render.briefing import rules_in_words

    tabletop = game.env.scene(game.person).tabletop()
    action_by_number = {}
    menu_lines = {}
    for number, (name, action) in enumerate(game.choices().items(), 1):
        action_by_number[str(number)] = action
        menu_lines[action] = f"{number}. {tabletop.choice(name)}"
    print("", tabletop.question(), *menu_lines.values(), sep="\n")

    prompt = f"Your choice (1-{len(menu_lines)}, h for a hint, r for the rules, q to quit): "
    while True:
        answer = input(prompt).strip().rstrip(".").lower()
        if answer in action_by_number:
            return action_by_number[answer]
        if answer in ("q", "quit"):
            raise EOFError
        if answer in ("h", "hint", "?"):
            hint = game.hint()
            print(f"{game.adviser.name} would choose {menu_lines[hint.action]}")
            if hint.chance_after is not None:
                notice = untrained_options_notice(game.env.setup) or ""
                print(f"Your chance of winning is then {hint.chance_after:.0%}. {notice}".rstrip())
        elif answer in ("r", "rules"):
            print(rules_in_words(game.env.setup))
        else:
            print(f"{answer!r} is not one of the choices.")


# Saying what to do next


def _say_goodbye(game: "HumanGame", arguments: Namespace) -> None:
    if game.env.is_over:
        print(f"Review it with: {_review_command(arguments, game)}")
    else:
        print(f"Go on with: {_resume_command(arguments, game)}")
    print(f"The game is saved in {game.path}")


def _resume_command(arguments: Namespace, game: "HumanGame") -> str:
    """Return the command that resumes the game, with each flag that its file does not store."""
    words = ["play", "--resume", _path_argument(game.path)]
    if arguments.web:
        words.append("--web")
    if arguments.no_browser:
        words.append("--no-browser")
    if arguments.same_agents:
        words.append("--same-agents")
    if arguments.port is not None:
        words += ["--port", str(arguments.port)]
    if arguments.hints is not None:
        words += ["--hints", arguments.hints]
    if arguments.against is not None:
        words += ["--against", *arguments.against]
    return _command_line(words)


def _review_command(arguments: Namespace, game: "HumanGame") -> str:
    file = _path_argument(game.path)
    page = _path_argument(game.path.with_suffix(".html"))
    reviewer = arguments.hints or _DEFAULT_ADVISER
    return _command_line(["replay", file, "--html", page, "--review", reviewer])


def _path_argument(file: Path) -> str:
    """Spell a path so that it is not read as a flag or as a home folder."""
    return f"./{file}" if str(file).startswith(("-", "~")) else str(file)


def _command_line(words: list[str]) -> str:
    """Return `twelve` and its arguments, quoted for this system's shell."""
    quoted = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    return f"twelve {quoted}"
