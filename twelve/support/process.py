"""Context managers that change state of the whole process for a while, and then restore it.

That state is the environment, the global random generators, and the thread counts of torch and of
NumPy's matrix library (BLAS). It belongs to the user's program, which may have several threads.
"""

import functools
import os
import platform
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
_generators_lock = threading.RLock()


def shared_by_overlapping_uses(context: _Context) -> _Context:
    """Wrap a context manager so that, of overlapping uses, the first enters and the last exits.

    One thread would otherwise undo a change that another still needs, or save and later restore a
    value that another had set only for a while.
    """
    lock = threading.RLock()
    stack = ExitStack()
    users = 0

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


@shared_by_overlapping_uses
@contextmanager
def process_state_restored() -> Iterator[None]:
    """Restore, after this block, the process state that importing or starting torch or Ray alters.

    That is the environment, `sys.path`, `sys.excepthook` and the handler of SIGTERM.
    """
    environment = dict(os.environ)
    import_path = list(sys.path)
    except_hook = sys.excepthook
    sigterm_handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment.items() - os.environ.items())
        sys.path[:] = import_path
        sys.excepthook = except_hook
        if sigterm_handler not in (None, signal.getsignal(signal.SIGTERM)):
            with suppress(ValueError):  # Only the main thread may set a handler.
                signal.signal(signal.SIGTERM, sigterm_handler)


def seed_global_generators(seed: int) -> None:
    """Seed `random` and `np.random`, and torch on every device if torch has been imported."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
        torch.cuda.manual_seed_all(seed)  # This does not start CUDA, but applies once it starts.
        if torch.backends.mps.is_available():
            torch.mps.manual_seed(seed)


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """Restore the global generators of `random`, NumPy and torch after this block.

    Only one thread at a time can be in such a block, since their draws would otherwise mix.
    """
    with _generators_lock, ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state(legacy=False))  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_rng_state, torch.get_rng_state())
            if torch.cuda.is_initialized():
                undo.callback(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all())
            else:
                # Reading the GPUs' states would start CUDA. So restore the seed that they would
                # start with, which `torch.manual_seed` makes the same as the CPU's.
                undo.callback(torch.cuda.manual_seed_all, torch.initial_seed())
            if torch.backends.mps.is_available():
                undo.callback(torch.mps.set_rng_state, torch.mps.get_rng_state())
        yield


@contextmanager
def global_generators_seeded(*key: int) -> Iterator[None]:
    """Seed the global generators from the integers in `key`, and restore them after this block."""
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


# torch keeps a thread count for each Python thread. A new Python thread starts with the count that
# was set last in any of them. That starting value is restored only when the last overlapping block
# ends.
_default_torch_threads_kept = shared_by_overlapping_uses(_torch_threads_kept)


@shared_by_overlapping_uses
@contextmanager
def _no_onednn_on_arm() -> Iterator[None]:
    """Turn off torch's oneDNN kernels in this block, if the machine is Linux on ARM.

    There they use every core, whatever torch's thread count (PyTorch issue 110737). They also
    take longer to start a small matrix product than the default kernels take to finish it.
    """
    onednn = sys.modules["torch"].backends.mkldnn
    was_enabled = onednn.enabled
    if platform.machine() == "aarch64":
        onednn.enabled = False
    try:
        yield
    finally:
        onednn.enabled = was_enabled


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Let torch use `count` threads in this block, if it has been imported.

    Fixing the count makes results repeatable, since the rounding of a sum depends on it.
    """
    torch = sys.modules.get("torch")
    if torch is None:
        yield
        return
    with _default_torch_threads_kept(), _torch_threads_kept(), _no_onednn_on_arm():
        torch.set_num_threads(count)
        yield


@functools.cache
def _blas_pools() -> list[Any]:
    """Return a controller for each BLAS library that is loaded, except torch's own."""
    from threadpoolctl import ThreadpoolController  # It is slow to import.

    pools = ThreadpoolController().select(user_api="blas").lib_controllers
    return [pool for pool in pools if "torch" not in Path(pool.filepath).parts[-3:]]


def _set_blas_threads(pool: Any, count: int) -> None:
    pool.set_num_threads(count)
    if hasattr(pool, "clear_controlling_thread"):  # Otherwise no other thread could set it again.
        pool.clear_controlling_thread()


@shared_by_overlapping_uses
@contextmanager
def _blas_threads_kept() -> Iterator[None]:
    with ExitStack() as undo:
        for pool in _blas_pools():
            undo.callback(_set_blas_threads, pool, pool.num_threads)
        yield


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Let NumPy multiply matrices on one thread in this block.

    The policy networks' matrices are too small to gain from more threads. Rounding also depends on
    the number of threads, so fixing it makes results repeatable.
    """
    with _blas_threads_kept():
        for pool in _blas_pools():
            _set_blas_threads(pool, 1)
        yield
