"""Spherical k-means, which cuts a word's uses into many more clusters than it has senses.

All of a word's contexts resemble each other. To cluster them by what tells them apart, they are
compared with the centres after the word's mean context has been subtracted. Only a centre's
direction matters, so it is the sum of its centred contexts.

1. A first round starts from evenly spaced uses, more of them than there are to be clusters.
2. Those of the resulting candidates that cover the others best are chosen, as in greedy facility
   location. Candidate i covers candidate j by the squared projection of j's mean on i's direction,
   if that is positive, times the square root of j's size. The root, in place of the size itself,
   gives a small but distinct cluster its chance.
3. A second round starts from the chosen ones, and each use goes to the nearest of its results.
4. The uses of a cluster that occurs in too few documents move to the nearest other cluster. If that
   leaves none, they all go to the word's first.

The contexts are bytes and the centres' directions are rounded, so they are compared in integers.
"""

import numpy as np

from ntsg.arrays import Codes, Offsets, offsets_of
from ntsg.backends import Backend
from ntsg.backends.jobs import Clusters
from ntsg.senses import constants


def cluster_count(use_counts: np.ndarray) -> np.ndarray:
    return np.minimum(use_counts // constants.USES_PER_CLUSTER, constants.MAX_CLUSTERS)


def cluster_uses(
    contexts: Codes, starts: Offsets, backend: Backend, documents: Offsets | None = None
) -> Clusters:
    """The clusters of several words, whose contexts begin at `starts`.

    A word's uses in one document must follow one another. Without `documents`, all clusters stay.
    """
    return backend.cluster(
        contexts,
        starts,
        np.zeros(len(contexts), np.int64) if documents is None else documents,
        offsets_of(cluster_count(np.diff(starts))),
        constants.CANDIDATES_PER_CLUSTER,
        0 if documents is None else constants.MIN_DOCUMENTS,
    )
