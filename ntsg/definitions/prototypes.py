"""The prototypes of senses that a user defines, from examples and from senses that a word has.

One example is a noisy picture of a sense. But it resembles some of the clusters of the word's
contexts, and those rest on many uses. So this is a semi-supervised nearest-centroid classifier:

1. Each example is smoothed toward the clusters that it resembles, and a sense's centroid is the
   mean of its smoothed examples.
2. Each cluster is divided among the senses and "none of these", by a softmax over its cosines with
   their centroids. As in a mixture model, a sense's part is its responsibility for the cluster.
3. A sense's prototypes are its parts of the clusters, its centroid, and each example by itself.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, unit
from ntsg.backends import Backend
from ntsg.definitions import constants
from ntsg.senses.clustering import Sample, cluster_count
from ntsg.senses.constants import TYPICAL_LENGTH
from ntsg.senses.inventory import EXAMPLE, GROWN, UNMATCHED, Entry
from ntsg.senses.prototypes import Prototypes


class Evidence(NamedTuple):
    """What a user has given for one sense."""

    examples: Floats  # their contexts
    kept: Entry  # the prototypes of the existing senses that it takes over


def define(evidence: Sequence[Evidence], unclaimed: Entry, clusters: Entry) -> Entry:
    """The word's prototypes under these senses.

    Args:
        evidence: One for each sense.
        unclaimed: The word's found prototypes that no sense has kept.
        clusters: All of its found prototypes, and any from the user's corpus.
    """
    entries = [given.kept.relabelled(sense) for sense, given in enumerate(evidence)]
    entries += [_exemplars(given.examples).relabelled(s) for s, given in enumerate(evidence)]
    # The examples of a kept sense are corrections. They should attract only uses much like them,
    # so only the senses that keep nothing get a centroid and parts of the clusters.
    new_senses = [sense for sense, given in enumerate(evidence) if not len(given.kept.senses)]
    if not new_senses:
        return Entry.concatenate([*entries, unclaimed.relabelled(UNMATCHED)])

    directions = clusters.prototypes.directions()
    centroids = unit(np.array([_centroid(evidence[s].examples, directions) for s in new_senses]))
    kept = Entry.concatenate(given.kept for given in evidence)
    responsibilities = _responsibilities(directions, centroids, kept.prototypes.directions())
    for sense, own, centroid in zip(new_senses, responsibilities.T, centroids, strict=False):
        entry = _new_sense(clusters, own, centroid, len(evidence[sense].examples), len(evidence))
        entries.append(entry.relabelled(sense))

    rows = np.flatnonzero(responsibilities[:, -1] > constants.MIN_RESPONSIBILITY)
    priors = responsibilities[rows, -1] / (2 * max(len(directions), 1))
    entries.append(clusters.take(rows)._replace(priors=priors).relabelled(UNMATCHED))
    # New senses take some of the uses that kept ones had, so the shares could exceed one.
    entry = Entry.concatenate(entries)
    return entry.with_shares(entry.prototypes.shares / max(entry.prototypes.shares.sum(), 1))


def clusters_of(word: int, contexts: Floats, backend: Backend) -> Prototypes:
    """Clusters of a word's uses in other text, which may have meanings that training lacked."""
    count = int(cluster_count(np.array(len(contexts))))
    if count < 2:
        return Prototypes.from_means(word, contexts[:0], contexts[:0, 0])
    sample = Sample(contexts[None], np.array([len(contexts)]), backend)
    _, (sums,), (sizes,) = sample.assign(sample.centres(count))
    is_large = sizes >= constants.MIN_CLUSTER_USES
    sums, sizes = sums[is_large], sizes[is_large]
    return Prototypes.from_means(word, sums / sizes[:, None], sizes / len(contexts))


def _centroid(examples: Floats, directions: Floats) -> Floats:
    """The mean of the examples, each smoothed toward the clusters' `directions`."""
    examples = unit(examples)
    # The last column stands for no cluster, and takes the weight if none is near.
    chance = constants.CHANCE_COSINE
    cosines = np.pad(examples @ directions.T, ((0, 0), (0, 1)), constant_values=chance)
    resembled = _softmax(constants.SMOOTHING_LOGIT_SCALE * cosines)[:, :-1] @ directions
    weight = constants.SMOOTHING_WEIGHT / len(examples) ** 0.5
    return unit(examples + weight * resembled).mean(axis=0)


def _responsibilities(directions: Floats, centroids: Floats, kept: Floats) -> Floats:
    """A row for each cluster: how it divides among the centroids and, last, "none of these".

    The kept prototypes compete for it too, so a row can add up to less than one.
    """
    to_kept = (directions @ kept.T).max(axis=1, initial=-1).clip(max=constants.MAX_KEPT_COSINE)
    to_nothing = np.full_like(to_kept, constants.UNMATCHED_COSINE)
    cosines = np.column_stack([directions @ centroids.T, to_kept, to_nothing])
    return np.delete(_softmax(constants.ASSIGNMENT_LOGIT_SCALE * cosines), -2, axis=1)


def _new_sense(
    clusters: Entry, responsibilities: Floats, centroid: Floats, examples: int, senses: int
) -> Entry:
    """A sense's parts of the clusters, followed by its centroid."""
    rows = np.flatnonzero(responsibilities > constants.MIN_RESPONSIBILITY)
    parts = clusters.take(rows)
    parts = parts.with_shares(parts.prototypes.shares * responsibilities[rows])

    # The mean of a few uses is largely noise, so other uses will agree with it less than with the
    # true mean. Its length is shrunk by the root of its reliability (the Spearman-Brown formula).
    has_clusters, correlation = len(responsibilities) > 0, TYPICAL_LENGTH**2
    signal = (examples + constants.SMOOTHING_EXAMPLES * has_clusters) * correlation
    length = np.float32(TYPICAL_LENGTH * (signal / (signal + 1 - correlation)) ** 0.5)
    share = np.full(1, constants.MIN_SHARE if has_clusters else 1 / senses, np.float32)
    own = Entry.of(Prototypes.from_means(0, length * centroid[None], share), GROWN)

    # How common a sense is in the user's texts is unknown, so the senses start nearly level. The
    # centroids have half of the prior, and a sense's clusters only the root of their weight.
    weights = responsibilities[rows] / max(len(responsibilities), 1)
    levelled = weights / np.sqrt(senses * (weights.sum() + constants.PRIOR_SOFTENING))
    priors = (np.append(levelled, 1 / senses) / 2).astype(np.float32)
    residual_weight = parts.prototypes.shares @ parts.prototypes.non_duplicate_share
    return Entry.concatenate([parts, own])._replace(
        priors=priors, residual_weights=np.full_like(priors, residual_weight)
    )


def _exemplars(examples: Floats) -> Entry:
    """Each example as a prototype of its own, which attracts only the uses much like it."""
    means, zeros = TYPICAL_LENGTH * unit(examples), np.zeros(len(examples), np.float32)
    entry = Entry.of(Prototypes.from_means(0, means, shares=zeros), EXAMPLE)
    return entry._replace(priors=zeros + constants.EXEMPLAR_PRIOR)


def _softmax(logits: np.ndarray) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True, initial=0))
    return odds / odds.sum(axis=1, keepdims=True)
