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
from ntsg.settings import Settings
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
        with storage.interpreting(path):
            settings = {name: description["settings"][name] for name in FIXED}
            vocabulary, tokenizer = Vocabulary.from_arrays(arrays), description["tokenizer"]
            corpus = Corpus(vocabulary, Tokenizer(**tokenizer), arrays["tokens"], arrays["starts"])
            _check_arrays(arrays, len(vocabulary), Settings(**settings).topics or 0)
            topics = storage.unflatten("topics", TopicModel, arrays)
        return cls(corpus, arrays["tags"], topics, settings)


def topics_layout(words: int, topics: int) -> dict[str, tuple]:
    """The arrays of a `TopicModel` in a file."""
    return {
        "topics.word_given_topic": ("f4", words, padded(topics)),
        "topics.topical": ("u1", words),
        "topics.word_scales": ("f4", words),
        "topics.sizes": ("i8", topics),
        "topics.alpha": ("f8", 1),
    }


def _check_arrays(arrays: dict[str, np.ndarray], words: int, topics: int) -> None:
    tokens, tags, starts = arrays["tokens"], arrays["tags"], arrays["starts"]
    layout = {
        "tokens": ("i4", starts[-1]),
        "tags": ("u2", starts[-1]),
        "starts": ("i8", len(starts)),
    }
    storage.check_layout(arrays, layout | topics_layout(words, topics))
    ordered = starts[0] == 0 and (starts[1:] > starts[:-1]).all()
    if not ordered or tokens.view(np.uint32).max() >= words or tags.max() > topics:
        raise ValueError("its tokens, tags or documents are out of range")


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
