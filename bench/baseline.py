"""What a sceptic would build in an afternoon: skip-gram, a bag of context and k-means.

Also the paper's TF-IDF baseline for SCWS.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize

from ntsg.arrays import unit
from ntsg.corpus import Corpus
from ntsg.evaluation import Score, score_scws_similarities
from ntsg.evaluation.protocol import Span, Spans
from ntsg.evaluation.scws import Scws

RARITY = 1e-3  # a context word weighs RARITY / (RARITY + its frequency)
BAG_LENGTH = 0.5  # beside the word's unit vector
SENSES = range(2, 7)  # of which a word gets the number with the best silhouette
SENSE_REACH = 25  # words a side in the contexts that are clustered
MAX_CLUSTERED = 1000  # occurrences of one word
TFIDF_REACH = 5  # words a side, for a window of ten
UNKNOWN = -1  # as `Vocabulary.ids` gives it


class Baseline:
    """Static vectors, in the order of a corpus's vocabulary, read out with a bag of the context."""

    has_topics = False

    def __init__(self, corpus: Corpus, vectors: np.ndarray) -> None:
        self.corpus = corpus
        self.tokenizer = corpus.tokenizer
        self.words = corpus.vocabulary.words
        self.vectors = vectors
        counts = corpus.vocabulary.counts
        rarity = (RARITY / (RARITY + counts / counts.sum())).astype(np.float32)
        self._centered = vectors - vectors.mean(axis=0)
        self._weighted = rarity[:, None] * self._centered
        self._clusters: dict[int, KMeans] = {}

    def knows(self, word: str) -> bool:
        return word_id(self.corpus, word) != UNKNOWN

    def __getitem__(self, word: str) -> np.ndarray:
        return self.vectors[self._id(word)]

    def vector_batch(
        self, words: Sequence[str], contexts: Sequence[str], spans: Spans
    ) -> np.ndarray:
        own = unit(self._centered[[self._id(word) for word in words]])
        return own + BAG_LENGTH * self._context_bags(words, contexts, spans)

    def disambiguate_batch(
        self, words: Sequence[str], contexts: Sequence[str], spans: Spans
    ) -> list[np.ndarray]:
        """All probability goes to the cluster that is nearest to the context's bag."""
        bags = self._context_bags(words, contexts, spans)
        ids = np.array([self._id(word) for word in words])
        found = {}
        for word in set(ids.tolist()):
            places, clusters = np.flatnonzero(ids == word), self._senses(word)
            rows = np.eye(clusters.n_clusters)[clusters.predict(bags[places])]
            found |= dict(zip(places.tolist(), rows, strict=True))
        return [found[place] for place in range(len(ids))]

    def document_vectors(self, texts: Sequence[str], method: str = "mean") -> np.ndarray:
        if method != "mean":
            raise ValueError(f"the baseline has no document vectors by the method {method!r}")
        known = (ids[ids != UNKNOWN] for ids in map(self._ids, texts))
        return np.array([self.vectors[ids].sum(axis=0) / max(len(ids), 1) for ids in known])

    def _id(self, word: str) -> int:
        if (found := word_id(self.corpus, word)) == UNKNOWN:
            raise KeyError(word)
        return found

    def _ids(self, text: str) -> np.ndarray:
        return np.array(self.corpus.vocabulary.ids(self.tokenizer.words(text)), int)

    def _context_bags(
        self, words: Sequence[str], contexts: Sequence[str], spans: Spans
    ) -> np.ndarray:
        queries = zip(words, contexts, spans, strict=True)
        return np.array([self._bag(*self._sides(*query)) for query in queries])

    def _sides(self, word: str, context: str, span: Span | None) -> tuple[np.ndarray, np.ndarray]:
        """The ids before and after the span, or else the word's first occurrence."""
        if span:
            return self._ids(context[: span[0]]), self._ids(context[span[1] :])
        ids = self._ids(context)
        at = min(np.flatnonzero(ids == self._id(word)), default=len(ids))
        return ids[:at], ids[at + 1 :]

    def _bag(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The context's vectors, weighted by rarity and by 1/√distance, at unit length."""
        ids = np.concatenate([left[::-1], right])
        distances = 1 + np.concatenate([np.arange(len(left)), np.arange(len(right))])
        known = ids != UNKNOWN
        return unit(distances[known].astype(np.float32) ** -0.5 @ self._weighted[ids[known]])

    def _senses(self, word: int) -> KMeans:
        if word not in self._clusters:
            tokens = self.corpus.tokens
            places = np.random.default_rng(0).permutation(np.flatnonzero(tokens == word))
            places = places[:MAX_CLUSTERED]
            bounds = zip(places, *windows(self.corpus, places, SENSE_REACH), strict=True)
            bags = [self._bag(tokens[start:at], tokens[at + 1 : end]) for at, start, end in bounds]
            bags = np.array(bags)
            tried = [KMeans(k, random_state=0).fit(bags) for k in SENSES if k < len(bags)]
            distances = np.maximum(1 - bags @ bags.T, 0) * (1 - np.eye(len(bags)))
            fit = partial(silhouette_score, distances, metric="precomputed")
            self._clusters[word] = max(tried, key=lambda clusters: fit(clusters.labels_))
        return self._clusters[word]


def word_id(corpus: Corpus, word: str) -> int:
    return corpus.vocabulary.index.get(" ".join(corpus.tokenizer.words(word)), UNKNOWN)


def windows(corpus: Corpus, places: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """Where the window around each place starts and ends, within its document."""
    document = np.searchsorted(corpus.starts, places, side="right") - 1
    starts = np.maximum(places - reach, corpus.starts[document])
    return starts, np.minimum(places + reach + 1, corpus.starts[document + 1])


def tfidf_vectors(corpus: Corpus, words: np.ndarray) -> sparse.csr_array:
    """For each word id, the TF-IDF of all its windows in the corpus together, at unit length."""
    tokens, size = corpus.tokens, len(corpus.vocabulary.words)
    places = np.flatnonzero(np.isin(tokens, words))
    starts, ends = windows(corpus, places, TFIDF_REACH)
    counts = sparse.csr_array((size, size))
    for offset in [*range(-TFIDF_REACH, 0), *range(1, TFIDF_REACH + 1)]:
        inside = places[(starts <= places + offset) & (places + offset < ends)]
        cells = tokens[inside], tokens[inside + offset]
        counts += sparse.csr_array((np.ones(len(inside)), cells), shape=counts.shape)

    documents = np.split(tokens, corpus.starts[1:-1])
    holding = np.bincount(np.concatenate([np.unique(ids) for ids in documents]), minlength=size)
    return normalize(counts[words] @ sparse.diags_array(np.log(len(documents) / holding)))


def score_tfidf(corpus: Corpus, scws: Scws, *, intervals: bool = True) -> list[Score]:
    sides = scws.first.words, scws.second.words
    ids = np.array([[word_id(corpus, word) for word in side] for side in sides])
    known = (ids != UNKNOWN).all(axis=0)
    vectors = tfidf_vectors(corpus, ids[:, known].ravel())
    similarities = np.zeros(len(known))
    similarities[known] = vectors[: known.sum()].multiply(vectors[known.sum() :]).sum(axis=1)
    return score_scws_similarities(scws, "TF-IDF windows", similarities, known, intervals=intervals)
