"""A corpus with a topic on each token. Several models can be trained from one."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ntsg.arrays import Mask, Tags, padded
from ntsg.corpus import Corpus, Vocabulary, find_stopwords, scratch_array
from ntsg.corpus.sampling import from_sample
from ntsg.corpus.scratch import scratch_copy
from ntsg.errors import InputError
from ntsg.io import stored
from ntsg.io.container import interpreting
from ntsg.io.replacement import PathLike
from ntsg.io.schema import LEMMAS, TAGGING, check_shapes
from ntsg.runtime import Runtime
from ntsg.settings import Resolved, Settings, Trait
from ntsg.settings.constants import CURRENT
from ntsg.text import Tokenizer
from ntsg.topics.counts import count_tags
from ntsg.topics.lda import infer_tags, sample_tags
from ntsg.topics.model import TopicModel

POOLED_TOKENS = 1 << 22  # from all ranks' shares of the corpus, to find the stop words in
# The settings that a tagging has fixed, and that a model trained from it inherits.
FIXED = Settings.names(Trait.FIXED_BY_TAGGING)


@dataclass(frozen=True, repr=False, eq=False)
class Tagging:
    """A corpus with a topic on each token, from `fit_topics` or `read_gibbslda`.

    Example:
        >>> ntsg.fit_topics("corpus.txt", topics=16).save("corpus.tagging")
        >>> model = ntsg.train(ntsg.Tagging.load("corpus.tagging"), dim=32, epochs=1)
    """

    corpus: Corpus
    tags: Tags  # one for each token; `topics.count` is the background topic
    topics: TopicModel
    settings: dict[str, Any]

    @property
    def vocabulary(self) -> Vocabulary:
        return self.corpus.vocabulary

    @classmethod
    def of(cls, corpus: Corpus, tags: Tags, settings: Resolved, runtime: Runtime) -> "Tagging":
        """These tags, with the topics that their counts give."""
        words = len(corpus.vocabulary)
        entries = count_tags(corpus.tokens, tags, words, settings.topics, runtime)
        if not len(entries.values):
            raise InputError(
                "every word is a stop word, which leaves LDA nothing; name fewer stopwords"
            )
        topics = TopicModel.from_counts(
            entries, words, settings.topics, settings.alpha, settings.beta
        )
        return cls(corpus, tags, topics, {name: getattr(settings, name) for name in FIXED})

    def __repr__(self) -> str:
        return f"<ntsg.Tagging: {len(self.tags):,} tokens, {self.topics.count} topics>"

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write one file at `path`, which `train` takes as its corpus. It holds the text.

        A file that is not a tagging is replaced only with `force`.
        """
        description = {"settings": self.settings, "tokenizer": self.corpus.tokenizer.description}
        stored.write(path, TAGGING, description, stored.arrays_of(self, TAGGING), force=force)

    @classmethod
    def load(cls, path: PathLike) -> "Tagging":
        """Read and check the file at `path`."""
        contents = stored.read(path, TAGGING)
        with contents.unchanged(), interpreting(path):
            # Training takes long, so it works on a copy that nothing can overwrite meanwhile.
            arrays = {name: scratch_copy(contents.checked(name)) for name in contents.arrays}
            contents = replace(contents, checked=arrays.__getitem__)
            settings = {name: contents.description["settings"][name] for name in FIXED}
            topics = Settings(**settings).topics or 0
            check_shapes(TAGGING, arrays, {"topics": topics, "padded_topics": padded(topics)})
            corpus = contents.part(
                Corpus,
                "corpus",
                vocabulary=contents.part(Vocabulary, "vocabulary"),
                tokenizer=Tokenizer.from_stored(
                    contents.description["tokenizer"], arrays.get(LEMMAS)
                ),
            )
            tags = arrays["text.topic_ids"]
            _check_ranges(corpus, tags, topics)
        return cls(corpus, tags, contents.part(TopicModel, "topics"), settings)


def _check_ranges(corpus: Corpus, tags: Tags, topics: int) -> None:
    starts, largest = corpus.starts, corpus.tokens.view(np.uint32).max()
    ordered = starts[0] == 0 and starts[-1] == len(tags) and (starts[1:] > starts[:-1]).all()
    if not ordered or largest >= len(corpus.vocabulary) or tags.max() > topics:
        raise InputError("its tokens, tags or documents are out of range")


def stop_word_mask(corpus: Corpus, settings: Resolved, runtime: Runtime) -> Mask:
    """The words that belong to no subject. All ranks get the same ones."""
    find = partial(find_stopwords, stopwords=settings.stopwords)
    return from_sample(corpus, POOLED_TOKENS, runtime.ranks, find)


def tag_corpus(
    corpus: Corpus,
    topic_corpus: Corpus | None,
    settings: Resolved,
    runtime: Runtime,
    earlier: TopicModel | None = None,
) -> Tagging:
    """Fit LDA on the corpus, or on a `topic_corpus` with the same vocabulary, and tag it.

    LDA starts from the `earlier` topics, but the result's topics count only this corpus's tokens.
    """
    fitted_on = topic_corpus or corpus
    stopwords = earlier.topical == 0 if earlier else stop_word_mask(corpus, settings, runtime)
    tags = sample_tags(fitted_on, stopwords, settings, runtime, earlier)
    tagging = Tagging.of(fitted_on, tags, settings, runtime)
    if not topic_corpus:
        return tagging
    # A word that the topic corpus lacks fits every topic at first, so its contexts decide its tags.
    lacking = np.flatnonzero(~stopwords & (tagging.topics.topical == 0))
    topics = tagging.topics.with_words(lacking, np.tile(tagging.topics.sizes, (len(lacking), 1)))
    tags, segments = scratch_array(len(corpus.tokens), "u2"), corpus.segments(CURRENT.topic_segment)
    infer_tags(corpus.tokens, tags, segments, topics, runtime)
    counts = count_tags(corpus.tokens, tags, len(stopwords), topics.count, runtime)
    return replace(
        tagging,
        corpus=corpus,
        tags=tags,
        topics=tagging.topics.with_words(lacking, counts.rows(lacking, topics.count)),
    )
