"""Files of earlier formats, as today's. No other module knows what they held."""

from typing import Any

import numpy as np

from ntsg.io.container import BadFileError, MappedFile, crc32, damaged, layout_crc32

Arrays = dict[str, np.ndarray]

RENAMED = {
    "words": "vocabulary.spellings",
    "counts": "vocabulary.counts",
    "tokens": "text.word_ids",
    "starts": "text.document_offsets",
    "tags": "text.topic_ids",
    "topics.word_given_topic": "lda.word_probabilities",
    "topics.topical": "lda.word_included",
    "topics.word_scales": "lda.word_normalizers",
    "topics.sizes": "lda.topic_tokens",
    "topics.alpha": "lda.alpha",
    "words.table": "word.vectors",
    "words.lengths": "word.norms",
    "words.codes": "word.quantized",
    "words.code_error": "word.quantization_error",
    "words.ngrams": "subword.vectors",
    "topic_vectors": "topic.vectors",
    "topic_fits": "topic.projections",
    "space.rarity": "context.rarity",
    "space.bag_scales": "context.bag_weights",
    "space.common": "context.common_direction",
    "space.predictors": "context.output_vectors",
    "space.sides": "context.side_vectors",
    "inventory.starts": "sense.word_offsets",
    "inventory.shares": "sense.shares",
    "inventory.signatures": "sense.signatures",
    "inventory.shifts": "sense.shifts",
    "inventory.topics": "sense.topics",
}
# Version 1 left these to the code of its release.
CONSTANTS = {
    "topic_segment": 512,
    "topic_iterations": 8,
    "shortest_ngram": 3,
    "longest_ngram": 6,
    "ngram_characters": 30,
    "searched_words": 20_000,
    "least_word_probability": 2e-4,
    "least_topic_share": 0.05,
    "least_block_share": 0.05,
    "block_power": 0.6,
}


def upgraded(file: MappedFile) -> tuple[dict[str, Any], Arrays]:
    """The description and the checked arrays of a version 1 file."""
    if file.entry["kind"] == "checkpoint":
        raise BadFileError(
            f"{file.path} is a checkpoint of ntsg 0.1.0, which this release cannot resume; "
            "finish that run with 0.1.0, or give checkpoint= (--checkpoint) an empty folder"
        )
    _verify(file)
    description = dict(file.entry["description"])
    arrays = {RENAMED[name]: array for name, array in file.unchecked.items()}
    description["tokenizer"] = description["tokenizer"] | {"version": 1}
    if file.entry["kind"] == "model":
        description["constants"] = CONSTANTS
        if not description["settings"]["topics"]:  # stop words were taken, and had no effect
            description["settings"] = description["settings"] | {"stopwords": "auto"}
    else:
        arrays["text.punctuation"] = np.zeros(len(arrays["text.word_ids"]), np.uint8)
    return description, arrays


def _verify(file: MappedFile) -> None:
    """There is one checksum for the whole file, so all of it is read."""
    value = layout_crc32(file.entry["description"], file.unchecked)
    for name in sorted(file.unchecked):
        value = crc32(file.unchecked[name], value)
    if f"{value:08x}" != file.entry["checksum"]:
        raise damaged(file.path, "its checksum is wrong")
