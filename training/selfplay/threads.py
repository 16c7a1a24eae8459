"""Running one function in several threads. Torch and the compiled games release the GIL."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any, TypeAlias

import torch

from twelve.support.process import one_blas_thread, torch_threads

ParallelMap: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]


@contextmanager
def thread_pool(thread_count: int, core_count: int) -> Iterator[ParallelMap]:
    """Yield a `map` that handles each item in a thread of its own, the first in the caller's.

    Args:
        thread_count: The most items that it will be given at once.
        core_count: The number of cores to use. With several threads, it must equal `thread_count`.
            With one thread, torch spreads each operation over this many cores.
    """

    def parallel_map(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        # The copied context tells an opponent that is a chat model where to log its answers.
        futures = [pool.submit(copy_context().run, function, item) for item in items[1:]]
        first_result = function(items[0])
        return [first_result, *(future.result() for future in futures)]

    with (
        one_blas_thread(),
        torch_threads(core_count // thread_count),
        ThreadPoolExecutor(
            thread_count, "selfplay", initializer=torch.set_num_threads, initargs=(1,)
        ) as pool,
    ):
        yield parallel_map
