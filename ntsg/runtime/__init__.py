"""What a job runs on: threads, random streams, progress and the memory budget."""

from ntsg.runtime.resources import Runtime

__all__ = ["Runtime"]
