"""Small random SGD problems, in every shape that the kernels take."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import replay

from ntsg.arrays import LANES, aligned_zeros, offsets_of, padded
from ntsg.backends.jobs import Loss, SgdJob, Tables, TopicRole
from ntsg.embedding import sampling
from ntsg.embedding.precision import add_values


class Problem(NamedTuple):
    job: SgdJob
    tables: Tables
    ranges: np.ndarray
    seed: int

    def windows(self):
        return replay.windows(self.job, self.tables, self.ranges, self.seed)


@dataclass(frozen=True)
class Case:
    dim: int = 20
    words: int = 12  # so few that windows and negatives often hold a word twice
    topics: int = 4
    segments: tuple[int, ...] = (17, 1, 0, 2, 9)
    kept: float = 0.75  # the least chance that a word survives subsampling
    subwords: int = 0  # the most rows that a word has
    hot: int = 0  # rows of the inputs and outputs that the thread has its own copy of
    rate: float = 2e-4
    slices: int = 1
    window: int = 3
    negative: int = 5
    loss: Loss = Loss.LOGISTIC
    role: TopicRole = TopicRole.NONE
    cbow: bool = False
    tied: bool = True
    biased: bool = False
    topic_share: float = 1.0
    l2: float = 0.0
    group_size: int = 1000
    shrink_windows: bool = True
    fixed: bool = False  # whether the tables are in fixed point

    def but(self, **changes):
        return replace(self, **changes)

    def problem(self, seed=0):
        random = np.random.default_rng(seed)
        job, starts = self._job(random), offsets_of(self.segments)
        ranges = random.permutation(np.stack([starts[:-1], starts[1:]], axis=1))
        return Problem(job, self._tables(random), ranges, 2**64 - 1 - seed)

    def _job(self, random):
        length, counts = sum(self.segments), 1000 // np.arange(1, self.words + 1) + 1
        paths = subwords = np.empty(0, np.int64), np.empty(0, np.int32)
        if self.loss == Loss.HIERARCHICAL:
            paths = sampling.huffman_paths(counts)
        if self.subwords:
            starts = offsets_of([self.subwords, *random.integers(1, 5, self.words - 1)])
            subwords = starts, random.integers(self._input_rows, size=starts[-1], dtype=np.int32)
        return SgdJob(
            random.integers(self.words, size=length, dtype=np.int32),
            random.integers(self.topics, size=length if self.role else 0, dtype=np.uint16),
            sampling.thresholds(random.uniform(self.kept, 1, self.words)),
            sampling.alias_table(sampling.noise_probabilities(counts)),
            *paths,
            *subwords,
            slices=self.slices,
            window=self.window,
            negative=self.negative,
            loss=int(self.loss),
            topic_role=int(self.role),
            cbow=self.cbow,
            tied=self.tied,
            biased=self.biased,
            topic_share=self.topic_share,
            topic_rate=0.6,
            tensor_rate=0.4,
            weight_rate=0.8,
            l2=self.l2,
            group_rate=self.group_size * self.rate,
            shrink_windows=self.shrink_windows,
        )

    @property
    def _input_rows(self):
        return self.words + 10 * self.subwords

    def _tables(self, random):
        dtype, lanes = (np.int16, 2 * LANES) if self.fixed else (np.float32, LANES)
        stride = padded(self.dim, lanes)

        def table(rows, vectors, biased=False):
            values = np.zeros((rows, vectors, stride))
            # This scale keeps scores near 1, where the sigmoid is neither linear nor flat.
            values[..., : self.dim] = random.normal(
                0, 0.7 / self.dim**0.25, (rows, vectors, self.dim)
            )
            result = aligned_zeros(rows, vectors * stride + lanes * biased, dtype=dtype)
            add_values(result[:, : vectors * stride], values.reshape(rows, vectors * stride))
            if biased:
                biases = result[:, -lanes : self.slices - lanes]
                add_values(biases, random.normal(0, 0.5, (rows, self.slices)))
            return result

        weights = aligned_zeros(1, LANES)
        weights[0, : self.slices] = random.uniform(3, 6, self.slices) / self.slices**0.5
        return Tables(
            table(self._input_rows, 1),
            table(self.words, self.slices * (1 if self.tied else 2), self.biased),
            table(self.topics if self.role else 0, 1),
            table(self.topics if self.role == TopicRole.JOINT else 0, self.slices),
            weights,
        )


SKIPGRAM = Case()
CBOW = Case(cbow=True)
TREE = Case(loss=Loss.HIERARCHICAL, negative=0, words=40)
TWE = Case(role=TopicRole.SEPARATE)
NTSG = Case(role=TopicRole.JOINT)
PAPER = NTSG.but(loss=Loss.MARGIN, tied=False, biased=True, l2=0.1, rate=1e-4)

MODELS = {
    "skipgram": SKIPGRAM,
    "skipgram-margin": SKIPGRAM.but(loss=Loss.MARGIN),
    "skipgram-l2": SKIPGRAM.but(l2=0.1),
    "skipgram-tree": TREE,
    "skipgram-subwords": SKIPGRAM.but(subwords=6, l2=0.1),
    "cbow": CBOW,
    "cbow-margin-l2": CBOW.but(loss=Loss.MARGIN, l2=0.1),
    "cbow-tree": TREE.but(cbow=True, l2=0.1),
    "cbow-subwords": CBOW.but(subwords=6),
    "twe": TWE,
    "twe-dropped-l2": TWE.but(topic_share=0.5, l2=0.1),
    "ntsg": NTSG,
    "ntsg-dropped": NTSG.but(topic_share=0.5, l2=0.1),
    "ntsg-untied": NTSG.but(tied=False),
    "ntsg-biased": NTSG.but(biased=True, slices=2),
    "ntsg-subwords": NTSG.but(subwords=6, topic_share=0.5),
    "paper": PAPER,
    "paper-slices": PAPER.but(slices=3),
    "paper-dropped": PAPER.but(slices=2, topic_share=0.5),
    "paper-logistic": PAPER.but(slices=3, loss=Loss.LOGISTIC),
}


def copy_of(tables):
    return Tables(*(table.copy() for table in tables))


def run_kernel(backend, problem, rate, hot=0):
    """The tables after the kernel has trained a copy of them, and its sample of the loss."""
    shared = copy_of(problem.tables)
    own = copy_of(shared._replace(inputs=shared.inputs[:hot], outputs=shared.outputs[:hot]))
    for table, mine in zip(shared, own, strict=True):
        table[: len(mine)] = 30000  # spoils the result if it is read
    loss = backend.trainer(problem.job, shared)(own, problem.ranges, rate, problem.seed)
    for table, mine in zip(shared, own, strict=True):
        table[: len(mine)] = mine
    return shared, loss
