"""Spellings that are one word, where only the corpus can say which is the usual one."""

import re
from collections import defaultdict

import numpy as np

from ntsg.arrays import Ids, Offsets
from ntsg.backends.interner import Interner

# Typed in more than one way: joiners, the emoji selector, subscripts, and Thai's and Lao's AM.
_OPTIONAL = {"\u200c": "", "\u200d": "", "\ufe0f": "", "ำ": "\u0e4d\u0e32", "ຳ": "\u0ecd\u0eb2"}
_OPTIONAL |= dict(zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True))
# What capitals do not show.
_LOST = {"ß": "ss", "ı": "i"} | dict(zip("άέήίόύώΐΰ", "αεηιουωϊϋ", strict=True))
_HAS_OPTIONAL, _HAS_LOST = (re.compile(f"[{''.join(table)}]") for table in (_OPTIONAL, _LOST))
# So that one stray "ıtaly" does not rename "Italy", nor one "işık" keep "Işık" from "ışık".
_LOPSIDED = 20

hides_letters = re.compile("I|SS|[Α-Ω]{2}").search  # whether a run has several lower cases


def plainest(word: str) -> str:
    """The same for all ways of typing a word."""
    return _HAS_OPTIONAL.sub(lambda found: _OPTIONAL[found[0]], word)


def from_capitals(word: str) -> str:
    """What a word in lower case comes back as, once it has been in capitals."""
    return word if word.isascii() else _HAS_LOST.sub(lambda found: _LOST[found[0]], word)


def join_capitals(words: Interner, counts: Offsets, word_of: Ids, doubtful: Offsets) -> None:
    """Point each doubtful run, such as STRASSE, at the word that the corpus has in lower case.

    `counts` and `word_of` are by run, and `word_of` is changed in place.
    """
    in_capitals = totals(words, word_of[doubtful], counts[doubtful])
    attested = totals(words, word_of, counts) - in_capitals
    commonest = {from_capitals(word): id_ for _, word, id_ in _ranked(words, attested, _HAS_LOST)}
    if not commonest:
        return
    lowered = word_of[doubtful]
    found = np.array([commonest.get(from_capitals(word), -1) for word in words.keys(lowered)], int)
    joins = (found >= 0) & (attested[found] > _LOPSIDED * attested[lowered])
    joins &= attested[found] * _LOPSIDED >= in_capitals[lowered]
    word_of[doubtful[joins]] = found[joins]


def join_variants(words: Interner, counts: Offsets, word_of: Ids) -> Ids:
    """`word_of`, with all ways of typing a word pointing at the commonest."""
    groups = defaultdict(list)
    for _, word, id_ in _ranked(words, totals(words, word_of, counts), _HAS_OPTIONAL):
        groups[plainest(word)].append(id_)
    if not groups:
        return word_of
    plain = words.add(list(groups)).tolist()
    by_word, usual = totals(words, word_of, counts), np.arange(len(words), dtype=np.int32)
    for id_, variants in zip(plain, groups.values(), strict=True):
        usual[[id_, *variants]] = max(variants[-1], id_, key=by_word.__getitem__)
    return usual[word_of]


def totals(words: Interner, word_of: Ids, counts: Offsets) -> Offsets:
    """Each word's count, from those of its runs."""
    by_word = np.zeros(len(words), np.int64)
    np.add.at(by_word, word_of, counts)
    return by_word


def _ranked(words: Interner, counts: Offsets, having: re.Pattern) -> list[tuple[int, str, int]]:
    """(count, word, id), commonest last. Ids depend on threads' timing, so they settle no tie."""
    ids = words.holding(bytes({character.encode()[-1] for character in having.pattern[1:-1]}))
    ids = ids[counts[ids] > 0]
    entries = zip(counts[ids].tolist(), words.keys(ids), ids.tolist(), strict=True)
    return sorted(entry for entry in entries if having.search(entry[1]))
