"""Joining a word's clusters into a tree, and cutting trees into senses.

A tree is two numbers a leaf: the earlier leaf whose branch it joins, and their similarity then.
"""

import numpy as np

from ntsg.arrays import Floats, Offsets, ragged_places

NEVER = -2.0  # below any cosine: the similarity at which the first leaf joins


def recurring_similarity(halves: Floats) -> Floats:
    """The cosines of clusters' means, in whichever half of the documents finds them more alike.

    `halves` is (2, words, clusters, size). The means are not centred on the word's: that way a
    distinct meaning stands apart however rare it is, and a plain word's clusters close into one.
    """
    # Noise lengthens a mean, but not its product with the other half's.
    with_noise = np.vecdot(halves, halves).mean(axis=0)
    lengths = np.sqrt(np.maximum(np.vecdot(*halves), with_noise / 4) + 1e-12)
    return (halves @ halves.mT).max(axis=0) / (lengths[:, :, None] * lengths[:, None])


def join(similarity: Floats, exists: np.ndarray) -> tuple[Offsets, Floats]:
    """Average linkage for many words at once: each leaf's parent, and the similarity of their join.

    SciPy's takes one word a call, which would hold the GIL for most of the stage.
    """
    words, leaves = exists.shape
    sizes, counts = np.ones(exists.shape, np.float32), exists.sum(axis=1)
    parents = np.tile(np.arange(leaves), (words, 1))
    cosines = np.full(exists.shape, NEVER, np.float32)
    pairs = exists[:, :, None] & exists[:, None] & ~np.eye(leaves, dtype=bool)
    similarity = np.where(pairs, (similarity + similarity.mT).clip(-2, 2) / 2, -np.inf)
    for step in range(1, counts.max(initial=0)):
        word = np.flatnonzero(counts > step)
        stays, goes = np.divmod(similarity[word].reshape(len(word), -1).argmax(axis=1), leaves)
        parents[word, goes], cosines[word, goes] = stays, similarity[word, stays, goes]
        first, second = sizes[word, stays, None], sizes[word, goes, None]
        joined = (first * similarity[word, stays] + second * similarity[word, goes]) / (
            first + second
        )
        similarity[word, stays] = similarity[word, :, stays] = joined
        similarity[word, goes] = similarity[word, :, goes] = -np.inf
        sizes[word, stays] += second[:, 0]
    return parents, cosines


def branches(parents: np.ndarray, cosines: Floats, starts: Offsets, similarity: float) -> Offsets:
    """For consecutive trees' leaves, the first leaf of each one's branch at this similarity."""
    owner, leaf = ragged_places(np.diff(starts))
    first = starts[owner] + np.where(cosines >= similarity, parents, leaf)
    while not np.array_equal(further := first[first], first):
        first = further
    return first


def cut(
    parents: np.ndarray, cosines: Floats, shares: Floats, starts: Offsets, similarity: float
) -> np.ndarray:
    """Each leaf's sense. A word's senses are numbered from its commonest."""
    first, branch = np.unique(branches(parents, cosines, starts, similarity), return_inverse=True)
    owner = np.searchsorted(starts, first, "right")
    order = np.lexsort((-np.bincount(branch, shares), owner))
    numbers = np.empty(len(first), np.int8)
    numbers[order] = np.arange(len(first)) - np.searchsorted(owner, owner)
    return numbers[branch]
