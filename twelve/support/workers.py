"""Running independent tasks on this machine's cores or on a Ray cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import islice
from multiprocessing.connection import wait as wait_for_sentinel
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from twelve.support.errors import TwelveError, whole_number
from twelve.support.machine import core_count
from twelve.support.ray_workers import call_pickled, tasks_on_ray

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
MAX_WORKERS = 1024
_MOST_ON_WINDOWS = 61  # that a pool can wait for there


def run_tasks(
    function: Callable[[_Task], _Result],
    tasks: Iterable[_Task],
    workers: int | None = None,
    ray: str | None = None,
) -> Generator[_Result, None, None]:
    """Yield results as they finish. Only a few tasks are in flight, so memory stays flat.

    `ray` is a cluster's address, or "local". The workers stop when the generator ends or is closed.
    """
    if workers is not None:
        workers = whole_number("workers", workers, 1, MAX_WORKERS)
    if ray is not None:
        yield from tasks_on_ray(function, iter(tasks), ray, workers)
    # A daemon, such as a worker of `multiprocessing.Pool`, may not start processes.
    elif (workers := workers or core_count()) == 1 or multiprocessing.current_process().daemon:
        yield from map(function, tasks)
    else:
        yield from _on_processes(function, iter(tasks), workers)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process started meanwhile inherits this, so Ctrl-C cannot break into its imports."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker() -> None:
    sys.path.append(str(Path.cwd()))  # where a user's agents are imported from
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops them, without tracebacks

    def watch() -> None:
        """A pool's workers would otherwise outlive a parent that was killed."""
        parent = multiprocessing.parent_process()
        assert parent is not None
        wait_for_sentinel([parent.sentinel])
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_processes(
    function: Callable[[_Task], _Result], tasks: Iterator[_Task], workers: int
) -> Iterator[_Result]:
    if sys.platform == "win32":
        workers = min(workers, _MOST_ON_WINDOWS)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)

    def submit(task: _Task) -> Future[_Result]:
        # A user's agent may be a lambda or a closure, which plain pickle refuses.
        pickled = cloudpickle.dumps((function, task))
        with _interrupts_held():
            return pool.submit(call_pickled, pickled)

    try:
        running = {submit(task) for task in islice(tasks, 2 * workers)}
        while running:
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {submit(task) for task in islice(tasks, len(finished))}
            yield from (future.result() for future in finished)
    except BrokenProcessPool as error:
        raise TwelveError(
            "a worker process died; run the command again to resume (a script that starts workers "
            'must do so under `if __name__ == "__main__":`)'
        ) from error
    finally:
        _stop(pool)


def _stop(pool: Any) -> None:
    """A task can be an hour's training, which has checkpoints, so none is waited for.

    The pool has no public way to do this, or to tell its workers from those of another thread.
    """
    for worker in list(pool._processes.values()):
        worker.kill()
    pool._result_queue._writer.close()  # or it would wait for the rest of a half-sent result
    pool.shutdown(cancel_futures=True)
