"""A corpus with a topic on each token. Several models can be trained from one."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ntsg import storage
from ntsg.arrays import Ids, Offsets, Tags, padded
from ntsg.corpus import Corpus, Tokenizer, Vocabulary, find_stopwords, scratch_array
from ntsg.files import PathLike
from ntsg.parallel import ordered_map
from ntsg.run import Run
from ntsg.topics.lda import BLOCK, PIECE, count_tags, sample_tags
from ntsg.topics.model import TopicModel

# The settings that a tagging has fixed, and that a model trained from it inherits.
FIXED = ("min_count", "stopwords", "topics", "lda_iterations", "alpha", "beta")


@dataclass(frozen=True, repr=False, eq=False)
class Tagging:
    corpus: Corpus
    tags: Tags  # one for each token; `topics.count` is the background topic
    topics: TopicModel
    settings: dict[str, Any]

    @classmethod
    def of(cls, corpus: Corpus, tags: Tags, run: Run) -> "Tagging":
        """These tags, with the topics that their counts give."""
        settings, words = run.settings, len(corpus.vocabulary)
        assert settings.topics and settings.alpha and settings.beta
        counts = count_tags(corpus.tokens, tags, words, settings.topics, run.threads)
        if not counts.any():
            raise ValueError(
                "every word is a stop word, which leaves LDA nothing; name fewer stopwords"
            )
        topics = TopicModel.from_counts(counts, settings.topics, settings.alpha, settings.beta)
        return cls(corpus, tags, topics, {name: getattr(settings, name) for name in FIXED})

    def __repr__(self) -> str:
        return f"<ntsg.Tagging: {len(self.tags):,} tokens, {self.topics.count} topics>"

    def save(self, path: PathLike) -> None:
        """Write one file, which `train` takes as its corpus. It holds the text, as word ids."""
        corpus = self.corpus
        arrays: dict[str, Any] = {
            "tokens": corpus.tokens,
            "starts": corpus.starts,
            "tags": self.tags,
        }
        arrays |= corpus.vocabulary.to_arrays() | storage.flatten("topics", self.topics)
        description = {"settings": self.settings, "tokenizer": asdict(corpus.tokenizer)}
        storage.write(path, "tagging", description, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Tagging":
        stored = storage.read(path, "tagging")
        stored.verify(path)
        arrays, description = stored.arrays, stored.description
        vocabulary, tokenizer = (
            Vocabulary.from_arrays(arrays),
            Tokenizer(**description["tokenizer"]),
        )
        corpus = Corpus(vocabulary, tokenizer, arrays["tokens"], arrays["starts"])
        topics = storage.unflatten("topics", TopicModel, arrays)
        return cls(corpus, arrays["tags"], topics, description["settings"])


def tag_corpus(corpus: Corpus, run: Run, topic_corpus: Corpus | None = None) -> Tagging:
    """Fit LDA on the corpus, or on a `topic_corpus` with the same vocabulary, and tag it."""
    fitted_on = topic_corpus or corpus
    tags = sample_tags(fitted_on, find_stopwords(corpus, run.settings.stopwords), run)
    tagging = Tagging.of(fitted_on, tags, run)
    if not topic_corpus:
        return tagging
    tags = _infer_tags(corpus.tokens, corpus.pieces(PIECE), tagging.topics, run)
    return replace(tagging, corpus=corpus, tags=tags)


def _infer_tags(tokens: Ids, pieces: Offsets, topics: TopicModel, run: Run) -> Tags:
    tags = scratch_array(len(tokens), np.uint16)

    def infer(task: tuple[int, int]) -> int:
        starts = pieces[task[0] : task[1] + 1]
        span = slice(starts[0], starts[-1])
        tags[span] = topics.tags(run.backend, tokens[span], starts - starts[0])
        return int(starts[-1] - starts[0])

    tasks = run.split(pieces, BLOCK * 128 / padded(topics.count))
    with run.progress.stage("tag", len(tokens)) as meter:
        for size in ordered_map(infer, tasks, run.threads):
            meter.advance(size)
    return tags
