"""Collapsed Gibbs sampling for LDA, exact and dense:

Pr(t) ~ (word_topic[w, t] + beta) * (in_document[t] + alpha) / (totals[t] + words * beta)
                                    '------------------ coefficient[t] -----------------'

Indices are unsigned, which spares Numba's test for one that counts from the end.
"""

import numpy as np

from ntsg.arrays import Floats
from ntsg.backends.calls import GibbsCall
from ntsg.backends.jobs import MAX_SEGMENT
from ntsg.backends.numba_kernels.counts import is_counted
from ntsg.backends.numba_kernels.jit import inline, kernel
from ntsg.backends.numba_kernels.memory import address, prefetch
from ntsg.backends.numba_kernels.random import fraction, random_bits
from ntsg.backends.numba_kernels.rows import ONE, ZERO

WORDS_AHEAD = 6
LANES = 8  # running sums, each of every eighth topic, so that their loop vectorises


@kernel
def gibbs(call: GibbsCall) -> None:
    """One sweep over the documents. The loss is a sample of -log Pr(word | its document)."""
    tokens, tags, starts = call.tokens, call.tags, call.starts
    word_topic, totals, stream = call.word_topic, call.totals, call.stream
    alpha, beta = np.float32(call.alpha), np.float32(call.beta)
    (words, stride), topics = word_topic.shape, len(totals)
    in_document, coefficient = np.zeros(stride, np.float32), np.zeros(stride, np.float32)
    cumulative, positions = np.zeros(LANES + stride, np.float32), np.empty(MAX_SEGMENT, np.uint64)
    before = np.empty(LANES, np.float32)  # the weight of the lanes before each
    smoothing, loss, terms = np.float32(words * beta), 0.0, 0

    def recount(t: np.uint32, change: int) -> None:
        in_document[t] += np.float32(change)
        totals[t] += change
        coefficient[t] = (in_document[t] + alpha) / (np.float32(totals[t]) + smoothing)

    for document in range(len(starts) - 1):
        length = 0
        for i in range(starts[document], starts[document + 1]):
            positions[length] = i
            length += tags[i] < topics  # a stop word has a larger tag, and is skipped
        in_document[:] = 0
        for i in positions[:length]:
            in_document[tags[i]] += ONE
        for t in range(topics):
            recount(np.uint32(t), 0)

        for n in range(length):
            upcoming = tokens[positions[min(n + WORDS_AHEAD, length - 1)]]
            if upcoming >= len(call.own_rows):
                prefetch(address(word_topic, upcoming), word_topic.strides[0])
            word, old = np.uint32(tokens[positions[n]]), np.uint32(tags[positions[n]])
            counts = call.own_rows[word] if word < len(call.own_rows) else word_topic[word]
            weight = np.int32(is_counted(call.keep, word, positions[n]))
            recount(old, -1)
            counts[old] = max(counts[old] - weight, 0)  # another thread's update can be lost
            for t in range(stride):
                count = np.float32(counts[t])
                cumulative[t + LANES] = cumulative[t] + (count + beta) * coefficient[t]

            drawn, total = draw_topic(cumulative, before, fraction(random_bits(stream)))
            new = drawn if drawn < topics else old  # rounding can carry a draw into the padding
            recount(new, 1)
            counts[new] += weight
            tags[positions[n]] = new
            if n == length - 1:
                loss -= np.log(total / (length - 1 + topics * alpha))
                terms += 1
    call.loss[0], call.loss[1] = loss, terms


@inline
def draw_topic(cumulative: Floats, before: Floats, uniform: float) -> tuple[np.uint32, np.float32]:
    """Choose a lane, then a topic within it by bisection. Also returns the total weight."""
    stride, total, topic = len(cumulative) - LANES, ZERO, 0
    for lane in range(LANES):
        before[lane] = total
        total += cumulative[np.uint32(stride + lane)]
    target = uniform * total
    for lane in range(1, LANES):
        topic += before[lane] < target
    target -= before[topic]
    left = stride // LANES
    while left > 1:
        half = left // 2
        topic += LANES * half * (cumulative[np.uint32(topic + LANES * half)] < target)
        left -= half
    return np.uint32(topic), total
