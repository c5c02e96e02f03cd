"""Finding each word's tree of senses in the corpus.

A word's uses are cut into small clusters, and the documents into two random halves. A cluster must
occur in both. Clusters are joined by their similarity in whichever half finds them more alike, so a
split stands only where each half shows it. The closest are merged, and the rest are the prototypes.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, Tags, offsets_of, quantized, unit
from ntsg.context.fitting import BAG_DIM
from ntsg.context.space import ContextSpace
from ntsg.corpus import Corpus
from ntsg.corpus.targets import Targets
from ntsg.runtime import Runtime
from ntsg.senses import trees
from ntsg.senses.clustering import Sample, cluster_count
from ntsg.senses.inventory import Inventory
from ntsg.senses.owners import Reader, to_owners
from ntsg.senses.prototypes import GRANULARITIES, Prototypes, main_topics
from ntsg.senses.uses import Uses, documents_of, due, sample_uses
from ntsg.settings.constants import CURRENT
from ntsg.topics import Tagging

MIN_DOCUMENTS = 3  # of a cluster, in each half
SAME_PROTOTYPE = 0.55  # clusters as alike as this are one sense at any granularity
MAX_FROM_GRAMMAR = 0.17  # that a cosine may exceed that of the clusters' bags
# A word whose mean bag is shorter than this goes with any subject, as "also" does.
PARTICULAR = 0.115
USES_PER_TASK = 1 << 14


class Batch(NamedTuple):
    """Some words' uses, as (words, uses). A word that has fewer repeats its last."""

    words: Ids
    counts: Offsets
    non_duplicate_share: Floats
    at: Offsets
    documents: Offsets
    weights: Floats


def find_senses(
    corpus: Corpus, tagging: Tagging | None, space: ContextSpace, runtime: Runtime
) -> Inventory:
    """The classic models, which have no tagging, are left with one sense a word."""
    if not tagging:
        return Inventory.of(Prototypes.empty(space.size), space)
    checkpoints, documents, ranks = runtime.checkpoints, documents_of(corpus), runtime.ranks
    numbered = max(ranks.gather(len(documents))) * ranks.size
    half_of = runtime.random("halves").integers(2, size=numbered, dtype=np.int8)

    def read(at: Offsets) -> tuple[Floats, Tags]:
        return space.encode(runtime.backend, Targets.in_corpus(corpus, at)), tagging.tags[at]

    def work(
        batch_of: Callable[[Offsets], Batch], reader: Reader, words: Offsets
    ) -> tuple[int, Prototypes]:
        batch = batch_of(words)
        contexts, tags = reader(batch.at.ravel())
        sample = Sample(contexts.reshape(*batch.at.shape, -1), batch.counts, runtime.backend)
        topics = tags.reshape(batch.at.shape), tagging.topics.count
        return int(batch.counts.sum()), _prototypes(sample, batch, half_of, *topics)

    done, saved = checkpoints.load("senses")
    found = [Prototypes.from_arrays(saved) if saved else Prototypes.empty(space.size)]
    position = 0
    with runtime.progress.stage("senses", None, "uses") as meter:
        for drawn in sample_uses(corpus, documents, runtime):
            uses, reader = to_owners(drawn, read, runtime)
            counts = due(uses, corpus.vocabulary)
            chosen = list(_batches(counts))
            batch_of = partial(_batch, uses, offsets_of(uses.counts), counts)
            skipped = min(max(done - position, 0), len(chosen))
            position += skipped
            for count, prototypes in runtime.map(partial(work, batch_of, reader), chosen[skipped:]):
                found.append(prototypes)
                position += 1
                meter.advance(count)
                if checkpoints.is_due():
                    checkpoints.offer("senses", position, Prototypes.concatenate(found).arrays())
    prototypes = Prototypes.concatenate(found)
    checkpoints.offer("senses", position, prototypes.arrays(), final=True)
    return Inventory.of(Prototypes.concatenate(ranks.gather(prototypes)), space)


def _batches(counts: Offsets) -> Iterator[Offsets]:
    """Words with about as many uses as each other, so that little is padding."""
    order, begin = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)], 0
    while begin < len(order):
        most = counts[order[begin]]
        words = order[begin : begin + max(USES_PER_TASK // most, 1)]
        alike = cluster_count(counts[words]) == cluster_count(most)
        yield words[alike]
        begin += int(alike.sum())


def _batch(uses: Uses, starts: Offsets, due_counts: Offsets, chosen: Offsets) -> Batch:
    """As many of each chosen word's uses as it is due, evenly spaced."""
    counts = due_counts[chosen]
    places = np.minimum(np.arange(counts.max()), counts[:, None] - 1) + 0.5
    rows = starts[chosen, None] + (places * (uses.counts[chosen] / counts)[:, None]).astype(
        np.int64
    )
    by_word = uses.words[chosen], counts, uses.non_duplicate_share[chosen]
    return Batch(*by_word, uses.at[rows], uses.documents[rows], uses.weights[rows])


def _prototypes(
    sample: Sample, batch: Batch, half_of: np.ndarray, tags: Tags, topic_count: int
) -> Prototypes:
    words, count = len(batch.words), int(cluster_count(batch.counts.min()))

    # Each use's cluster, among those that recur; or the first, if none does. (words, uses)
    halves, centres = half_of[batch.documents], sample.centres(count)
    labels = sample.assign(centres).labels
    recurs = _recurring(np.where(sample.is_use, 2 * labels + halves, -1), count, batch.documents)
    labels, sums, sizes = sample.reassign(centres, labels, recurs, halves)

    # The tree over the clusters, from their contexts in each half. (words, clusters, halves, ...)
    sums, sizes = sums.reshape(words, count, 2, -1), sizes.reshape(words, count, 2)
    exists = sizes.sum(axis=2) > 0
    means = np.moveaxis(sums / np.maximum(sizes, 1)[..., None], 2, 0).astype(np.float32)
    parents, cosines = trees.join(_similarity(means, sample), exists)

    # Each close branch is merged into its first cluster, which is kept. (words, clusters)
    starts = count * np.arange(words + 1)
    first = trees.branches(parents.ravel(), cosines.ravel(), starts, SAME_PROTOTYPE)
    merged = (first % count).reshape(words, count).astype(np.int32)
    kept = exists & (cosines < SAME_PROTOTYPE)
    members = (merged[:, None] == np.arange(count)[:, None]).astype(np.float32)
    labels = np.take_along_axis(merged, labels, axis=1)

    # One row for each that is kept. (prototypes, ...)
    word, width = np.nonzero(kept)[0], topic_count + 1
    means = (members @ sums.sum(axis=2))[kept] / np.matvec(members, sizes.sum(axis=2))[kept, None]
    weights = sample.tally(labels, count, batch.weights)
    topics = sample.tally(labels * width + tags, count * width, batch.weights)
    shares = (weights / weights.sum(axis=1, keepdims=True))[kept]
    tree = np.take_along_axis(kept.cumsum(axis=1) - 1, parents, axis=1)[kept], cosines[kept]
    starts = offsets_of(kept.sum(axis=1))
    cuts = [trees.cut(*tree, shares, starts, getattr(CURRENT, name)) for name in GRANULARITIES]
    return Prototypes(
        batch.words[word],
        *quantized(unit(means)),
        np.linalg.norm(means, axis=1),
        shares,
        batch.non_duplicate_share[word],
        *main_topics(topics.reshape(words, count, width)[kept]),
        np.stack(cuts, axis=1),
        np.empty((len(word), 0), np.float32),
    )


def _similarity(halves: Floats, sample: Sample) -> Floats:
    """Like grammar cannot make one sense of clusters that are about unlike things. But clusters
    count as more alike the more that they only mirror the corpus's subjects."""
    subjects = trees.recurring_similarity(halves[..., :BAG_DIM])
    similarity = np.minimum(trees.recurring_similarity(halves), subjects + MAX_FROM_GRAMMAR)
    mean_bag = np.linalg.norm(sample.mean[..., :BAG_DIM], axis=-1, keepdims=True)
    return 1 - (1 - similarity) * np.minimum(mean_bag / PARTICULAR, 1)


def _recurring(labels: Offsets, count: int, documents: Offsets) -> np.ndarray:
    """Whether each cluster has enough documents in each half. A label is 2 * cluster + half,
    or -1 for padding."""
    pairs = np.sort(np.where(labels < 0, -1, documents * 2 * count + labels), axis=1)
    is_new = np.diff(pairs, axis=1, prepend=-1) > 0
    cells = (pairs % (2 * count) + 2 * count * np.arange(len(pairs))[:, None])[is_new]
    found = np.bincount(cells, minlength=len(pairs) * 2 * count).reshape(-1, count, 2)
    return found.min(axis=2) >= MIN_DOCUMENTS
