"""A corpus as token ids: the vocabulary, the token store, the index, and samples of positions."""

from typing import TYPE_CHECKING

from ntsg.lazy import exports
from ntsg.settings import Reading

if TYPE_CHECKING:
    from ntsg.corpus.building import read_corpus
    from ntsg.corpus.encoder import Encoded, Encoder
    from ntsg.corpus.phrase_joining import with_known_phrases, with_phrases
    from ntsg.corpus.scratch import scratch_array
    from ntsg.corpus.stopwords import find_stopwords
    from ntsg.corpus.store import Corpus
    from ntsg.corpus.vocabulary import Vocabulary
else:
    __getattr__ = exports(
        __name__,
        building="read_corpus",
        encoder="Encoded Encoder",
        phrase_joining="with_known_phrases with_phrases",
        scratch="scratch_array",
        stopwords="find_stopwords",
        store="Corpus",
        vocabulary="Vocabulary",
    )

__all__ = [
    "Corpus",
    "Encoded",
    "Encoder",
    "Reading",
    "Vocabulary",
    "find_stopwords",
    "read_corpus",
    "scratch_array",
    "with_known_phrases",
    "with_phrases",
]
