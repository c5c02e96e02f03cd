"""An earlier model and a new text, over one vocabulary."""

from dataclasses import replace

import numpy as np

from ntsg.arrays import Floats, Ids, aligned_zeros
from ntsg.backends import Backend
from ntsg.context.fitting import fit_space
from ntsg.context.space import ContextSpace
from ntsg.corpus import Corpus, Vocabulary, scratch_array
from ntsg.embedding import Embedding, WordVectors
from ntsg.embedding.subwords import compose
from ntsg.errors import InputError
from ntsg.runtime import Runtime
from ntsg.senses.inventory import Inventory
from ntsg.settings import Resolved
from ntsg.settings.constants import CURRENT
from ntsg.topics import TopicModel
from ntsg.training.further.base import Base
from ntsg.training.further.contexts import Words, follow
from ntsg.training.further.senses import carried, grafted

STAYING = 0.01  # the pull toward no rotation, which decides where few words are shared


class Joining:
    """The stages train on the new text's own words, so that they take time by its size.

    Each method gives a stage what to start from, or joins its result to the base.
    """

    def __init__(self, base: Base, corpus: Corpus) -> None:
        self.base, self.corpus = base, corpus
        # For each word of the new text, its id in the base or -1.
        self.sources = np.array(base.vocabulary.ids(corpus.vocabulary.words), np.int32)
        if self.sources.max() < 0:
            raise InputError("the text has none of init's words; give text in the same language")
        # For the words of each side, their ids in the whole.
        self.vocabulary, self.old_ids, self.new_ids = _joined_vocabulary(
            base.vocabulary, corpus.vocabulary, self.sources
        )

    def earlier_topics(self) -> TopicModel | None:
        topics = self.base.parts and self.base.parts.topics
        return topics.for_words(self.sources) if topics else None

    def earlier_vectors(self, backend: Backend) -> Floats:
        vectors = self.base.vectors[self.sources] * (self.sources >= 0)[:, None]
        if (parts := self.base.parts) and len(parts.words.ngrams):
            unseen = np.flatnonzero(self.sources < 0)
            words = [self.corpus.vocabulary.words[word] for word in unseen]
            vectors[unseen] = compose(words, parts.words.ngrams, 0, backend, False, parts.constants)
        return vectors

    def topics(self, new: TopicModel, settings: Resolved) -> TopicModel:
        if not (old := self.base.parts and self.base.parts.topics):
            return new.for_words(self._sources_of(self.new_ids))
        topical = np.ones(len(self.vocabulary), np.uint8)
        topical[self.new_ids], topical[self.old_ids] = new.topical, old.topical
        counts = new.counts(settings.beta)
        counts = counts._replace(words=self.new_ids[counts.words])
        earlier = old.counts(settings.beta)
        counts = counts.plus(earlier._replace(words=self.old_ids[earlier.words]))
        sizes = len(topical), new.count
        joined = TopicModel.from_counts(counts, *sizes, settings.alpha, settings.beta)
        return replace(joined, topical=topical)

    def vectors(self, new: Embedding) -> tuple[WordVectors, Floats]:
        """The words' and the topics'. A word moves by the new text's share of its uses."""
        base, known = self.base, self.sources >= 0
        counts = self.corpus.vocabulary.counts
        earlier = base.vocabulary.counts[self.sources] * known
        trust = np.sqrt(np.minimum(counts, earlier)[known], dtype=np.float32)
        learnt = new.words.rows()[:, : base.dim]
        turn, shift = _alignment(
            learnt[known], base.vectors[self.sources[known], : base.dim], trust
        )
        table = aligned_zeros(len(self.vocabulary), base.vectors.shape[1])
        table[self.old_ids] = base.vectors
        change = learnt @ turn + shift - table[self.new_ids, : base.dim]
        table[self.new_ids, : base.dim] += (counts / (counts + earlier))[:, None] * change

        topics, parts = new.topics.copy(), base.parts
        topics[:, : base.dim] = topics[:, : base.dim] @ turn
        if parts and parts.topics:
            topics = parts.topic_vectors.copy()
        ngrams = parts.words.ngrams.copy() if parts else new.words.ngrams
        is_rounded = parts is not None and not len(parts.words.unrounded)
        return WordVectors.of(table, ngrams, is_rounded), topics

    def space(self, words: WordVectors, runtime: Runtime) -> ContextSpace:
        """The base's own if it has one of today's kind, since its senses lie there."""
        if self._keeps_space:
            assert self.base.parts
            space, ids = self.base.parts.space, self.old_ids
            before, counts = self.base.vectors, self.base.vocabulary.free_counts
        else:
            ids, before = self.new_ids, words.rows(self.new_ids)
            space = fit_space(
                self.corpus, WordVectors.of(before, before[:0]), before, CURRENT, runtime
            )
            counts = self.corpus.vocabulary.free_counts
        after = Words(words.rows(), self.vocabulary.free_counts)
        return follow(space, Words(before, counts), after, self._sources_of(ids), runtime)

    def renumbered_corpus(self) -> Corpus:
        """The new text by the ids of the whole, with its own counts."""
        counts = np.zeros(len(self.vocabulary), np.int64)
        counts[self.new_ids] = self.corpus.vocabulary.counts
        tokens = scratch_array(len(self.corpus.tokens), np.int32)
        self.new_ids.take(self.corpus.tokens, out=tokens, mode="clip")
        return replace(
            self.corpus, tokens=tokens, vocabulary=replace(self.vocabulary, counts=counts)
        )

    def inventory(self, new: Inventory, space: ContextSpace, backend: Backend) -> Inventory:
        if not (parts := self.base.parts):
            return new
        old = parts.inventory
        if not self._keeps_space:
            old = carried(old, parts.space, self.base.vectors, space, backend)
        uses = np.zeros(len(self.vocabulary))
        uses[self.new_ids] = self.corpus.vocabulary.free_counts
        new_shares = (uses / self.vocabulary.free_counts).clip(max=1).astype(np.float32)
        return grafted(old, self.old_ids, new, new_shares, space, backend)

    @property
    def _keeps_space(self) -> bool:
        return bool(self.base.parts and self.base.parts.constants == CURRENT)

    def _sources_of(self, ids: Ids) -> Ids:
        """For each word of the whole, its id on the side that has these `ids`, or -1."""
        sources = np.full(len(self.vocabulary), -1, np.int32)
        sources[ids] = np.arange(len(ids))
        return sources


def _joined_vocabulary(
    old: Vocabulary, new: Vocabulary, sources: Ids
) -> tuple[Vocabulary, Ids, Ids]:
    added, places = np.flatnonzero(sources < 0), sources.copy()
    places[added] = len(old) + np.arange(len(added))
    counts = np.pad(old.counts, (0, len(added)))
    counts[places] += new.counts
    joined, ids = Vocabulary.by_frequency(old.words + [new.words[word] for word in added], counts)
    old_ids, new_ids = ids[: len(old)], ids[places]

    # The phrases keep the precedence by which the new text was joined.
    is_known = sources[new.phrases[:, 0]] >= 0
    own = np.append(new_ids, np.int32(-1))[new.phrases]
    listed = is_known.argmax() if is_known.any() else 0
    rows = [
        own[:listed],
        np.append(old_ids, np.int32(-1))[old.phrases],
        own[listed:][~is_known[listed:]],
    ]
    assumed = np.zeros(len(joined) if len(old.assumed) else 0, np.int64)
    assumed[old_ids[: len(old.assumed)]] = old.assumed
    return replace(joined, phrases=np.concatenate(rows), assumed=assumed), old_ids, new_ids


def _alignment(moved: Floats, fixed: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The scaled rotation and the shift that take rows closest to their fellows (Procrustes)."""
    weights = weights / weights.sum()
    centres = weights @ moved, weights @ fixed
    x, y = (
        np.sqrt(weights)[:, None] * (a - c) for a, c in zip((moved, fixed), centres, strict=True)
    )
    sizes = np.linalg.norm(x) + 1e-6, np.linalg.norm(y) + 1e-6
    identity = np.eye(moved.shape[1], dtype=np.float32)
    left, _, right = np.linalg.svd(x.T @ y / np.prod(sizes) + STAYING * identity / len(identity))
    turn = left @ right * (sizes[1] / sizes[0])
    return turn, centres[1] - centres[0] @ turn
