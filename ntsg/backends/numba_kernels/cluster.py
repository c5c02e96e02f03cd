"""Spherical k-means for each of several words. ntsg/senses/clustering.py describes the method."""

import numpy as np

from ntsg.arrays import Codes, Floats, Ids, Offsets
from ntsg.backends.calls import ClusterCall
from ntsg.backends.jobs import CENTRE_STEPS, CONTEXT_STEPS
from ntsg.backends.numba_kernels.jit import kernel
from ntsg.backends.numba_kernels.rows import dot, length_of


@kernel
def cluster(call: ClusterCall) -> None:
    found, size = call.clusters, call.contexts.shape[1]
    for word in range(len(call.starts) - 1):
        begin, end = call.starts[word], call.starts[word + 1]
        first, count = found.starts[word], found.starts[word + 1] - found.starts[word]
        contexts, labels = call.contexts[begin:end], found.labels[begin:end]
        candidates, origin = call.candidates_per_cluster * count, np.zeros(size, np.float32)
        mean, sums = origin.copy(), np.empty((candidates, size), np.float32)
        for context in contexts:
            for d in range(size):
                mean[d] += context[d]
        for d in range(size):
            mean[d] /= end - begin
            for c in range(candidates):
                sums[c, d] = contexts[c * (end - begin) // candidates, d] - mean[d]

        all_kept = np.ones(candidates, np.bool_)
        _assign(contexts, mean, sums, all_kept, labels)
        sums, sizes = _sum_clusters(contexts, mean, labels, candidates)
        _assign(contexts, mean, _greedy_cover(sums, sizes, count), all_kept, labels)
        centres, _ = _sum_clusters(contexts, mean, labels, count)
        _assign(contexts, mean, centres, all_kept, labels)
        is_kept = _recurs(labels, call.documents[begin:end], count, call.min_documents)
        _assign(contexts, mean, centres, is_kept, labels)

        sums, sizes = _sum_clusters(contexts, origin, labels, count)
        for c in range(count):
            found.sizes[first + c] = sizes[c]
            for d in range(size):
                found.sums[first + c, d] = sums[c, d] / CONTEXT_STEPS


@kernel
def _assign(
    contexts: Codes, mean: Floats, centres: Floats, is_kept: np.ndarray, labels: Ids
) -> None:
    """Label each use with the nearest of the kept centres, or with 0 if none is kept."""
    rounded, biases = np.empty_like(centres), np.empty(len(centres), np.float32)
    for c, centre in enumerate(centres):
        factor = CENTRE_STEPS / length_of(centre)
        for d in range(len(centre)):
            rounded[c, d] = np.rint(centre[d] * factor)
        biases[c] = -np.rint(dot(rounded[c], mean))
    for use, context in enumerate(contexts):
        labels[use], best = 0, -np.inf
        for c in range(len(centres)):
            score = dot(context, rounded[c]) + biases[c]
            if is_kept[c] and score > best:
                labels[use], best = c, score


@kernel
def _sum_clusters(contexts: Codes, mean: Floats, labels: Ids, count: int) -> tuple[Floats, Floats]:
    """Each cluster's sum of contexts less the `mean`, and its size."""
    sums, sizes = np.zeros((count, len(mean)), np.float32), np.zeros(count, np.float32)
    for use, label in enumerate(labels):
        sizes[label] += 1
        for d in range(len(mean)):
            sums[label, d] += contexts[use, d]
    for c in range(count):
        for d in range(len(mean)):
            sums[c, d] -= sizes[c] * mean[d]
    return sums, sizes


@kernel
def _greedy_cover(sums: Floats, sizes: Floats, count: int) -> Floats:
    """The sums of `count` candidates, each of which adds most coverage to those before it."""
    coverage, covered = np.empty((len(sums), len(sums))), np.zeros(len(sums))
    for i, own in enumerate(sums):
        length = length_of(own)
        for j, other in enumerate(sums):
            coverage[i, j] = (max(dot(own, other), 0) / length) ** 2 * max(sizes[j], 1) ** -1.5
    chosen = np.empty((count, sums.shape[1]), np.float32)
    for step in range(count):
        best, most = 0, 0.0
        for i in range(len(sums)):
            gain = 0.0
            for j in range(len(sums)):
                gain += max(coverage[i, j] - covered[j], 0)
            if gain > most:
                best, most = i, gain
        for j in range(len(sums)):
            covered[j] = max(covered[j], coverage[best, j])
        for d in range(sums.shape[1]):
            chosen[step, d] = sums[best, d]
    return chosen


@kernel
def _recurs(labels: Ids, documents: Offsets, count: int, min_documents: int) -> np.ndarray:
    """Whether each cluster has uses from enough documents."""
    counts, last = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for use, label in enumerate(labels):
        counts[label] += counts[label] == 0 or documents[use] != last[label]
        last[label] = documents[use]
    return counts >= min_documents
