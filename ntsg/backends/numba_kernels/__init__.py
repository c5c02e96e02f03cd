"""The inner loops of csrc/ in Numba, for machines without a C compiler."""

from typing import Any

import numpy as np

from ntsg.arrays import Codes, Flags, Floats, Ids, Offsets, Tags, aligned_zeros
from ntsg.backends.jobs import ContextTables, Searches, SenseTables, SgdJob, Tables, WordTables
from ntsg.backends.numba_kernels import (
    assign,
    encode,
    gibbs,
    infer,
    nearest,
    pool,
    scan,
    sgd,
    step,
    weigh,
)


class NumbaKernels:
    """Numba compiles anew for each mix of types, so every argument is given one type here."""

    name = "numba"

    def sgd(
        self, job: SgdJob, shared: Tables, own: Tables, ranges: Offsets, rate: float, seed: int
    ) -> tuple[float, int]:
        job = _uniform(job)
        window = np.zeros(1, step.WINDOW)[0]
        scratch = aligned_zeros(3 * (2 * job.window + 1) + 2, shared.inputs.shape[1])
        return sgd.train(
            job,
            shared.inputs,
            shared.outputs,
            own,
            _frozen(ranges),
            float(rate),
            _stream(seed),
            window,
            scratch,
        )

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
    ) -> tuple[float, int]:
        return gibbs.sweep(
            _frozen(tokens),
            tags,
            _frozen(starts),
            word_topic,
            totals,
            np.float32(alpha),
            np.float32(beta),
            _stream(seed),
        )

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
    ) -> None:
        infer.infer(
            *map(_frozen, (tokens, starts, word_given_topic, topical)),
            int(topics),
            np.float32(alpha),
            int(iterations),
            mixtures,
            tags,
        )

    def pool(
        self,
        table: Floats | Codes,
        finer: Codes,
        scales: Floats,
        ids: Ids,
        weights: Floats,
        bags: Offsets,
        sums: Floats,
    ) -> None:
        bagged = map(_frozen, (scales, ids, weights, bags))
        if table.itemsize == 1:
            pool.pool_bytes(_frozen(table), _frozen(finer), *bagged, sums)
        else:
            pool.pool(_frozen(table), *bagged, sums)

    def scan(self, codes: Codes, ranges: Offsets, queries: Floats, dots: Floats) -> None:
        scan.scan(*map(_frozen, (codes, ranges, queries)), dots)

    def nearest(self, words: WordTables, searches: Searches, found: np.ndarray) -> None:
        nearest.nearest(_uniform(words), _uniform(searches), found["word"], found["cosine"])

    def encode(self, tables: ContextTables, *arrays: np.ndarray) -> None:
        encode.encode(_uniform(tables), *map(_frozen, arrays[:-2]), *arrays[-2:])

    def weigh(
        self, tables: SenseTables, words: Ids, contexts: Floats, sharpened: bool, *found: Floats
    ) -> None:
        weigh.weigh(_uniform(tables), _frozen(words), _frozen(contexts), bool(sharpened), *found)

    def interpret(self, tables: SenseTables, *arrays: np.ndarray) -> None:
        weigh.interpret(_uniform(tables), *map(_frozen, arrays[:-2]), *arrays[-2:])

    def assign(self, *arrays: np.ndarray) -> None:
        assign.assign(*map(_frozen, arrays[:-3]), *arrays[-3:])


def _uniform(job: Any) -> Any:
    """A named tuple with its numbers as its annotations say, and its arrays frozen."""
    return job._make(
        kind(value) if kind in (int, float, bool) else _frozen(value)
        for value, kind in zip(job, type(job).__annotations__.values(), strict=True)
    )


def _frozen(array: object) -> np.ndarray:
    """A read-only view, which has the same type whether the array was mapped from a file or not."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


def _stream(seed: int) -> np.ndarray:
    return np.array([seed], np.uint64)
