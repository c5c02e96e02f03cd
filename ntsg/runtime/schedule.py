"""When the ranks merge each row of a table that they all change."""

import numpy as np

from ntsg.arrays import Offsets

BISECTIONS = 16
LEVELS_PER_DOUBLING = 16  # priorities are rounded to these, so that there are few to search among


class MergeSchedule:
    """Busy rows are merged often and rare ones seldom, within a fixed budget."""

    def __init__(self, priorities: np.ndarray, share: float, longest: int) -> None:
        """A row's merges are in proportion to its priority, as far as the rounds allow.

        A round merges about this `share` of the rows. Each row is merged at least once in the
        `longest` number of rounds, which is a power of two up to 256.
        """
        levels = np.rint(LEVELS_PER_DOUBLING * np.log2(np.maximum(priorities, 1e-15)))
        distinct, rows = np.unique(levels, return_counts=True)

        def intervals(levels: np.ndarray, offset: float) -> np.ndarray:
            return 2 ** np.rint(offset - levels / LEVELS_PER_DOUBLING).clip(0, np.log2(longest))

        low, high = -64.0, 64.0
        for _ in range(BISECTIONS):
            offset = (low + high) / 2
            is_over = np.average(1 / intervals(distinct, offset), weights=rows) > share
            low, high = (offset, high) if is_over else (low, offset)
        self._masks = (intervals(levels, high) - 1).astype(np.uint8)
        # Rows of one interval take turns, so that every round has the same traffic.
        self._phases = np.arange(len(levels)).astype(np.uint8)

    def due(self, round_: int) -> Offsets:
        return np.flatnonzero(self.rounds_since_merge(round_) == 0)

    def rounds_since_merge(self, round_: int) -> np.ndarray:
        """For each row. It is zero for one that is merged in this round."""
        return (self._phases + np.uint8(round_ % 256)) & self._masks
