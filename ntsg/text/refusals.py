"""Checks that refuse a corpus because a model of it would be useless, or would not fit."""

import numpy as np

from ntsg.backends.interner import BEYOND_ASCII, Interner
from ntsg.errors import InputError
from ntsg.sources.limits import check_word_size
from ntsg.text.characters import unicode_pattern
from ntsg.text.constants import (
    MAX_CLAUSE_SHARE,
    MAX_DISTINCT_WORDS,
    MAX_LONG_NAME_WORDS,
    MAX_SENTENCE_SHARE,
    MAX_SHORT_NAME_WORDS,
    MIN_CJK_CLAUSE_CHARACTERS,
    MIN_SOUTHEAST_ASIAN_CLAUSE_CHARACTERS,
)

_BYTES_PER_DISTINCT_WORD = 70  # of memory, while they are counted

_CJK = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_SOUTHEAST_ASIAN = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_UNSEGMENTED_CLAUSE = (
    f"{_CJK}{{{MIN_CJK_CLAUSE_CHARACTERS}}}"
    f"|{_SOUTHEAST_ASIAN}{{{MIN_SOUTHEAST_ASIAN_CLAUSE_CHARACTERS}}}"
)
_MIN_CLAUSE_BYTES = 3 * MIN_CJK_CLAUSE_CHARACTERS  # in UTF-8


def check_token_lists(tokens: Interner, documents: int) -> None:
    """Refuse lists of sentences, and (text, label) pairs, that were passed as lists of tokens.

    `tokens` has counted the items of all the corpus's lists.
    """
    with_spaces, all_counts = tokens.holding(b" "), tokens.counts()
    counts, total = all_counts[with_spaces], all_counts.sum()
    if counts.sum() <= MAX_SENTENCE_SHARE * total:
        return
    suspects = tokens.keys(with_spaces)
    word_counts = np.array([len(token.split()) for token in suspects])
    # Products and names have several words too, but they recur, and end in no full stop.
    has_full_stop = np.array([token.endswith((".", "!", "?")) for token in suspects])
    may_be_sentence = word_counts > MAX_SHORT_NAME_WORDS
    is_sentence = may_be_sentence & (
        (word_counts > MAX_LONG_NAME_WORDS) | (counts == 1) | has_full_stop
    )
    # Pairs have two items for each document, of which one has spaces.
    are_pairs = total == 2 * documents and counts.sum() == documents and may_be_sentence.any()
    if are_pairs or counts[is_sentence].sum() > MAX_SENTENCE_SHARE * total:
        example = suspects[word_counts.argmax()]
        raise InputError(
            "no document has two words: a list is taken as tokens, and these are whole texts, "
            f"such as {example[:40]!r}; pass each as a string, without its label"
        )


def check_word_sizes(table: Interner) -> None:
    sizes = table.sizes()
    if len(sizes):
        (longest,) = table.keys([int(sizes.argmax())])
        check_word_size(int(sizes.max()), longest, "the corpus")


def check_distinct_words(count: int) -> None:
    if count > MAX_DISTINCT_WORDS:
        raise InputError(
            f"the corpus has more than {MAX_DISTINCT_WORDS:,} distinct words, the limit (about "
            f"{count * _BYTES_PER_DISTINCT_WORD / 1e9:.0f} GB to count); "
            "remove identifiers and markup, or train on a part"
        )


def check_segmented(runs: Interner) -> None:
    """Refuse text in a script without spaces, whose runs are whole clauses and not words."""
    sizes = runs.sizes()
    bytes_in_corpus = sizes * runs.counts()
    allowed = MAX_CLAUSE_SHARE * bytes_in_corpus.sum()
    # Most corpora pass on the runs' sizes alone, with no need to look at their characters.
    suspects = runs.holding(BEYOND_ASCII)
    suspects = suspects[sizes[suspects] >= _MIN_CLAUSE_BYTES]
    if bytes_in_corpus[suspects].sum() <= allowed:
        return
    pattern = unicode_pattern(_UNSEGMENTED_CLAUSE)
    clauses = suspects[[pattern.search(run) is not None for run in runs.keys(suspects)]]
    if bytes_in_corpus[clauses].sum() > allowed:
        (example,) = runs.keys(clauses[:1])
        raise InputError(
            f"the text has no spaces between its words (as in {example[:20]!r}) "
            "and needs segmenting, for example with jieba, MeCab or PyThaiNLP; then pass "
            "token lists, or words between spaces with tokenized=True (--tokenized)"
        )
