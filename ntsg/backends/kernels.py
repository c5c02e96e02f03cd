"""What the C kernels and their Numba twin both offer."""

from typing import Protocol

import numpy as np

from ntsg.arrays import (
    Codes,
    Flags,
    Floats,
    Ids,
    Marks,
    Offsets,
    Tags,
)
from ntsg.backends.jobs import (
    ContextTables,
    Searches,
    SenseTables,
    SgdJob,
    Tables,
    WordTables,
)


class Kernels(Protocol):
    """The inner loops. Each runs without the GIL; `Backend` describes the arguments."""

    name: str

    def sgd(
        self, job: SgdJob, shared: Tables, own: Tables, ranges: Offsets, rate: float, seed: int
    ) -> tuple[float, int]: ...

    def gibbs(
        self,
        tokens: Ids,
        tags: Tags,
        starts: Offsets,
        word_topic: Ids,
        totals: Offsets,
        alpha: float,
        beta: float,
        seed: int,
    ) -> tuple[float, int]: ...

    def infer(
        self,
        tokens: Ids,
        starts: Offsets,
        word_given_topic: Floats,
        topical: Flags,
        topics: int,
        alpha: float,
        iterations: int,
        mixtures: Floats,
        tags: Tags,
    ) -> None: ...

    def pool(
        self,
        table: Floats | Codes,
        finer: Codes,
        scales: Floats,
        ids: Ids,
        weights: Floats,
        bags: Offsets,
        sums: Floats,
    ) -> None: ...

    def scan(self, codes: Codes, ranges: Offsets, queries: Floats, dots: Floats) -> None: ...

    def nearest(self, words: WordTables, searches: Searches, found: np.ndarray) -> None: ...

    def encode(
        self,
        tables: ContextTables,
        words: Ids,
        ids: Ids,
        marks: Marks,
        at: Offsets,
        begin: Offsets,
        end: Offsets,
        contexts: Floats,
        slot_tokens: Ids,
    ) -> None: ...

    def weigh(
        self,
        tables: SenseTables,
        words: Ids,
        contexts: Floats,
        sharpened: bool,
        weights: Floats,
        probabilities: Floats,
    ) -> None: ...

    def interpret(
        self,
        tables: SenseTables,
        readout: Floats,
        words: Ids,
        vectors: Floats,
        weights: Floats,
        contexts: Floats,
        meanings: Floats,
        predictions: Floats,
    ) -> None: ...

    def assign(
        self,
        contexts: Floats,
        counts: Offsets,
        centres: Floats,
        biases: Floats,
        halves: Codes,
        labels: Ids,
        sums: Floats,
        sizes: Floats,
    ) -> None: ...
