"""Keeping the ranks' copies of the parameters together.

Each rank trains a whole copy on its share of the text. The run is divided into rounds, at whose
ends the ranks merge their changes. A row that is updated often is merged in every round, and a rare
one only in every few.
"""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Offsets, blocks
from ntsg.embedding.constants import (
    MAX_ROUNDS,
    MAX_ROUNDS_BETWEEN_MERGES,
    MIN_ROUNDS,
    TOKENS_PER_ROUND,
    UPDATES_BETWEEN_MERGES,
)
from ntsg.embedding.state import TrainingState
from ntsg.runtime.ranks import Ranks

NUMBERS_AT_ONCE = 1 << 20


def round_count(tokens: int, ranks: int) -> int:
    """The rounds of a run over `tokens` tokens in all. More ranks drift apart faster, and so need
    more rounds."""
    return min(max(tokens * ranks // TOKENS_PER_ROUND, MIN_ROUNDS), MAX_ROUNDS)


def combined(changes: Floats, ranks: Ranks) -> Floats:
    """Combine the ranks' changes to each row into one, in place.

    Changes at right angles are summed, since each rank has learnt something different. Changes
    that agree are averaged, since all have learnt the same. Scaling the sum by the ratio of the
    summed squares to the square of the sum does both, and covers the cases between.
    """
    sum_of_squares = ranks.add(np.vecdot(changes, changes))
    ranks.add(changes)
    square_of_sum = np.vecdot(changes, changes)
    scales = np.ones_like(sum_of_squares)
    np.divide(sum_of_squares, square_of_sum, out=scales, where=square_of_sum > sum_of_squares)
    changes *= scales[:, None]
    return changes


class _Rows(NamedTuple):
    """Rows of one table that are merged equally often."""

    table: Floats
    ids: Offsets
    merged: Floats  # as they were after their last merge
    interval: int  # rounds between merges


class Replicas:
    def __init__(self, state: TrainingState, updates: list[np.ndarray], ranks: Ranks) -> None:
        """`updates` has a rank's expected updates of each input and output row in one round."""
        self._state, self._ranks = state, ranks
        self._rows: list[_Rows] = []
        if ranks.size == 1:
            return
        for table, counts in zip(state.tables, updates, strict=False):
            rounds_until_due = UPDATES_BETWEEN_MERGES / (ranks.size * counts + 1e-9)
            # Rounding down to a power of two makes the rare rows' merges fall in the same rounds.
            exponents = np.log2(rounds_until_due.clip(1, MAX_ROUNDS_BETWEEN_MERGES)).astype(int)
            intervals = 2**exponents
            for interval in np.unique(intervals).tolist():
                ids = np.flatnonzero(intervals == interval)
                for block in blocks(len(ids), NUMBERS_AT_ONCE // table.shape[1] + 1):
                    own = ids[block]
                    self._rows.append(_Rows(table, own, table[own], interval))

    def merge(self, round_: int, is_last: bool) -> None:
        """Merge the rows that are due. Threads may go on training, and their changes are kept."""
        if not self._rows:
            return
        for table, ids, merged, interval in self._rows:
            if is_last or round_ % interval == 0:
                snapshot = table[ids]
                merged += combined(snapshot - merged, self._ranks)
                table[ids] = merged if is_last else table[ids] + (merged - snapshot)
        # Every task trains the topics and the tensor, so each rank's have converged, and the
        # mean over the ranks is right.
        averaged = [
            array for name, array in self._state.arrays().items() if not name.startswith("word.")
        ]
        snapshot = np.concatenate([array.ravel() for array in averaged])
        change = self._ranks.add(snapshot.copy()) / self._ranks.size - snapshot
        parts = np.split(change, np.cumsum([array.size for array in averaged[:-1]]))
        for array, part in zip(averaged, parts, strict=True):
            array += part.reshape(array.shape)
