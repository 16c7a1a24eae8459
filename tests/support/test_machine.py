"""Limits on cores and memory, read from a stand-in for the system's files."""

import os
from pathlib import Path

import pytest

from twelve.support import machine

GB = 2**30
JOB, NO_MEMORY_LIMIT = "slurm/uid_7/job_42", 9223372036854771712
SLURM_V1 = f"5:memory:/{JOB}/step_0\n4:cpu,cpuacct:/{JOB}/step_0\n3:cpuset:/other\n0::/\n"
# The process's groups, the files under /sys/fs/cgroup, and the cores and memory that follow.
SYSTEMS = {
    "slurm v2": (
        f"0::/{JOB}/step_0/task_0\n",
        {
            "slurm/cpu.max": "800000 100000",
            f"{JOB}/cpu.max": "250000 100000",
            f"{JOB}/memory.max": 2 * GB,
            f"{JOB}/step_0/memory.max": 3 * GB,
            f"{JOB}/step_0/task_0/cpu.max": "max 100000",
            f"{JOB}/step_0/task_0/memory.max": "max",
            "slurm/uid_7/job_43/cpu.max": "100000 100000",
        },
        (3, 2 * GB),
    ),
    "slurm v1": (
        SLURM_V1,
        {
            "cpu/cpu.cfs_quota_us": -1,
            "cpu/cpu.cfs_period_us": 100000,
            f"cpu/{JOB}/cpu.cfs_quota_us": 200000,
            f"cpu/{JOB}/cpu.cfs_period_us": 50000,
            "cpu/other/cpu.cfs_quota_us": 1000,
            "cpu/other/cpu.cfs_period_us": 1000,
            "memory/memory.limit_in_bytes": NO_MEMORY_LIMIT,
            f"memory/{JOB}/memory.limit_in_bytes": GB,
            f"memory/{JOB}/step_0/memory.limit_in_bytes": NO_MEMORY_LIMIT,
        },
        (4, GB),
    ),
    "container v2": ("0::/\n", {"cpu.max": "50000 100000", "memory.max": GB}, (1, GB)),
    "container v1": (
        "5:memory:/docker/0a1b\n4:cpuacct,cpu:/docker/0a1b\n",
        {
            "cpu/cpu.cfs_quota_us": 200000,
            "cpu/cpu.cfs_period_us": 100000,
            "memory/memory.limit_in_bytes": GB,
        },
        (2, GB),
    ),
    "a quota above the pinned cores": ("0::/\n", {"cpu.max": "9900000 100000"}, (48, 64 * GB)),
    "no cgroups": (None, {}, (48, 64 * GB)),
}


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_tightest_limit_around_the_process_counts(system, tmp_path, monkeypatch):
    memberships, files, expected = SYSTEMS[system]
    if memberships:
        (tmp_path / "memberships").write_text(memberships)
    for name, content in files.items():
        (file := Path(tmp_path, "groups", name)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{content}\n")
    monkeypatch.setattr(machine, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path / "groups")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(48)), raising=False)
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 64, "SC_PAGE_SIZE": GB}.get)
    assert (machine.core_count(), machine.memory_limit()) == expected
