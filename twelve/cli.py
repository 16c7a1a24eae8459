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
_ERROR_STATUS = 2  # argparse uses the same for a bad flag.


class _Parser(argparse.ArgumentParser):
    """Reports a bad flag in one line, without argparse's usage text."""

    def error(self, message: str) -> NoReturn:
        self.exit(_ERROR_STATUS, f"{self.prog}: error: {message} (see --help)\n")


def _make_parser() -> argparse.ArgumentParser:
    """Return a parser with a subcommand for each module in `_COMMANDS`."""
    parser = _Parser(
        prog="twelve",
        description="Train, evaluate and play Twelve Labors and Twelve Brothers. "
        "`twelve COMMAND --help` describes each command.",
        epilog="example: twelve train labors",
    )
    parser.add_argument("--version", action="version", version=twelve.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in _COMMANDS:
        description = module.__doc__ or ""
        command = commands.add_parser(
            module.__name__.rpartition(".")[2],
            help=description.partition("\n")[0],
            description=description,
            epilog=f"example: {module.EXAMPLE}",
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command. An error that the user can fix is printed as one line.

    Args:
        arguments: The words after `twelve`, by default those of `sys.argv`.

    Returns:
        The exit status: 0 for success, 2 after an error, and 130 after Ctrl-C.
    """
    parsed = _make_parser().parse_args(arguments)
    try:
        with interrupts_raised(), working_folder_importable():
            parsed.run(parsed)
            sys.stdout.flush()
    except BrokenPipeError:  # The reader has stopped, as in `twelve replay game.json | head`.
        _discard_output()
    except (twelve.TwelveError, OSError, MemoryError) as error:
        message = " ".join(_error_message(error).splitlines())
        print(f"twelve: error: {message}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:  # Standard output may be a file on a full disk.
            _discard_output()
        return _ERROR_STATUS
    except KeyboardInterrupt:
        print(INTERRUPTED, file=sys.stderr)
        return INTERRUPTED_STATUS
    return 0


def _error_message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"out of memory: {error}".removesuffix(": ")
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return (
            f"cannot write {error.filename or 'the output'}: {error.strerror}; "
            "what was saved is kept, so make room and resume"
        )
    return str(error)


def _discard_output() -> None:
    """Drop unwritten output, which Python would retry at exit and fail on with a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
