"""Ctrl-C ends the `twelve` command with one line, whenever it comes. Other programs keep theirs."""

import importlib
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import NoReturn

INTERRUPTED, INTERRUPTED_STATUS = "\ntwelve: interrupted", 130


def exit_on_interrupt_if_command() -> None:
    """The package's imports run before any of the command's code, so they must call this first."""
    program = Path(sys.argv[0]).stem if sys.argv else ""
    if program == "-m":  # `python -m` has not yet put the module's path there
        program = sys.orig_argv[-len(sys.argv)].removeprefix("-m")
    if program == "twelve" and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _exit)


def _exit(number: int = signal.SIGINT, frame: FrameType | None = None) -> NoReturn:
    os.write(2, f"{INTERRUPTED}\n".encode())
    os._exit(INTERRUPTED_STATUS)


def _unwind(number: int, frame: FrameType | None) -> NoReturn:
    """An import that is broken into may swallow the interrupt, turn it into an error or abort.

    Whatever the command stores is safe from a kill, so there it just ends. Only the stack tells
    that an import is under way, and test_interrupts.py fails if it ceases to.
    """
    importer = importlib.__import__.__code__.co_filename
    if any(each.f_code.co_filename == importer for each, _ in traceback.walk_stack(frame)):
        _exit()
    raise KeyboardInterrupt


@contextmanager
def interrupts_raised() -> Iterator[None]:
    """While the command works, Ctrl-C raises as usual, so that workers are stopped."""
    if signal.getsignal(signal.SIGINT) is not _exit:
        yield
        return
    report = sys.unraisablehook
    # Python cannot raise from a destructor or from a callback, such as the compiler's.
    sys.unraisablehook = lambda lost: (
        _exit() if lost.exc_type is KeyboardInterrupt else report(lost)
    )
    signal.signal(signal.SIGINT, _unwind)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, _exit)
