"""The file in which a person's game is saved."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from twelve.support.errors import TwelveError
from twelve.support.folders import InUse, lock


class _Exists(TwelveError):
    """The file holds a game already, or something else."""


@contextmanager
def _held(path: Path) -> Iterator[Path]:
    """The lock is a file beside the game's, which is replaced at every save."""
    real = path.resolve()
    lock_file = real.with_name(f".{real.name}.lock")
    with lock(path, lock_file):
        try:
            yield path
        finally:
            with suppress(OSError):  # Windows removes it as the lock is released
                lock_file.unlink()


@contextmanager
def _new_file(path: Path) -> Iterator[Path]:
    with ExitStack() as stack:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(_held(path))
        if path.exists():  # perhaps only since the first look
            raise _Exists(f"{path} already exists; use --resume, or another name")
        yield path


@contextmanager
def _numbered_file(folder: Path, game: str) -> Iterator[Path]:
    with ExitStack() as stack:
        for number in count(1):
            with suppress(InUse, _Exists):
                path = stack.enter_context(_new_file(folder / f"{game}-{number}.json"))
                break
        yield path
