"""Running work on a Ray cluster, whose nodes share no disk with this machine."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar
from unittest import mock

from twelve.support.errors import TwelveError

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
_RAY_RETRIES = 5


def _start_private_ray(cores: int) -> None:
    """A Ray that listens on loopback alone, demands Ray's token and sends nothing anywhere.

    Ray has no setting for two of these, so pyproject.toml caps its version.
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


def on_ray(
    function: Callable[[_Task], _Result],
    tasks: Iterator[_Task],
    workers: int,
    address: str,
    modules: Iterable[str],
    cores_each: int,
) -> Iterator[_Result]:
    try:
        import ray
    except ImportError as error:
        raise TwelveError("--ray needs the `ray` extra") from error
    for name in modules:
        ray.cloudpickle.register_pickle_by_value(sys.modules[name])  # type: ignore[no-untyped-call]
    is_ours = not ray.is_initialized()
    if is_ours:
        try:
            if address == "local":
                _start_private_ray(max(workers, cores_each))
            else:
                ray.init(address, log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise TwelveError(f"cannot reach Ray at {address!r}: {error}") from error
    try:
        remote: Any = ray.remote(num_cpus=cores_each, max_retries=_RAY_RETRIES)(function)
        window = 2 * max(int(ray.cluster_resources().get("CPU", 0)), 1)
        running = [remote.remote(task) for task in islice(tasks, window)]
        while running:
            finished, running = ray.wait(running)
            running += [remote.remote(task) for task in islice(tasks, 1)]
            yield ray.get(finished[0])
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except ray.exceptions.RayError as error:
        raise TwelveError(
            f"Ray failed with {type(error).__name__}; run the command again to resume"
        ) from error
    finally:
        if is_ours:
            ray.shutdown()
