"""A space of contexts for other word vectors, in which each context stays where it was.

A word's rows are nearly a linear function of its vector. That function gives a new word its rows,
and moves an old word's as far as its vector has moved.
"""

import numpy as np

from ntsg.arrays import Codes, Floats, Ids, Offsets, blocks, quantized, unit
from ntsg.backends.jobs import MARKS, SLOTS
from ntsg.context.fitting import BLOCK, SLOT_WORDS, bag_weights, ridge
from ntsg.context.space import ContextSpace
from ntsg.embedding.vectors import centre
from ntsg.runtime import Runtime

FITTED_WORDS = 1 << 14  # the commonest
RIDGE = 0.02
NOTICEABLE = 0.05  # a unit vector that has moved less keeps its rows

Words = tuple[Floats, Offsets]  # vectors and counts


def follow(
    space: ContextSpace, before: Words, after: Words, sources: Ids, runtime: Runtime
) -> ContextSpace:
    """`sources` has, for each word `after`, its id `before` or -1."""
    origin = centre(*before)

    def features(vectors: Floats) -> Floats:
        return np.pad(unit(vectors - origin), ((0, 0), (0, 1)), constant_values=1)

    fitted = features(before[0][:FITTED_WORDS])

    def table(
        codes: Codes, scales: Floats, count: int, weights: tuple[Floats, Floats]
    ) -> tuple[Codes, Floats]:
        """`codes` are (words, rows a word, width), for all words or the commonest."""

        def rows(words: np.ndarray | slice) -> Floats:
            return (codes[words] * scales[words, :, None]).reshape(-1, codes[0].size)

        sample = slice(min(len(codes), len(fitted)))
        x = fitted[sample] * weights[0][sample, None]
        function = ridge(x.T @ x, x.T @ rows(sample), RIDGE).astype(np.float32)
        own = np.where(sources[:count] < len(codes), sources[:count], -1)
        new_codes, new_scales = codes[own], scales[own]

        def move(block: slice) -> None:
            words = np.arange(block.start, block.stop)
            words = words[(own[block] < 0) | (before[0][own[block]] != after[0][block]).any(axis=1)]
            is_old = (own[words] >= 0)[:, None]
            change = features(after[0][words]) - is_old * features(before[0][own[words]])
            far = np.vecdot(change, change) > NOTICEABLE**2
            words, change = words[far], change[far] * weights[1][words[far], None]
            moved = is_old[far] * rows(own[words]) + change @ function
            found = quantized(moved.reshape(-1, codes.shape[2]))
            new_codes[words] = found[0].reshape(-1, *codes.shape[1:])
            new_scales[words] = found[1].reshape(-1, codes.shape[1])

        runtime.each(move, blocks(count, BLOCK))
        return new_codes.reshape(-1, codes.shape[2]), new_scales.ravel()

    sif, words = (bag_weights(before[1]), bag_weights(after[1])), len(sources)
    bags = table(space.bag_codes[:, None], space.bag_scales[:, None], words, sif)
    outputs = table(space.output_codes[:, None], space.output_scales[:, None], words, sif)
    marks, ones = MARKS * SLOTS, np.ones(max(words, len(fitted)), np.float32)
    slots = table(
        space.slot_codes[marks:].reshape(-1, SLOTS, space.slot_codes.shape[1]),
        space.slot_scales[marks:].reshape(-1, SLOTS),
        min(words, SLOT_WORDS),
        (ones, ones),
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
