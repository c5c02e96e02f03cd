"""One step of k-means for each of several words."""

import numpy as np

from ntsg.backends.calls import AssignCall
from ntsg.backends.numba_kernels.jit import kernel
from ntsg.backends.numba_kernels.rows import dot


@kernel
def assign(call: AssignCall) -> None:
    contexts, centres, biases = call.contexts, call.centres, call.biases
    labels, sums, sizes = call.labels, call.sums, call.sizes
    for word, count in enumerate(call.counts):
        for use in range(count):
            context = contexts[word, use]
            if labels[word, use] < 0:
                labels[word, use], best_score = 0, -np.inf
                for cluster in range(centres.shape[1]):
                    score = dot(context, centres[word, cluster]) + biases[word, cluster]
                    if score > best_score:
                        labels[word, use], best_score = cluster, score
            cell = labels[word, use]
            total = sums[word, cell]
            for d in range(len(total)):
                total[d] += context[d]
            sizes[word, cell] += 1
