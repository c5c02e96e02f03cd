"""What a job runs on: threads, random streams, progress and the memory budget."""

from typing import TYPE_CHECKING

from ntsg.lazy import exports

if TYPE_CHECKING:
    from ntsg.runtime.resources import Runtime
else:
    __getattr__ = exports(__name__, resources="Runtime")

__all__ = ["Runtime"]
