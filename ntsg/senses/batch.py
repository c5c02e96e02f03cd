"""From the contexts of a batch of words to their prototypes and trees.

For each word:

1. K-means cuts its uses into small clusters. A cluster that occurs in only a few documents may be
   an accident of those, and is dissolved into the others.
2. Average linkage joins the clusters into a tree.
3. Clusters that are nearly the same are merged. What remains are the prototypes.
4. The tree is cut into senses, once for each granularity.
"""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Ids, Mask, Offsets, Tags, offsets_of, quantized, unit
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
    weights: Floats  # (words, uses): how many uses each stands for
    tags: Tags  # (words, uses): the topics, where `topic_count` is the background topic
    topic_count: int


def find_prototypes(batch: WordBatch) -> Prototypes:
    sample, word_count = batch.sample, len(batch.words)
    clusters = int(cluster_count(sample.counts.min()))

    # 1. The clusters: (words, clusters, ...).
    labels, sums, sizes = _recurring_clusters(batch, clusters)

    # 2. The trees: (words, clusters).
    parents, joined_at = trees.join(_similarity(sums, sample), sizes > 0)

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
    return batch.sample.reassign(centres, labels, _recurs(batch, labels, clusters))


def _recurs(batch: WordBatch, labels: Ids, clusters: int) -> Mask:
    """(words, clusters): whether a cluster has uses from enough documents."""
    pairs = np.where(batch.sample.is_use, batch.documents * clusters + labels, -1)
    pairs.sort(axis=1)
    is_new_pair = np.diff(pairs, axis=1, prepend=-1) > 0
    word_and_cluster = (pairs % clusters + clusters * np.arange(len(pairs))[:, None])[is_new_pair]
    documents = np.bincount(word_and_cluster, minlength=len(pairs) * clusters)
    return documents.reshape(-1, clusters) >= constants.MIN_DOCUMENTS


def _similarity(sums: Floats, sample: Sample) -> Floats:
    """(words, clusters, clusters): the cosines between the clusters' mean contexts.

    The word's own mean is not subtracted. That way a distinct meaning stands apart however rare it
    is, while the clusters of a word with one meaning are all similar. A function word's cosines are
    moved toward one, as constants.py explains.
    """
    directions = unit(sums)
    bag_length = np.linalg.norm(sample.mean[..., :BAG_DIM], axis=-1, keepdims=True)
    specificity = np.minimum(bag_length / constants.FUNCTION_WORD_BAG_LENGTH, 1)
    return 1 - (1 - directions @ directions.mT) * specificity


def _topic_counts(batch: WordBatch, labels: Ids, clusters: int) -> Floats:
    """(words, clusters, topics + 1): the weight of each cluster's uses in each topic."""
    width = batch.topic_count + 1
    counts = batch.sample.bincount(labels * width + batch.tags, clusters * width, batch.weights)
    return counts.reshape(len(labels), clusters, width)
