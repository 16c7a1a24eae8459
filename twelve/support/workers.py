"""Runs independent tasks on this machine's cores or on a Ray cluster."""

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
from tqdm import tqdm

from twelve.support.errors import TwelveError, whole_number
from twelve.support.machine import core_count
from twelve.support.ray_workers import call_pickled, tasks_on_ray

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
MAX_WORKERS = 1024
_MAX_WORKERS_ON_WINDOWS = 61  # A process pool cannot wait for more there.


def run_tasks(
    function: Callable[[_Task], _Result],
    tasks: Iterable[_Task],
    workers: int | None = None,
    ray: str | None = None,
) -> Generator[_Result, None, None]:
    """Call `function` on each task, and yield the results in the order in which they finish.

    The workers stop when the generator ends or is closed.

    Args:
        function: What to call. It may be a lambda or a closure.
        tasks: Its arguments. Only a few are taken ahead of the workers, so memory stays flat.
        workers: The number of processes, by default one for each core. With 1, the tasks run in
            this process.
        ray: The address of a Ray cluster to run on instead, or "local" to start one.

    Raises:
        TwelveError: If a worker process dies, or Ray fails.
    """
    if workers is not None:
        workers = whole_number("workers", workers, 1, MAX_WORKERS)
    if ray is not None:
        yield from tasks_on_ray(function, iter(tasks), ray, workers)
        return
    workers = workers or core_count()
    # A daemon, such as a worker of `multiprocessing.Pool`, may not start processes.
    if workers == 1 or multiprocessing.current_process().daemon:
        yield from map(function, tasks)
    else:
        yield from _on_processes(function, iter(tasks), workers)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Delay Ctrl-C until after this block.

    A process that is started in the block inherits the delay, so its imports are not interrupted.
    """
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker() -> None:
    """Called first in each worker process."""
    sys.path.append(str(Path.cwd()))  # A user's agents are imported from there.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C, the parent stops its workers.
    # Even a hidden progress bar would make a semaphore, which a killed worker cannot release.
    tqdm.set_lock(threading.RLock())

    def exit_with_parent() -> None:
        """Exit when the parent does, since a pool's workers would outlive one that is killed."""
        parent = multiprocessing.parent_process()
        assert parent is not None
        wait_for_sentinel([parent.sentinel])
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


def _on_processes(
    function: Callable[[_Task], _Result], tasks: Iterator[_Task], workers: int
) -> Iterator[_Result]:
    if sys.platform == "win32":
        workers = min(workers, _MAX_WORKERS_ON_WINDOWS)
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
    """Kill the pool's workers, without waiting for their tasks.

    A task may be an hour of training, which can resume from its checkpoint. This uses the pool's
    internals, since it has no public way to kill its workers or to tell them from another pool's.
    """
    for worker in list(pool._processes.values()):
        worker.kill()
    pool._result_queue._writer.close()  # Or the pool would wait for a half-sent result forever.
    pool.shutdown(cancel_futures=True)
