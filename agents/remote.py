"""Asks remote agents for many decisions at once, each in a thread of its own.

A remote agent, such as a chat model, gets its moves from a server. The agent object holds the
limits on its requests, so a command that plays several setups (games, player counts or options)
must load each remote agent only once.
"""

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
# Inside `remotes_shared`, the remote agents that have been loaded, by name.
_loaded: ContextVar[dict[str, Remote] | None] = ContextVar("loaded", default=None)


def remotes_in(agent: Agent) -> list[Remote]:
    """Return the agent itself if it is remote, or the remote agents that a user's agent holds."""
    if not has_user_code(agent):
        return [agent] if isinstance(agent, Remote) else []
    parts = contents(agent, is_leaf=lambda part: isinstance(part, Remote))
    return [part for part in parts if isinstance(part, Remote)]


@contextmanager
def remotes_shared() -> Iterator[None]:
    """Load each remote agent only once in this block, so that its limits hold over all setups."""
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
    """The decisions that remote agents are working on. Use it as a context manager.

    The caller gives each decision a key, such as its game's index in a batch, which comes back with
    the action. `len(requests)` is the number of decisions whose answers have not been collected.
    """

    def __init__(self) -> None:
        self._finished: SimpleQueue[tuple[int, int]] = SimpleQueue()
        self._failures: list[BaseException] = []
        self._pending = 0

    def __len__(self) -> int:
        return self._pending

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        """After an error other than Ctrl-C, wait for the requests that are still open.

        That lets the agent log their answers, so a resumed command need not pay for them again.
        """
        if isinstance(error, Exception):
            for _ in range(self._pending):
                self._finished.get()

    def send(self, agent: Remote, decisions: Decisions, keys: Iterable[int]) -> None:
        """Send a request for each decision, under its key, and return without the answers.

        This blocks while the agent has as many requests open as it may. None are queued, so a
        failure leaves nothing to cancel.
        """
        for index, key in enumerate(keys):
            request = agent.request(decisions, index)
            agent.slots.acquire()
            if self._failures:
                agent.slots.release()
                raise self._failures[0]
            in_background(partial(self._run, agent, request, key))
            self._pending += 1

    def _run(self, agent: Remote, request: Callable[[], int], key: int) -> None:
        action = -1  # It is never played: `answers` raises the failure instead.
        try:
            action = request()
        except BaseException as error:
            self._failures.append(error)
        finally:
            agent.slots.release()
            self._finished.put((key, action))

    def answers(self, are_all_needed: bool) -> list[tuple[int, int]]:
        """Wait for one answer, or for all, and return the `(key, action)` pairs that have come.

        They are sorted by key. If any request has failed, its exception is raised instead.
        """
        answers: list[tuple[int, int]] = []
        while self._pending:
            answers.append(self._finished.get())
            self._pending -= 1
            if not are_all_needed and self._finished.empty():
                break
        if self._failures:
            raise self._failures[0]
        return sorted(answers)
