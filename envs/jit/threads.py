"""Threads that share a kernel's work, and are awake when the next piece comes.

Waking a sleeping thread takes as long as a few hundred decisions. So between jobs a helper spins
for a moment in compiled code, without the GIL, and the leader does the same until all are done.
Queues carry the work and the results. The spinning only spares them from having to block.
"""

import os
import threading
import weakref
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any

import numpy as np
from numba.core import types

from twelve.envs.jit.compiled import Array, compiled, kernel
from twelve.envs.jit.lowering import lowers

_SPINS = 300_000  # about a tenth of a millisecond
_LINE = 16  # a thread's count of jobs has a cache line to itself


def _peek(count: Array) -> int:
    """`count[0]`, read afresh each time. With the JIT off, there is no waiting without the GIL."""
    return 2**62


@lowers(_peek, types.int64)
def _(context: Any, builder: Any, kinds: Any, count: Any) -> Any:
    return builder.load_atomic(count.data, "acquire", 8)


@compiled
def _spin_until(count: Array, wanted: int) -> None:
    for _ in range(_SPINS):
        if _peek(count) >= wanted:
            return


@compiled
def start_helpers(counts: Array) -> None:
    """The first thing in the kernel. Only now is the GIL free for the helpers to take."""
    if len(counts):
        counts[0, 0] += 1


@compiled
def await_helpers(counts: Array) -> None:
    """The last thing in the kernel."""
    for helper in range(1, len(counts)):
        _spin_until(counts[helper], counts[0, 0])


@kernel
def _rest(counts: Array, helper: int, done: int) -> None:
    counts[helper, 0] = done
    _spin_until(counts[0], done + 1)


NO_HELPERS = np.zeros((0, _LINE), np.int64)
Job = Callable[[Array], None]  # is given what its kernel should pass to the two functions above


def _serve(inbox: "SimpleQueue[Any]", counts: Array, helper: int) -> None:
    done = 0
    while work := inbox.get():
        job, results = work
        try:
            job(NO_HELPERS)
            results.put(None)
        except BaseException as error:
            results.put(error)
        del work, job  # so that the owner of the pool can be collected
        done += 1
        _rest(counts, helper, done)


def _stop(inboxes: "list[SimpleQueue[Any]]") -> None:
    for inbox in inboxes:
        inbox.put(None)


class ThreadPool:
    """Its threads start at the first job, again after a fork or a copy, and end with it."""

    def __init__(self) -> None:
        self._process: int | None = None

    def _start(self, helpers: int) -> None:
        self._process, self._counts = os.getpid(), np.zeros((1 + helpers, _LINE), np.int64)
        self._inboxes: list[SimpleQueue[Any]] = [SimpleQueue() for _ in range(helpers)]
        for helper, inbox in enumerate(self._inboxes, 1):
            threading.Thread(target=_serve, args=(inbox, self._counts, helper), daemon=True).start()
        weakref.finalize(self, _stop, self._inboxes)

    def run(self, jobs: Sequence[Job]) -> None:
        """Do the first job here and each other in a thread. There must always be as many."""
        own, *others = jobs
        if self._process != os.getpid():
            self._start(len(others))
        results: SimpleQueue[BaseException | None] = SimpleQueue()
        for inbox, job in zip(self._inboxes, others, strict=True):
            inbox.put((job, results))
        own(self._counts)
        for error in [results.get() for _ in others]:
            if error is not None:
                raise error

    def __reduce__(self) -> tuple[Any, ...]:
        return ThreadPool, ()
