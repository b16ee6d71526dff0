"""This machine's cores and memory, and how a process that holds models should use them."""

import gc
import os
from contextlib import suppress
from pathlib import Path

# With room for the encoders' weights, which the workers share.
_WORKER_BYTES = 5 * 2**28
# A container's limit, under either version of control groups.
_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def room_for_workers() -> int:
    limits = []
    with suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in _MEMORY_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return max(min(cores(), min(limits, default=0) // _WORKER_BYTES), 1)


def collect_less() -> None:
    """Makes garbage collection rarer. Libraries and models are millions of lasting objects, which
    it would otherwise search for seconds."""
    gc.set_threshold(50_000)
