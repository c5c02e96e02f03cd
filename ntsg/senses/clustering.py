"""Spherical k-means, which cuts a word's uses into many more clusters than it has senses.

Most words have only a few hundred uses, too few to be worth a call from Python each. So everything
here works on a batch of words at once, and the first axis of every array is the word.
"""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Ids, Mask, Offsets, aligned_empty, unit
from ntsg.backends import Backend
from ntsg.senses.constants import CANDIDATES_PER_CLUSTER, MAX_CLUSTERS, USES_PER_CLUSTER

UNASSIGNED = np.int32(-1)  # the kernel assigns the uses with this label, and keeps other labels


class Clusters(NamedTuple):
    labels: Ids  # (words, uses): each use's cluster
    sums: Floats  # (words, clusters, context size): the sum of each cluster's contexts
    sizes: Floats  # (words, clusters): how many uses each has


def cluster_count(use_counts: np.ndarray) -> np.ndarray:
    return np.minimum(use_counts // USES_PER_CLUSTER, MAX_CLUSTERS)


class Sample:
    """K-means over the contexts of a batch of words, which are (words, uses, context size).

    A word has only as many uses as `counts` says, and the rest of its rows are padding.

    All of a word's contexts resemble each other. To cluster them by what tells them apart, they are
    compared with the centres after the word's mean context has been subtracted.
    """

    def __init__(self, contexts: Floats, counts: Offsets, backend: Backend) -> None:
        self.contexts, self.counts, self.backend = contexts, counts, backend
        self.is_use = np.arange(contexts.shape[1]) < counts[:, None]
        self.mean = np.vecmat(self.is_use / counts[:, None].astype(np.float32), contexts)[:, None]

    def centres(self, clusters: int) -> Floats:
        """(words, clusters, context size): the centres after two rounds of k-means.

        Only a centre's direction matters, so it is the sum of its centred contexts.

        The first round starts from evenly spaced uses, more of them than there are to be clusters.
        The second starts from those of the results that cover the uses best.
        """
        # At least four uses for each candidate.
        candidates = min(CANDIDATES_PER_CLUSTER * clusters, int(self.counts.min()) // 4)
        spaced = np.arange(candidates) * self.counts[:, None] // candidates
        seeds = self.contexts[np.arange(len(spaced))[:, None], spaced] - self.mean
        chosen = _greedy_cover(*self._kmeans_round(seeds), clusters)
        return self._kmeans_round(chosen)[0]

    def assign(self, centres: Floats) -> Clusters:
        """Put each use in the cluster whose centre's direction is nearest."""
        labels = np.where(self.is_use, UNASSIGNED, np.int32(0))  # padding needs a valid index too
        found = self.backend.assign(self.contexts, self.counts, *self._scorers(centres), labels)
        return Clusters(labels, *found)

    def reassign(self, centres: Floats, labels: Ids, is_kept: Mask) -> Clusters:
        """Move the uses of the clusters that are not kept to the nearest one that is.

        If a word keeps no cluster, all its uses go to its first.
        """
        stays = np.take_along_axis(is_kept, labels, axis=1) | ~self.is_use
        labels = np.where(stays, labels, UNASSIGNED)
        directions, biases = self._scorers(centres)
        biases[~is_kept] = -np.inf
        found = self.backend.assign(self.contexts, self.counts, directions, biases, labels)
        return Clusters(labels, *found)

    def bincount(self, labels: np.ndarray, label_count: int, weights: np.ndarray) -> Floats:
        """(words, label_count): the total weight of each word's uses with each label."""
        cells = labels + label_count * np.arange(len(labels))[:, None]
        totals = np.bincount(
            cells.ravel(), (weights * self.is_use).ravel(), len(labels) * label_count
        )
        return totals.astype(np.float32).reshape(-1, label_count)

    def _scorers(self, centres: Floats) -> tuple[Floats, Floats]:
        """Such that `direction . context + bias == direction . (context - mean)`."""
        directions = aligned_empty(*centres.shape)
        directions[:] = unit(centres)
        return directions, -np.vecdot(directions, self.mean)

    def _kmeans_round(self, centres: Floats) -> tuple[Floats, Floats]:
        """Each cluster's sum of centred contexts, which is its new centre, and its size."""
        _, sums, sizes = self.assign(centres)
        return sums - sizes[..., None] * self.mean, sizes


def _greedy_cover(sums: Floats, sizes: Floats, count: int) -> Floats:
    """Choose `count` of each word's candidate clusters, as in greedy facility location.

    Candidate i covers candidate j by the squared projection of j's mean on i's direction, if that
    is positive, times the square root of j's size. The root, in place of the size itself, gives a
    small but distinct cluster its chance. Each step takes the one that adds most coverage.
    """
    # gains[word, i, j] is how much better i would cover j than the candidates chosen so far do.
    gains = unit(sums) @ sums.mT
    np.maximum(gains, 0, out=gains)
    gains *= gains
    gains *= np.maximum(sizes, 1)[:, None] ** -1.5  # (sum / size)^2 * size^0.5
    words, chosen, ones = np.arange(len(sums)), [], np.ones(sums.shape[1], np.float32)
    for _ in range(count):
        totals = gains.reshape(-1, len(ones)) @ ones  # the sum over j, which BLAS does quickest
        best = totals.reshape(sizes.shape).argmax(axis=1)
        chosen.append(best)
        gains -= gains[words, best, None]
        np.maximum(gains, 0, out=gains)
    return sums[words[:, None], np.stack(chosen, axis=1)]
