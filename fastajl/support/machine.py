"""How many CPUs and how much memory this job may use."""

import logging
import math
import os
from collections.abc import Iterator
from pathlib import Path

from fastajl.support.errors import FastajlError, check_range

log = logging.getLogger(__name__)

MAX_THREADS = 1024
CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def _cgroup_values(controller: str, *names: str) -> Iterator[list[str]]:
    """The words in the named files, for this process's cgroup and each one above it."""
    if not MEMBERSHIP.exists():
        return
    for line in MEMBERSHIP.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        for group in (Path(path), *Path(path).parents):
            folder = CGROUPS / controllers / group.relative_to("/")
            try:
                yield [word for name in names for word in (folder / name).read_text().split()]
            except OSError:
                continue


def cpu_limit() -> int:
    """The CPUs that affinity and the cgroup quota let this process use.

    joblib's `cpu_count` reads only the top cgroup, and would miss a quota on a job or a user.
    """
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()]
    for names in (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us")):
        for quota, period in _cgroup_values("cpu", *names):
            if quota.isdigit():
                limits.append(math.ceil(int(quota) / int(period)))
    return min(limit or 1 for limit in limits)


def thread_count(asked: int | None = None) -> int:
    """The threads to run. More than the CPUs would only take turns and evict each other's data."""
    limit = cpu_limit()
    if asked is None:
        granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
        return max(1, min(limit, int(granted))) if granted.isdecimal() else limit
    check_range("threads", asked, 1, MAX_THREADS)
    if asked > limit:
        log.warning(f"{asked} threads asked for, but this job has {limit} CPU(s): using {limit}")
    return min(asked, limit)


def memory_left() -> int:
    """Bytes that this process can still allocate before the tightest of its limits."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    limits = [psutil.virtual_memory().total]
    for name in ("memory.max", "memory.limit_in_bytes"):
        limits += [int(size) for (size,) in _cgroup_values("memory", name) if size.isdigit()]
    megabytes = os.environ.get("SLURM_MEM_PER_NODE", "")
    if megabytes.isdecimal() and int(megabytes):
        limits.append(int(megabytes) << 20)
    left = min(limits) - used.rss
    if hasattr(psutil, "RLIMIT_AS") and (space := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        left = min(left, space - used.vms)
    return left


def require_memory(needed: float, remedy: str) -> None:
    if needed > (left := memory_left()):
        raise FastajlError(
            f"this run needs about {needed / 1e9:.1f} GB more memory, but the job has "
            f"{max(left, 0) / 1e9:.1f} GB left; {remedy}, or ask for more memory"
        )
