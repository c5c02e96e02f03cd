"""The prototypes of senses that a user defines, from examples and from senses that a word has.

One example is a noisy picture of a sense. But it resembles some of the clusters of the word's
contexts, and those rest on many uses. So this is a semi-supervised nearest-centroid classifier:

1. Each example is smoothed toward the clusters that it resembles, and a sense's centroid is the
   mean of its smoothed examples.
2. Each cluster is divided among the senses and "none of these", by a softmax over its cosines with
   their centroids. As in a mixture model, a sense's part is its responsibility for the cluster.
3. A sense's prototypes are its parts of the clusters, its centroid, and each example by itself.

In the first two steps, a capital or its absence counts as evidence beside the context.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Codes, Floats, offsets_of, unit
from ntsg.backends import Backend
from ntsg.backends.jobs import CONTEXT_STEPS
from ntsg.definitions import constants
from ntsg.senses.classifiers import softmax
from ntsg.senses.clustering import cluster_count, cluster_uses
from ntsg.senses.constants import TYPICAL_LENGTH
from ntsg.senses.inventory import EXAMPLE, GROWN, UNMATCHED, Entry
from ntsg.senses.prototypes import Prototypes
from ntsg.settings.constants import CURRENT


class Evidence(NamedTuple):
    """What a user has given for one sense."""

    examples: Floats  # their contexts
    cases: Codes  # theirs, as `Targets.cases` gives them
    kept: Entry  # the prototypes of the existing senses that it takes over


def define(evidence: Sequence[Evidence], unclaimed: Entry, clusters: Entry) -> Entry:
    """The word's prototypes under these senses.

    Args:
        evidence: One for each sense.
        unclaimed: The word's found prototypes that no sense has kept.
        clusters: All of its found prototypes, and any from the user's corpus.
    """
    entries = [given.kept.relabelled(sense) for sense, given in enumerate(evidence)]
    entries += [_exemplars(given).relabelled(s) for s, given in enumerate(evidence)]
    # The examples of a kept sense are corrections. They should attract only uses much like them,
    # so only the senses that keep nothing get a centroid and parts of the clusters.
    new_senses = [sense for sense, given in enumerate(evidence) if not len(given.kept.senses)]
    if not new_senses:
        return Entry.concatenate([*entries, unclaimed.relabelled(UNMATCHED)])

    centroids = Prototypes.concatenate(_centroid(evidence[s], clusters) for s in new_senses)
    kept = Entry.concatenate(given.kept for given in evidence)
    responsibilities = _responsibilities(clusters.prototypes, centroids, kept.prototypes)
    for place, sense in enumerate(new_senses):
        centroid = centroids.take(slice(place, place + 1))
        entry = _new_sense(clusters, responsibilities[:, place], centroid, len(evidence))
        entries.append(entry.relabelled(sense))
    entries.append(_cluster_parts(clusters, responsibilities[:, -1]).relabelled(UNMATCHED))
    # New senses take some of the uses that kept ones had, so the shares could exceed one.
    entry = Entry.concatenate(entries)
    return entry.with_shares(entry.prototypes.shares / max(entry.prototypes.shares.sum(), 1))


def clusters_of(word: int, contexts: Floats, cases: Codes, backend: Backend) -> Prototypes:
    """Clusters of a word's uses in other text, which may have meanings that training lacked."""
    if cluster_count(np.array(len(contexts))) < 2:
        return Prototypes.from_means(word, contexts[:0], contexts[:0, 0])
    codes = np.rint(contexts * CONTEXT_STEPS).astype(np.int8)
    _, labels, sums, sizes = cluster_uses(codes, offsets_of([len(codes)]), backend)
    large = np.flatnonzero(sizes >= constants.MIN_CLUSTER_USES)
    sums, sizes = sums[large], sizes[large]
    clusters = Prototypes.from_means(word, sums / sizes[:, None], sizes / np.float32(len(contexts)))
    capital_shares = [_capital_share(cases[labels == label]) for label in large]
    return replace(clusters, capital_shares=np.array(capital_shares, np.float32))


def _centroid(given: Evidence, clusters: Entry) -> Prototypes:
    """The mean of a sense's examples, each smoothed toward the clusters that it resembles."""
    examples, count = _exemplars(given).prototypes, len(given.examples)
    # The last column stands for no cluster, and takes the weight if none is near.
    chance = np.full(count, constants.LOGIT_SCALE * constants.CHANCE_COSINE)
    # A cluster's prior grows only with the square root of its size, as users define rare senses.
    sizes = np.maximum(clusters.prototypes.shares, constants.MIN_SHARE)
    log_priors = np.log(sizes * len(sizes) / sizes.sum()) / 2
    logits = np.column_stack([_affinities(examples, clusters.prototypes) + log_priors, chance])
    resembled = softmax(logits)[:, :-1] @ clusters.prototypes.directions()
    smoothed = examples.directions() + constants.SMOOTHING_WEIGHT / count**0.5 * resembled
    mean = TYPICAL_LENGTH * unit(unit(smoothed).mean(axis=0, keepdims=True)).astype(np.float32)
    centroid = Prototypes.from_means(0, mean, shares=np.zeros(1, np.float32))
    return replace(centroid, capital_shares=np.full(1, _capital_share(given.cases), np.float32))


def _responsibilities(clusters: Prototypes, centroids: Prototypes, kept: Prototypes) -> Floats:
    """A row for each cluster: how it divides among the centroids and, last, "none of these".

    The kept prototypes compete for it too, so a row can add up to less than one.
    """
    to_kept = _affinities(clusters, kept).max(axis=1, initial=-np.inf)
    to_nothing = np.full_like(to_kept, constants.LOGIT_SCALE * constants.UNMATCHED_COSINE)
    logits = np.column_stack([_affinities(clusters, centroids), to_kept, to_nothing])
    return np.delete(softmax(logits), -2, axis=1)


def _affinities(first: Prototypes, second: Prototypes) -> Floats:
    """For each pair, the log odds that they are one sense, from their contexts and their cases."""
    agreement = np.outer(2 * first.capital_shares - 1, 2 * second.capital_shares - 1)
    by_case = np.log1p((1 - 2 * CURRENT.case_error_rate) * agreement)
    return constants.LOGIT_SCALE * first.directions() @ second.directions().T + by_case


def _new_sense(
    clusters: Entry, responsibilities: Floats, centroid: Prototypes, senses: int
) -> Entry:
    """A sense's parts of the clusters, followed by its centroid."""
    parts = _cluster_parts(clusters, responsibilities)
    # The total of the parts' priors goes halfway, on a log scale, to that of an average sense.
    if total := parts.priors.sum():
        parts = parts._replace(priors=parts.priors * np.sqrt(0.5 / senses / total))
    share = np.full(1, constants.MIN_SHARE if len(responsibilities) else 1 / senses, np.float32)
    own = Entry.of(replace(centroid, shares=share), GROWN)
    entry = Entry.concatenate([parts, own._replace(priors=np.full_like(share, 0.5 / senses))])
    residual_weight = parts.prototypes.shares @ parts.prototypes.non_duplicate_share
    return entry._replace(residual_weights=np.full_like(entry.priors, residual_weight))


def _cluster_parts(clusters: Entry, responsibilities: Floats) -> Entry:
    """The clusters, each scaled by one sense's responsibility for it.

    How common a sense is in the user's texts is unknown, so the priors disregard the shares. The
    clusters have half of the whole prior in equal parts, and the centroids have the other half.
    """
    rows = np.flatnonzero(responsibilities > constants.MIN_RESPONSIBILITY)
    parts = clusters.take(rows)
    return parts.with_shares(parts.prototypes.shares * responsibilities[rows])._replace(
        priors=0.5 * responsibilities[rows] / max(len(responsibilities), 1),
        origins=np.full_like(parts.origins, GROWN),
    )


def _exemplars(given: Evidence) -> Entry:
    """Each example as a prototype of its own, which attracts only the uses much like it."""
    zeros = np.zeros(len(given.examples), np.float32)
    prototypes = Prototypes.from_means(0, TYPICAL_LENGTH * given.examples, shares=zeros)
    prototypes = replace(prototypes, capital_shares=(given.cases + np.float32(1)) / 2)
    return Entry.of(prototypes, EXAMPLE)._replace(priors=zeros + constants.EXEMPLAR_PRIOR)


def _capital_share(cases: Codes) -> float:
    """The share of capitals among the uses whose case is known, with add-half smoothing."""
    return float((np.count_nonzero(cases > 0) + 0.5) / (np.count_nonzero(cases) + 1))
