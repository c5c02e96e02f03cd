"""Checks that refuse a text because the result would be useless, or would not fit in memory."""

import logging
import re

import numpy as np

from ntsg.arrays import Offsets
from ntsg.backends.interner import BEYOND_ASCII, Interner
from ntsg.errors import InputError
from ntsg.sources.limits import check_word_size
from ntsg.text.constants import (
    MAX_CLAUSE_SHARE,
    MAX_DISTINCT_WORDS,
    MAX_LONG_NAME_WORDS,
    MAX_QUOTED_CLAUSE_SHARE,
    MAX_SENTENCE_SHARE,
    MAX_SHORT_NAME_WORDS,
    MIN_CJK_CLAUSE_CHARACTERS,
    MIN_SOUTHEAST_ASIAN_CLAUSE_CHARACTERS,
)
from ntsg.text.segmentation import (
    CJK_LETTERS,
    SOUTHEAST_ASIAN_LETTERS,
    UNSPACED_LETTERS,
    word_breaker,
)
from ntsg.text.tokenizer import SEGMENTING_RULE, Tokenizer

_BYTES_PER_DISTINCT_WORD = 70  # of memory, while they are counted

_UNSEGMENTED_CLAUSE = (
    f"[{CJK_LETTERS}]{{{MIN_CJK_CLAUSE_CHARACTERS}}}"
    f"|[{SOUTHEAST_ASIAN_LETTERS}]{{{MIN_SOUTHEAST_ASIAN_CLAUSE_CHARACTERS}}}"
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


def check_segmented(runs: Interner, tokenizer: Tokenizer) -> None:
    """Refuse text in a script without spaces, if the rule has left its clauses whole."""
    if tokenizer.tokenized or tokenizer.uses_icu:
        return
    sizes = runs.sizes()
    shares = sizes * runs.counts() / max(int(sizes @ runs.counts()), 1)
    # Most corpora pass on the runs' sizes alone, with no need to look at their characters.
    suspects = runs.holding(BEYOND_ASCII)
    suspects = suspects[sizes[suspects] >= _MIN_CLAUSE_BYTES]
    if shares[suspects].sum() <= MAX_QUOTED_CLAUSE_SHARE:
        return
    is_clause = re.compile(_UNSEGMENTED_CLAUSE).search
    clauses = suspects[[is_clause(run) is not None for run in runs.keys(suspects)]]
    if (share := shares[clauses].sum()) > MAX_CLAUSE_SHARE:
        if tokenizer.version >= SEGMENTING_RULE:
            word_breaker()  # if ICU is missing, this names the extra
        raise _unsegmented(*runs.keys(clauses[:1]))
    if share > MAX_QUOTED_CLAUSE_SHARE:
        logging.getLogger("ntsg").warning(
            "%.0f%% of the text is in a script without spaces, and its words are not found; to "
            "find them, run pip install 'ntsg[segmentation]' and train a new model",
            100 * share,
        )


def check_query_is_segmented(lines: bytes, runs: Interner, unknown_runs: Offsets) -> None:
    """Refuse text without spaces, for a model that knows its script and does not segment it.

    Nearly all of such a text lies in unknown runs. A segmented text can have unknown words too, but
    it also has a space after every few letters.
    """
    counts = runs.counts()[unknown_runs].tolist()
    unknown = runs.keys(unknown_runs)
    in_unknown_runs = "".join(run * count for run, count in zip(unknown, counts, strict=True))
    cjk, others = (
        len(re.findall(f"[{letters}]", in_unknown_runs))
        for letters in (CJK_LETTERS, SOUTHEAST_ASIAN_LETTERS)
    )
    clauses = cjk / MIN_CJK_CLAUSE_CHARACTERS + others / MIN_SOUTHEAST_ASIAN_CLAUSE_CHARACTERS
    text = lines.decode(errors="surrogatepass")
    spaces = len(re.findall(f"[{UNSPACED_LETTERS}][ \t\u200b\u3000]", text))
    if round(clauses) > spaces and 3 * (cjk + others) > MAX_CLAUSE_SHARE * len(lines):
        raise _unsegmented(max(unknown, key=len))


def _unsegmented(example: str) -> InputError:
    return InputError(
        f"the text has no spaces between its words (as in {example[:20]!r}), and needs segmenting, "
        "which this model's word rule does not do; pass token lists or words between spaces, or "
        "train a new model on text without spaces"
    )
