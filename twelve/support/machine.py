"""The cores and memory that this process may use, which a container or a job can limit."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

_MEMBERSHIPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_VERSION_1_QUOTA = "cpu.cfs_quota_us", "cpu.cfs_period_us"


def _settings(controller: str, *names: str) -> Iterator[list[int]]:
    """The numbers in these files, for each cgroup around this process that sets a limit in them.

    Slurm limits a job's group, and runs the process some levels below. A container sees its own
    group at the top.
    """
    for line in _MEMBERSHIPS.read_text().splitlines() if _MEMBERSHIPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        top = _GROUPS / controller if controllers else _GROUPS  # version 2 has one tree for all
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            try:
                words = " ".join((top / group / name).read_text() for name in names).split()
            except OSError:
                continue
            if all(word.isdigit() for word in words):  # no limit is "max" or -1
                yield list(map(int, words))


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [*_settings("cpu", "cpu.max"), *_settings("cpu", *_VERSION_1_QUOTA)]
    return min([cores or 1, *(math.ceil(quota / period) for quota, period in quotas)])


def memory_limit() -> float:
    """In bytes."""
    if not hasattr(os, "sysconf"):
        return math.inf  # Windows refuses an allocation that it cannot back
    limits = [*_settings("memory", "memory.max"), *_settings("memory", "memory.limit_in_bytes")]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *(n for (n,) in limits)])
