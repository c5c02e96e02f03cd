"""All that SGD has learnt so far. It can be saved and exchanged."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from ntsg.arrays import CACHE_LINE, LANES, Floats, aligned_zeros, padded
from ntsg.backends.jobs import Parameters, Tables, TopicRole
from ntsg.embedding.constants import (
    DIVERGENCE_THRESHOLD,
    FIXED_DIVERGENCE_THRESHOLD,
    INITIAL_INPUT_RANGE,
    INITIAL_WEIGHT_SUM,
    WARM_START_LENGTH,
    WARM_START_OFFSET,
)
from ntsg.embedding.precision import add_values, values_of
from ntsg.embedding.subwords import bucket_count
from ntsg.embedding.tensor import Tensor
from ntsg.embedding.vectors import centre
from ntsg.errors import InputError
from ntsg.runtime import Runtime
from ntsg.settings import Resolved
from ntsg.settings.resolved import DEFAULT_RATES

BLOCK = 1 << 12  # rows that are handled at a time


def table_shapes(words: int, settings: Resolved, dtype: np.dtype) -> list[tuple[int, int]]:
    """The shape of each of the `Tables` but the last, in their order."""
    lanes = CACHE_LINE // dtype.itemsize
    preset, stride, slices = settings.preset, padded(settings.dim, lanes), settings.slices
    topics = settings.topics + 1 if settings.topics else 0  # with the background topic
    return [
        (words + settings.subwords * bucket_count(words), stride),
        (words, slices * stride * (1 if preset.tied else 2) + lanes * preset.biased),
        (topics, stride),
        (topics if preset.topic_role == TopicRole.JOINT else 0, slices * stride),
    ]


@dataclass(frozen=True)
class TrainingState:
    settings: Resolved
    tables: Tables
    tensor: Tensor
    # M t as the tensor last gave it, (slices, dim, topics). The kernel's changes count from here.
    settled: Floats

    @classmethod
    def initial(
        cls, words: int, settings: Resolved, runtime: Runtime, entries: DTypeLike = np.float32
    ) -> Self:
        dim, slices = settings.dim, settings.slices
        dtype = np.dtype(entries)
        inputs, outputs, topics, projections = (
            aligned_zeros(*shape, dtype=dtype) for shape in table_shapes(words, settings, dtype)
        )
        tables = Tables(inputs, outputs, topics, projections, aligned_zeros(1, LANES))
        _randomise(tables.inputs[:, :dim], "inputs", runtime)
        random = runtime.random("topics")
        add_values(topics[:, :dim], random.normal(0, 1 / dim, (len(topics), dim)), random)
        tables.weights[0, :slices] = INITIAL_WEIGHT_SUM / slices
        if settings.preset.topic_share < 1:  # a window without topics has the first slice alone
            tables.weights[0, 0] = INITIAL_WEIGHT_SUM
        tensor = Tensor(dim, slices, settings.rank, runtime.random("tensor"))
        state = cls(settings, tables, tensor, np.zeros((slices, dim, len(projections)), np.float32))
        state.update_tensor(random)
        return state

    def arrays(self) -> dict[str, np.ndarray]:
        """All of the state by name, to be saved, filled or exchanged in place."""
        inputs, outputs, topics, projections, weights = self.tables
        return {
            "word.inputs": inputs,
            "word.outputs": outputs,
            "topic.vectors": topics,
            "topic.projections": projections,
            "topic.settled_projections": self.settled,
            "slice.weights": weights,
            **{f"tensor.factor_{i}": factor for i, factor in enumerate(self.tensor.factors)},
        }

    def start_from(self, vectors: Floats, counts: np.ndarray) -> None:
        """Give the words these vectors, of any scale and origin. A row of zeros starts afresh.

        A word tends to occur near similar words, so its vector also serves as its output row.
        """
        words, stride = vectors.shape
        known = np.asarray(vectors.any(axis=1))
        vectors = (vectors - centre(vectors, counts * known)) * known[:, None]
        mean_length = np.average(np.linalg.norm(vectors, axis=1), weights=np.sqrt(counts) * known)
        vectors *= np.float32(WARM_START_LENGTH / max(mean_length, 1e-12))
        inputs, last = self.tables.inputs[:words], self.settings.dim - 1
        inputs += vectors
        if self.settings.loss != "hierarchical":  # whose output rows are nodes, and not words
            outputs = self.tables.outputs[:, :stride]
            outputs += vectors
            # Most pairs of words do not occur together. A trained model expresses that by opposite
            # offsets in its inputs and outputs, which make the typical score negative.
            inputs[:, last] += WARM_START_OFFSET
            outputs[:, last] -= WARM_START_OFFSET

    def continue_from(self, inputs: Floats, outputs: Floats) -> None:
        """Give the words an earlier run's own parameters. A row of zeros starts afresh."""
        words, stride = inputs.shape
        known = np.asarray(inputs.any(axis=1))
        self.tables.inputs[:words][known] = inputs[known]
        self.tables.outputs[:, :stride] = outputs

    def update_tensor(self, random: "np.random.Generator") -> None:
        """Pass what the kernel has done to M t on to the tensor, and refresh M t from that."""
        if not len(self.tables.projections):
            return
        dim, preset = self.settings.dim, self.settings.preset
        rows = self.tables.projections.reshape(
            len(self.tables.projections), self.settings.slices, -1
        )
        projections, topics = rows[:, :, :dim].transpose(1, 2, 0), self.tables.topics[:, :dim]
        snapshot, topics_before = values_of(projections.copy()), values_of(topics.copy())
        topic_step, moved = preset.topic_rate / preset.tensor_rate, topics_before.copy()
        self.settled[:] = self.tensor.absorb(snapshot - self.settled, moved, topic_step)
        # Adding the differences keeps what other threads have added meanwhile.
        add_values(projections, self.settled - snapshot, random)
        add_values(topics, moved - topics_before, random)


def has_diverged(tables: Tables) -> bool:
    return any(_is_out_of_bounds(table) for table in tables if table.size)


def _is_out_of_bounds(table: Parameters) -> bool:
    if table.dtype == np.float32:  # the comparison is negated so that NaN fails it too
        return not max(table.max(), -table.min()) < DIVERGENCE_THRESHOLD
    commonest = values_of(table[:BLOCK])  # which diverge first
    return np.vecdot(commonest, commonest).max() > FIXED_DIVERGENCE_THRESHOLD**2 * table.shape[1]


def check_not_diverged(tables: Tables, lr: float) -> None:
    if has_diverged(tables):
        safe = min(lr / 5, *DEFAULT_RATES.values())
        raise InputError(f"training diverged at lr={lr:g}; try a lower lr, such as {safe:g}")


def _randomise(table: Parameters, purpose: str, runtime: Runtime) -> None:
    spread = np.float32(INITIAL_INPUT_RANGE / table.shape[1])

    def fill(begin: int) -> None:
        rows = table[begin : begin + BLOCK]
        uniform = runtime.random(purpose, begin).random(rows.shape, np.float32)
        add_values(rows, (uniform - 0.5) * spread)

    runtime.each(fill, range(0, len(table), BLOCK))
