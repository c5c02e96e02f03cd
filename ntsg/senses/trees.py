"""Joining a word's clusters into a tree, and cutting trees into senses.

A tree is two numbers a leaf: the earlier leaf whose branch it joins, and their likeness then.
"""

import numpy as np

from ntsg.arrays import Floats, Offsets, ragged_places

NEVER = -2.0  # below any cosine: the likeness at which the first leaf joins


def recurring_likeness(halves: Floats) -> Floats:
    """The cosines of clusters' means, in whichever half of the documents finds them more alike.

    `halves` is (2, words, clusters, size). The means are not centred on the word's: that way a
    distinct meaning stands apart however rare it is, and a plain word's clusters close into one.
    """
    # Noise lengthens a mean, but not its product with the other half's.
    with_noise = np.vecdot(halves, halves).mean(axis=0)
    lengths = np.sqrt(np.maximum(np.vecdot(*halves), with_noise / 4) + 1e-12)
    return (halves @ halves.mT).max(axis=0) / (lengths[:, :, None] * lengths[:, None])


def join(likeness: Floats, exists: np.ndarray) -> tuple[Offsets, Floats]:
    """Average linkage for many words at once: each leaf's parent, and the likeness of their join.

    SciPy's takes one word a call, which would hold the GIL for most of the stage.
    """
    words, leaves = exists.shape
    sizes, counts = np.ones(exists.shape, np.float32), exists.sum(axis=1)
    parents = np.tile(np.arange(leaves), (words, 1))
    heights = np.full(exists.shape, NEVER, np.float32)
    pairs = exists[:, :, None] & exists[:, None] & ~np.eye(leaves, dtype=bool)
    likeness = np.where(pairs, (likeness + likeness.mT).clip(-2, 2) / 2, -np.inf)
    for step in range(1, counts.max(initial=0)):
        word = np.flatnonzero(counts > step)
        stays, goes = np.divmod(likeness[word].reshape(len(word), -1).argmax(axis=1), leaves)
        parents[word, goes], heights[word, goes] = stays, likeness[word, stays, goes]
        first, second = sizes[word, stays, None], sizes[word, goes, None]
        joined = (first * likeness[word, stays] + second * likeness[word, goes]) / (first + second)
        likeness[word, stays] = likeness[word, :, stays] = joined
        likeness[word, goes] = likeness[word, :, goes] = -np.inf
        sizes[word, stays] += second[:, 0]
    return parents, heights


def branches(parents: np.ndarray, heights: Floats, starts: Offsets, likeness: float) -> Offsets:
    """For the leaves of consecutive trees, the first leaf of each one's branch at this likeness."""
    owner, leaf = ragged_places(np.diff(starts))
    first = starts[owner] + np.where(heights >= likeness, parents, leaf)
    while not np.array_equal(further := first[first], first):
        first = further
    return first


def cut(
    parents: np.ndarray, heights: Floats, shares: Floats, starts: Offsets, likeness: float
) -> np.ndarray:
    """Each leaf's sense. A word's senses are numbered from its commonest."""
    first, branch = np.unique(branches(parents, heights, starts, likeness), return_inverse=True)
    owner = np.searchsorted(starts, first, "right")
    order = np.lexsort((-np.bincount(branch, shares), owner))
    numbers = np.empty(len(first), np.int8)
    numbers[order] = np.arange(len(first)) - np.searchsorted(owner, owner)
    return numbers[branch]
