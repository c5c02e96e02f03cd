"""Finding each word's senses in the corpus.

A word's contexts are cut into more clusters than it can have senses. A linear map, learnt from all
words, turns a cluster's mean context into the vector of a word that would be used there. Clusters
with like vectors are merged, and those that remain are the senses.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, offsets_of, padded, unit
from ntsg.context.places import Places
from ntsg.context.space import ContextSpace
from ntsg.corpus.occurrences import Occurrences
from ntsg.embedding import WordVectors
from ntsg.runtime import Runtime
from ntsg.senses import clustering
from ntsg.senses.context_map import ContextMap
from ntsg.senses.inventory import Inventory
from ntsg.topics import Tagging

MOST_WORDS = 50_000  # the commonest, which are examined
# Words with the same number of sampled contexts are clustered together, so few sizes are used.
SAMPLE_SIZES = np.array([8, 16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024])
CONTEXTS_A_CLUSTER = 24
MOST_CLUSTERS = 16
MAP_WORDS, MAP_CONTEXTS = 5000, 128
# What its contexts leave unexplained of a word belongs to all of its senses, with these weights.
SHARED_IN_MERGING, SHARED_IN_SENSE = 0.5, 0.36
TOPIC_PRIOR = 3.0  # contexts' worth of even topics in a sense's own
TASK_CONTEXTS = 1 << 15
CACHED_CONTEXTS = 1 << 11


class Found(NamedTuple):
    """Senses, one a row."""

    words: np.ndarray
    shares: Floats
    signatures: Floats
    shifts: Floats
    topics: Floats


class Inducer:
    def __init__(
        self, tagging: Tagging, words: WordVectors, space: ContextSpace, runtime: Runtime
    ) -> None:
        self.tagging, self.words, self.space, self.runtime = tagging, words, space, runtime
        corpus = tagging.corpus
        counts = corpus.vocabulary.counts
        examined = counts[:MOST_WORDS] * tagging.topics.topical[:MOST_WORDS]
        # A common word has more senses, and rarer ones, so it gets a larger sample.
        quotas = _sample_size(np.minimum(examined, 4 * examined**0.7))
        chances = np.zeros(len(counts), np.float32)
        chances[: len(quotas)] = (quotas + 4 * np.sqrt(quotas)) / counts[: len(quotas)]
        self.occurrences = Occurrences.sample(corpus.tokens, chances, "occurrences", runtime)
        self.sizes = _sample_size(np.minimum(self.occurrences.found[: len(quotas)], quotas))
        self.features = words.table.shape[1] + 2 * space.sides.shape[1]

    def inventory(self) -> Inventory:
        sizes = self.sizes * (self.sizes >= 2 * CONTEXTS_A_CLUSTER)
        stride, topics = self.words.table.shape[1], padded(self.tagging.topics.count)
        found = [_no_senses(self.features, stride, topics)]
        if sizes.any():
            with self.runtime.progress.stage("senses", int(sizes.sum()), "contexts") as meter:
                self.map = self._fit_map()
                tasks = list(_batches(sizes, TASK_CONTEXTS))
                for i, senses in enumerate(self.runtime.map(self._senses, tasks)):
                    found.append(senses)
                    meter.advance(len(tasks[i][0]) * tasks[i][1])
        senses = Found(*map(np.concatenate, zip(*found, strict=True)))
        order = np.lexsort((-senses.shares, senses.words))
        return Inventory(offsets_of(np.bincount(senses.words)), *(a[order] for a in senses[1:]))

    def _contexts(self, at: np.ndarray) -> Floats:
        corpus = self.tagging.corpus
        places = Places.within(corpus.tokens, corpus.marks, corpus.starts, at.ravel())
        return self.space.describe(self.runtime.backend, self.words, places).reshape(*at.shape, -1)

    def _fit_map(self) -> ContextMap:
        sizes = np.minimum(self.sizes, MAP_CONTEXTS)
        sizes[np.flatnonzero(sizes)[MAP_WORDS:]] = 0

        def examples(task: tuple[np.ndarray, int]) -> tuple[Floats, Floats, Floats]:
            contexts = self._contexts(self.occurrences.evenly(*task))
            units = unit(self.words.table[task[0]])
            return contexts.mean(axis=1), units, contexts[:, 0] - contexts[:, -1]

        parts = self.runtime.map(examples, _batches(sizes, CACHED_CONTEXTS))
        return ContextMap.fit(*map(np.concatenate, zip(*parts, strict=True)))

    def _clusters(self, words: np.ndarray, size: int) -> tuple[Floats, Floats, Floats]:
        """Each cluster's size, summed contexts and topic counts."""
        at = self.occurrences.evenly(words, size)
        contexts, tags = self._contexts(at), self.tagging.tags[at]
        clusters = min(size // CONTEXTS_A_CLUSTER, MOST_CLUSTERS)
        members = clustering.split(contexts, tags, clusters)
        topics = self.tagging.topics.count + 1
        cluster = members.argmax(axis=1) + clusters * np.arange(len(words))[:, None]
        tagged = np.bincount(
            (cluster * topics + tags).ravel(), minlength=words.size * clusters * topics
        )
        topic_counts = tagged.astype(np.float32).reshape(len(words), clusters, topics)[..., :-1]
        return members.sum(axis=2), members @ contexts, topic_counts

    def _senses(self, task: tuple[np.ndarray, int]) -> Found:
        words, size = task
        step = max(CACHED_CONTEXTS // size, 1)
        parts = [self._clusters(words[i : i + step], size) for i in range(0, len(words), step)]
        sizes, sums, topic_counts = map(np.concatenate, zip(*parts, strict=True))
        sums -= sizes[..., None] * self.map.centre
        meanings = (sums.reshape(-1, self.features) @ self.map.weights).reshape(*sizes.shape, -1)
        own, total = unit(self.words.table[words]), sizes.sum(axis=1, keepdims=True)
        unexplained = self.map.balance * (own - meanings.sum(axis=1) / total)
        clusters = clustering.Clusters(
            sizes,
            support=np.matvec(meanings, own) / self.map.support,
            meanings=meanings + SHARED_IN_MERGING * sizes[..., None] * unexplained[:, None],
            sides=sums[..., own.shape[1] :],
        )
        groups = clustering.merge(clusters, self.map.variances)

        alive = np.matvec(groups, sizes) > 0
        word, sense = np.nonzero(alive & (alive.sum(axis=1, keepdims=True) > 1))
        count, signatures, vectors, topic_counts = (
            (groups @ array)[word, sense]
            for array in (sizes[..., None], sums, meanings, topic_counts)
        )
        topic_counts += TOPIC_PRIOR / topic_counts.shape[1]
        topics = np.zeros((len(word), padded(topic_counts.shape[1])), np.float32)
        topics[:, : topic_counts.shape[1]] = topic_counts / topic_counts.sum(axis=1, keepdims=True)
        shifts = unit(vectors / count + SHARED_IN_SENSE * unexplained[word]) - own[word]
        return Found(words[word], (count / total[word])[:, 0], unit(signatures), shifts, topics)


def find_senses(
    tagging: Tagging | None, words: WordVectors, space: ContextSpace, runtime: Runtime
) -> Inventory:
    if tagging:
        return Inducer(tagging, words, space, runtime).inventory()
    stride = words.table.shape[1]
    nothing = _no_senses(stride + 2 * space.sides.shape[1], stride, 0)
    return Inventory(np.zeros(1, np.int64), *nothing[1:])


def _no_senses(*widths: int) -> Found:
    rows = (np.empty((0, width), np.float32) for width in widths)
    return Found(np.empty(0, np.int64), np.empty(0, np.float32), *rows)


def _sample_size(available: np.ndarray) -> np.ndarray:
    """The largest of the sample sizes that each word can fill, or 0."""
    return np.append(0, SAMPLE_SIZES)[np.searchsorted(SAMPLE_SIZES, available, "right")]


def _batches(sizes: np.ndarray, contexts: int) -> Iterator[tuple[np.ndarray, int]]:
    """Words of one sample size, with about `contexts` contexts in all."""
    for size in SAMPLE_SIZES[::-1].tolist():
        words, step = np.flatnonzero(sizes == size), max(contexts // size, 1)
        yield from ((words[i : i + step], size) for i in range(0, len(words), step))
