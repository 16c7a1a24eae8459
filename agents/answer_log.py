"""A file with a line for each answer that a server gave, so that none is paid for twice."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from twelve.agents.asking import Unanswered
from twelve.support.errors import TwelveError
from twelve.support.files import check_format

FORMAT = "twelve-answers"
FORMAT_VERSION = 1
ANSWERS_FILE = "answers.jsonl"


class AnswerLog:
    """Stores answers by their request's digest. The file is opened at the first `get`."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._lock = threading.Lock()
        self._answers: dict[str, dict[str, Any]] | None = None

    def get(self, request: str) -> dict[str, Any] | None:
        """Return the logged answer to a request, or None."""
        with self._using():
            if self._answers is None:
                self._answers = self._read()
            return self._answers.get(request)

    def add(self, request: str, answer: dict[str, Any]) -> None:
        """Log the answer to a request that `get` did not find."""
        with self._using():
            assert self._answers is not None
            self._answers[request] = answer
            self._append({"request": request, **answer})

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except OSError as error:
            raise Unanswered(f"cannot keep answers in {self.file}: {error.strerror}") from error
        except TwelveError as error:
            raise Unanswered(str(error)) from error

    def _append(self, line: dict[str, Any]) -> None:
        with self.file.open("ab") as file:
            file.write(json.dumps(line).encode() + b"\n")

    def _read(self) -> dict[str, dict[str, Any]]:
        """Read the file. This also checks that it can be written, before anything is paid for."""
        self.file.parent.mkdir(exist_ok=True)
        answers = {}
        length = 0
        with self.file.open("a+b") as file:
            file.seek(0)
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):  # a kill has cut it short
                    file.truncate(length)
                    break
                try:
                    entry = json.loads(line)
                    if length:
                        answers[entry.pop("request")] = entry
                except (ValueError, KeyError, TypeError, AttributeError):
                    raise TwelveError(
                        f"line {number} of {self.file} is damaged; delete that line and repeat "
                        "the command"
                    ) from None
                if not length:
                    check_format(entry, FORMAT, FORMAT_VERSION, self.file)
                length += len(line)
        if not length:
            self._append({"format": FORMAT, "version": FORMAT_VERSION})
        return answers


_own_log: ContextVar[AnswerLog | None] = ContextVar("answer_log")
_open_logs: dict[object, AnswerLog | None] = {}  # of every thread's blocks, oldest first


def current_log() -> AnswerLog | None:
    """Return the log for this thread's requests, if there is one.

    A thread that a user's agent starts inherits no context, so it uses the newest open block.
    """
    newest = next(reversed(_open_logs.copy().values()), None)
    return _own_log.get(newest)


@contextmanager
def answers_logged(file: Path | None) -> Iterator[None]:
    """Log the answers of remote agents in `file` during this block.

    With None, the log of an enclosing block in this thread stays in use.
    """
    log = _own_log.get(None) if file is None else AnswerLog(file)
    token = _own_log.set(log)
    block = object()
    _open_logs[block] = log
    try:
        yield
    finally:
        del _open_logs[block]
        _own_log.reset(token)
