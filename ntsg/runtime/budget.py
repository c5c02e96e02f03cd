"""The memory and disk that the machine has, and a refusal of a run that needs more."""

import ctypes
import errno
import mmap
import os
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ntsg.errors import InputError
from ntsg.runtime import cgroups
from ntsg.runtime.resources import Runtime

# Bytes for a thread's stack, its heap and BLAS's buffer. Most of them are never touched.
ADDRESS_SPACE_PER_THREAD = 110e6


class ResourceNeeds(NamedTuple):
    """Bytes beyond what the corpus already takes."""

    memory: dict[str, float]  # by the setting that it grows with
    scratch: float
    checkpoints: float


def check_budget(need: ResourceNeeds, words: int, runtime: Runtime) -> None:
    """Show the estimate, and refuse a run that cannot fit."""
    mapped, resident = _in_use()
    memory = sum(need.memory.values())
    runtime.progress.log(
        f"needs about {_size(resident + memory)} of memory "
        f"and {_size(need.scratch + need.checkpoints)} more of disk"
    )
    address_space = mapped + memory + need.scratch + runtime.threads * ADDRESS_SPACE_PER_THREAD
    limits = [(resident + memory, *limit) for limit in memory_limits()]
    for wanted, allowed, source in [*limits, (address_space, _address_limit(), "ulimit -v allows")]:
        if wanted > allowed:
            setting = max(need.memory, key=need.memory.__getitem__)
            raise InputError(
                f"training {words:,} words needs about {_size(wanted)} of memory, "
                f"but {source} {_size(allowed)}; lower {setting}, or raise min_count"
            )
    _check_disk(need, runtime.checkpoints.folder)


def memory_limits() -> list[tuple[int, str]]:
    """The known limits on this process's memory, each with words for a message on its source."""
    limits = [(limit, "its container allows") for limit in cgroups.memory_limits()]
    if physical := _physical_memory():
        limits.append((physical, "this machine has"))
    return sorted(limits)


class _MemoryStatus(ctypes.Structure):
    """Windows' MEMORYSTATUSEX."""

    _fields_ = (
        ("length", ctypes.c_uint32),
        ("memory_load", ctypes.c_uint32),
        ("total_physical", ctypes.c_uint64),
        ("other_sizes", ctypes.c_uint64 * 6),
    )


def _physical_memory() -> int:
    """The machine's memory in bytes, or zero if the system does not say."""
    if sys.platform == "win32":
        status = _MemoryStatus(length=ctypes.sizeof(_MemoryStatus))
        succeeded = ctypes.WinDLL("kernel32").GlobalMemoryStatusEx(ctypes.byref(status))
        return status.total_physical if succeeded else 0
    with suppress(OSError, ValueError):
        return max(os.sysconf("SC_PHYS_PAGES"), 0) * mmap.PAGESIZE  # it is -1 if unknown
    return 0


def _check_disk(need: ResourceNeeds, checkpoints: Path | None) -> None:
    folders = [(Path(tempfile.gettempdir()), need.scratch, "set TMPDIR to")]
    if checkpoints is not None:
        saved = sum(file.stat().st_size for file in checkpoints.glob("*.checkpoint"))
        folders.append((checkpoints, max(need.checkpoints - saved, 0), "put checkpoint in"))
    wanted: Counter[int] = Counter()  # by device, which the two may share
    for folder, size, remedy in folders:
        device, free = folder.stat().st_dev, shutil.disk_usage(folder).free
        wanted[device] += int(size)
        if wanted[device] > free:
            raise OSError(
                errno.ENOSPC,
                f"training needs about {_size(wanted[device])} on the disk of {folder}, which has "
                f"{_size(free)} free; free some, or {remedy} a folder on a larger disk",
            )


def _in_use() -> tuple[int, int]:
    """This process's address space and its anonymous memory, in bytes, or zeros if unknown."""
    with suppress(OSError):
        mapped, resident, shared = map(int, Path("/proc/self/statm").read_text().split()[:3])
        return mapped * mmap.PAGESIZE, (resident - shared) * mmap.PAGESIZE
    return 0, 0


def _address_limit() -> float:
    if sys.platform == "linux":  # the others have no such limit, or do not enforce it
        import resource

        if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            return limit
    return float("inf")


def _size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
