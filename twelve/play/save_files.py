"""Chooses and locks the file that a person's game is saved in, so only one process plays in it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from twelve.support.errors import TwelveError
from twelve.support.folders import InUse, lock


class _FileExists(TwelveError):
    """A new game was to be saved under a name that is taken."""


@contextmanager
def locked_file(path: Path) -> Iterator[Path]:
    """Keep other processes from a game's file until the block ends."""
    # Every save replaces the game's file, so the lock has to be a separate one beside it.
    real_path = path.resolve()
    lock_file = real_path.with_name(f".{real_path.name}.lock")
    with lock(path, lock_file):
        try:
            yield path
        finally:
            # Windows cannot delete an open file. There, releasing the lock deletes it.
            with suppress(OSError):
                lock_file.unlink()


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Lock a path for a new game. Raises `TwelveError` if a file is there already."""
    with ExitStack() as stack:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked_file(path))
        if path.exists():  # Another process may have made it just before we got the lock.
            raise _FileExists(f"{path} already exists; use --resume, or another name")
        yield path


@contextmanager
def next_numbered_file(folder: Path, game: str) -> Iterator[Path]:
    """Lock the first free path of GAME-1.json, GAME-2.json and so on in `folder`."""
    with ExitStack() as stack:
        for number in count(1):
            with suppress(InUse, _FileExists):
                path = stack.enter_context(new_file(folder / f"{game}-{number}.json"))
                break
        yield path
