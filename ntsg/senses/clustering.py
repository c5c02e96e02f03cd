"""Splitting words' contexts into clusters, and merging the clusters that are one sense.

Everything works on many words at once: arrays are (words, contexts or clusters, ...).
"""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, unit
from ntsg.senses.inventory import MOST_SENSES

ROUNDS = 3  # of k-means; merging repairs what more rounds would
SEED_CONTEXTS = 6  # that a topic needs to start a cluster

# Two clusters are one sense from this likeness on, given a thousand contexts. With fewer, chance
# makes more of their difference, so the bar is lower.
SAME_SENSE = 0.405
SAME_SENSE_PER_DOUBLING = 0.04
CLEARLY = 0.09  # above the bar, meaning alone decides
SIDES_WEIGHT, USUAL_SIDES = 0.4, 0.3
FEWEST_CONTEXTS, SMALLEST_SHARE = 12, 0.02
# A minor sense must have contexts that point to the word, or it is only the word's stray uses.
MINOR_SHARE, WEAKEST_SUPPORT = 0.15, 0.5


class Clusters(NamedTuple):
    """Sums over the contexts of each cluster."""

    sizes: Floats  # (words, clusters)
    support: Floats  # (words, clusters): how well the contexts predict the word; usually 1 each
    meanings: Floats  # (words, clusters, stride): the words that they predict
    sides: Floats  # (words, clusters, 2 * side stride): the words next to it


def split(contexts: Floats, tags: np.ndarray, clusters: int) -> Floats:
    """Spherical k-means about each word's mean context, as (words, clusters, contexts) of ones and
    zeros. It starts from the word's commonest topics, which is where a rare sense shows."""
    mean = contexts.mean(axis=1, keepdims=True)
    members = _seeds(tags, clusters)
    tie_breaks = np.arange(clusters, dtype=np.float32)[:, None] * 1e-6
    for _ in range(ROUNDS):
        directions = unit(members @ contexts - members.sum(axis=2, keepdims=True) * mean)
        scores = directions @ contexts.mT - (directions @ mean.mT + tie_breaks)
        members = (scores == scores.max(axis=1, keepdims=True)).astype(np.float32)
    return members


def _seeds(tags: np.ndarray, clusters: int) -> Floats:
    """A cluster for each common topic, and for the others one context each, evenly spaced."""
    (words, contexts), topics = tags.shape, int(tags.max()) + clusters
    cells = tags + topics * np.arange(words)[:, None]
    counts = np.bincount(cells.ravel(), minlength=words * topics).reshape(words, topics)
    commonest = np.argsort(-counts, axis=1, kind="stable")[:, :clusters, None]
    by_topic = tags[:, None] == commonest
    single = np.arange(contexts) == np.arange(clusters)[:, None] * contexts // clusters
    enough = by_topic.sum(axis=2, keepdims=True)
    usable = (enough >= SEED_CONTEXTS) & (enough < contexts)
    return np.where(usable, by_topic, single).astype(np.float32)


def merge(clusters: Clusters, variances: Floats) -> Floats:
    """Group clusters into senses, as (words, senses, clusters) of ones and zeros.

    Groups are alike by the mean cosine of their clusters' meanings. In doubtful cases the sides
    decide: they are what joins one sense across topics, and what tells a verb from a noun.
    `variances` are those of a single context's meaning and sides.
    """
    sizes = clusters.sizes
    (words, count), total = sizes.shape, sizes.sum(axis=1, keepdims=True)
    word, distinct = np.arange(words), ~np.eye(count, dtype=bool)
    bar = SAME_SENSE + SAME_SENSE_PER_DOUBLING * np.log2(total[:, 0] / 1024)
    cosines = _cosines(clusters.meanings, sizes * variances[0])
    side_cosines = _cosines(clusters.sides, sizes * variances[1]).clip(0, 1)
    groups = np.tile(np.eye(count, dtype=np.float32), (words, 1, 1))
    for _ in range(count - 1):
        size, support = np.matvec(groups, sizes), np.matvec(groups, clusters.support)
        alive = size > 0
        weights = groups * sizes[:, None] / np.maximum(size, 1)[..., None]
        pairs = alive[:, :, None] & alive[:, None] & distinct
        likeness = np.where(pairs, weights @ cosines @ weights.mT, -np.inf)
        # Not the cosine of the groups' sums: any two senses of a noun share those.
        sides = weights @ side_cosines @ weights.mT
        doubtful = likeness.max(axis=(1, 2)) < bar + CLEARLY
        likeness[doubtful] += SIDES_WEIGHT * (sides[doubtful] - USUAL_SIDES)

        # Once no pair is alike, a group that is too small or too weak joins the nearest.
        unlike = likeness.max(axis=(1, 2)) < bar
        small = size < np.maximum(FEWEST_CONTEXTS, SMALLEST_SHARE * total)
        slight = alive & (small | (size < MINOR_SHARE * total) & (support < WEAKEST_SUPPORT * size))
        likeness[(unlike & slight.any(axis=1))[:, None] & ~slight] = -np.inf
        going, staying = np.divmod(likeness.reshape(words, -1).argmax(axis=1), count)
        left = alive.sum(axis=1)
        due = (left > 1) & (~unlike | slight.any(axis=1) | (left > MOST_SENSES))
        groups[word[due], staying[due]] += groups[word[due], going[due]]
        groups[word[due], going[due]] = 0
    return groups


def _cosines(sums: Floats, chance: Floats) -> Floats:
    """Cosines of sums, without the part of each squared length that is owed to `chance`."""
    dots = sums @ sums.mT
    squares = np.diagonal(dots, axis1=1, axis2=2)
    lengths = np.sqrt(np.maximum(squares - chance, 0.25 * squares) + 1e-12)
    return dots / (lengths[:, :, None] * lengths[:, None])
