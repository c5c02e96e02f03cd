"""Rows so busy that sharing them would keep cores waiting on each other's caches.

A task trains its own copy of the topics, the tensor and the commonest words, and adds its change to
the shared rows when it ends. All other rows are plain Hogwild.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ntsg.arrays import aligned_zeros
from ntsg.backends.jobs import Tables

HOT_WORDS = 128
# How fast a row settles: the share of its error that one visit removes, for each unit of rate.
STIFFNESS = 2.0


class HotRows:
    def __init__(self, shared: Tables, visits: list[np.ndarray], threads: int) -> None:
        """`visits` is how often a task is expected to step each of a table's first rows."""
        self.shared, self.threads = shared, threads
        self.visits = [np.reshape(row_visits, (-1, 1)) for row_visits in visits]

    @contextmanager
    def borrowed(self, rate: float) -> Iterator[Tables]:
        hot = [table[: len(rows)] for table, rows in zip(self.shared, self.visits, strict=True)]
        before = [rows.copy() for rows in hot]
        own = Tables(*(aligned_zeros(*rows.shape) for rows in hot))
        for mine, rows in zip(own, before, strict=True):
            mine[:] = rows
        yield own
        for rows, mine, first, visits in zip(hot, own, before, self.visits, strict=True):
            # Changes to a row that has barely moved add up. Where each thread has brought a row
            # all the way to rest, their sum would overshoot, and their mean is right.
            settling = STIFFNESS * rate * visits
            mine -= first
            mine *= ((1 + settling) / (1 + self.threads * settling)).astype(np.float32)
            rows += mine
