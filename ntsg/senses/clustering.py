"""Cutting words' uses into small clusters, many more than a word has senses.

Everything works on many words at once: arrays are (words, uses or clusters, ...).
"""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Codes, Floats, Ids, Offsets, aligned_empty, unit
from ntsg.backends import Backend

USES_PER_CLUSTER, MAX_CLUSTERS = 20, 24
ROUNDS = 2  # of k-means
CANDIDATES = 2  # for each cluster, so that a rare sense gets one; more would split common ones


class Clusters(NamedTuple):
    labels: Ids  # (words, uses)
    sums: Floats  # (words, clusters, size): of the uses' contexts
    sizes: Floats  # (words, clusters)


class Sample:
    """Words' contexts. A word fills only its first `counts` rows."""

    def __init__(self, contexts: Floats, counts: Offsets, backend: Backend) -> None:
        self.contexts, self.counts, self.backend = contexts, counts, backend
        self.is_use = np.arange(contexts.shape[1]) < counts[:, None]
        self.mean = np.vecmat(self.is_use / counts[:, None].astype(np.float32), contexts)[:, None]

    def centres(self, clusters: int) -> Floats:
        """Spherical k-means about each word's mean, up to its last assignment."""
        tried = min(CANDIDATES * clusters, int(self.counts.min()) // 4)
        spaced = np.arange(tried) * self.counts[:, None] // tried
        candidates = self.contexts[np.arange(len(spaced))[:, None], spaced] - self.mean
        centres = _covering(*self._moved(candidates), clusters)
        for _ in range(ROUNDS - 1):
            centres, _ = self._moved(centres)
        return centres

    def assign(self, centres: Floats) -> Clusters:
        labels = np.where(self.is_use, np.int32(-1), np.int32(0))
        found = self.backend.assign(self.contexts, self.counts, *self._scoring(centres), labels)
        return Clusters(labels, *found)

    def reassign(self, centres: Floats, labels: Ids, open: np.ndarray, halves: Codes) -> Clusters:
        """Move the uses to clusters that are `open`, or to the first if none is. The sums and sizes
        are of each half of each cluster."""
        labels = np.where(
            np.take_along_axis(open, labels, axis=1) | ~self.is_use, labels, np.int32(-1)
        )
        directions, biases = self._scoring(centres)
        biases[~open] = -np.inf
        found = self.backend.assign(self.contexts, self.counts, directions, biases, labels, halves)
        return Clusters(labels, *found)

    def tally(self, labels: np.ndarray, count: int, weights: Floats) -> Floats:
        """The weight of the uses with each of `count` labels: (words, count)."""
        cells = labels + count * np.arange(len(labels))[:, None]
        totals = np.bincount(cells.ravel(), (weights * self.is_use).ravel(), len(labels) * count)
        return totals.astype(np.float32).reshape(-1, count)

    def _scoring(self, centres: Floats) -> tuple[Floats, Floats]:
        directions = aligned_empty(*centres.shape)
        directions[:] = unit(centres)
        return directions, -np.vecdot(directions, self.mean)

    def _moved(self, centres: Floats) -> tuple[Floats, Floats]:
        """The sums, about the word's mean, of the uses that score best for each, and how many."""
        _, sums, sizes = self.assign(centres)
        return sums - sizes[..., None] * self.mean, sizes


def cluster_count(uses: np.ndarray) -> np.ndarray:
    return np.minimum(uses // USES_PER_CLUSTER, MAX_CLUSTERS)


def _covering(sums: Floats, sizes: Floats, count: int) -> Floats:
    """Those of the candidates that, one after another, explain the most of what is left.

    A candidate counts by the square root of its size, which gives a small, distinct one its chance.
    """
    explained = unit(sums) @ sums.mT
    np.maximum(explained, 0, out=explained)
    explained *= explained
    explained *= np.maximum(sizes, 1)[:, None] ** -1.5
    word, chosen, ones = np.arange(len(sums)), [], np.ones(sums.shape[1], np.float32)
    for _ in range(count):
        chosen.append((explained.reshape(-1, len(ones)) @ ones).reshape(sizes.shape).argmax(axis=1))
        explained -= explained[word, chosen[-1], None]
        np.maximum(explained, 0, out=explained)
    return sums[word[:, None], np.stack(chosen, axis=1)]
