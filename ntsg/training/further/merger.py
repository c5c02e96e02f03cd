"""Merging what each stage has learnt from a new text with the base."""

from dataclasses import replace

import numpy as np

from ntsg.arrays import Flags, Floats, Ids, aligned_zeros
from ntsg.backends import Backend
from ntsg.context.absent import AbsentSpace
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
from ntsg.training.further.constants import IDENTITY_PULL
from ntsg.training.further.contexts import Embedded, moved_space
from ntsg.training.further.senses import in_new_space, merged_inventory


class Merger:
    """The stages train on the new text's own vocabulary, so that their time follows its size.

    The `earlier_` methods give a stage what to start from. The others merge its result with the
    base's, over the joint vocabulary.
    """

    def __init__(self, base: Base, corpus: Corpus) -> None:
        self.base, self.corpus = base, corpus
        # For each word of the new text, its id in the base, or -1.
        self.base_ids = np.array(base.vocabulary.ids(corpus.vocabulary.words), np.int32)
        if self.base_ids.max() < 0:
            raise InputError("the text has none of init's words; give text in the same language")
        # For the words of the base and of the new text, their ids in the joint vocabulary.
        self.vocabulary, self.old_ids, self.new_ids = _joint_vocabulary(
            base.vocabulary, corpus.vocabulary, self.base_ids
        )

    def earlier_topics(self) -> TopicModel | None:
        topics = self.base.parts and self.base.parts.topics
        return topics.for_words(self.base_ids) if topics else None

    def earlier_vectors(self, settings: Resolved, backend: Backend) -> tuple[Floats, Floats | None]:
        """For the new text's words. Those that the base lacks get zeros, or their subwords'.

        If outputs are kept, these are the trained inputs and outputs, so that the new ones still
        fit those of the words that the new text lacks.
        """
        if settings.keep_outputs and (parts := self.base.parts):
            is_shared = (self.base_ids >= 0)[:, None]
            inputs = parts.words.trained_inputs(self.base_ids)
            return inputs * is_shared, parts.words.outputs[self.base_ids] * is_shared
        vectors = self.base.vectors[self.base_ids] * (self.base_ids >= 0)[:, None]
        if (parts := self.base.parts) and len(parts.words.ngrams):
            unseen = np.flatnonzero(self.base_ids < 0)
            words = [self.corpus.vocabulary.words[word] for word in unseen]
            vectors[unseen] = compose(words, parts.words.ngrams, 0, backend, False, parts.constants)
        return vectors, None

    def content_words(self, new: Flags) -> Flags:
        """If stop words were found for the base too, its own words keep their status."""
        merged = np.ones(len(self.vocabulary), np.uint8)
        merged[self.new_ids] = new
        if (parts := self.base.parts) and (parts.topics or parts.settings.senses):
            merged[self.old_ids] = parts.content_words
        return merged

    def topics(self, new: TopicModel, settings: Resolved) -> TopicModel:
        """From the sum of the two texts' counts of words in topics."""
        if not (old := self.base.parts and self.base.parts.topics):
            return new.for_words(self._inverse(self.new_ids))
        new_counts, old_counts = new.counts(settings.beta), old.counts(settings.beta)
        counts = new_counts._replace(words=self.new_ids[new_counts.words])
        counts = counts.plus(old_counts._replace(words=self.old_ids[old_counts.words]))
        sizes = len(self.vocabulary), new.count
        merged = TopicModel.from_counts(counts, *sizes, settings.alpha, settings.beta)
        return replace(merged, topical=self.content_words(new.topical))

    def vectors(self, new: Embedding) -> tuple[WordVectors, Floats]:
        """The vectors of the words and of the topics.

        The new vectors are rotated onto the base's. Each word then moves from its old vector toward
        its new one, by the new text's share of all its uses.
        """
        base, is_shared, dim = self.base, self.base_ids >= 0, self.base.dim
        new_counts, learnt = self.corpus.vocabulary.counts, new.words.rows()[:, :dim]
        old_counts = base.vocabulary.counts[self.base_ids] * is_shared
        new_shares = (new_counts / (new_counts + old_counts))[:, None]

        def blended(old_rows: Floats, new_rows: Floats) -> Floats:
            table = aligned_zeros(len(self.vocabulary), base.vectors.shape[1])
            table[self.old_ids] = old_rows
            change = new_rows[:, :dim] - table[self.new_ids, :dim]
            table[self.new_ids, :dim] += new_shares * change
            return table

        rotation = np.eye(dim, dtype=np.float32)
        # Static vectors that are the inputs to kept outputs must stay where training left them.
        if len(new.words.inputs) or not len(new.words.outputs):
            reliability = np.sqrt(np.minimum(new_counts, old_counts)[is_shared], dtype=np.float32)
            rotation, shift = _procrustes(
                learnt[is_shared], base.vectors[self.base_ids[is_shared], :dim], reliability
            )
            learnt = learnt @ rotation + shift
        table = blended(base.vectors, learnt)

        topics, parts = new.topics.copy(), base.parts
        topics[:, :dim] = topics[:, :dim] @ rotation
        if parts and parts.topics:
            topics = parts.topic_vectors.copy()
        ngrams = parts.words.ngrams.copy() if parts else new.words.ngrams
        is_rounded = parts is not None and not len(parts.words.unrounded)
        words = WordVectors.of(table, ngrams, is_rounded)
        if parts and len(new.words.outputs):
            words = replace(words, outputs=blended(parts.words.outputs, new.words.outputs))
        if parts and len(new.words.inputs):
            words = replace(words, inputs=blended(parts.words.trained_inputs(), new.words.inputs))
        return words, topics

    def space(self, words: WordVectors, settings: Resolved, runtime: Runtime) -> ContextSpace:
        """The base's space of contexts if it can be kept, since its senses lie there. Otherwise
        one that is fitted to the new text. Either is then extended to all the merged words."""
        constants = CURRENT
        if parts := self.base.parts:
            constants = replace(CURRENT, **parts.constants.built_into("subwords"))
        if not settings.record.fits_contexts:
            return AbsentSpace.of(len(self.vocabulary), words.stride, constants)
        if parts and self._keeps_space:
            space, ids = replace(parts.space, constants=constants), self.old_ids
            before = Embedded(self.base.vectors, self.base.vocabulary.free_counts)
        else:
            ids, vectors = self.new_ids, words.rows(self.new_ids)
            own_words = WordVectors.of(vectors, vectors[:0])
            space = fit_space(self.corpus, own_words, vectors, constants, runtime)
            before = Embedded(vectors, self.corpus.vocabulary.free_counts)
        after = Embedded(words.rows(), self.vocabulary.free_counts)
        return moved_space(space, before, after, self._inverse(ids), runtime)

    def renumbered_corpus(self) -> Corpus:
        """The new text in the joint vocabulary's ids, but with its own counts."""
        counts = np.zeros(len(self.vocabulary), np.int64)
        counts[self.new_ids] = self.corpus.vocabulary.counts
        tokens = scratch_array(len(self.corpus.tokens), np.int32)
        self.new_ids.take(self.corpus.tokens, out=tokens, mode="clip")
        vocabulary = replace(self.vocabulary, counts=counts)
        return replace(self.corpus, tokens=tokens, vocabulary=vocabulary)

    def inventory(self, new: Inventory, space: ContextSpace, backend: Backend) -> Inventory:
        parts = self.base.parts
        if not parts or isinstance(parts.space, AbsentSpace) or isinstance(space, AbsentSpace):
            return new
        old = parts.inventory
        if not self._keeps_space:
            old = in_new_space(old, parts.space, self.base.vectors, space, backend)
        new_uses = np.zeros(len(self.vocabulary))
        new_uses[self.new_ids] = self.corpus.vocabulary.free_counts
        new_shares = (new_uses / self.vocabulary.free_counts).clip(max=1).astype(np.float32)
        return merged_inventory(old, self.old_ids, new, new_shares, space, backend)

    @property
    def _keeps_space(self) -> bool:
        """Whether the base's tables for contexts were made with the current constants."""
        parts, current = self.base.parts, CURRENT.built_into("contexts")
        if parts is None or isinstance(parts.space, AbsentSpace):
            return False
        return parts.constants.built_into("contexts") == current

    def _inverse(self, ids: Ids) -> Ids:
        """For each word of the joint vocabulary, its place in `ids`, or -1."""
        places = np.full(len(self.vocabulary), -1, np.int32)
        places[ids] = np.arange(len(ids))
        return places


def _joint_vocabulary(
    old: Vocabulary, new: Vocabulary, base_ids: Ids
) -> tuple[Vocabulary, Ids, Ids]:
    """All the words by their summed counts, and the ids there of the old and the new words."""
    added, unsorted_ids = np.flatnonzero(base_ids < 0), base_ids.copy()
    unsorted_ids[added] = len(old) + np.arange(len(added))
    counts = np.pad(old.counts, (0, len(added)))
    counts[unsorted_ids] += new.counts
    joint, ids = Vocabulary.by_frequency(old.words + [new.words[word] for word in added], counts)
    old_ids, new_ids = ids[: len(old)], ids[unsorted_ids]

    # Phrases keep the precedence by which the new text was joined: first those that the user has
    # newly listed, then the base's, and then those that were newly found.
    is_known = np.isin(base_ids[new.phrases[:, 0]], old.phrases[:, 0])
    listed = is_known.argmax() if is_known.any() else 0
    old_phrases = np.append(old_ids, np.int32(-1))[old.phrases]  # -1 pads a phrase's row
    new_phrases = np.append(new_ids, np.int32(-1))[new.phrases]
    phrases = [new_phrases[:listed], old_phrases, new_phrases[listed:][~is_known[listed:]]]

    assumed = np.zeros(len(joint) if len(old.assumed) else 0, np.int64)
    assumed[old_ids[: len(old.assumed)]] = old.assumed
    return replace(joint, phrases=np.concatenate(phrases), assumed=assumed), old_ids, new_ids


def _procrustes(source: Floats, target: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The scaled rotation and the shift that bring the source's rows closest to the target's."""
    weights = weights / weights.sum()
    source_mean, target_mean = weights @ source, weights @ target
    x = np.sqrt(weights)[:, None] * (source - source_mean)
    y = np.sqrt(weights)[:, None] * (target - target_mean)
    x_norm, y_norm = np.linalg.norm(x) + 1e-6, np.linalg.norm(y) + 1e-6
    identity = np.eye(source.shape[1], dtype=np.float32)
    correlation = x.T @ y / (x_norm * y_norm) + IDENTITY_PULL * identity / len(identity)
    left, _, right = np.linalg.svd(correlation)
    rotation = left @ right * (y_norm / x_norm)
    return rotation, target_mean - source_mean @ rotation
