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

FORMAT, FORMAT_VERSION = "twelve-answers", 1
ANSWERS_FILE = "answers.jsonl"


class AnswerLog:
    """Answers by their request's digest. Making one touches no file."""

    def __init__(self, file: Path) -> None:
        self.file, self._lock = file, threading.Lock()
        self._answers: dict[str, dict[str, Any]] | None = None

    def get(self, request: str) -> dict[str, Any] | None:
        with self._using():
            if self._answers is None:
                self._answers = self._read()
            return self._answers.get(request)

    def add(self, request: str, answer: dict[str, Any]) -> None:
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
        """It also shows that the file can be written, before anything is paid for."""
        self.file.parent.mkdir(exist_ok=True)
        answers, length = {}, 0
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


_current: ContextVar[AnswerLog | None] = ContextVar("answer_log", default=None)
current_log = _current.get


@contextmanager
def answers_logged(file: Path | None) -> Iterator[None]:
    """Meanwhile, every remote agent that this thread asks uses `file`. None changes nothing."""
    token = _current.set(current_log() if file is None else AnswerLog(file))
    try:
        yield
    finally:
        _current.reset(token)
