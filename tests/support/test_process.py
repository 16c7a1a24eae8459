"""What threads share, and GPUs' generators, for which the tests have stand-ins."""

import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers import RELEASED
from threadpoolctl import threadpool_info

import twelve
from twelve.evaluation.matches import evaluate
from twelve.support import process
from twelve.training.global_state import device_for, globals_borrowed
from twelve.training.runs import load_config


def in_a_new_thread(function):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function).result()


def overlapping(context, read):
    """What the second of two threads reads after the first has left `context`."""
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        firsts, seconds = ExitStack(), ExitStack()
        first.submit(lambda: firsts.enter_context(context())).result()
        second.submit(read).result()
        second.submit(lambda: seconds.enter_context(context())).result()
        first.submit(firsts.close).result()
        seen = second.submit(read).result()
        second.submit(seconds.close).result()
    return seen


class Drawing(twelve.Agent):
    def __init__(self, thread):
        super().__init__("drawing")
        self.thread = thread

    def identity(self):
        return "1"

    def meet(self, place):
        """So that the threads overlap if they can. Copies of the agent share the module too."""
        arrived = sys.modules["meeting"].places[place]
        if not arrived[self.thread].is_set():
            arrived[self.thread].set()
            arrived[1 - self.thread].wait(0.3)

    def choose(self, decisions):
        self.meet(0)
        draw = random.getrandbits(8) + np.random.randint(256) + int(torch.randint(256, ()))  # noqa: NPY002
        self.meet(1)
        return [np.flatnonzero(mask)[draw % mask.sum()] for mask in decisions.action_mask]


@pytest.mark.parametrize("workers", [None, 1])
def test_threads_that_draw_from_global_generators_play_as_they_do_alone(workers, monkeypatch):
    def match(thread):
        replays, terms = [], {"games": 4, "seed": thread, "max_turns": 30, "workers": workers}
        evaluate("labors", Drawing(thread), "greedy", on_replay=replays.append, **terms)
        return [replay.actions for replay in replays]

    def meet():
        places = [(Event(), Event()) for _ in range(2)]
        monkeypatch.setitem(sys.modules, "meeting", SimpleNamespace(places=places))

    meet()
    alone, before = [match(0), match(1)], random.getstate()
    meet()
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(match, [0, 1])) == alone
    assert random.getstate() == before


def test_blas_has_one_thread_until_the_last_thread_is_done():
    def counts():
        pools = threadpool_info()
        return {each["num_threads"] for each in pools if "numpy" in each["filepath"]}

    before = counts()
    assert overlapping(process.one_blas_thread, counts) == {1} and counts() == before


def test_threads_leave_torch_its_default_count():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        assert overlapping(lambda: process.torch_threads(1), torch.get_num_threads) == 1
        assert in_a_new_thread(torch.get_num_threads) == 3
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize(("machine", "has_onednn"), [("aarch64", False), ("x86_64", True)])
def test_kernels_that_ignore_the_thread_count_are_off_for_a_while(machine, has_onednn, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: machine)
    onednn = torch.backends.mkldnn
    assert overlapping(lambda: process.torch_threads(1), lambda: onednn.enabled) == has_onednn
    assert onednn.enabled


def test_the_environment_is_restored_by_the_last_thread_to_what_the_first_found():
    def start_a_library():
        had_started = "A_LIBRARY" in os.environ
        os.environ["A_LIBRARY"] = "started"
        sys.path.append("a library")
        return had_started

    before = dict(os.environ), list(sys.path)
    assert overlapping(process.process_state_restored, start_a_library)
    assert (dict(os.environ), sys.path) == before


@pytest.fixture
def gpus(monkeypatch):
    """The state of a generator for CUDA and of one for Apple's GPU."""
    states = {"cuda": "the user's", "mps": "the user's"}
    for name, suffix in (("cuda", "_all"), ("mps", "")):
        device = getattr(torch, name)
        for setter in ("manual_seed", "set_rng_state"):
            monkeypatch.setattr(
                device, setter + suffix, lambda new, name=name: states.update({name: new})
            )
        monkeypatch.setattr(device, f"get_rng_state{suffix}", lambda name=name: states[name])
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    return states


def test_an_agent_finds_the_gpus_generators_seeded_and_the_user_finds_them_restored(gpus):
    def seen_by_an_agent(seed):
        seen = set()
        act = lambda observation, mask: seen.add((*gpus.values(),)) or mask.argmax()  # noqa: E731
        evaluate("labors", act, "greedy", games=2, seed=seed, max_turns=4)
        return seen

    assert seen_by_an_agent(0) == seen_by_an_agent(0) != seen_by_an_agent(1)
    assert all(type(state) is int for states in seen_by_an_agent(0) for state in states)
    assert set(gpus.values()) == {"the user's"}


def test_cuda_is_not_started_and_will_start_from_the_users_seed(gpus, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    monkeypatch.delattr(torch.cuda, "get_rng_state_all")
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(123)
        with process.global_generators_seeded(0):
            assert gpus["cuda"] == torch.initial_seed() != 123
    assert gpus["cuda"] == 123


def test_a_learner_may_use_apples_gpu_if_there_is_one(gpus, monkeypatch):
    config = load_config(RELEASED / "tiny.yaml").model_copy(update={"device": "mps"})
    with globals_borrowed(config):
        assert device_for(config) == "mps" and set(gpus.values()) == {config.derived_seed(0)}
    assert set(gpus.values()) == {"the user's"}
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(twelve.TwelveError, match="device is mps, but"), globals_borrowed(config):
        pass
