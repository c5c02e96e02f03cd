"""Agglomerative clustering of a word's clusters into a tree, and cutting trees into senses.

The clusters are the tree's leaves, and a branch is known by its first leaf. When two branches join,
the later one's first leaf gets the earlier one's as its parent. So a tree is two arrays: each
leaf's parent, and the similarity at which it joined that parent.
"""

import numpy as np

from ntsg.arrays import Floats, Mask, Offsets, ragged_places

NEVER = -2.0  # the similarity of a leaf that has no parent, which is below any cosine


def join(similarity: Floats, exists: Mask) -> tuple[Offsets, Floats]:
    """Average linkage for a batch of words: each leaf's parent, and the similarity of their join.

    `similarity` is (words, leaves, leaves), and `exists` masks the leaves that take part. SciPy's
    linkage takes one word a call, which would hold the GIL for most of the stage.
    """
    word_count, leaves = exists.shape
    branch_sizes, leaf_counts = np.ones(exists.shape, np.float32), exists.sum(axis=1)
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


def branches(parents: np.ndarray, joined_at: Floats, starts: Offsets, threshold: float) -> Offsets:
    """Each leaf's branch, when only the joins with at least this similarity count.

    The trees lie end to end, and begin at `starts`. A branch is given as its first leaf's index.
    """
    tree, leaf = ragged_places(np.diff(starts))
    ancestors = starts[tree] + np.where(joined_at >= threshold, parents, leaf)
    while not np.array_equal(higher := ancestors[ancestors], ancestors):
        ancestors = higher
    return ancestors


def cut(
    parents: np.ndarray, joined_at: Floats, shares: Floats, starts: Offsets, threshold: float
) -> np.ndarray:
    """Each leaf's sense: its `branches`, numbered within each tree by falling share."""
    first_leaves, branch_of_leaf = np.unique(
        branches(parents, joined_at, starts, threshold), return_inverse=True
    )
    tree = np.searchsorted(starts, first_leaves, "right")
    by_tree_and_share = np.lexsort((-np.bincount(branch_of_leaf, shares), tree))
    numbers = np.empty(len(first_leaves), np.int8)
    numbers[by_tree_and_share] = np.arange(len(first_leaves)) - np.searchsorted(tree, tree)
    return numbers[branch_of_leaf]
