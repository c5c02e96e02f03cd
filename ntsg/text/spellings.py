"""Different spellings of one word, where only the corpus can say which is the usual one.

There are two kinds. Some words can be typed in several ways, as "CO₂" and "CO2". And some words in
capitals have several lower cases, as "MASSE" may be "masse" or "maße".

The functions that merge spellings take `words`, a table of all the words, and two arrays with an
entry for each distinct run: `run_counts`, how often it occurs, and `word_of_run`, its word's id.
They decide by the counts of all the `ranks`.
"""

import re
from collections import defaultdict
from itertools import chain
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Ids, Offsets
from ntsg.backends.interner import Interner
from ntsg.runtime.ranks import Ranks
from ntsg.text.constants import SPELLING_COUNT_RATIO
from ntsg.text.pooling import pooled_counts

# Characters that can be left out or typed in another way, each with its plain form.
_PLAIN_FORMS = {
    "\u200c": "",  # the zero-width non-joiner
    "\u200d": "",  # the zero-width joiner
    "\ufe0f": "",  # the selector that asks for an emoji in colour
    "\u0e33": "\u0e4d\u0e32",  # the Thai vowel AM, and its two parts
    "\u0eb3": "\u0ecd\u0eb2",  # the same in Lao
    **dict(zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True)),
}
# Letters that do not survive being written in capitals, each with what it comes back as.
_AFTER_CAPITALS = {"ß": "ss", "ı": "i", **dict(zip("άέήίόύώΐΰ", "αεηιουωϊϋ", strict=True))}

_HAS_PLAIN_FORM = re.compile(f"[{''.join(_PLAIN_FORMS)}]")
_AFTER_CAPITALS_BY_CODE = str.maketrans(_AFTER_CAPITALS)

# Whether a run has several lower cases: I is i or Turkish ı, SS is ss or ß, and Greek in capitals
# drops its accents.
has_ambiguous_capitals = re.compile("I|SS|[Α-Ω]{2}").search


class _CountedWord(NamedTuple):
    frequency: int
    word: str
    id: int


def plain_spelling(word: str) -> str:
    """A spelling that is the same for all the ways of typing a word: "co2" for "co₂"."""
    return _HAS_PLAIN_FORM.sub(lambda found: _PLAIN_FORMS[found[0]], word)


def after_capitals(word: str) -> str:
    """What a word becomes if it is put in capitals and lowered again: "strasse" for "straße"."""
    return word if word.isascii() else word.translate(_AFTER_CAPITALS_BY_CODE)


def merge_capitals(
    words: Interner, run_counts: Offsets, word_of_run: Ids, ambiguous_runs: Offsets, ranks: Ranks
) -> None:
    """Point each ambiguous run, such as STRASSE, at the word that the corpus has in lower case.

    Until now its word is its plain lower case, "strasse". If the corpus clearly prefers "straße",
    `word_of_run` is changed in place to say so.
    """
    current = word_of_run[ambiguous_runs]
    ambiguous_counts = count_words(words, current, run_counts[ambiguous_runs])
    certain_counts = count_words(words, word_of_run, run_counts) - ambiguous_counts
    # The commonest word comes last, so it overwrites any others with the same capitals.
    candidates = _words_with(_AFTER_CAPITALS, words, certain_counts, ranks)
    commonest = {after_capitals(candidate.word): candidate.id for candidate in candidates}
    if not commonest:
        return
    proposed = np.array([commonest.get(after_capitals(w), -1) for w in words.keys(current)], int)
    ambiguous_counts = pooled_counts(words, current, ambiguous_counts, ranks)
    compared = np.append(current, proposed[proposed >= 0])
    certain_counts = pooled_counts(words, compared, certain_counts, ranks)
    is_preferred = certain_counts[proposed] > SPELLING_COUNT_RATIO * certain_counts[current]
    is_common_enough = certain_counts[proposed] * SPELLING_COUNT_RATIO >= ambiguous_counts[current]
    merges = (proposed >= 0) & is_preferred & is_common_enough
    word_of_run[ambiguous_runs[merges]] = proposed[merges]


def merge_variants(words: Interner, run_counts: Offsets, word_of_run: Ids, ranks: Ranks) -> Ids:
    """A new `word_of_run`, in which all the ways of typing a word point at the commonest."""
    variants_of = defaultdict(list)  # by plain spelling, with the commonest variant last
    counts = count_words(words, word_of_run, run_counts)
    for variant in _words_with(_PLAIN_FORMS, words, counts, ranks):
        variants_of[plain_spelling(variant.word)].append(variant.id)
    if not variants_of:
        return word_of_run
    plain_ids = words.add(list(variants_of)).tolist()
    counts = count_words(words, word_of_run, run_counts)  # again, since the table may have grown
    counts = pooled_counts(words, np.concatenate([plain_ids, *variants_of.values()]), counts, ranks)
    usual_spelling = np.arange(len(words), dtype=np.int32)
    for plain, variants in zip(plain_ids, variants_of.values(), strict=True):
        commonest = plain if counts[plain] > counts[variants[-1]] else variants[-1]
        usual_spelling[[plain, *variants]] = commonest
    return usual_spelling[word_of_run]


def count_words(words: Interner, word_of_run: Ids, run_counts: Offsets) -> Offsets:
    """Each word's count, which is the sum of those of its runs."""
    counts = np.zeros(len(words), np.int64)
    np.add.at(counts, word_of_run, run_counts)
    return counts


def _words_with(
    characters: dict[str, str], words: Interner, counts: Offsets, ranks: Ranks
) -> list[_CountedWord]:
    """The words that occur and hold any of the characters, with the commonest last.

    Ties go by spelling, because the ids depend on the threads' timing.
    """
    # The interner searches for bytes, which quickly rules out most words.
    ids = words.holding(bytes({character.encode()[-1] for character in characters}))
    ids = ids[counts[ids] > 0]
    own = list(filter(re.compile(f"[{''.join(characters)}]").search, words.keys(ids)))
    spellings = list(dict.fromkeys(chain.from_iterable(ranks.gather(own))))
    pooled = words.add(spellings)
    totals = ranks.add(np.pad(counts, (0, len(words) - len(counts)))[pooled])
    return sorted(map(_CountedWord, totals.tolist(), spellings, pooled.tolist()))
