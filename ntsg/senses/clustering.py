"""Cutting words' uses into small clusters, many more than a word has senses.

Everything works on many words at once: arrays are (words, uses or clusters, ...).
"""

import numpy as np

from ntsg.arrays import Floats, Offsets, offsets_of, unit
from ntsg.backends import Backend, consecutive_bags

USES_A_CLUSTER, MOST_CLUSTERS = 20, 24
ROUNDS = 3  # of k-means
CANDIDATES = 4  # tried for each cluster, so that a rare sense gets one too


class Sample:
    """Words' contexts. A word with fewer uses than the others is padded with zeros."""

    def __init__(self, contexts: Floats, counts: Offsets, backend: Backend) -> None:
        self.contexts, self.counts, self.backend = contexts, counts, backend
        self.is_use = np.arange(contexts.shape[1]) < counts[:, None]
        self.mean = (contexts.sum(axis=1) / counts[:, None].astype(np.float32))[:, None]

    def cluster(self, clusters: int) -> Floats:
        """Spherical k-means about each word's mean, as each use's score for each cluster."""
        tried = min(CANDIDATES * clusters, int(self.counts.min()) // 4)
        spaced = np.arange(tried) * self.counts[:, None] // tried
        scores = self._scores(self.contexts[np.arange(len(spaced))[:, None], spaced] - self.mean)
        centres = _covering(*self._centres(scores), clusters)
        for _ in range(ROUNDS - 1):
            centres, _ = self._centres(self._scores(centres))
        return self._scores(centres)

    def tally(self, labels: Offsets, count: int, weights: np.ndarray | None = None) -> Floats:
        """How many uses have each of `count` labels: (words, count)."""
        weights = self.is_use if weights is None else weights * self.is_use
        totals = np.bincount(self._cells(labels, count), weights.ravel(), len(labels) * count)
        return totals.astype(np.float32).reshape(-1, count)

    def sums(self, labels: Offsets, count: int) -> Floats:
        """The sum of the contexts with each label: (words, count, size)."""
        cells, size = self._cells(labels, count), self.contexts.shape[2]
        order = np.argsort(cells.astype(np.min_scalar_type(len(labels) * count)), kind="stable")
        bags = consecutive_bags(offsets_of(np.bincount(cells, minlength=len(labels) * count)))
        sums = self.backend.pool(self.contexts.reshape(-1, size), order.astype(np.int32), bags)
        return sums.reshape(-1, count, size)

    def _cells(self, labels: Offsets, count: int) -> Offsets:
        return (labels + count * np.arange(len(labels))[:, None]).ravel()

    def _scores(self, centres: Floats) -> Floats:
        directions = unit(centres).mT
        scores = self.contexts @ directions
        scores -= self.mean @ directions
        return scores

    def _centres(self, scores: Floats) -> tuple[Floats, Floats]:
        """The sums, about the word's mean, of the uses that score best for each, and how many."""
        labels, count = scores.argmax(axis=2), scores.shape[2]
        sizes = self.tally(labels, count)
        return self.sums(labels, count) - sizes[..., None] * self.mean, sizes


def cluster_count(uses: np.ndarray) -> np.ndarray:
    return np.minimum(uses // USES_A_CLUSTER, MOST_CLUSTERS)


def _covering(sums: Floats, sizes: Floats, count: int) -> Floats:
    """Those of the candidates that, one after another, explain the most of what is left.

    A candidate counts by the square root of its size, which gives a small, distinct one its chance.
    """
    explained = np.maximum(unit(sums) @ sums.mT, 0) ** 2 / np.maximum(sizes, 1)[:, None] ** 1.5
    word, chosen = np.arange(len(sums)), []
    best = np.zeros_like(explained[:, :1])
    for _ in range(count):
        chosen.append(np.maximum(explained, best).sum(axis=2).argmax(axis=1))
        np.maximum(best, explained[word, chosen[-1], None], out=best)
    return sums[word[:, None], np.stack(chosen, axis=1)]
