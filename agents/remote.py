"""Asks remote agents for many decisions at once, within limits that hold for a whole command."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from queue import SimpleQueue
from typing import Self, TypeVar

from twelve.agents.base import Agent, Remote, has_user_code
from twelve.agents.decisions import Decisions
from twelve.support.pickling import contents

_Result = TypeVar("_Result")
_loaded: ContextVar[dict[str, Remote] | None] = ContextVar("loaded", default=None)


def remotes_in(agent: Agent) -> list[Remote]:
    """Return the agent itself if it is remote, or the remote agents that a user's agent holds."""
    parts = (
        contents(agent, lambda part: isinstance(part, Remote)) if has_user_code(agent) else [agent]
    )
    return [part for part in parts if isinstance(part, Remote)]


@contextmanager
def remotes_shared() -> Iterator[None]:
    """Load each remote agent only once in this block, so that its limits hold over all tables."""
    token = _loaded.set({})
    try:
        yield
    finally:
        _loaded.reset(token)


def shared_remote(name: str, load: Callable[[], Remote]) -> Remote:
    """Load a remote agent, unless `remotes_shared` already has one by that name."""
    loaded = _loaded.get()
    if loaded is None:
        return load()
    if name not in loaded:
        loaded[name] = load()
    return loaded[name]


def in_background(function: Callable[[], _Result]) -> Future[_Result]:
    """Call a function in a daemon thread. A pool's threads would delay the exit after Ctrl-C."""
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class Requests:
    """Decisions that remote agents are working on, each with a number that the caller gives it.

    Its length is the number of decisions whose answers have not been collected.
    """

    def __init__(self) -> None:
        self._finished: SimpleQueue[tuple[int, int]] = SimpleQueue()
        self._failures: list[BaseException] = []
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        """After a failure, wait until the answers in flight are logged. Ctrl-C does not wait."""
        if isinstance(error, Exception):
            for _ in range(self._count):
                self._finished.get()

    def send(self, agent: Remote, decisions: Decisions, numbers: Iterable[int]) -> None:
        """Start each decision once a slot is free, so that a failure leaves nothing to cancel."""
        for index, number in enumerate(numbers):
            request = agent.request(decisions, index)
            agent.slots.acquire()
            if self._failures:
                agent.slots.release()
                raise self._failures[0]
            in_background(partial(self._run, agent, request, number))
            self._count += 1

    def _run(self, agent: Remote, request: Callable[[], int], number: int) -> None:
        action = -1
        try:
            action = request()
        except BaseException as error:
            self._failures.append(error)
        finally:
            agent.slots.release()
            self._finished.put((number, action))

    def answers(self, are_all_needed: bool) -> list[tuple[int, int]]:
        """Wait for one answer or for all, and return each `(number, action)` that has come."""
        found: list[tuple[int, int]] = []
        while self._count and (are_all_needed or not found or not self._finished.empty()):
            found.append(self._finished.get())
            self._count -= 1
        if self._failures:
            raise self._failures[0]
        return sorted(found)
