"""A thread pool for very short compiled jobs, whose threads stay awake between the jobs.

Waking a sleeping thread takes as long as playing a few hundred moves. So after a job, each helper
thread spins briefly in compiled code, without the GIL, until the next round of jobs starts. The
calling thread, the leader, likewise spins until the helpers are done. Queues carry the jobs and
their results, so correctness does not depend on the spinning: it only saves a thread from going to
sleep on an empty queue.

The spinning threads watch an array `job_counts`. `job_counts[0, 0]` is the number of jobs that the
leader has started, and `job_counts[i, 0]` is the number that helper i has finished.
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

_MAX_SPINS = 300_000  # about a tenth of a millisecond
_ROW_LENGTH = 16  # Rows are padded, so that each thread's count has a cache line to itself.

# A job runs a kernel that begins with `start_helpers` and ends with `await_helpers`. It is called
# with the `job_counts` to pass to those two.
Job = Callable[[Array], None]
# Given this array as `job_counts`, `start_helpers` and `await_helpers` do nothing. It is passed to
# a helper's job, and to a job that runs without a pool.
NO_HELPERS = np.zeros((0, _ROW_LENGTH), np.int64)


def _read_count(row: Array) -> int:
    """Return `row[0]`, with an atomic load that the compiler cannot move out of a loop.

    With the JIT off, spinning would hold the GIL. So this body returns a count that ends any wait.
    """
    return 2**62


@lowers(_read_count, types.int64)
def _lower_read_count(context: Any, builder: Any, argument_types: Any, row: Any) -> Any:
    return builder.load_atomic(row.data, "acquire", 8)


@compiled
def _spin_until(row: Array, wanted: int) -> None:
    """Spin until the count in `row` reaches `wanted`, or give up after `_MAX_SPINS` reads."""
    for _ in range(_MAX_SPINS):
        if _read_count(row) >= wanted:
            return


@compiled
def start_helpers(job_counts: Array) -> None:
    """Tell the spinning helpers to fetch their jobs.

    Call this first in the kernel. Only then has the leader released the GIL, which they need.
    """
    if len(job_counts):
        job_counts[0, 0] += 1


@compiled
def await_helpers(job_counts: Array) -> None:
    """Spin briefly until every helper has finished its job. Call this last in the kernel."""
    for helper in range(1, len(job_counts)):
        _spin_until(job_counts[helper], job_counts[0, 0])


@kernel
def _await_next_job(job_counts: Array, helper: int, jobs_done: int) -> None:
    """Report a helper's job as finished, and spin briefly until the leader starts another."""
    job_counts[helper, 0] = jobs_done
    _spin_until(job_counts[0], jobs_done + 1)


def _run_helper(inbox: "SimpleQueue[Any]", job_counts: Array, helper: int) -> None:
    """Run the jobs that arrive in `inbox` until None does. Each reports None or its exception."""
    jobs_done = 0
    while message := inbox.get():
        job, results = message
        try:
            job(NO_HELPERS)
            results.put(None)
        except BaseException as error:
            results.put(error)
        del message, job  # Holding a job could keep the pool's owner from being collected.
        jobs_done += 1
        _await_next_job(job_counts, helper, jobs_done)


def _stop_helpers(inboxes: "list[SimpleQueue[Any]]") -> None:
    for inbox in inboxes:
        inbox.put(None)


class ThreadPool:
    """Runs a fixed number of jobs at once, again and again.

    The helper threads start on first use, and start afresh in a copy of the pool or after a fork.
    They end when the pool is garbage collected.
    """

    def __init__(self) -> None:
        self._process_id: int | None = None  # of the process in which the helpers run

    def _start(self, helpers: int) -> None:
        self._process_id = os.getpid()
        self._job_counts = np.zeros((1 + helpers, _ROW_LENGTH), np.int64)
        self._inboxes: list[SimpleQueue[Any]] = [SimpleQueue() for _ in range(helpers)]
        for helper, inbox in enumerate(self._inboxes, 1):
            thread = threading.Thread(
                target=_run_helper, args=(inbox, self._job_counts, helper), daemon=True
            )
            thread.start()
        weakref.finalize(self, _stop_helpers, self._inboxes)

    def run(self, jobs: Sequence[Job]) -> None:
        """Run the first job in this thread and each other in a helper, and wait for them all.

        Every call must pass the same number of jobs. An exception in a helper is raised here.
        """
        leader_job, *helper_jobs = jobs
        if self._process_id != os.getpid():
            self._start(len(helper_jobs))
        results: SimpleQueue[BaseException | None] = SimpleQueue()
        for inbox, job in zip(self._inboxes, helper_jobs, strict=True):
            inbox.put((job, results))
        leader_job(self._job_counts)
        errors = [results.get() for _ in helper_jobs]
        for error in errors:
            if error is not None:
                raise error

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy or pickle the pool as a new one, since threads cannot be copied."""
        return ThreadPool, ()
