"""Leaving the user's process as it was, whatever the libraries that we call do to it."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def process_kept() -> Iterator[None]:
    """Restore what torch, joblib and Ray change as they are imported or started."""
    variables, path, hook = dict(os.environ), list(sys.path), sys.excepthook
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        for name in os.environ.keys() - variables.keys():
            del os.environ[name]
        os.environ.update(variables.items() - os.environ.items())
        sys.path[:], sys.excepthook = path, hook
        if on_terminate not in (None, signal.getsignal(signal.SIGTERM)):
            signal.signal(signal.SIGTERM, on_terminate)
