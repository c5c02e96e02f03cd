"""Splitting words' contexts into clusters, and merging the clusters that are one sense.

Everything works on many words at once: arrays are (words, contexts or clusters, ...).
"""

import numpy as np

from ntsg.arrays import Floats, unit
from ntsg.senses.inventory import MOST_SENSES

ROUNDS = 4  # of k-means; merging repairs what more rounds would
SAME_SENSE = 0.44  # the likeness from which two clusters are merged
SIDES_WEIGHT = 0.6
FEWEST_CONTEXTS = 12
SMALLEST_SHARE = 0.02


def split(contexts: Floats, clusters: int, random: np.random.Generator) -> Floats:
    """Spherical k-means about each word's mean context. Returns (words, clusters, contexts) of
    ones and zeros."""
    mean = contexts.mean(axis=1, keepdims=True)
    centres = contexts[:, random.choice(contexts.shape[1], clusters, replace=False)] - mean
    for round_ in range(ROUNDS):
        directions = unit(centres)
        scores = directions @ contexts.mT - directions @ mean.mT
        scores += np.arange(clusters, dtype=np.float32)[:, None] * 1e-6  # breaks exact ties
        members = (scores == scores.max(axis=1, keepdims=True)).astype(np.float32)
        if round_ + 1 < ROUNDS:
            centres = members @ contexts - members.sum(axis=2, keepdims=True) * mean
    return members


def merge(sizes: Floats, meanings: Floats, sides: Floats, side_variance: Floats) -> Floats:
    """Group clusters into senses. Returns (words, senses, clusters) of ones and zeros.

    Clusters are alike if their contexts predict the same words (`meanings`), or if the word has
    the same neighbours in both (`sides`): that is what joins one sense across topics. Both are
    sums over a cluster's contexts.
    """
    words, clusters = sizes.shape
    word, distinct = np.arange(words), ~np.eye(clusters, dtype=bool)
    groups = np.tile(np.eye(clusters, dtype=np.float32), (words, 1, 1))
    meaning_dots, side_dots = meanings @ meanings.mT, sides @ sides.mT
    fewest = np.maximum(FEWEST_CONTEXTS, SMALLEST_SHARE * sizes.sum(axis=1, keepdims=True))
    for _ in range(clusters - 1):
        size = (groups @ sizes[..., None])[..., 0]
        # A sum of n contexts owes n times their variance of its squared length to chance.
        side_likeness = _cosines(groups @ side_dots @ groups.mT, size * side_variance[:, None])
        likeness = _cosines(groups @ meaning_dots @ groups.mT, 0)
        likeness += SIDES_WEIGHT * side_likeness.clip(0, 1) ** 2
        alive = size > 0
        likeness[~(alive[:, :, None] & alive[:, None] & distinct)] = -np.inf

        # Once no pair is alike, a group that is too small joins the nearest.
        unlike = likeness.max(axis=(1, 2)) < SAME_SENSE
        small = alive & (size < fewest)
        likeness[(unlike & small.any(axis=1))[:, None] & ~small] = -np.inf
        going, staying = np.divmod(likeness.reshape(words, -1).argmax(axis=1), clusters)
        count = alive.sum(axis=1)
        due = (count > 1) & (~unlike | small.any(axis=1) | (count > MOST_SENSES))
        groups[word[due], staying[due]] += groups[word[due], going[due]]
        groups[word[due], going[due]] = 0
    return groups


def _cosines(dots: Floats, chance: Floats | float) -> Floats:
    squares = np.diagonal(dots, axis1=1, axis2=2)
    lengths = np.sqrt(np.maximum(squares - chance, 0.1 * squares) + 1e-12)
    return dots / (lengths[:, :, None] * lengths[:, None])
