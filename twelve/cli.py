"""The `twelve` command. Results go to standard output, and progress to standard error."""

import argparse
import errno
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import twelve
from twelve.commands import benchmark, dataset, evaluate, exploit, play, replay, tournament, train
from twelve.support.interrupts import INTERRUPTED, INTERRUPTED_STATUS, interrupts_raised
from twelve.support.user_code import working_folder_importable

_COMMANDS = (train, evaluate, benchmark, tournament, exploit, dataset, play, replay)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(
        prog="twelve",
        description="Train, evaluate and play Twelve Labors and Twelve Brothers.",
        epilog="example: twelve train labors",
    )
    parser.add_argument("--version", action="version", version=twelve.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in _COMMANDS:
        command = commands.add_parser(
            module.__name__.rpartition(".")[2],
            help=module.__doc__,
            description=module.__doc__,
            epilog=f"example: {module.EXAMPLE}",
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    parsed = parser.parse_args(arguments)
    try:
        with interrupts_raised(), working_folder_importable():
            parsed.run(parsed)
            sys.stdout.flush()
    except BrokenPipeError:  # as in `twelve replay game.json | head`
        _discard_output()
    except (twelve.TwelveError, OSError, MemoryError) as error:
        print(f"twelve: error: {' '.join(_cause(error).splitlines())}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:  # the results go to a full disk
            _discard_output()
        return 2
    except KeyboardInterrupt:
        print(INTERRUPTED, file=sys.stderr)
        return INTERRUPTED_STATUS
    return 0


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"out of memory: {error}".removesuffix(": ")
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return (
            f"cannot write {error.filename or 'the output'}: {error.strerror}; "
            "what was saved is kept, so make room and resume"
        )
    return str(error)


def _discard_output() -> None:
    """Python would try to write it again as it exits, and print a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
