"""All that SGD has learnt so far. It can be saved, grown by new words, and exchanged."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ntsg.arrays import LANES, Floats, aligned_zeros, padded
from ntsg.backends.jobs import Tables, TopicRole
from ntsg.embedding.subwords import bucket_count
from ntsg.embedding.tensor import Tensor
from ntsg.runtime import Runtime
from ntsg.settings import Resolved
from ntsg.settings.resolved import DEFAULT_RATES

BLOCK = 1 << 12  # rows initialised at a time
# Under the margin loss, a true triplet must outscore a false one by 1, and scores lie in (0, u).
FIRST_WEIGHT = 4.0
LARGEST_SANE_VALUE = 1e3


def table_shapes(words: int, settings: Resolved) -> list[tuple[int, int]]:
    preset, stride, slices = settings.preset, padded(settings.dim), settings.slices
    topics = settings.topics and settings.topics + 1
    return [
        (words + settings.subwords * bucket_count(words), stride),
        (words, slices * stride * (1 if preset.tied else 2) + LANES * preset.biased),
        (topics, stride),
        (topics if preset.topic_role == TopicRole.JOINT else 0, slices * stride),
        (1, LANES),
    ]


@dataclass(frozen=True)
class TrainingState:
    settings: Resolved
    tables: Tables
    tensor: Tensor
    # M t as the tensor last gave it, (slices, dim, topics). The kernel's changes count from here.
    settled: Floats

    @classmethod
    def initial(cls, words: int, settings: Resolved, runtime: Runtime) -> Self:
        dim, slices = settings.dim, settings.slices
        tables = Tables(*(aligned_zeros(*shape) for shape in table_shapes(words, settings)))
        _randomise(tables.inputs[:, :dim], "inputs", runtime)
        topics = tables.topics[:, :dim]
        topics[:] = runtime.random("topics").normal(0, 1 / dim, topics.shape)
        tables.weights[0, :slices] = FIRST_WEIGHT / slices
        if settings.preset.topic_share < 1:  # a window without topics has the first slice alone
            tables.weights[0, 0] = FIRST_WEIGHT
        tensor = Tensor(dim, slices, settings.rank, runtime.random("tensor"))
        state = cls(
            settings, tables, tensor, np.zeros((slices, dim, len(tables.projections)), np.float32)
        )
        state.settle()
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

    def grown(self, ids: np.ndarray, words: int, runtime: Runtime) -> Self:
        """The state for a vocabulary of `words`, in which the present words have the given `ids`.

        The others start afresh. The subword buckets stay as they are, and so does what they hold.
        """
        known, tables = len(ids), self.tables
        inputs = aligned_zeros(words + len(tables.inputs) - known, tables.inputs.shape[1])
        _randomise(inputs[:words, : self.settings.dim], "new inputs", runtime)
        inputs[ids], inputs[words:] = np.split(tables.inputs, [known])
        outputs = aligned_zeros(words, tables.outputs.shape[1])
        if self.settings.loss != "hierarchical":  # there they are nodes of a tree that has changed
            outputs[ids] = tables.outputs
        return replace(self, tables=tables._replace(inputs=inputs, outputs=outputs))

    def settle(self) -> None:
        """Pass what the kernel has done to M t on to the tensor, and refresh M t from that."""
        if not len(self.tables.projections):
            return
        dim, preset = self.settings.dim, self.settings.preset
        rows = self.tables.projections.reshape(
            len(self.tables.projections), self.settings.slices, -1
        )
        projections, topics = rows[:, :, :dim].transpose(1, 2, 0), self.tables.topics[:, :dim]
        seen, topic_step = projections.copy(), preset.topic_rate / preset.tensor_rate
        self.settled[:] = self.tensor.absorb(seen - self.settled, topics, topic_step)
        projections += self.settled - seen  # keeps what other threads have added meanwhile


def check_sane(tables: Tables, lr: float) -> None:
    for table in tables:
        if table.size and not max(table.max(), -table.min()) < LARGEST_SANE_VALUE:
            safe = min(lr / 5, *DEFAULT_RATES.values())
            raise ValueError(f"training diverged at lr={lr:g}; try a lower lr, such as {safe:g}")


def _randomise(table: Floats, purpose: str, runtime: Runtime) -> None:
    spread = np.float32(2 / table.shape[1])

    def fill(begin: int) -> None:
        rows = table[begin : begin + BLOCK]
        rows[:] = (runtime.random(purpose, begin).random(rows.shape, np.float32) - 0.5) * spread

    runtime.each(fill, range(0, len(table), BLOCK))
