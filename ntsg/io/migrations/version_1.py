"""From format 1, of release 0.1.0, to format 2."""

from typing import Any

import numpy as np

from ntsg.arrays import in_two_bytes, quantized
from ntsg.io.container import MappedFile, crc32, damaged, layout_crc32

Arrays = dict[str, np.ndarray]

RENAMED = {
    "words": "vocabulary.spellings",
    "counts": "vocabulary.counts",
    "tokens": "text.word_ids",
    "starts": "text.document_offsets",
    "tags": "text.topic_ids",
    "topics.topical": "lda.word_included",
    "topics.sizes": "lda.topic_tokens",
    "topics.alpha": "lda.alpha",
    "words.table": "word.unrounded",
    "words.lengths": "word.norms",
    "words.ngrams": "subword.vectors",
    "topic_vectors": "topic.vectors",
}
# Format 1 did not normalise contexts. With `faint_context` this large, format 2's normalisation
# only divides by it, and the constants that are multiplied by it below undo that.
UNNORMALIZED = 100.0
# Format 2's table of slots has rows for the classes of punctuation, and then the commonest words.
SLOT_WORDS, MARKS = 1 << 14, 16
# Format 1 weighted four words on each side by distance ** -1.5. Format 2 has two slots on each
# side, so the second, with this weight, stands in for the outer three words.
SECOND_SLOT = 0.45

# Format 1 stored no constants. These values make later code behave as release 0.1.0 did.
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
    "bag_reach": 20,
    "bag_falloff": 0.5,
    "cue_weight": 0.5,
    "punctuation": False,
    "faint_bag": 0.3,
    "faint_context": UNNORMALIZED,
    "coarse": 0.0,
    "normal": 0.0,
    "fine": 0.0,
    "logit_scale": 12.0 * UNNORMALIZED,
    "strictness": 0.0,
    "unmatched_prior": 0.0,
    "describing_prototypes": 1,
    "least_sense_topic_share": 0.1,
    "least_neighbor_count": 0,
    "numeral_neighbors": True,
    "sense_length": 0.3,
    "collocates_length": 0.36,
    "substitutes_length": 0.42,
    "context_length": 0.42,
    "rare_count": 150,
    "rare_discount": 1 / 3,
    "substitutes": 10,
    "search_length": 0.45 * UNNORMALIZED,
}


def upgraded(file: MappedFile) -> tuple[dict[str, Any], Arrays]:
    """The description and the checked arrays of a model or a tagging."""
    _verify(file)
    description = dict(file.entry["description"])
    arrays = {RENAMED[name]: array for name, array in file.unchecked.items() if name in RENAMED}
    description["tokenizer"] = description["tokenizer"] | {"version": 1}
    description["settings"] = description["settings"] | {"phrases": False}
    arrays["vocabulary.phrases"] = np.empty((0, 9), np.int32)
    arrays["vocabulary.assumed_counts"] = np.empty(0, np.int64)
    if "topics.word_given_topic" in file.unchecked:
        arrays |= _sparse_topics(file.unchecked)
    if file.entry["kind"] == "model":
        description |= {"constants": CONSTANTS, "granularity": "normal", "sense_names": {}}
        high, low, steps, _ = in_two_bytes(arrays["word.unrounded"])
        arrays |= {"word.high_bytes": high, "word.low_bytes": low[:0].copy(), "word.steps": steps}
        arrays |= _context_space(file.unchecked) | _trees(file.unchecked)
        if not description["settings"]["topics"]:  # stop words were taken, and had no effect
            description["settings"] = description["settings"] | {"stopwords": "auto"}
    else:
        arrays["text.punctuation"] = np.zeros(len(arrays["text.word_ids"]), np.uint8)
    return description, arrays


def _sparse_topics(old: Arrays) -> Arrays:
    """Format 1 stored Pr(word | topic) as a dense table. A topic's floor, which the sparse table
    leaves out, is the commonest value among the 500 rarest words."""
    table, topical = old["topics.word_given_topic"], old["topics.topical"] > 0
    tallies = (np.unique_counts(column) for column in table[np.flatnonzero(topical)[-500:]].T)
    floors = np.array([tally.values[tally.counts.argmax()] for tally in tallies])
    words, topics = np.divmod(np.flatnonzero((table != floors) & topical[:, None]), len(floors))
    return {
        "lda.word_offsets": np.searchsorted(words, np.arange(len(table) + 1)),
        "lda.topic_ids": topics.astype(np.uint16),
        "lda.word_probabilities": table[words, topics],
        "lda.floor_probabilities": floors,
    }


def _context_space(old: Arrays) -> Arrays:
    """In format 1, a context joined three vectors: a weighted sum of the word vectors around the
    target, one for the words on its left, and one for those on its right."""
    codes, (sides, scales) = old["words.codes"], quantized(old["space.sides"][:SLOT_WORDS])
    stride, width = codes.shape[1], sides.shape[1]
    rows = np.zeros((MARKS + len(sides), 2, 2, 2, width), np.int8)  # token, distance, side, block
    rows[MARKS:, :, 0, 0] = rows[MARKS:, :, 1, 1] = sides[:, None]
    by_slot = np.outer(np.pad(scales, (MARKS, 0)), [1, 1, SECOND_SLOT, SECOND_SLOT])
    outputs, output_scales = quantized(old["space.predictors"])
    code_length = max(np.linalg.norm(codes[:100].astype(np.float32), axis=1).mean(), 1)
    return {
        "context.bag_rows": codes,
        "context.bag_scales": old["space.rarity"] / np.float32(code_length),
        "context.slot_rows": rows.reshape(-1, 2 * width),
        "context.slot_scales": by_slot.astype(np.float32).ravel(),
        "context.readout": np.eye(stride + 2 * width, stride, dtype=np.float32),
        "context.whitening": np.eye(stride + 2 * width, dtype=np.float32),
        "context.output_rows": outputs,
        "context.output_scales": output_scales * old["space.rarity"],
    }


def _trees(old: Arrays) -> Arrays:
    """Each sense of format 1 becomes one prototype, which no granularity merges with another.

    Format 1 also used the text's topics to choose a sense. Without them, about 3% of tags change.
    """
    starts = np.pad(
        old["inventory.starts"], (0, len(old["counts"]) + 1 - len(old["inventory.starts"])), "edge"
    )
    words = np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))
    numbers = (np.arange(len(words)) - starts[words]).astype(np.int8)
    ones = np.ones(len(words), "f4")
    shares = old["inventory.shares"]
    topics, topic_shares = _main_topics(old["inventory.topics"])
    codes, scales = quantized(old["inventory.signatures"])
    return {
        "prototype.word_ids": words,
        "prototype.directions": codes,
        "prototype.scales": scales,
        "prototype.norms": 0 * ones,
        "prototype.shares": shares,
        # This cancels the share, because a sense's vector did not depend on its share in format 1.
        "prototype.originality": 1 / shares,
        "prototype.topic_ids": topics,
        "prototype.topic_shares": topic_shares,
        "tree.cuts": np.repeat(numbers[:, None], 3, axis=1),
        "tree.word_offsets": starts,
        "sense.ids": numbers,
        "sense.priors": shares,
        "sense.anchors": ones,
        "definition.word_ids": words[:0],
        "definition.offsets": starts[-1:],
        "sense.shifts": old["inventory.shifts"],
    }


def _main_topics(shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sense's five commonest topics and their shares. As in release 0.1.0, a topic counts if
    it is the commonest or has a share of at least 0.1."""
    least = np.minimum(shares.max(axis=1, keepdims=True, initial=0), 0.1)
    row, topic = np.divmod(np.flatnonzero(shares >= least), max(shares.shape[1], 1))
    topic = topic[np.lexsort((-shares[row, topic], row))]
    rank = np.arange(len(row)) - np.searchsorted(row, row)
    row, rank, topic = row[rank < 5], rank[rank < 5], topic[rank < 5]
    topics, found = np.zeros((len(shares), 5), np.uint16), np.zeros((len(shares), 5), np.float32)
    topics[row, rank], found[row, rank] = topic, shares[row, topic]
    return topics, found


def _verify(file: MappedFile) -> None:
    """There is one checksum for the whole file, so all of it is read."""
    value = layout_crc32(file.entry["description"], file.unchecked)
    for name in sorted(file.unchecked):
        value = crc32(file.unchecked[name], value)
    if f"{value:08x}" != file.entry["checksum"]:
        raise damaged(file.path, "its checksum is wrong")
