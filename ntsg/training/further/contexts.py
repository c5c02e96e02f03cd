"""Adapting a space of contexts to new word vectors, so that each context stays where it was.

A word's rows in the space's tables are nearly a linear function of its vector. That function is
fitted by ridge regression. It gives a new word its rows, and moves an old word's rows by as much as
its vector has moved.
"""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Codes, Floats, Ids, Offsets, blocks, quantized, unit
from ntsg.backends.jobs import MARKS, SLOTS
from ntsg.context.features import BLOCK, bag_weights, slot_word_count
from ntsg.context.linear import ridge
from ntsg.context.space import ContextSpace
from ntsg.embedding.vectors import centre
from ntsg.runtime import Runtime
from ntsg.training.further.constants import MIN_MOVEMENT, REGRESSION_WORDS, RIDGE


class Embedded(NamedTuple):
    """A vocabulary's vectors and counts."""

    vectors: Floats
    counts: Offsets


def moved_space(
    space: ContextSpace, before: Embedded, after: Embedded, earlier_ids: Ids, runtime: Runtime
) -> ContextSpace:
    """`earlier_ids` has, for each word `after`, its id `before`, or -1."""
    move, words = _Movement(before, after, earlier_ids, runtime), len(earlier_ids)
    weights = bag_weights(before.counts), bag_weights(after.counts)
    bags = move.table(space.bag_codes[:, None], space.bag_scales[:, None], words, *weights)
    outputs = move.table(space.output_codes[:, None], space.output_scales[:, None], words, *weights)
    mark_rows = MARKS * SLOTS  # the punctuation marks come first, and do not move
    slot_codes, slot_scales = move.table(
        space.slot_codes[mark_rows:].reshape(-1, SLOTS, space.slot_codes.shape[1]),
        space.slot_scales[mark_rows:].reshape(-1, SLOTS),
        slot_word_count(after.counts),
        *map(np.ones_like, weights),
    )
    return ContextSpace(
        *bags,
        np.concatenate([space.slot_codes[:mark_rows], slot_codes]),
        np.concatenate([space.slot_scales[:mark_rows], slot_scales]),
        space.readout.copy(),
        space.whitening.copy(),
        *outputs,
        space.constants,
    )


class _Movement:
    """How the word vectors have changed, to be applied to one table after another."""

    def __init__(
        self, before: Embedded, after: Embedded, earlier_ids: Ids, runtime: Runtime
    ) -> None:
        self._old, self._new, self._earlier_ids = before.vectors, after.vectors, earlier_ids
        self._origin, self._runtime = centre(*before), runtime
        self._common_features = self._features(self._old[:REGRESSION_WORDS])

    def table(
        self, codes: Codes, scales: Floats, count: int, old_weights: Floats, new_weights: Floats
    ) -> tuple[Codes, Floats]:
        """The table's rows for the first `count` words.

        `codes` has the shape (earlier words, rows for each word, width). The weights are the
        factors by which each word's rows are scaled.
        """
        common = slice(min(len(codes), len(self._common_features)))
        x = self._common_features[common] * old_weights[common, None]
        linear_map = ridge(x.T @ x, x.T @ _rows(codes, scales, common), RIDGE).astype(np.float32)
        earlier = np.where(self._earlier_ids[:count] < len(codes), self._earlier_ids[:count], -1)
        new_codes, new_scales = codes[earlier], scales[earlier]

        def move(block: slice) -> None:
            words, changes = self._changes(block, earlier)
            old_rows = (earlier[words, None] >= 0) * _rows(codes, scales, earlier[words])
            new_rows = old_rows + changes * new_weights[words, None] @ linear_map
            block_codes, block_scales = quantized(new_rows.reshape(-1, codes.shape[2]))
            new_codes[words] = block_codes.reshape(-1, *codes.shape[1:])
            new_scales[words] = block_scales.reshape(-1, codes.shape[1])

        self._runtime.each(move, blocks(count, BLOCK))
        return new_codes.reshape(-1, codes.shape[2]), new_scales.ravel()

    def _changes(self, block: slice, earlier: Ids) -> tuple[Offsets, Floats]:
        """The block's words that are new or have moved noticeably, and their features' changes."""
        differ = (self._old[earlier[block]] != self._new[block]).any(axis=1)
        words = block.start + np.flatnonzero(differ | (earlier[block] < 0))
        old_features = (earlier[words, None] >= 0) * self._features(self._old[earlier[words]])
        changes = self._features(self._new[words]) - old_features
        is_noticeable = np.vecdot(changes, changes) > MIN_MOVEMENT**2
        return words[is_noticeable], changes[is_noticeable]

    def _features(self, vectors: Floats) -> Floats:
        """Centred unit vectors, and a one for the regression's intercept."""
        return np.pad(unit(vectors - self._origin), ((0, 0), (0, 1)), constant_values=1)


def _rows(codes: Codes, scales: Floats, words: np.ndarray | slice) -> Floats:
    """Each word's rows of a table, end to end, as floats."""
    return (codes[words] * scales[words, :, None]).reshape(-1, codes[0].size)
