"""Logs the answers of chat servers in a file, so that a resumed command pays for none twice.

The file has one JSON object on each line. The first names the format. Each later one is an answer,
with a digest of its request under the key `request`.
"""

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
        with self._locked():
            if self._answers is None:
                self._answers = self._read()
            return self._answers.get(request)

    def add(self, request: str, answer: dict[str, Any]) -> None:
        """Log the answer to a request that `get` did not find."""
        with self._locked():
            assert self._answers is not None
            self._answers[request] = answer
            self._append({"request": request, **answer})

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Hold the lock, and raise any failure as `Unanswered`, so that the agent is not blamed."""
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
        valid_bytes = 0
        with self.file.open("a+b") as file:
            file.seek(0)
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):  # The process was killed while it wrote this line.
                    file.truncate(valid_bytes)
                    break
                is_header = number == 1
                try:
                    entry = json.loads(line)
                    if not is_header:
                        answers[entry.pop("request")] = entry
                except (ValueError, KeyError, TypeError, AttributeError):
                    raise TwelveError(
                        f"line {number} of {self.file} is damaged; delete that line and repeat "
                        "the command"
                    ) from None
                if is_header:
                    check_format(entry, FORMAT, FORMAT_VERSION, self.file)
                valid_bytes += len(line)
        if not valid_bytes:
            self._append({"format": FORMAT, "version": FORMAT_VERSION})
        return answers


# The log of the innermost `answers_logged` block in this thread.
_thread_log: ContextVar[AnswerLog | None] = ContextVar("answer_log")
# The logs of the open blocks in all threads, oldest first.
_open_logs: dict[object, AnswerLog | None] = {}


def current_log() -> AnswerLog | None:
    """Return the log for this thread's requests, if there is one.

    A thread that a user's agent starts is in no `answers_logged` block of its own, so it uses the
    log of the newest block that is open in any thread.
    """
    newest = next(reversed(_open_logs.copy().values()), None)
    return _thread_log.get(newest)


@contextmanager
def answers_logged(file: Path | None) -> Iterator[None]:
    """Log the answers of remote agents in `file` during this block.

    With None, the log of an enclosing block in this thread stays in use.
    """
    log = _thread_log.get(None) if file is None else AnswerLog(file)
    token = _thread_log.set(log)
    block = object()
    _open_logs[block] = log
    try:
        yield
    finally:
        del _open_logs[block]
        _thread_log.reset(token)
