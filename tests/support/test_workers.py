"""Worker processes: they are their caller's alone, and stop when it does."""

import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from itertools import repeat
from threading import Event
from types import SimpleNamespace

import pytest

from twelve import TwelveError
from twelve.evaluation.matches import evaluate
from twelve.support import workers
from twelve.support.workers import run_tasks


def test_a_match_that_ends_leaves_another_threads_workers_alone():
    first_plays, second_plays, first_ended = Event(), Event(), Event()

    def match(agent, workers, on_replay=None):
        terms = {"games": 64, "max_turns": 40, "labors": 1, "on_replay": on_replay}
        return evaluate("labors", agent, "greedy", workers=workers, **terms).to_json()

    def lowest(observation, mask):
        return mask.argmax()

    def first():
        try:
            return match(lowest, 2, lambda _: (first_plays.set(), second_plays.wait(300)))
        finally:
            first_plays.set(), first_ended.set()

    def second():
        first_plays.wait(300)
        return match(lowest, 2, lambda _: (second_plays.set(), first_ended.wait(300)))

    alone = match(lowest, 1)
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(lambda play: play(), [first, second])) == [alone, alone]


def test_closing_stops_workers_that_are_busy_or_half_through_a_result():
    def work(task):
        if task == "sleep":
            time.sleep(3600)
        return bytes(20_000_000)

    others = multiprocessing.active_children()
    with closing(run_tasks(work, ["sleep", *repeat("send", 100)], 2)) as results:
        assert len(next(results)) == 20_000_000
        time.sleep(0.02)
    assert multiprocessing.active_children() == others


def test_workers_that_made_progress_bars_stop_without_a_warning():
    program = """
from twelve.support.progress import progress_bar
from twelve.support.workers import run_tasks
print(*run_tasks(lambda task: progress_bar("working", is_shown=False).n, range(2), 2))
"""
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (finished.stdout, finished.stderr) == ("0 0\n", "")


def test_a_dead_worker_is_a_clear_error():
    with pytest.raises(TwelveError, match="a worker process died"):
        list(run_tasks(os._exit, [1], 2))


def test_windows_gets_as_many_workers_as_it_can_wait_for(monkeypatch):
    def pool_on_windows(size, *others):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", "win32")
            with pytest.raises(TypeError, match="initializer"):  # which is checked after the size
                ProcessPoolExecutor(size, others[0], "no function")
        sizes.append(size)
        return ProcessPoolExecutor(size, *others)

    sizes = []
    monkeypatch.setattr(workers, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(workers, "ProcessPoolExecutor", pool_on_windows)
    assert list(run_tasks(abs, [], 128)) == [] and sizes == [61]


def process_ids_of_three_tasks():
    return os.getpid(), list(run_tasks(lambda _: os.getpid(), range(3), workers=2))


def test_tasks_run_in_turn_inside_a_worker_of_a_pool():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        worker, found = pool.apply(process_ids_of_three_tasks)
    assert found == [worker] * 3
