"""What each kind of file holds. A change to a released kind needs a new version and a migration.

An array's line has its name in the file, its type, its shape, and the field that it fills. A shape
names sizes: arrays that name the same one must agree, and the reader fixes some from the settings.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np


class Array(NamedTuple):
    name: str
    dtype: str
    shape: str
    field: str


class Schema(NamedTuple):
    kind: str
    version: int
    arrays: tuple[Array, ...]


VOCABULARY = (
    Array("vocabulary.spellings", "u1", "bytes", "vocabulary.spellings"),
    Array("vocabulary.counts", "i8", "words", "vocabulary.counts"),
)
LDA = (  # absent from a model without topics
    Array("lda.word_probabilities", "f4", "words padded_topics", "topics.word_given_topic"),
    Array("lda.word_included", "u1", "words", "topics.topical"),
    Array("lda.word_normalizers", "f4", "words", "topics.word_scales"),
    Array("lda.topic_tokens", "i8", "topics", "topics.sizes"),
    Array("lda.alpha", "f8", "one", "topics.alpha"),
)
EMBEDDING = (
    Array("word.vectors", "f4", "words stride", "words.table"),
    Array("word.norms", "f4", "words", "words.lengths"),
    Array("word.quantized", "i1", "words stride", "words.codes"),
    Array("word.quantization_error", "f4", "one", "words.code_error"),
    Array("subword.vectors", "f4", "buckets stride", "words.ngrams"),
    Array("topic.vectors", "f4", "tags stride", "topic_vectors.table"),
    Array("topic.projections", "f4", "tags stride", "topic_vectors.projections"),
)
CONTEXT = (
    Array("context.rarity", "f4", "words", "space.rarity"),
    Array("context.bag_weights", "f4", "words", "space.bag_scales"),
    Array("context.common_direction", "f4", "stride", "space.common"),
    Array("context.output_vectors", "f4", "words stride", "space.predictors"),
    Array("context.side_vectors", "f4", "words side", "space.sides"),
)
SENSES = (
    Array("sense.word_offsets", "i8", "listed", "inventory.starts"),
    Array("sense.shares", "f4", "senses", "inventory.shares"),
    Array("sense.signatures", "f4", "senses features", "inventory.signatures"),
    Array("sense.shifts", "f4", "senses stride", "inventory.shifts"),
    Array("sense.topics", "f4", "senses padded_topics", "inventory.topics"),
)
TEXT = (
    Array("text.word_ids", "i4", "tokens", "corpus.tokens"),
    Array("text.punctuation", "u1", "tokens", "corpus.marks"),
    Array("text.document_offsets", "i8", "bounds", "corpus.starts"),
    Array("text.topic_ids", "u2", "tokens", "tags"),
)

MODEL = Schema("model", 2, (*VOCABULARY, *LDA, *EMBEDDING, *CONTEXT, *SENSES))
TAGGING = Schema("tagging", 2, (*VOCABULARY, *LDA, *TEXT))
CHECKPOINT = Schema("checkpoint", 2, ())  # each stage names the arrays of its own state


def check_shapes(
    schema: Schema, arrays: Mapping[str, np.ndarray], sizes: Mapping[str, int]
) -> None:
    """Raise ValueError unless the arrays are as declared, with the given `sizes`."""
    sizes = {"one": 1, **sizes}
    for name, dtype, shape, _ in schema.arrays:
        if name.startswith("lda.") and not sizes["topics"]:
            continue
        array, axes = arrays[name], shape.split()
        expected = [sizes.setdefault(*pair) for pair in zip(axes, array.shape, strict=False)]
        if array.dtype != dtype or array.ndim != len(axes) or list(array.shape) != expected:
            raise ValueError(f"its array {name!r} has the wrong shape or type")
