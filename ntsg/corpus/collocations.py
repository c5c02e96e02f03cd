"""Which two or three words belong together, in any language and with no list."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Ids, Marks, Offsets
from ntsg.corpus.stopwords import find_stopwords
from ntsg.corpus.store import Corpus
from ntsg.runtime.threads import ordered_map
from ntsg.text.phrases import linked

# A sequence is one number, with 16 bits for each word. So only the commonest words take part.
BITS, WORDS = 16, 1 << 16
LONGEST = 3  # words, which leaves room for the word beside them
SAMPLE = 1 << 25  # tokens
MIN_USES, LEAST_RATE = 5, 1e-6
# The least NPMI across every gap of a phrase. With a stop word at one end it must be much higher,
# which keeps out "such as" and still finds "united nations" where both are on every page.
BOND, STOP_WORD_BOND = 0.5, 0.67
MOSTLY = 0.8  # of a fragment's uses, which lie in one longer expression

Keys = NDArray[np.uint64]
Block = tuple[Ids, Marks, Offsets]


class Sequences(NamedTuple):
    """The frequent sequences of one length."""

    keys: Keys  # sorted
    counts: np.ndarray

    @classmethod
    def of(cls, blocks: Sequence[Block], length: int, least: int, threads: int) -> Self:
        keys = np.concatenate(list(ordered_map(lambda b: _keys(b, length), blocks, threads)))
        keys.sort()
        is_first = keys[least - 1 :] == keys[: max(len(keys) - least + 1, 0)]
        is_first[1:] &= keys[1 : len(is_first)] != keys[: max(len(is_first) - 1, 0)]
        firsts = np.flatnonzero(is_first)
        return cls(keys[firsts], np.searchsorted(keys, keys[firsts], "right") - firsts)

    def places(self, keys: Keys) -> Offsets:
        """Where parts of frequent sequences are, which are frequent themselves."""
        return np.searchsorted(self.keys, keys)


def find_collocations(
    corpus: Corpus, blocks: Sequence[Block], min_count: int, threads: int
) -> list[tuple[int, ...]]:
    """Each one's word ids, the longer and then the commoner first."""
    sample = blocks[:: -(-len(corpus.tokens) // SAMPLE)]
    total = sum(len(ids) for ids, _, _ in sample)
    least = max(min_count, MIN_USES, round(LEAST_RATE * total))
    counts = corpus.vocabulary.counts[:WORDS] * (total / corpus.vocabulary.counts.sum())
    tables = {1: Sequences(np.arange(len(counts), dtype=np.uint64), counts)}
    tables |= {n: Sequences.of(sample, n, least, threads) for n in range(2, LONGEST + 2)}

    def count(keys: Keys, length: int) -> np.ndarray:
        return tables[length].counts[tables[length].places(keys)]

    def npmi(keys: Keys, length: int, gap: int) -> np.ndarray:
        """Between the words before a gap and those after it."""
        left, right = _cut(keys, length - gap)
        joint = count(keys, length) / total
        chance = count(left, gap) / total * count(right, length - gap) / total
        return np.log(joint / chance) / -np.log(joint)

    is_stop, numerals = find_stopwords(corpus, "auto"), corpus.vocabulary.numerals
    found: list[tuple[int, ...]] = []
    for length in range(LONGEST, 1, -1):
        table, longer = tables[length], tables[length + 1]
        shifts = BITS * np.arange(length, dtype=np.uint64)[::-1]
        words = (table.keys[:, None] >> shifts).astype(np.uint16)
        bond = np.min([npmi(table.keys, length, gap) for gap in range(1, length)], axis=0)
        is_kept = bond >= np.where(is_stop[words[:, [0, -1]]].any(axis=1), STOP_WORD_BOND, BOND)
        is_kept &= ~numerals[words].any(axis=1)

        # "war ii" nearly always follows "world", and is bound to it.
        heads, tails = _cut(longer.keys, 1)[0], _cut(longer.keys, length)[1]
        last_pairs, first_pairs = _cut(longer.keys, 2)[1], _cut(longer.keys, length - 1)[0]
        for inner, pairs in (heads, last_pairs), (tails, first_pairs):
            is_fragment = longer.counts > MOSTLY * count(inner, length)
            is_kept[table.places(inner[is_fragment & (npmi(pairs, 2, 1) >= BOND)])] = False
        order = np.argsort(-table.counts[is_kept], kind="stable")
        found += map(tuple, words[is_kept][order].tolist())
    return found


def _keys(block: Block, length: int) -> Keys:
    ids, marks, starts = block
    is_common = ids < WORDS
    links = linked(marks, starts)[:-1] & is_common[:-1] & is_common[1:]
    count = max(len(ids) - length + 1, 0)
    keys, is_whole = np.zeros((count, 4), "<u2"), np.ones(count, bool)
    for place in range(length):
        keys[:, length - 1 - place] = ids[place : place + count]
    for place in range(length - 1):
        is_whole &= links[place : place + count]
    return keys.view("<u8")[is_whole, 0]


def _cut(keys: Keys, words: int) -> tuple[Keys, Keys]:
    """Sequences without their last `words`, and those words."""
    return np.divmod(keys, np.uint64(WORDS**words))
