"""What each kind of file holds. A change to a released kind needs a new version and a migration.

An array's line has its name in the file, its type, its shape, and the field that it fills. A shape
names sizes: arrays that name the same one must agree, and the reader fixes some from the settings.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ntsg.errors import InputError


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
    Array("vocabulary.assumed_counts", "i8", "assumed", "vocabulary.assumed"),
    Array("vocabulary.phrases", "i4", "phrases phrase_width", "vocabulary.phrases"),
)
LDA = (  # absent from a model without topics
    Array("lda.word_offsets", "i8", "word_bounds", "topics.starts"),
    Array("lda.topic_ids", "u2", "cells", "topics.word_topics"),
    Array("lda.word_probabilities", "f4", "cells", "topics.probabilities"),
    Array("lda.floor_probabilities", "f4", "padded_topics", "topics.floors"),
    Array("lda.word_included", "u1", "words", "topics.topical"),
    Array("lda.topic_tokens", "i8", "topics", "topics.sizes"),
    Array("lda.alpha", "f8", "one", "topics.alpha"),
)
KEPT = (  # with `keep_outputs`; the inputs only if the static vectors differ from them
    Array("word.trained_inputs", "f4", "words stride", "words.inputs"),
    Array("word.outputs", "f4", "words stride", "words.outputs"),
)
EMBEDDING = (
    Array("word.high_bytes", "i1", "words stride", "words.high"),
    Array("word.low_bytes", "i1", "rounded stride", "words.low"),
    Array("word.steps", "f4", "words", "words.steps"),
    Array("word.norms", "f4", "words", "words.lengths"),
    Array("word.unrounded", "f4", "unrounded stride", "words.unrounded"),
    *KEPT,
    Array("subword.vectors", "f4", "buckets stride", "words.ngrams"),
    Array("topic.vectors", "f4", "tags stride", "topic_vectors"),
)
CONTEXT = (  # in a model without contexts, the rows have no entries
    Array("context.bag_rows", "i1", "words bag_width", "space.bag_codes"),
    Array("context.bag_scales", "f4", "words", "space.bag_scales"),
    Array("context.slot_rows", "i1", "slot_rows slot_width", "space.slot_codes"),
    Array("context.slot_scales", "f4", "slot_rows", "space.slot_scales"),
    Array("context.readout", "f4", "context stride", "space.readout"),
    Array("context.whitening", "f4", "context context", "space.whitening"),
    Array("context.output_rows", "i1", "words output_width", "space.output_codes"),
    Array("context.output_scales", "f4", "words", "space.output_scales"),
)
SENSES = (
    Array("word.is_content", "u1", "words", "content_words"),
    Array("prototype.word_ids", "i4", "prototypes", "inventory.prototypes.words"),
    Array("prototype.directions", "i1", "prototypes context", "inventory.prototypes.codes"),
    Array("prototype.scales", "f4", "prototypes", "inventory.prototypes.scales"),
    Array("prototype.norms", "f4", "prototypes", "inventory.prototypes.lengths"),
    Array("prototype.shares", "f4", "prototypes", "inventory.prototypes.shares"),
    Array(
        "prototype.non_duplicate_share",
        "f4",
        "prototypes",
        "inventory.prototypes.non_duplicate_share",
    ),
    Array("prototype.capital_shares", "f4", "prototypes", "inventory.prototypes.capital_shares"),
    Array("prototype.topic_ids", "u2", "prototypes main_topics", "inventory.prototypes.topics"),
    Array(
        "prototype.topic_shares",
        "f4",
        "prototypes main_topics",
        "inventory.prototypes.topic_shares",
    ),
    Array(
        "prototype.corrections", "f4", "prototypes corrected", "inventory.prototypes.corrections"
    ),
    Array("tree.cuts", "i1", "prototypes granularities", "inventory.prototypes.cuts"),
    Array("tree.word_offsets", "i8", "word_bounds", "inventory.starts"),
    Array("sense.ids", "i1", "prototypes", "inventory.senses"),
    Array("sense.priors", "f4", "prototypes", "inventory.priors"),
    Array("sense.residual_weights", "f4", "prototypes", "inventory.residual_weights"),
    Array("sense.origins", "i1", "prototypes", "inventory.origins"),
    Array("definition.word_ids", "i4", "defined", "inventory.defined"),
    Array("definition.offsets", "i8", "defined_bounds", "inventory.defined_starts"),
    Array("classifier.offsets", "i8", "defined_bounds", "inventory.classifiers.starts"),
    Array("classifier.weights", "f4", "classifier_weights", "inventory.classifiers.weights"),
    Array("classifier.trust", "f4", "defined", "inventory.classifiers.trust"),
)
TEXT = (
    Array("text.word_ids", "i4", "tokens", "corpus.tokens"),
    Array("text.punctuation", "u1", "tokens", "corpus.marks"),
    Array("text.document_offsets", "i8", "bounds", "corpus.starts"),
    Array("text.topic_ids", "u2", "tokens", "tags"),
)

LEMMAS = "lemma.table"  # absent from a file without lemmas
MODEL_LEMMAS = Array(LEMMAS, "u1", "lemma_bytes", "tokenizer.lemma_bytes")
TAGGING_LEMMAS = MODEL_LEMMAS._replace(field="corpus.tokenizer.lemma_bytes")
OPTIONAL = {LEMMAS, *(array.name for array in KEPT)}

MODEL = Schema("model", 3, (*VOCABULARY, MODEL_LEMMAS, *LDA, *EMBEDDING, *CONTEXT, *SENSES))
TAGGING = Schema("tagging", 3, (*VOCABULARY, TAGGING_LEMMAS, *LDA, *TEXT))
CHECKPOINT = Schema("checkpoint", 3, ())  # each stage names the arrays of its own state


def check_shapes(
    schema: Schema, arrays: Mapping[str, np.ndarray], sizes: Mapping[str, int]
) -> None:
    """Raise InputError unless the arrays are as declared, with the given `sizes`."""
    sizes = {"one": 1, "granularities": 3, **sizes}
    for name, dtype, shape, _ in schema.arrays:
        if name.startswith("lda.") and not sizes["topics"]:
            continue
        if name in OPTIONAL and name not in arrays:
            continue
        array, axes = arrays[name], shape.split()
        expected = [sizes.setdefault(*pair) for pair in zip(axes, array.shape, strict=False)]
        if array.dtype != dtype or array.ndim != len(axes) or list(array.shape) != expected:
            raise InputError(f"its array {name!r} has the wrong shape or type")
