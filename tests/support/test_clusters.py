"""Work on a Ray cluster, which a stand-in plays."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event
from types import SimpleNamespace

import pytest
import ray
from helpers import RELEASED

from twelve import TwelveError
from twelve.analysis import load_metrics
from twelve.support.ray_workers import stages_on_ray
from twelve.support.workers import run_tasks
from twelve.training.runs import load_config
from twelve.training.seeds import train_seeds

TINY = RELEASED / "tiny.yaml"


class Cluster:
    """Runs work in this process, when its result is fetched. It gains 4 CPUs at each wait."""

    def __init__(self):
        self.cpus, self.in_flight, self.requests, self.actors = 0, [], [], []
        self.failures = {}  # by the number of the fetch
        self.fetches = 0

    def remote(self, **request):
        self.requests.append(request)

        def launch(work, pickled):
            if not isinstance(work, type):
                return lambda: work(pickled)
            self.actors.append(actor := work(pickled))
            return SimpleNamespace(
                advance=SimpleNamespace(remote=lambda: actor.advance), actor=actor
            )

        return lambda work: SimpleNamespace(remote=lambda pickled: launch(work, pickled))

    def wait(self, running, timeout=None):
        self.in_flight.append(len(running))
        ready = 1 if self.cpus or timeout is None else 0
        self.cpus += 4
        return running[:ready], running[ready:]

    def get(self, reference):
        self.fetches += 1
        if self.fetches in self.failures:
            raise self.failures[self.fetches]
        return reference()

    def kill(self, handle):
        handle.actor._stages.close()

    def cluster_resources(self):
        return {"CPU": self.cpus} if self.cpus else {}

    def nodes(self):
        return [{"Alive": True, "Resources": self.cluster_resources()}]


@pytest.fixture
def cluster(monkeypatch):
    cluster = Cluster()
    monkeypatch.setattr(ray, "is_initialized", lambda: True)
    for name in ("remote", "wait", "get", "kill", "cluster_resources", "nodes"):
        monkeypatch.setattr(ray, name, getattr(cluster, name))
    return cluster


def test_work_follows_a_cluster_that_grows_from_nothing(cluster):
    assert sorted(run_tasks(abs, range(100), ray="stand-in")) == list(range(100))
    assert cluster.in_flight[:4] == [2, 8, 16, 24]


@pytest.mark.parametrize(("cpus", "gpus", "notice"), [(2, 0, "3 CPU"), (4, 1, "1 GPU"), (4, 0, "")])
def test_work_that_no_node_can_take_says_what_it_waits_for(cluster, capsys, cpus, gpus, notice):
    cluster.cpus = cpus
    list(stages_on_ray(iter, {0: lambda: [1]}, "stand-in", 3, gpus))
    errors = capsys.readouterr().err
    assert notice in errors and bool(errors) == bool(notice)


def test_workers_limits_the_tasks_on_a_cluster(cluster):
    assert len(list(run_tasks(abs, range(20), 3, "stand-in"))) == 20
    assert max(cluster.in_flight) == 3


def test_ray_keeps_neither_stdout_nor_a_user_s_module(cluster, monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", type(pickle)("mine"))
    before = sys.stdout, ray.cloudpickle.list_registry_pickle_by_value()
    during = [
        (sys.stdout, ray.cloudpickle.list_registry_pickle_by_value())
        for _ in stages_on_ray(iter, {0: lambda: [1]}, "stand-in", 1, 0)
    ]
    assert during == [before]


def test_an_empty_address_starts_no_ray(cluster):
    with pytest.raises(TwelveError, match="needs a cluster's address"):
        list(run_tasks(abs, [1], ray=""))


def test_cuda_asks_for_a_gpu(cluster, tmp_path):
    cluster.failures[1] = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        train_seeds(load_config(TINY, "device=cuda", "threads=2"), [0], tmp_path, ray="stand-in")
    assert (tmp_path / "seed-0").is_dir()
    assert cluster.requests == [{"num_cpus": 2, "num_gpus": 1}]


def test_a_thread_does_not_shut_down_the_ray_of_another(cluster, monkeypatch):
    calls, second_works = [], Event()
    monkeypatch.setattr(ray, "is_initialized", lambda: calls[-1:] == ["init"])
    monkeypatch.setattr(ray, "init", lambda *_, **__: calls.append("init"))
    monkeypatch.setattr(ray, "shutdown", lambda: calls.append("shutdown"))

    def second():
        for _ in run_tasks(abs, [1], ray="stand-in"):
            second_works.set()

    with ThreadPoolExecutor(1) as threads:
        with closing(run_tasks(abs, [1], ray="stand-in")) as first:
            next(first)
            waiting = threads.submit(second)
            second_works.wait(0.2)  # which it must not, on a Ray that is about to go
        waiting.result()
    assert calls == ["init", "shutdown"] * 2


def test_seeds_go_on_from_their_checkpoints_after_an_interrupt_or_a_death(cluster, tmp_path):
    config = load_config(TINY, "warm_start=null")
    cluster.failures = {6: KeyboardInterrupt(), 8: ray.exceptions.ActorDiedError()}
    with pytest.raises(KeyboardInterrupt):
        train_seeds(config, [3], tmp_path, ray="stand-in")
    kept = (tmp_path / "seed-3/metrics.jsonl").read_text()
    assert kept.count("\n") == 5
    train_seeds(config, [3], tmp_path, resume=True, ray="stand-in")
    assert (tmp_path / "seed-3/metrics.jsonl").read_text().startswith(kept)
    assert load_metrics(tmp_path)["step"].tolist() == list(range(256, 2049, 256))
    assert len(cluster.actors) == 3 and len(list(tmp_path.glob("seed-3/checkpoints/*"))) == 2
    train_seeds(config.changed(steps=2304), [3], tmp_path, resume=True, ray="stand-in")
    assert load_metrics(tmp_path)["step"].tolist() == list(range(256, 2305, 256))
    assert len(list(tmp_path.glob("seed-3/results*.json"))) == 2
