"""The cores and memory that this process may use, which in a container are not the host's."""

import math
import os
from pathlib import Path

from twelve.support.process import process_kept

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def core_count() -> int:
    with process_kept():  # importing joblib sets an environment variable
        import joblib

    return int(joblib.cpu_count())


def memory_limit() -> float:
    """In bytes."""
    if not hasattr(os, "sysconf"):
        return math.inf  # Windows refuses an allocation that it cannot back
    texts = [file.read_text().strip() for file in map(Path, _CGROUP_LIMITS) if file.exists()]
    limits = [int(text) for text in texts if text != "max"]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *limits])
