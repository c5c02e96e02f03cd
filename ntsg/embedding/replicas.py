"""Keeping the ranks' copies of the parameters together.

Each rank trains a whole copy on its share of the text. A run has a fixed number of rounds, and at
the end of each the ranks send their changes to the rows that are due. Those travel while the next
round is trained, and are taken in at its end. So the traffic depends on the size of the tables
alone, and the work waits for the network only at the very end.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ntsg.arrays import Floats, Offsets
from ntsg.backends.jobs import FIXED_ONE
from ntsg.embedding.changes import Changes, Combiner
from ntsg.embedding.constants import (
    INPUT_PRIORITY,
    MERGED_SHARE,
    ROUNDS,
    ROUNDS_BETWEEN_AVERAGES,
    SUBWORD_RATE_FACTOR,
)
from ntsg.embedding.precision import convert_saved
from ntsg.embedding.state import TrainingState
from ntsg.runtime import Runtime
from ntsg.runtime.schedule import MergeSchedule

ENTRIES_AT_ONCE = 1 << 17  # which stay in cache
LAST_MERGE_PARTS = 8  # so that some travel while others are packed or taken in


class Replicas:
    def __init__(
        self, state: TrainingState, updates: list[np.ndarray], lr: float, runtime: Runtime
    ) -> None:
        """`updates` begins with how often each input and each output row is updated."""
        self._state, self._runtime = state, runtime
        self._round = 0
        self._arrivals: list[Callable[[], None]] = []  # each waits for an exchange, and applies it
        self._tables: list[_SharedTable] = []
        if runtime.ranks.size > 1:
            # A row lags behind by its updates over its merges. The sum of that over all the rows
            # is least if the merges follow the square root of the updates.
            priorities = np.sqrt(np.concatenate([INPUT_PRIORITY * updates[0], updates[1]]))
            share = MERGED_SHARE * (1 - 1 / runtime.ranks.size)
            self._schedule = MergeSchedule(priorities, share, ROUNDS)
            inputs, outputs = state.tables[:2]
            input_rate = lr * SUBWORD_RATE_FACTOR if state.settings.subwords else lr
            self._tables = [
                _SharedTable(inputs, 0, input_rate),
                _SharedTable(outputs, len(inputs), lr),
            ]

    def arrays(self) -> dict[str, np.ndarray]:
        """What a checkpoint must hold. Each rank has its own, with its unmerged changes."""
        merged = {f"merged.{i}": table.merged for i, table in enumerate(self._tables)}
        return self._state.arrays() | merged

    def resume(self, total: int) -> int:
        """Restore the checkpoints, and return how many of this rank's `total` tokens are done.

        The ranks save at different moments. All go on from the first rank's, and each keeps those
        of its own changes that had not been merged by then.
        """
        ranks = self._runtime.ranks
        convert = partial(convert_saved, dim=self._state.settings.dim)
        done = self._runtime.checkpoints.restore("embed", self.arrays(), convert)
        first_done, first_total = ranks.gather((done, total))[0]
        if not self._tables:
            return done
        self._round = first_done * ROUNDS // first_total
        if not any(ranks.gather(done)):
            return 0
        # A round's merge is taken in only at the end of the next.
        rounds_behind = self._round - done * ROUNDS // total
        is_merged = self._schedule.rounds_since_merge(self._round - 1) < rounds_behind
        for table in self._tables:
            table.rows -= table.merged
            table.rows[is_merged[table.span] | (self._round == ROUNDS)] = 0
        for array in [*(table.merged for table in self._tables), *self._averaged()]:
            array *= ranks.rank == 0  # the sum is then the first rank's array
            ranks.add(array)
        for table in self._tables:
            table.rows += table.merged
        return first_done * total // first_total

    def advance(self, done: int, total: int) -> None:
        """End the rounds that are over. Threads may go on training, and their changes are kept."""
        # A round is a share of the rank's own text, so all ranks have the same number.
        while self._tables and self._round < done * ROUNDS // total:
            self._take_in()
            self._round += 1
            is_last = self._round == ROUNDS
            if is_last or self._round % ROUNDS_BETWEEN_AVERAGES == 0:
                self._send_for_average(is_last)
            if is_last:
                every_row = np.arange(self._tables[-1].span.stop)
                for rows in np.array_split(every_row, LAST_MERGE_PARTS):
                    self._send(rows, is_last)
                self._take_in()
            else:
                self._send(self._schedule.due(self._round), is_last)

    def _take_in(self) -> None:
        while self._arrivals:
            self._arrivals.pop(0)()

    def _send(self, rows: Offsets, is_last: bool) -> None:
        """Begin to merge these rows, which are numbered through both tables."""
        runtime, ranks = self._runtime, self._runtime.ranks
        tasks = [(table, ids) for table in self._tables for ids in table.parts(rows, ranks.size)]
        packed = list(runtime.map(lambda task: task[0].pack(task[1], is_last), tasks))
        round_, rounds_since = self._round, self._schedule.rounds_since_merge(self._round - 1)

        def combine(parts: list[tuple[int, Changes]]) -> Changes:
            table, ids = tasks[parts[0][0]]
            # The rate falls linearly, and this is its share halfway between a row's two merges.
            ages = np.minimum(rounds_since[table.span][ids] + 1.0, round_)
            rate_shares = 1 - (round_ - ages / 2) / ROUNDS
            return table.combine([changes for _, changes in parts], rate_shares)

        parts = [(task, changes) for task, (changes, _) in enumerate(packed)]
        snapshots = [snapshot for _, snapshot in packed]
        wait = ranks.begin(partial(runtime.combine, parts, combine))

        def apply(arrived: tuple[tuple[_SharedTable, Offsets], Changes, np.ndarray | None]) -> None:
            (table, ids), changes, snapshot = arrived
            table.apply(ids, changes, snapshot)

        self._arrivals.append(
            lambda: runtime.each(apply, zip(tasks, wait(), snapshots, strict=True))
        )

    def _send_for_average(self, is_last: bool) -> None:
        """Every task trains the topics and the tensor, so each rank's have converged."""
        arrays, ranks = self._averaged(), self._runtime.ranks
        snapshot = np.concatenate([array.ravel() for array in arrays], dtype=np.float32)
        wait = ranks.begin(partial(ranks.add, snapshot / ranks.size))

        def apply() -> None:
            bounds = np.cumsum([array.size for array in arrays[:-1]])
            parts = zip(arrays, np.split(wait(), bounds), np.split(snapshot, bounds), strict=True)
            for array, mean, sent in parts:
                since = 0 if is_last else array.ravel() - sent
                array[...] = _as_stored(mean + since, array).reshape(array.shape)

        self._arrivals.append(apply)

    def _averaged(self) -> list[np.ndarray]:
        """The projections are left out, as they are made anew from these after every few tasks."""
        tables = self._state.tables
        return [tables.topics, tables.weights, *self._state.tensor.factors]


class _SharedTable:
    def __init__(self, rows: np.ndarray, first: int, rate: float) -> None:
        self.rows, self.span = rows, slice(first, first + len(rows))
        self.merged = rows.copy()  # each row as its last merge left it, the same on all ranks
        one = FIXED_ONE if rows.dtype == np.int16 else 1  # the entry that stands for one
        self._combiner, self._rate = Combiner(rows.shape[1]), rate * one**2

    def parts(self, rows: Offsets, ranks: int) -> list[Offsets]:
        """Those of the rows that are this table's, in as many parts for each rank to combine."""
        ids = rows[slice(*rows.searchsorted([self.span.start, self.span.stop]))] - self.span.start
        count = ranks * -(-len(ids) * self.rows.shape[1] // (ranks * ENTRIES_AT_ONCE))
        return [ids[part::count] for part in range(min(count, len(ids)))]

    def pack(self, ids: Offsets, is_last: bool) -> tuple[Changes, np.ndarray | None]:
        """The changes to these rows, and the rows themselves if training will go on."""
        snapshot = self.rows.take(ids, axis=0)
        changes = np.subtract(snapshot, self.merged.take(ids, axis=0), dtype=np.float32)
        return Changes.of(changes), None if is_last else snapshot

    def combine(self, changes: list[Changes], rate_shares: np.ndarray) -> Changes:
        rates = (self._rate * rate_shares).astype(np.float32)
        by_rank = np.empty((len(changes), len(rates), self.rows.shape[1]), np.float32)
        for own, rows in zip(changes, by_rank, strict=True):
            own.rows(out=rows)
        return Changes.of(self._combiner.combine(by_rank, rates))

    def apply(self, ids: Offsets, changes: Changes, snapshot: np.ndarray | None) -> None:
        rows = changes.rows()
        rows += self.merged.take(ids, axis=0)
        self.merged[ids] = stored = _as_stored(rows, self.merged)
        if snapshot is not None:
            rows += self.rows.take(ids, axis=0)
            rows -= snapshot
            stored = _as_stored(rows, self.rows)
        self.rows[ids] = stored


def _as_stored(numbers: Floats, array: np.ndarray) -> np.ndarray:
    """In the array's type. A table of fixed-point numbers takes the nearest that it can hold."""
    if array.dtype.kind == "i":
        largest = np.iinfo(array.dtype).max
        numbers = np.rint(numbers, out=numbers).clip(-largest, largest, out=numbers)
    return numbers.astype(array.dtype)
