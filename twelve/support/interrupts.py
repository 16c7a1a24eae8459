"""Makes Ctrl-C end the `twelve` command with one line and no traceback, whenever it comes.

While the command starts up, Ctrl-C exits at once. While it works, Ctrl-C raises `KeyboardInterrupt`
so that it can clean up. A program that only imports the package keeps its own signal handler.
"""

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

INTERRUPTED = "\ntwelve: interrupted"
INTERRUPTED_STATUS = 128 + signal.SIGINT  # This is the shell's convention.
_STDERR = 2


def exit_on_interrupt_if_command() -> None:
    """Make Ctrl-C exit at once, if this process is the `twelve` command.

    `twelve/__init__.py` calls this first, since its slow imports run before the command's code.
    """
    program = Path(sys.argv[0]).stem if sys.argv else ""
    if program == "-m":  # `python -m` has not yet put the module's path in `sys.argv`.
        program = sys.orig_argv[-len(sys.argv)].removeprefix("-m")
    if program == "twelve" and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _exit)


def _exit(signal_number: int = signal.SIGINT, frame: FrameType | None = None) -> NoReturn:
    os.write(_STDERR, f"{INTERRUPTED}\n".encode())
    os._exit(INTERRUPTED_STATUS)


def _raise_or_exit(signal_number: int, frame: FrameType | None) -> NoReturn:
    """Raise `KeyboardInterrupt`, or exit at once if a module is being imported.

    An interrupted import may swallow the exception, turn it into another or abort the process.
    Exiting is safe, since the command's files are written to survive a kill. An import is detected
    by importlib's frames on the stack, and test_interrupts.py fails if that stops working.
    """
    importlib_file = importlib.__import__.__code__.co_filename
    files = (caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame))
    if importlib_file in files:
        _exit()
    raise KeyboardInterrupt


@contextmanager
def interrupts_raised() -> Iterator[None]:
    """Let Ctrl-C raise `KeyboardInterrupt` in this block, so that the command stops its workers."""
    if signal.getsignal(signal.SIGINT) is not _exit:  # This process is not the command.
        yield
        return
    previous_hook = sys.unraisablehook

    def exit_on_lost_interrupt(unraisable: "sys.UnraisableHookArgs") -> None:
        """Called for an exception in a destructor or a C callback, which Python would ignore."""
        if unraisable.exc_type is KeyboardInterrupt:
            _exit()
        previous_hook(unraisable)

    sys.unraisablehook = exit_on_lost_interrupt
    signal.signal(signal.SIGINT, _raise_or_exit)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, _exit)
