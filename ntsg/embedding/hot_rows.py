"""Private copies of the rows that are updated most often.

If threads shared these rows, the cores would spend their time waiting for each other's caches. So a
task trains its own copy of the topics, the tensor and the commonest words, and adds its changes to
the shared rows when it ends. All other rows are shared without locks, as in Hogwild.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import numpy as np

from ntsg.arrays import aligned_zeros
from ntsg.backends.jobs import Tables
from ntsg.embedding.constants import CONVERGENCE_PER_UPDATE, HOT_WORDS
from ntsg.embedding.precision import add_values, values_of


class HotRows:
    def __init__(self, shared: Tables, updates: list[np.ndarray], threads: int) -> None:
        """`updates` is from `expected_updates`: each row's, for one token of the corpus."""
        self.shared, self.threads = shared, threads
        self._merging = Lock()  # two merges at once could lose all that one task has learnt
        # Of the inputs and outputs only the first rows are hot, but all of the other tables are.
        words = min(HOT_WORDS, len(shared.outputs)) if threads > 1 else 0
        hot = [*(rows[:words] for rows in updates[:2]), *updates[2:]]
        self.updates = [np.reshape(counts, (-1, 1)) for counts in hot]

    @contextmanager
    def private_copy(self, rate: float, tokens: float) -> Iterator[Tables]:
        """Yield a copy of the hot rows for a task of so many tokens, and afterwards add its changes
        to the shared rows."""
        hot = [table[: len(rows)] for table, rows in zip(self.shared, self.updates, strict=True)]
        originals = [rows.copy() for rows in hot]
        own = Tables(*(aligned_zeros(*rows.shape, dtype=rows.dtype) for rows in hot))
        for copy, original in zip(own, originals, strict=True):
            copy[:] = original
        yield own
        for rows, copy, original, updates in zip(hot, own, originals, self.updates, strict=True):
            # The threads' changes to a row that has had few updates should be summed. But if each
            # thread has brought the row to convergence, the sum overshoots and the mean is right.
            # The weight moves from 1 to 1 / threads between these two cases.
            convergence = CONVERGENCE_PER_UPDATE * rate * tokens * updates
            weight = (1 + convergence) / (1 + self.threads * convergence)
            change = (values_of(copy) - values_of(original)) * weight.astype(np.float32)
            with self._merging:
                add_values(rows, change)
