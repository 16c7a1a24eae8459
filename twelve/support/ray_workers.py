"""Runs work on a Ray cluster, whose nodes need share no disk with this machine.

`tasks_on_ray` is for short tasks with one result each, such as playing a batch of games.
`stages_on_ray` is for long ones that report as they go, such as a training run with its
checkpoints.
"""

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
_RETRIES = 5  # How often a task is started again after its worker dies.
_POLL_SECONDS = 1.0  # A node that joins the cluster gets work within this time.
# A process has only one connection to Ray, and a local Ray dies with the thread that started it.
_connection_lock = threading.RLock()


def tasks_on_ray(
    function: Callable[[_Task], _Result],
    tasks: Iterator[_Task],
    address: str,
    workers: int | None,
) -> Generator[_Result, None, None]:
    """Call `function` on each task on Ray, and yield the results as they finish.

    Args:
        function: What to call on a worker.
        tasks: Its arguments, which are taken only as they are needed.
        address: The cluster's address, or "local" to start a Ray on this machine.
        workers: For "local", the number of cores. For a cluster, the most tasks that are submitted
            at once. By default that is twice the cluster's CPUs, so that some tasks are always
            queued, which makes an autoscaler add nodes.
    """
    with _connected(address, workers or core_count()) as ray:
        _say_if_no_node_fits(ray, CPU=1)
        remote_call = ray.remote(num_cpus=1, max_retries=_RETRIES)(call_pickled)
        running: list[Any] = []
        try:
            while True:
                cpus = int(ray.cluster_resources().get("CPU", 0))
                most_in_flight = workers if workers and address != "local" else 2 * max(cpus, 1)
                for task in islice(tasks, max(most_in_flight - len(running), 0)):
                    running.append(remote_call.remote(ray.cloudpickle.dumps((function, task))))
                if not running:
                    return
                finished, running = ray.wait(running, timeout=_POLL_SECONDS)
                yield from map(ray.get, finished)
        finally:
            for reference in running:  # A Ray that the user started would go on running them.
                ray.cancel(reference)


def stages_on_ray(
    function: Callable[[_Task], Iterator[_Result]],
    tasks: Mapping[_Key, Callable[[], _Task]],
    address: str,
    cores_each: int,
    gpus_each: int,
) -> Generator[tuple[_Key, _Result], None, None]:
    """Run the generator `function(task)` on Ray for each task, and yield what they all yield.

    Each runs in a Ray actor. Ray's own remote generators would repeat from the start after a
    failure, and do not work over a `ray://` address.

    Args:
        function: A generator function, which runs on a worker.
        tasks: By key, a function that makes the task. It is called again if the worker dies, so
            that the new task can go on from the results so far.
        address: The cluster's address, or "local" to start a Ray on this machine.
        cores_each: The CPUs to reserve for each task.
        gpus_each: The GPUs to reserve for each task.

    Yields:
        Pairs of a task's key and its next result.
    """
    with _connected(address, max(core_count(), cores_each)) as ray:
        if address == "local" and gpus_each > ray.cluster_resources().get("GPU", 0):
            raise TwelveError("device is cuda, but Ray finds no GPU; use auto or cpu")
        _say_if_no_node_fits(ray, CPU=cores_each, GPU=gpus_each)
        actor_options: dict[str, Any] = {"num_cpus": cores_each, "num_gpus": gpus_each}
        if not gpus_each:  # Ray would show all of a node's GPUs to a worker that reserves none.
            actor_options["runtime_env"] = {"env_vars": {"CUDA_VISIBLE_DEVICES": ""}}
        actor_class = ray.remote(**actor_options)(_GeneratorActor)
        actors: dict[_Key, Any] = {}
        running: dict[Any, _Key] = {}  # Maps Ray's reference to each awaited result to its task.
        deaths: Counter[_Key] = Counter()  # Worker deaths since each task's last result.

        def request_result(key: _Key) -> None:
            running[actors[key].advance.remote()] = key

        def start(key: _Key) -> None:
            task = tasks[key]()
            actors[key] = actor_class.remote(ray.cloudpickle.dumps((function, task)))
            request_result(key)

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
                    deaths[key] = 0
                    request_result(key)
                    yield key, results[0]
                else:
                    ray.kill(actors.pop(key))  # This frees its cores for the next task.
        finally:
            for actor in actors.values():
                ray.kill(actor)


def _say_if_no_node_fits(ray: Any, **needs: int) -> None:
    """Print a notice if no node has the resources in `needs`. It is no error: one may yet join."""

    def fits(resources: dict[str, float]) -> bool:
        return all(resources.get(name, 0) >= count for name, count in needs.items())

    if not any(fits(node["Resources"]) for node in ray.nodes() if node["Alive"]):
        wanted = " and ".join(f"{count} {name}" for name, count in needs.items() if count)
        print(f"twelve: waiting for a Ray node with {wanted}", file=sys.stderr)


class _GeneratorActor:
    """Holds a generator on a worker, and advances it when asked."""

    def __init__(self, pickled: bytes) -> None:
        self._stages = _run_pickled(pickled)

    def advance(self) -> list[Any]:
        """Return a list with the next result, or an empty list at the end."""
        return list(islice(self._stages, 1))


def _run_pickled(pickled: bytes) -> Iterator[Any]:
    """Run a pickled generator, which is not unpickled until its first result is asked for.

    Ray would report an error in the actor's constructor as the death of the actor.
    """
    yield from call_pickled(pickled)


def call_pickled(pickled: bytes) -> Any:
    """Unpickle a pair `(function, task)`, and return `function(task)`."""
    function, task = pickle.loads(pickled)
    return function(task)


@contextmanager
def _connected(address: str, local_cores: int) -> Iterator[Any]:
    """Yield the module `ray`, connected, and turn Ray's failures into `TwelveError`s.

    If the user's program has connected already, that connection is used and left open. Otherwise
    one is made to `address`, and closed after the block.
    """
    if not address.strip():  # Ray would start a cluster of its own, open to the network.
        raise TwelveError("--ray needs a cluster's address, or `local`")
    with process_state_restored(), ExitStack() as undo:
        try:
            import ray
        except ImportError as error:
            raise TwelveError('--ray needs the `ray` extra: pip install ".[ray]"') from error
        try:
            with _connection_lock:
                if not ray.is_initialized():
                    undo.enter_context(_connection_lock)  # Other threads wait until it is closed.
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
    """Start a Ray that listens only on loopback, demands Ray's token and sends nothing anywhere.

    Ray's settings are not enough for this, so two of its internals are patched, here and nowhere
    else. pyproject.toml caps its version, and test_local_ray.py fails if a patch stops working.
    """
    import ray

    loopback = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        mock.patch.dict(os.environ, loopback),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with usage stats off, Ray's API server would query the cloud providers' metadata
        # addresses to learn which cloud it runs in.
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        ray.init(
            "local",
            num_cpus=cores,
            resources={"TPU": 0},  # Ray would look up any TPU at a metadata address too.
            include_dashboard=False,
            log_to_driver=False,
        )
