"""The exact search for the words with the greatest cosines, as csrc/nearest.h describes."""

import heapq

import numpy as np

from ntsg.backends.calls import NearestCall
from ntsg.backends.numba_kernels.jit import kernel
from ntsg.backends.numba_kernels.rows import dot, length_of
from ntsg.backends.numba_kernels.scan import scan_range


@kernel
def nearest(call: NearestCall) -> None:
    words, searches, found = call.words, call.searches, call.found
    # Each low byte is worth up to half a step, so this is the most that they add to a dot product.
    slack = 0.51 * np.sqrt(words.high.shape[1])
    if not found.size:
        return
    for search, given in enumerate(searches.queries):
        query = given / np.float32(length_of(given))
        rough = np.empty(searches.limits[search], np.float32)
        scan_range(words.high[: len(rough)], query, rough)
        best = [(np.float32(-np.inf), 1)] * found.shape[1]  # a heap of cosines and negated words
        for word, high in enumerate(rough):
            if (high + slack) * words.scales[word] < best[0][0]:
                continue
            is_barred = searches.barring[search] and searches.barred[word]
            if not is_barred and word not in searches.excluded[search]:
                if len(words.unrounded):
                    cosine = dot(words.unrounded[word], query) / length_of(words.unrounded[word])
                else:
                    cosine = (high + dot(words.low[word], query) / 256) * words.scales[word]
                heapq.heappushpop(best, (np.float32(cosine), -word))
        for rank in range(len(best) - 1, -1, -1):
            best_cosine, negated_word = heapq.heappop(best)
            found[search, rank]["cosine"] = best_cosine
            found[search, rank]["word"] = -negated_word
