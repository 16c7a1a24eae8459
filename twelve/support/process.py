"""What all threads of the user's process share: we borrow it, and leave it as it was."""

import functools
import os
import random
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

_Context = TypeVar("_Context", bound=Callable[[], AbstractContextManager[Any]])
_GENERATORS = threading.RLock()


def shared(context: _Context) -> _Context:
    """Where uses of `context` overlap, only the first enters it and only the last leaves it.

    One thread would otherwise undo what another still needs, or restore what that had changed.
    """
    lock, stack, users = threading.RLock(), ExitStack(), 0

    @functools.wraps(context)
    def use() -> Iterator[None]:
        nonlocal users
        with lock:
            if not users:
                stack.enter_context(context())
            users += 1
        try:
            yield
        finally:
            with lock:
                users -= 1
                if not users:
                    stack.close()

    return cast(_Context, contextmanager(use))


@shared
@contextmanager
def process_state_restored() -> Iterator[None]:
    """Restore what torch and Ray change as they are imported or started."""
    variables, path, hook = dict(os.environ), list(sys.path), sys.excepthook
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        for name in os.environ.keys() - variables.keys():
            del os.environ[name]
        os.environ.update(variables.items() - os.environ.items())
        sys.path[:], sys.excepthook = path, hook
        if on_terminate not in (None, signal.getsignal(signal.SIGTERM)):
            with suppress(ValueError):  # only the main thread may
                signal.signal(signal.SIGTERM, on_terminate)


def seed_global_generators(seed: int) -> None:
    """Those of `random` and `np.random`, and torch's for each device if torch has been imported."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
        torch.cuda.manual_seed_all(seed)  # which waits until CUDA starts, if it ever does
        if torch.backends.mps.is_available():
            torch.mps.manual_seed(seed)


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """Threads take turns at this, since their draws would mix."""
    with _GENERATORS, ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state(legacy=False))  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_rng_state, torch.get_rng_state())
            if torch.cuda.is_initialized():
                undo.callback(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all())
            else:
                # Reading them would start CUDA. `torch.manual_seed` gave them the CPU's seed.
                undo.callback(torch.cuda.manual_seed_all, torch.initial_seed())
            if torch.backends.mps.is_available():
                undo.callback(torch.mps.set_rng_state, torch.mps.get_rng_state())
        yield


@contextmanager
def global_generators_seeded(*key: int) -> Iterator[None]:
    """Make a user's draws from `random`, `np.random` and torch follow from `key`, for a while."""
    with global_generators_kept():
        seed_global_generators(int(np.random.SeedSequence(key).generate_state(1)[0]))
        yield


@contextmanager
def _torch_threads_kept() -> Iterator[None]:
    torch = sys.modules["torch"]
    before = torch.get_num_threads()
    try:
        yield
    finally:
        torch.set_num_threads(before)


# Each thread has a count of its own, and a new thread starts with the one that any set last.
_default_torch_threads_kept = shared(_torch_threads_kept)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """For a while. A sum depends on how many threads take part."""
    if not (torch := sys.modules.get("torch")):
        yield
        return
    with _default_torch_threads_kept(), _torch_threads_kept():
        torch.set_num_threads(count)
        yield


@functools.cache
def _numpy_blas() -> list[Any]:
    from threadpoolctl import ThreadpoolController  # slow to import

    pools = ThreadpoolController().select(user_api="blas").lib_controllers
    return [pool for pool in pools if "torch" not in Path(pool.filepath).parts[-3:]]


def _set_blas_threads(pool: Any, count: int) -> None:
    pool.set_num_threads(count)
    if hasattr(pool, "clear_controlling_thread"):  # or no other thread could set it again
        pool.clear_controlling_thread()


@shared
@contextmanager
def _blas_threads_kept() -> Iterator[None]:
    with ExitStack() as undo:
        for pool in _numpy_blas():
            undo.callback(_set_blas_threads, pool, pool.num_threads)
        yield


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For neural play: its matrices are small, and sums must not depend on threads."""
    with _blas_threads_kept():
        for pool in _numpy_blas():
            _set_blas_threads(pool, 1)
        yield
