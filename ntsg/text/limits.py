"""Text that is refused, because a model of it would be useless or would not fit."""

import numpy as np

from ntsg.backends.interner import BEYOND_ASCII, Interner
from ntsg.errors import InputError
from ntsg.sources.limits import check_word_size
from ntsg.text.characters import pattern

MAX_DISTINCT_WORDS = 100_000_000
_BYTES_PER_DISTINCT_WORD = 70

# Stretches longer than words are, in scripts written without spaces.
_CLAUSE = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}]{5}"
    r"|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{20}"
)
_SHORTEST_CLAUSE = 15  # bytes
_TOLERATED_CLAUSES = 1 / 3  # of all the bytes in words
_TOLERATED_SENTENCES = 0.3  # of all given tokens


def check_tokens(given: Interner, documents: int) -> None:
    """Refuse lists of sentences, and (text, label) pairs, that were passed as lists of tokens."""
    spaced, counts = given.holding(b" "), given.counts()
    least = _TOLERATED_SENTENCES * counts.sum()
    if counts[spaced].sum() <= least:
        return
    tokens, repeats = given.keys(spaced), counts[spaced]
    lengths = np.array([len(token.split()) for token in tokens])
    # Products and names have several words too, but they recur, and end in no full stop.
    is_sentence = (lengths > 7) | (lengths > 2) & (repeats == 1)
    is_sentence |= (lengths > 2) & [token.endswith((".", "!", "?")) for token in tokens]
    are_pairs = counts.sum() == 2 * documents == 2 * repeats.sum() and lengths.max() > 2
    if are_pairs or repeats[is_sentence].sum() > least:
        raise InputError(
            f"no document has two words: a list is taken as tokens, and these are whole texts, "
            f"such as {tokens[lengths.argmax()][:40]!r}; pass each as a string, without its label"
        )


def check_word_sizes(table: Interner) -> None:
    sizes = table.sizes()
    if len(sizes):
        check_word_size(int(sizes.max()), table.keys([int(sizes.argmax())])[0], "the corpus")


def check_distinct_words(count: int) -> None:
    if count > MAX_DISTINCT_WORDS:
        raise InputError(
            f"the corpus has more than {MAX_DISTINCT_WORDS:,} distinct words, the limit (about "
            f"{count * _BYTES_PER_DISTINCT_WORD / 1e9:.0f} GB to count); "
            "remove identifiers and markup, or train on a part"
        )


def check_segmented(runs: Interner) -> None:
    """Refuse text in which much of what passes for words is really whole clauses."""
    sizes = runs.sizes()
    weights = sizes * runs.counts()
    allowed = _TOLERATED_CLAUSES * weights.sum()
    suspects = runs.holding(BEYOND_ASCII)
    suspects = suspects[sizes[suspects] >= _SHORTEST_CLAUSE]
    if weights[suspects].sum() <= allowed:
        return
    search, spellings = pattern(_CLAUSE).search, runs.keys(suspects)
    clauses = suspects[[search(spelling) is not None for spelling in spellings]]
    if weights[clauses].sum() > allowed:
        example = runs.keys(clauses[:1])[0]
        raise InputError(
            f"the text has no spaces between its words (as in {example[:20]!r}) "
            "and needs segmenting, for example with jieba, MeCab or PyThaiNLP; then pass "
            "token lists, or words between spaces with tokenized=True (--tokenized)"
        )
