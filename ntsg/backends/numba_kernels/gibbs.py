"""Collapsed Gibbs sampling for LDA, exact and dense:

Pr(t) ~ (word_topic[w, t] + beta) * (in_document[t] + alpha) / (totals[t] + words * beta)
                                    '------------------ coefficient[t] -----------------'
"""

import numpy as np

from ntsg.arrays import LANES, Floats, Ids, Offsets, Tags
from ntsg.backends.numba_kernels.jit import entry, inner
from ntsg.backends.numba_kernels.random import fraction, random_bits
from ntsg.backends.numba_kernels.rows import address, clear, prefetch_row, row
from ntsg.backends.numba_kernels.simd import (
    Row,
    Vec,
    clamp,
    count_below,
    lane,
    load,
    load_ints,
    running_sums,
    splat,
    store,
)

WORDS_AHEAD = 6
ONE = np.float32(1)


@entry
def sweep(
    tokens: Ids,
    tags: Tags,
    starts: Offsets,
    word_topic: Ids,
    totals: Offsets,
    alpha: float,
    beta: float,
    stream: np.ndarray,
    scratch: Floats,  # three rows of zeros
    places: Offsets,  # scratch: where a document has tokens that are not stop words
) -> tuple[float, int]:
    """The loss is a sample of -log Pr(word | its document)."""
    (words, stride), topics = word_topic.shape, len(totals)
    in_document, coefficient, cumulative = scratch[0], scratch[1], scratch[2]
    smoothing, loss, terms = np.float32(words * beta), 0.0, 0

    def recount(t: int | np.int64, change: int) -> None:
        in_document[t] += np.float32(change)
        totals[t] += change
        coefficient[t] = (in_document[t] + alpha) / (np.float32(totals[t]) + smoothing)

    for document in range(len(starts) - 1):
        length = 0
        for i in range(starts[document], starts[document + 1]):
            places[length] = i
            length += tags[i] < topics
        clear(address(in_document), stride)
        for i in places[:length]:
            in_document[tags[i]] += ONE
        for t in range(topics):
            recount(t, 0)

        for n in range(length):
            prefetch_row(row(word_topic, tokens[places[min(n + WORDS_AHEAD, length - 1)]]), stride)
            counts, old = word_topic[tokens[places[n]]], np.int64(tags[places[n]])
            recount(old, -1)
            # The shared row is corrected through the coefficient, so that it is only written, at
            # the risk of losing another thread's update, if the topic changes.
            others = np.float32(max(counts[old] - 1, 0)) + beta
            without = coefficient[old]
            coefficient[old] *= others / (others + ONE)
            lanes = weigh_topics(address(counts), beta, coefficient, cumulative)
            coefficient[old] = without

            new = draw_topic(lanes, cumulative, fraction(random_bits(stream)))
            if new >= topics:  # rounding can carry a draw into the padding
                new = old
            recount(new, 1)
            if new != old:
                counts[old] -= 1
                counts[new] += 1
                tags[places[n]] = new
            if n == length - 1:
                loss -= np.log(lane(lanes, LANES - 1) / (length - 1 + topics * alpha))
                terms += 1
    return loss, terms


@inner
def weigh_topics(counts: Row, beta: float, coefficient: Floats, cumulative: Floats) -> Vec:
    """Store each lane's running sum down the row, and return the running sum across lanes."""
    sums = splat(0)
    for t in range(0, len(coefficient), LANES):
        # An update that is lost to another thread can leave a count below zero.
        count = clamp(load_ints(counts, t), splat(0), splat(2.0**31))
        sums = sums + (count + splat(beta)) * load(address(coefficient), t)
        store(address(cumulative), t, sums)
    return running_sums(sums)


@inner
def draw_topic(lanes: Vec, cumulative: Floats, uniform: float) -> int:
    """Choose a lane, then a topic within it."""
    target = uniform * lane(lanes, LANES - 1)
    chosen = count_below(lanes, splat(target)) % LANES
    target -= lane(lanes, chosen) - cumulative[len(cumulative) - LANES + chosen]
    topic = chosen
    for t in range(chosen, len(cumulative) - LANES, LANES):
        topic += LANES * (cumulative[t] < target)
    return topic
