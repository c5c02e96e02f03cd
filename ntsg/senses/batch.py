"""From the contexts of a batch of words to their prototypes and senses.

For each word:

1. K-means cuts its uses into small clusters. A cluster that occurs in only a few documents may be
   an accident of those, and is dissolved into the others.
2. Average linkage joins the clusters into a tree, with each weighted by its number of uses.
3. The tree is cut into senses, once for each granularity.
4. Clusters that are nearly the same are merged. What remains are the prototypes.

Names are kept apart from common uses. K-means sees whether a use has a capital, so most clusters
have one case. A capital alone does not make another meaning, as "Bank of England" shows. So at the
normal granularity, a branch is split by case only if it is mostly a name. At the fine granularity
every branch is, and at the coarse one none.

tests/senses/plain_senses.py has the same method for one word, in plain loops.
"""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Ids, Mask, Offsets, Tags, quantized, unit
from ntsg.context.constants import BAG_DIM
from ntsg.senses import constants, trees
from ntsg.senses.clustering import Clusters, Sample, cluster_count
from ntsg.senses.prototypes import Prototypes, main_topics
from ntsg.settings.constants import CURRENT

# While senses are found, this entry of a context holds the word's own case, times CAPITAL_WEIGHT.
# It is the prediction's weakest component, and sparing it is quicker than making contexts longer.
CASE_ENTRY = -1

# A partition of each word's clusters is a mask of (words, clusters, clusters), which says whether
# two clusters belong together. Its product with a column sums that column over each one's group.
Partition = Mask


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
    sample, clusters = batch.sample, int(cluster_count(batch.sample.counts.min()))

    # 1. The clusters. Each of these is (words, clusters, ...).
    labels, sums, sizes = _recurring_clusters(batch, clusters)
    sums[..., CASE_ENTRY] = 0
    weights = sample.bincount(labels, clusters, batch.weights)
    shares = weights / weights.sum(axis=1, keepdims=True)
    cases = sample.contexts[..., CASE_ENTRY]
    capitals = sample.bincount(labels, clusters, cases > 0)
    lower_case = sample.bincount(labels, clusters, cases < 0)

    # 2. The trees.
    tree = trees.join(_similarity(sums, sample), sizes)

    # 3. The senses.
    coarse, normal, fine, nearly_same = (
        _partition(trees.branches(*tree, threshold))
        for threshold in (CURRENT.coarse, CURRENT.normal, CURRENT.fine, constants.SAME_PROTOTYPE)
    )
    surplus = capitals - lower_case
    branch_surplus = np.matvec(normal.astype(np.float32), surplus)  # which decides a tie
    same_case = _partition(np.where(surplus, surplus, branch_surplus) > 0)
    is_name = _capital_shares(normal, capitals, lower_case) > CURRENT.name_share
    senses = coarse, normal & (same_case | ~is_name[..., None]), fine & same_case
    cuts = np.stack([_numbers_by_share(partition, shares) for partition in senses], axis=-1)

    # 4. The prototypes. Each is recorded in the row of its first cluster.
    merged = nearly_same & same_case
    is_kept = _is_first(merged) & (sizes > 0)
    members, owners = merged.astype(np.float32), np.nonzero(is_kept)[0]
    means = (members @ sums)[is_kept] / np.matvec(members, sizes)[is_kept, None]
    topics, topic_shares = main_topics((members @ _topic_counts(batch, labels, clusters))[is_kept])
    codes, scales = quantized(unit(means))
    return Prototypes(
        words=batch.words[owners],
        codes=codes,
        scales=scales,
        lengths=np.linalg.norm(means, axis=1),
        shares=np.matvec(members, shares)[is_kept],
        non_duplicate_share=batch.non_duplicate_share[owners],
        capital_shares=_capital_shares(merged, capitals, lower_case)[is_kept],
        topics=topics,
        topic_shares=topic_shares,
        cuts=cuts[is_kept],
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


def _partition(labels: np.ndarray) -> Partition:
    return labels[:, :, None] == labels[:, None, :]


def _is_first(partition: Partition) -> Mask:
    """(words, clusters): whether a cluster is the first of its group."""
    return partition.argmax(axis=2) == np.arange(partition.shape[1])


def _capital_shares(partition: Partition, capitals: Floats, lower_case: Floats) -> Floats:
    """The share of capitals in each cluster's group, of the uses whose case tells something.

    Half a use is added to each side, so that the share is a half where nothing is known.
    """
    members = partition.astype(np.float32)
    return (np.matvec(members, capitals) + 0.5) / (np.matvec(members, capitals + lower_case) + 1)


def _numbers_by_share(partition: Partition, shares: Floats) -> np.ndarray:
    """(words, clusters): the number of each cluster's group, from 0 for the commonest."""
    totals = np.matvec(partition.astype(np.float32), shares)
    ranks = np.argsort(-totals * _is_first(partition), axis=1, kind="stable").argsort(axis=1)
    return np.take_along_axis(ranks, partition.argmax(axis=2), axis=1).astype(np.int8)
