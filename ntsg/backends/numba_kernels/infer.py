"""Topics of new text by EM, with Pr(word | topic) fixed."""

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, Tags
from ntsg.backends.checked import Flags
from ntsg.backends.numba_kernels.jit import entry, inner
from ntsg.backends.numba_kernels.rows import add_scaled, address, clear, dot, row


@entry
def infer(
    tokens: Ids,
    starts: Offsets,
    word_given_topic: Floats,
    topical: Flags,
    topics: int,
    alpha: float,
    iterations: int,
    mixtures: Floats,
    tags: Tags,
    pull: Floats,  # scratch: one row
) -> None:
    stride = len(pull)
    for document in range(len(mixtures)):
        mixture, places = mixtures[document], range(starts[document], starts[document + 1])
        for t in range(stride):
            mixture[t] = 1 / topics if t < topics else 0
        for _ in range(iterations):
            clear(address(pull), stride)
            count = 0
            for i in places:
                if tokens[i] >= 0 and topical[tokens[i]]:
                    word = row(word_given_topic, tokens[i])
                    add_scaled(address(pull), 1 / dot(word, address(mixture), stride), word, stride)
                    count += 1
            share = np.float32(1 / (count + topics * alpha))
            for t in range(topics):
                mixture[t] = (alpha + mixture[t] * pull[t]) * share
        if len(tags):
            for i in places:
                tags[i] = topics
                if tokens[i] >= 0 and topical[tokens[i]]:
                    tags[i] = likeliest_topic(word_given_topic[tokens[i]], mixture[:topics])


@inner
def likeliest_topic(word: Floats, mixture: Floats) -> int:
    best, most = 0, np.float32(0)
    for t in range(len(mixture)):
        if word[t] * mixture[t] > most:
            best, most = t, word[t] * mixture[t]
    return best
