"""Topics of new text by EM, with Pr(word | topic) fixed."""

import numpy as np

from ntsg.arrays import Floats
from ntsg.backends.calls import InferCall
from ntsg.backends.jobs import MAX_SEGMENT
from ntsg.backends.numba_kernels.jit import inline, kernel
from ntsg.backends.numba_kernels.memory import address, floats_at
from ntsg.backends.numba_kernels.rows import ONE, ZERO, add_rows, dot


@kernel
def infer(call: InferCall) -> None:
    tokens, starts, tags, mixtures = call.tokens, call.starts, call.tags, call.mixtures
    word_given_topic, topical = call.word_given_topic, call.topical
    topics, alpha = call.topics, np.float32(call.alpha)
    stride = mixtures.shape[1]
    rows, weights = np.empty(MAX_SEGMENT, np.int64), np.empty(MAX_SEGMENT, np.float32)
    expected = np.empty(stride, np.float32)  # times the mixture, the tokens expected in a topic
    for document in range(len(mixtures)):
        mixture, positions = mixtures[document], range(starts[document], starts[document + 1])
        count = 0
        for i in positions:
            rows[count] = address(word_given_topic, tokens[i])
            count += tokens[i] >= 0 and topical[tokens[i]] > 0
        mixture[:topics], mixture[topics:] = 1 / topics, 0
        for _ in range(call.iterations):
            for n in range(count):
                weights[n] = ONE / dot(floats_at(rows[n], stride), mixture)
            expected[:] = 0
            add_rows(expected, ONE, weights, rows[:count], 0)
            for t in range(topics):
                mixture[t] = (alpha + mixture[t] * expected[t]) / np.float32(count + topics * alpha)
        if len(tags):
            for i in positions:
                tags[i] = topics
                if tokens[i] >= 0 and topical[tokens[i]]:
                    tags[i] = likeliest_topic(word_given_topic[tokens[i]], mixture[:topics])


@inline
def likeliest_topic(word: Floats, mixture: Floats) -> int:
    best, best_weight = 0, ZERO
    for t in range(len(mixture)):
        if word[t] * mixture[t] > best_weight:
            best, best_weight = t, word[t] * mixture[t]
    return best
