"""One step of k-means for each of several words."""

import numpy as np

from ntsg.arrays import Codes, Floats, Ids, Offsets
from ntsg.backends.numba_kernels.jit import kernel
from ntsg.backends.numba_kernels.rows import dot


@kernel
def assign(
    contexts: Floats,
    counts: Offsets,
    centres: Floats,
    biases: Floats,
    halves: Codes,
    labels: Ids,
    sums: Floats,
    sizes: Floats,
) -> None:
    for word, count in enumerate(counts):
        for use in range(count):
            context = contexts[word, use]
            if labels[word, use] < 0:
                labels[word, use], most = 0, -np.inf
                for cluster in range(centres.shape[1]):
                    score = dot(context, centres[word, cluster]) + biases[word, cluster]
                    if score > most:
                        labels[word, use], most = cluster, score
            cell = labels[word, use]
            if len(halves):
                cell = 2 * cell + (halves[word, use] != 0)
            total = sums[word, cell]
            for d in range(len(total)):
                total[d] += context[d]
            sizes[word, cell] += 1
