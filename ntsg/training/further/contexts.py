"""A space of contexts for other word vectors, in which each context stays where it was.

A word's rows are nearly a linear function of its vector. That function gives a new word its rows,
and moves an old word's as far as its vector has moved.
"""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Codes, Floats, Ids, Offsets, blocks, quantized, unit
from ntsg.backends.jobs import MARKS, SLOTS
from ntsg.context.fitting import BLOCK, bag_weights, ridge, slot_words
from ntsg.context.space import ContextSpace
from ntsg.embedding.vectors import centre
from ntsg.runtime import Runtime

FITTED_WORDS = 1 << 14  # the commonest
RIDGE = 0.02
NOTICEABLE = 0.05  # a unit vector that has moved less keeps its rows


class Words(NamedTuple):
    vectors: Floats
    counts: Offsets


def follow(
    space: ContextSpace, before: Words, after: Words, sources: Ids, runtime: Runtime
) -> ContextSpace:
    """`sources` has, for each word `after`, its id `before` or -1."""
    move, words, marks = _Move(before, after, sources, runtime), len(sources), MARKS * SLOTS
    sif = bag_weights(before.counts), bag_weights(after.counts)
    bags = move.table(space.bag_codes[:, None], space.bag_scales[:, None], words, *sif)
    outputs = move.table(space.output_codes[:, None], space.output_scales[:, None], words, *sif)
    slots = move.table(
        space.slot_codes[marks:].reshape(-1, SLOTS, space.slot_codes.shape[1]),
        space.slot_scales[marks:].reshape(-1, SLOTS),
        slot_words(after.counts),
        *map(np.ones_like, sif),
    )
    return ContextSpace(
        *bags,
        np.concatenate([space.slot_codes[:marks], slots[0]]),
        np.concatenate([space.slot_scales[:marks], slots[1]]),
        space.readout.copy(),
        space.whitening.copy(),
        *outputs,
        space.constants,
    )


class _Move:
    def __init__(self, before: Words, after: Words, sources: Ids, runtime: Runtime) -> None:
        self._old, self._new, self._sources = before.vectors, after.vectors, sources
        self._origin, self._runtime = centre(*before), runtime
        self._fitted = self._features(self._old[:FITTED_WORDS])

    def table(
        self, codes: Codes, scales: Floats, count: int, old_weights: Floats, new_weights: Floats
    ) -> tuple[Codes, Floats]:
        """Rows for the first `count` words. `codes` are (earlier words, rows a word, width)."""
        sample = slice(min(len(codes), len(self._fitted)))
        x = self._fitted[sample] * old_weights[sample, None]
        function = ridge(x.T @ x, x.T @ _rows(codes, scales, sample), RIDGE).astype(np.float32)
        sources = np.where(self._sources[:count] < len(codes), self._sources[:count], -1)
        new_codes, new_scales = codes[sources], scales[sources]

        def move(block: slice) -> None:
            words, changes = self._changes(block, sources)
            kept = (sources[words, None] >= 0) * _rows(codes, scales, sources[words])
            moved = kept + changes * new_weights[words, None] @ function
            own_codes, own_scales = quantized(moved.reshape(-1, codes.shape[2]))
            new_codes[words] = own_codes.reshape(-1, *codes.shape[1:])
            new_scales[words] = own_scales.reshape(-1, codes.shape[1])

        self._runtime.each(move, blocks(count, BLOCK))
        return new_codes.reshape(-1, codes.shape[2]), new_scales.ravel()

    def _changes(self, block: slice, sources: Ids) -> tuple[Offsets, Floats]:
        """The words that are new or have moved noticeably, and by how much."""
        differ = (self._old[sources[block]] != self._new[block]).any(axis=1)
        words = block.start + np.flatnonzero(differ | (sources[block] < 0))
        earlier = (sources[words, None] >= 0) * self._features(self._old[sources[words]])
        changes = self._features(self._new[words]) - earlier
        far = np.vecdot(changes, changes) > NOTICEABLE**2
        return words[far], changes[far]

    def _features(self, vectors: Floats) -> Floats:
        return np.pad(unit(vectors - self._origin), ((0, 0), (0, 1)), constant_values=1)


def _rows(codes: Codes, scales: Floats, words: np.ndarray | slice) -> Floats:
    return (codes[words] * scales[words, :, None]).reshape(-1, codes[0].size)
