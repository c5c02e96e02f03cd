"""Keeping the ranks' copies of the parameters together.

Each rank trains a whole copy on its share of the text. In each of some rounds they merge their
changes to the rows that are due: a busy row every round, and a rare one seldom.
"""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Offsets, blocks
from ntsg.embedding.state import TrainingState
from ntsg.runtime.ranks import Ranks

TOKENS_PER_ROUND, MIN_ROUNDS, MAX_ROUNDS = 2_000_000, 48, 2048
LONGEST_WAIT = 4  # rounds; a power of two
STALE_VISITS = 40  # by all ranks, after which a row is due
NUMBERS_AT_ONCE = 1 << 20


def round_count(tokens: int, ranks: int) -> int:
    """For a run that trains on so many tokens in all. More copies drift further apart."""
    return min(max(tokens * ranks // TOKENS_PER_ROUND, MIN_ROUNDS), MAX_ROUNDS)


def combined(changes: Floats, ranks: Ranks) -> Floats:
    """One change to each row from every rank's: their sum if they are at right angles, since each
    has learnt something else, and their mean if they agree, since all have learnt the same."""
    apart = ranks.add(np.vecdot(changes, changes))
    together = np.vecdot(ranks.add(changes), changes)
    changes *= np.divide(apart, together, out=np.ones_like(apart), where=together > apart)[:, None]
    return changes


class _Rows(NamedTuple):
    """Rows of one table that are merged equally often."""

    table: Floats
    ids: Offsets
    agreed: Floats  # as they were after their last merge
    wait: int


class Replicas:
    def __init__(self, state: TrainingState, visits: list[np.ndarray], ranks: Ranks) -> None:
        """`visits` is how often a rank is expected to step each input and output row in a round."""
        self._state, self._ranks = state, ranks
        self._rows: list[_Rows] = []
        if ranks.size == 1:
            return
        for table, counts in zip(state.tables, visits, strict=False):
            rounds_to_go_stale = STALE_VISITS / (ranks.size * counts + 1e-9)
            waits = 2 ** np.log2(rounds_to_go_stale.clip(1, LONGEST_WAIT)).astype(int)
            for wait in np.unique(waits).tolist():
                ids = np.flatnonzero(waits == wait)
                for block in blocks(len(ids), NUMBERS_AT_ONCE // table.shape[1] + 1):
                    own = ids[block]
                    self._rows.append(_Rows(table, own, table[own], wait))

    def merge(self, round_: int, is_last: bool) -> None:
        """Threads may go on training meanwhile, and lose nothing by it."""
        if not self._rows:
            return
        for table, ids, agreed, wait in self._rows:
            if is_last or round_ % wait == 0:
                seen = table[ids]
                agreed += combined(seen - agreed, self._ranks)
                table[ids] = agreed if is_last else table[ids] + (agreed - seen)
        # Every task trains the topics and the tensor, so they are at rest and their mean is right.
        busy = [a for name, a in self._state.arrays().items() if not name.startswith("word.")]
        seen = np.concatenate([array.ravel() for array in busy])
        change = self._ranks.add(seen.copy()) / self._ranks.size - seen
        parts = np.split(change, np.cumsum([array.size for array in busy[:-1]]))
        for array, part in zip(busy, parts, strict=True):
            array += part.reshape(array.shape)
