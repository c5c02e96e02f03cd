"""From what the user passes as a corpus to token ids, for training and for queries."""

from ntsg.backends.runs import Mark
from ntsg.corpus.documents import read_documents, read_texts
from ntsg.corpus.encoder import Encoded, Encoder
from ntsg.corpus.phrasing import with_known_phrases, with_phrases
from ntsg.corpus.reader import read_corpus
from ntsg.corpus.reading import Reading
from ntsg.corpus.records import Document
from ntsg.corpus.scratch import scratch_array
from ntsg.corpus.sources import list_files
from ntsg.corpus.stopwords import find_stopwords
from ntsg.corpus.store import Corpus
from ntsg.corpus.tokenizer import Tokenizer
from ntsg.corpus.vocabulary import Vocabulary

__all__ = [
    "Corpus",
    "Document",
    "Encoded",
    "Encoder",
    "Mark",
    "Reading",
    "Tokenizer",
    "Vocabulary",
    "find_stopwords",
    "list_files",
    "read_corpus",
    "read_documents",
    "read_texts",
    "scratch_array",
    "with_known_phrases",
    "with_phrases",
]
