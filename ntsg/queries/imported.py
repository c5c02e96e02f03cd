"""Word vectors from another program, as the parts of a model."""

import logging
from dataclasses import replace

import numpy as np

from ntsg.arrays import Floats, Offsets, aligned_zeros, padded
from ntsg.context.absent import AbsentSpace
from ntsg.corpus import Vocabulary
from ntsg.embedding import WordVectors
from ntsg.errors import InputError
from ntsg.io.replacement import PathLike
from ntsg.parts import Parts
from ntsg.senses.inventory import Inventory
from ntsg.settings import Reading, Settings
from ntsg.settings.constants import CURRENT
from ntsg.text import Tokenizer

IMPORTED = "another program"  # the `Parts.trained_with` of such a model

# Vectors count as cased if more than this share of their words have capitals. Not tuned.
MIN_CASED_SHARE = 0.01
# Vectors come without counts, so those are estimated from each word's rank, by Zipf's and Heaps'
# laws as Wikipedia follows them.
ZIPF_BEND = 20_000  # the rank past which counts fall with its square
MIN_ASSUMED_WORDS = 50_000  # a shorter list is taken to be the head of one this long
MIN_ASSUMED_COUNT = 5


def read_vector_file(path: PathLike, encoding: str) -> tuple[Vocabulary, Floats, int]:
    """The words, their padded vectors and the dimension."""
    from ntsg.sources.vector_files import read_vectors

    words, vectors = read_vectors(path, Reading(encoding).encoding)
    return *usable_vectors(words, vectors, None, str(path)), vectors.shape[1]


def usable_vectors(
    words: list[str], vectors: np.ndarray, counts: Offsets | None, name: str
) -> tuple[Vocabulary, Floats]:
    """The vocabulary and its padded vectors. Without `counts`, every count is zero.

    A row of zeros is how programs write that a word has no vector, so that word is left out. So is
    a blank word, and of a word that is listed twice the first row counts, as in gensim.
    """
    dim, vectors = Settings(dim=vectors.shape[1]).dim, vectors[: len(words)]
    with np.errstate(over="ignore", invalid="ignore"):
        squares = np.vecdot(vectors, vectors, dtype=np.float32, casting="same_kind")
    if len(broken := np.flatnonzero(~np.isfinite(squares))):
        raise InputError(f"in {name}, the vector for {words[broken[0]]!r:.40} is not finite")
    first_rows = {words[row]: row for row in np.flatnonzero(squares)[::-1].tolist()}
    first_rows.pop("", None)
    if not (kept := sorted(first_rows.values())):
        raise InputError(f"{name} has no word with a vector other than zeros")
    if len(kept) < len(words):
        message = "%s: left out %d of %d rows, for being all zeros or a blank or repeated word"
        logging.getLogger("ntsg").warning(message, name, len(words) - len(kept), len(words))
        words, vectors = [words[row] for row in kept], vectors[kept]
    table = aligned_zeros(len(words), padded(dim))
    table[:, :dim] = vectors
    counts = np.zeros(len(words), np.int64) if counts is None else counts[kept]
    return Vocabulary.from_words(words, counts), table


def is_cased(vocabulary: Vocabulary) -> bool:
    capitalized = sum(word != word.lower() for word in vocabulary.words)
    return capitalized > MIN_CASED_SHARE * len(vocabulary)


def with_assumed_counts(vocabulary: Vocabulary, ranks: Offsets) -> Vocabulary:
    """With the counts that Zipf's law gives to these ranks, which begin at 1."""
    greatest = max(len(ranks), MIN_ASSUMED_WORDS) ** 1.5 / 10
    assumed = (greatest / ranks / (1 + ranks / ZIPF_BEND)).clip(MIN_ASSUMED_COUNT).astype(np.int64)
    return replace(vocabulary, counts=assumed, assumed=assumed)


def imported_parts(path: PathLike, encoding: str) -> Parts:
    """A model with a file's words, in its order and spelling, and their exact vectors."""
    vocabulary, table, dim = read_vector_file(path, encoding)
    words, stride = table.shape
    tokenizer, no_rows = Tokenizer(lowercase=not is_cased(vocabulary)), table[:0].copy()
    space = AbsentSpace.of(words, stride, CURRENT)
    return Parts(
        Settings(model="skipgram", dim=dim, senses=False, **tokenizer.settings),
        CURRENT,
        tokenizer,
        with_assumed_counts(vocabulary, np.arange(1, words + 1)),
        np.ones(words, np.uint8),
        None,
        WordVectors.of(table, no_rows, rounded=False),
        no_rows,
        space,
        Inventory.unexamined(space),
        {},
        IMPORTED,
    )
