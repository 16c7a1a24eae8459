"""Running work on a Ray cluster, whose nodes share no disk with this machine."""

import os
import pickle
import sys
import threading
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any, TypeVar
from unittest import mock

from twelve.support.errors import TwelveError
from twelve.support.machine import core_count
from twelve.support.process import process_state_restored

_Key = TypeVar("_Key")
_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
_RETRIES = 5
_POLL_SECONDS = 1.0  # how soon new nodes get work
_CONNECTION = threading.RLock()  # a process has one, and a local Ray dies with its thread


def tasks_on_ray(
    function: Callable[[_Task], _Result],
    tasks: Iterator[_Task],
    address: str,
    workers: int | None,
) -> Generator[_Result, None, None]:
    """Keep twice as many tasks in flight as the cluster has room for now, or else `workers`.

    The waiting half is also what makes an autoscaler add nodes.
    """
    with _connected(address, workers or core_count()) as ray:
        _say_if_no_node_fits(ray, CPU=1)
        remote = ray.remote(num_cpus=1, max_retries=_RETRIES)(call_pickled)
        running: list[Any] = []
        try:
            while True:
                room = int(ray.cluster_resources().get("CPU", 0))
                window = workers if workers and address != "local" else 2 * max(room, 1)
                for task in islice(tasks, max(window - len(running), 0)):
                    running.append(remote.remote(ray.cloudpickle.dumps((function, task))))
                if not running:
                    return
                finished, running = ray.wait(running, timeout=_POLL_SECONDS)
                yield from map(ray.get, finished)
        finally:
            for reference in running:  # a Ray that the user started outlives this call
                ray.cancel(reference)


def stages_on_ray(
    function: Callable[[_Task], Iterator[_Result]],
    tasks: Mapping[_Key, Callable[[], _Task]],
    address: str,
    cores_each: int,
    gpus_each: int,
) -> Generator[tuple[_Key, _Result], None, None]:
    """Run a generator for each of `tasks`, and yield what they yield, with its key.

    A task is made anew when its worker dies, so it can go on from the results that were kept.
    Actors serve here because Ray's own generators replay from the start and miss `ray://`.
    """
    with _connected(address, max(core_count(), cores_each)) as ray:
        if address == "local" and gpus_each > ray.cluster_resources().get("GPU", 0):
            raise TwelveError("device is cuda, but Ray finds no GPU; use auto or cpu")
        _say_if_no_node_fits(ray, CPU=cores_each, GPU=gpus_each)
        # Ray shows all of a node's GPUs to a worker that has reserved none.
        hidden = {} if gpus_each else {"runtime_env": {"env_vars": {"CUDA_VISIBLE_DEVICES": ""}}}
        remote = ray.remote(num_cpus=cores_each, num_gpus=gpus_each, **hidden)(_Stages)
        actors: dict[_Key, Any] = {}
        running: dict[Any, _Key] = {}
        deaths: Counter[_Key] = Counter()  # since the task's last result

        def start(key: _Key) -> None:
            actors[key] = remote.remote(ray.cloudpickle.dumps((function, tasks[key]())))
            running[actors[key].advance.remote()] = key

        try:
            for key in tasks:
                start(key)
            while running:
                (finished,), _ = ray.wait(list(running))
                key = running.pop(finished)
                try:
                    results = ray.get(finished)
                except ray.exceptions.RayActorError:
                    deaths[key] += 1
                    if deaths[key] > _RETRIES:
                        raise
                    ray.kill(actors[key])
                    start(key)
                    continue
                if results:
                    deaths[key], running[actors[key].advance.remote()] = 0, key
                    yield key, results[0]
                else:
                    ray.kill(actors.pop(key))  # which frees its cores for the next
        finally:
            for actor in actors.values():
                ray.kill(actor)


def _say_if_no_node_fits(ray: Any, **needs: int) -> None:
    """That is no error, since a cluster may grow."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    if not any(all(node.get(kind, 0) >= needs[kind] for kind in needs) for node in nodes):
        wanted = " and ".join(f"{count} {kind}" for kind, count in needs.items() if count)
        print(f"twelve: waiting for a Ray node with {wanted}", file=sys.stderr)


class _Stages:
    """A generator that lives on a worker."""

    def __init__(self, pickled: bytes) -> None:
        self._stages = _run_pickled(pickled)

    def advance(self) -> list[Any]:
        """The next result, or none at the end."""
        return list(islice(self._stages, 1))


def _run_pickled(pickled: bytes) -> Iterator[Any]:
    """It unpickles at the first result, since Ray takes an error in a constructor for a death."""
    yield from call_pickled(pickled)


def call_pickled(pickled: bytes) -> Any:
    function, task = pickle.loads(pickled)
    return function(task)


@contextmanager
def _connected(address: str, local_cores: int) -> Iterator[Any]:
    """Ray, connected as the user left it or else to `address`, with failures of one line."""
    if not address.strip():  # Ray would start a cluster of its own, open to the network
        raise TwelveError("--ray needs a cluster's address, or `local`")
    with process_state_restored(), ExitStack() as undo:
        try:
            import ray
        except ImportError as error:
            raise TwelveError("--ray needs the `ray` extra") from error
        try:
            with _CONNECTION:
                if not ray.is_initialized():
                    undo.enter_context(_CONNECTION)  # other threads wait for their turn
                    undo.callback(ray.shutdown)
                    _connect(address, local_cores)
            yield ray
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except ray.exceptions.RayError as error:
            raise TwelveError(
                f"Ray failed with {type(error).__name__}; run the command again to resume"
            ) from error


def _connect(address: str, local_cores: int) -> None:
    import ray

    try:
        if address == "local":
            _start_private_ray(local_cores)
        else:
            ray.init(address, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise TwelveError(f"cannot reach Ray at {address!r}: {error}") from error


def _start_private_ray(cores: int) -> None:
    """A Ray that listens on loopback alone, demands Ray's token and sends nothing anywhere.

    Ray has no setting for two of these. This is the one place that patches it, pyproject.toml caps
    its version, and test_local_ray.py fails if a patch stops working.
    """
    import ray

    loopback = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        mock.patch.dict(os.environ, loopback),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with usage stats off, this server asks cloud metadata addresses where it runs.
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        ray.init(
            "local",
            num_cpus=cores,
            resources={"TPU": 0},  # a TPU that Ray finds is looked up at a metadata address too
            include_dashboard=False,
            log_to_driver=False,
        )
