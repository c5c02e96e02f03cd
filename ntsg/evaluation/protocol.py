"""What evaluation asks of a model. A baseline that answers the same way is scored the same way."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from ntsg.text import Span, Tokenizer

Spans = Sequence[Span | None]
Queries = tuple[Sequence[str], Sequence[str], Spans]  # words, contexts, spans


class WordVectors(Protocol):
    """One vector a word."""

    @property
    def words(self) -> Sequence[str]:
        """The vocabulary, commonest first, in the order of `vectors`."""

    @property
    def vectors(self) -> np.ndarray: ...

    @property
    def tokenizer(self) -> Tokenizer: ...

    def knows(self, word: str, /) -> bool:
        """Whether the word has a vector, from the vocabulary or from subwords."""

    def __getitem__(self, word: str, /) -> np.ndarray: ...


class ContextualVectors(WordVectors, Protocol):
    """Vectors and senses of words in context, and vectors of whole texts."""

    @property
    def has_topics(self) -> bool:
        """Whether this is also a `TopicalVectors`."""

    def vector_batch(
        self, words: Sequence[str], contexts: Sequence[str], spans: Spans, /
    ) -> np.ndarray: ...

    def disambiguate_batch(
        self, words: Sequence[str], contexts: Sequence[str], spans: Spans, /
    ) -> Sequence[np.ndarray]: ...

    def document_vectors(self, texts: Sequence[str], /, method: Any) -> Any:
        """One row a text, in a NumPy array or a SciPy sparse matrix."""


class TopicalVectors(ContextualVectors, Protocol):
    """Similarity in context as the NTSG paper computes it, from a word's vectors under topics."""

    def topic_similarity_batch(self, first: Queries, second: Queries, /, method: Any) -> np.ndarray:
        """AvgSimC for the method "avg", MaxSimC for "max"."""
