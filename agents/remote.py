"""Asking remote agents: many decisions at once, within limits that hold for a whole command."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from queue import SimpleQueue
from typing import Self

from twelve.agents.base import Agent, Remote, is_users
from twelve.agents.decisions import Decisions
from twelve.support.pickling import contents

_loaded: ContextVar[dict[str, Remote] | None] = ContextVar("loaded", default=None)


def remotes_in(agent: Agent) -> list[Remote]:
    """The agent itself, or those that a user's agent holds."""
    parts = contents(agent, lambda part: isinstance(part, Remote)) if is_users(agent) else [agent]
    return [part for part in parts if isinstance(part, Remote)]


@contextmanager
def remotes_shared() -> Iterator[None]:
    """Meanwhile a name gives the same agent at every table, so its limits hold over all of them."""
    token = _loaded.set({})
    try:
        yield
    finally:
        _loaded.reset(token)


def shared_remote(name: str, load: Callable[[], Remote]) -> Remote:
    if (loaded := _loaded.get()) is None:
        return load()
    return loaded.get(name) or loaded.setdefault(name, load())


class Requests:
    """Decisions under way, each by a number. Its length counts those that are not yet collected."""

    def __init__(self) -> None:
        self._finished: SimpleQueue[tuple[int, int]] = SimpleQueue()
        self._count, self._failures = 0, list[BaseException]()

    def __len__(self) -> int:
        return self._count

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        """What is in flight is paid for, so a failure waits until it is logged. Ctrl-C does not."""
        if isinstance(error, Exception):
            for _ in range(self._count):
                self._finished.get()

    def send(self, agent: Remote, decisions: Decisions, numbers: Iterable[int]) -> None:
        """Waits for a free slot before each, so nothing is queued that a failure must cancel."""
        for index, number in enumerate(numbers):
            request = agent.request(decisions, index)
            agent.slots.acquire()
            if self._failures:
                agent.slots.release()
                raise self._failures[0]
            # A pool's threads would hold up the exit after Ctrl-C, until the server answered.
            threading.Thread(target=self._run, args=(agent, request, number), daemon=True).start()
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
        """Those that have come, by number. It waits for at least one."""
        found: list[tuple[int, int]] = []
        while self._count and (are_all_needed or not found or not self._finished.empty()):
            found.append(self._finished.get())
            self._count -= 1
        if self._failures:
            raise self._failures[0]
        return sorted(found)
