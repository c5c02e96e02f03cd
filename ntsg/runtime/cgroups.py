"""The limits that Linux sets on this process's control group, and on each group above it."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MOUNT = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def memory_limits() -> Iterator[int]:
    """Each limit on memory, in bytes, under either version of cgroups."""
    for group in _groups():
        for file in (group / "memory.max", "memory" / group / "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):  # no such version of cgroups, or no limit
                yield int((MOUNT / file).read_text())


def cpu_quotas() -> Iterator[int]:
    """Each quota of CPU time, in cores and rounded up, under either version of cgroups."""
    for group in _groups():
        first_version = ["cpu" / group / f"cpu.cfs_{name}_us" for name in ("quota", "period")]
        for files in ([group / "cpu.max"], first_version):
            with suppress(OSError, ValueError):
                quota, period = map(int, " ".join((MOUNT / f).read_text() for f in files).split())
                if quota > 0:
                    yield math.ceil(quota / period)


def _groups() -> set[Path]:
    groups = {Path()}
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            group = Path(line.split(":", 2)[-1].lstrip("/"))
            groups |= {group, *group.parents}
    return groups
