"""Finds the cores and memory that this process may use.

On Linux, a container or a Slurm job limits those through control groups (cgroups), whose settings
are files. Versions 1 and 2 of cgroups name the files differently, and both are read.
"""

import math
import os
from collections.abc import Iterator
from pathlib import Path

_MEMBERSHIPS = Path("/proc/self/cgroup")  # It lists the groups that this process is in.
_GROUPS = Path("/sys/fs/cgroup")


def core_count() -> int:
    """Return the number of cores that this process may use. A fraction of one is rounded up."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [
        *_cgroup_limits("cpu", "cpu.max"),
        *_cgroup_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    core_limits = [math.ceil(quota / period) for quota, period in quotas]
    return min([cores or 1, *core_limits])


def memory_limit() -> float:
    """Return the bytes of memory that this process may use, or infinity on Windows."""
    if not hasattr(os, "sysconf"):
        return math.inf  # Windows needs no check, since it refuses an allocation that is too large.
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = [
        *_cgroup_limits("memory", "memory.max"),
        *_cgroup_limits("memory", "memory.limit_in_bytes"),
    ]
    return min([physical, *(limit for (limit,) in limits)])


def _cgroup_limits(controller: str, *file_names: str) -> Iterator[list[int]]:
    """Yield the numbers in these files, for each cgroup of this process that sets a limit there."""
    for folder in _cgroup_folders(controller):
        try:
            words = " ".join((folder / name).read_text() for name in file_names).split()
        except OSError:
            continue
        if all(word.isdigit() for word in words):  # A group without a limit has "max" or -1.
            yield list(map(int, words))


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's cgroup for "cpu" or "memory", and of all groups above.

    Slurm limits a job's group, and runs the process some levels below it. A container sees its own
    group at the root.
    """
    if not _MEMBERSHIPS.exists():
        return
    for line in _MEMBERSHIPS.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:  # Version 2 has one tree for all controllers.
            root = _GROUPS
        elif controller in controllers.split(","):
            root = _GROUPS / controller
        else:
            continue
        group = Path(path.lstrip("/"))
        for ancestor in (group, *group.parents):
            yield root / ancestor
