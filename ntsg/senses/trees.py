"""Agglomerative clustering of a word's clusters into a tree, and cutting a tree into branches.

The clusters are the tree's leaves, and a branch is known by its first leaf. When two branches join,
the later one's first leaf gets the earlier one's as its parent. So a tree is two arrays: each
leaf's parent, and the similarity at which it joined that parent.
"""

import numpy as np

from ntsg.arrays import Floats, Offsets

NEVER = -2.0  # the similarity of a leaf that has no parent, which is below any cosine


def join(similarity: Floats, sizes: np.ndarray) -> tuple[Offsets, Floats]:
    """Average linkage for a batch of words: each leaf's parent, and the similarity of their join.

    `similarity` is (words, leaves, leaves). The average is weighted by the leaves' `sizes`, and a
    leaf of size zero takes no part. SciPy's linkage takes one word a call, which would hold the GIL
    for most of the stage.
    """
    (word_count, leaves), exists = sizes.shape, sizes > 0
    branch_sizes, leaf_counts = sizes.astype(np.float32), exists.sum(axis=1)
    parents = np.tile(np.arange(leaves), (word_count, 1))
    joined_at = np.full(exists.shape, NEVER, np.float32)
    can_join = exists[:, :, None] & exists[:, None] & ~np.eye(leaves, dtype=bool)
    similarity = np.where(can_join, (similarity + similarity.mT).clip(-2, 2) / 2, -np.inf)
    for step in range(1, leaf_counts.max(initial=0)):
        # Each word that still has two branches joins its most similar pair.
        words = np.flatnonzero(leaf_counts > step)
        first, second = np.divmod(similarity[words].reshape(len(words), -1).argmax(axis=1), leaves)
        parents[words, second], joined_at[words, second] = first, similarity[words, first, second]

        # The joint branch replaces the first. Its similarity to any other is the weighted mean.
        first_size, second_size = (
            branch_sizes[words, first, None],
            branch_sizes[words, second, None],
        )
        total = first_size * similarity[words, first] + second_size * similarity[words, second]
        similarity[words, first] = similarity[words, :, first] = total / (first_size + second_size)
        similarity[words, second] = similarity[words, :, second] = -np.inf
        branch_sizes[words, first] += second_size[:, 0]
    return parents, joined_at


def branches(parents: np.ndarray, joined_at: Floats, threshold: float) -> Offsets:
    """(words, leaves): each leaf's branch, counting only the joins of at least this similarity."""
    ancestors = np.where(joined_at >= threshold, parents, np.arange(parents.shape[1]))
    while not np.array_equal(higher := np.take_along_axis(ancestors, ancestors, 1), ancestors):
        ancestors = higher
    return ancestors
