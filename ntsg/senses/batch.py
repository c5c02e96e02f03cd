"""From the contexts of a batch of words to their prototypes and trees.

The documents have been split into two random halves, which guards against senses that are accidents
of a few documents. For each word:

1. K-means cuts its uses into small clusters. A cluster that does not occur in several documents of
   each half is dissolved into the others.
2. Average linkage joins the clusters into a tree.
3. Clusters that are nearly the same are merged. What remains are the prototypes.
4. The tree is cut into senses, once for each granularity.
"""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Codes, Floats, Ids, Mask, Offsets, Tags, offsets_of, quantized, unit
from ntsg.context.constants import BAG_DIM
from ntsg.senses import constants, trees
from ntsg.senses.clustering import Clusters, Sample, cluster_count
from ntsg.senses.prototypes import GRANULARITIES, Prototypes, main_topics
from ntsg.settings.constants import CURRENT


class WordBatch(NamedTuple):
    """Words that get the same number of clusters, and what is known of each of their uses."""

    words: Ids  # (words,)
    non_duplicate_share: Floats  # (words,)
    sample: Sample  # the contexts
    documents: Offsets  # (words, uses)
    halves: Codes  # (words, uses): 0 or 1, by the document
    weights: Floats  # (words, uses): how many uses each stands for
    tags: Tags  # (words, uses): the topics, where `topic_count` is the background topic
    topic_count: int


def find_prototypes(batch: WordBatch) -> Prototypes:
    sample, word_count = batch.sample, len(batch.words)
    clusters = int(cluster_count(sample.counts.min()))

    # 1. The clusters, with a sum and a size for each half: (words, clusters, 2, ...).
    labels, half_sums, half_sizes = _recurring_clusters(batch, clusters)
    half_sums = half_sums.reshape(word_count, clusters, 2, -1)
    half_sizes = half_sizes.reshape(word_count, clusters, 2)
    sums, sizes = half_sums.sum(axis=2), half_sizes.sum(axis=2)

    # 2. The trees: (words, clusters).
    half_means = (half_sums / np.maximum(half_sizes, 1)[..., None]).astype(np.float32)
    parents, joined_at = trees.join(_similarity(np.moveaxis(half_means, 2, 0), sample), sizes > 0)

    # 3. Each close branch is merged into its first cluster, which is kept.
    starts = clusters * np.arange(word_count + 1)
    first = trees.branches(parents.ravel(), joined_at.ravel(), starts, constants.SAME_PROTOTYPE)
    merged_into = (first % clusters).reshape(word_count, clusters).astype(np.int32)
    is_kept = (sizes > 0) & (joined_at < constants.SAME_PROTOTYPE)
    membership = (merged_into[:, None] == np.arange(clusters)[:, None]).astype(np.float32)
    labels = np.take_along_axis(merged_into, labels, axis=1)

    # From here on, there is one row for each kept cluster, of all the words together.
    owners = np.nonzero(is_kept)[0]
    means = (membership @ sums)[is_kept] / np.matvec(membership, sizes)[is_kept, None]
    weights = sample.bincount(labels, clusters, batch.weights)
    shares = (weights / weights.sum(axis=1, keepdims=True))[is_kept]
    topics, topic_shares = main_topics(_topic_counts(batch, labels, clusters)[is_kept])

    # 4. The senses, from the trees over the kept clusters alone.
    number_among_kept = is_kept.cumsum(axis=1) - 1
    tree = np.take_along_axis(number_among_kept, parents, axis=1)[is_kept], joined_at[is_kept]
    starts = offsets_of(is_kept.sum(axis=1))
    cuts = [trees.cut(*tree, shares, starts, getattr(CURRENT, name)) for name in GRANULARITIES]

    codes, scales = quantized(unit(means))
    return Prototypes(
        words=batch.words[owners],
        codes=codes,
        scales=scales,
        lengths=np.linalg.norm(means, axis=1),
        shares=shares,
        non_duplicate_share=batch.non_duplicate_share[owners],
        topics=topics,
        topic_shares=topic_shares,
        cuts=np.stack(cuts, axis=1),
        corrections=np.empty((len(owners), 0), np.float32),
    )


def _recurring_clusters(batch: WordBatch, clusters: int) -> Clusters:
    centres = batch.sample.centres(clusters)
    labels = batch.sample.assign(centres).labels
    return batch.sample.reassign(centres, labels, _recurs(batch, labels, clusters), batch.halves)


def _recurs(batch: WordBatch, labels: Ids, clusters: int) -> Mask:
    """(words, clusters): whether a cluster has uses from enough documents in each half."""
    cells = 2 * clusters  # one for each half of each cluster
    keys = batch.documents * cells + 2 * labels + batch.halves
    keys = np.sort(np.where(batch.sample.is_use, keys, -1), axis=1)
    is_new_document = np.diff(keys, axis=1, prepend=-1) > 0
    word_and_cell = (keys % cells + cells * np.arange(len(keys))[:, None])[is_new_document]
    documents = np.bincount(word_and_cell, minlength=len(keys) * cells).reshape(-1, clusters, 2)
    return documents.min(axis=2) >= constants.MIN_DOCUMENTS


def _similarity(half_means: Floats, sample: Sample) -> Floats:
    """The cosines between clusters, with the two corrections that constants.py explains."""
    topical = trees.recurring_similarity(half_means[..., :BAG_DIM])
    overall = trees.recurring_similarity(half_means)
    similarity = np.minimum(overall, topical + constants.MAX_SYNTACTIC_BONUS)
    bag_length = np.linalg.norm(sample.mean[..., :BAG_DIM], axis=-1, keepdims=True)
    return 1 - (1 - similarity) * np.minimum(bag_length / constants.SPECIFIC_BAG_LENGTH, 1)


def _topic_counts(batch: WordBatch, labels: Ids, clusters: int) -> Floats:
    """(words, clusters, topics + 1): the weight of each cluster's uses in each topic."""
    width = batch.topic_count + 1
    counts = batch.sample.bincount(labels * width + batch.tags, clusters * width, batch.weights)
    return counts.reshape(len(labels), clusters, width)
