"""The words of a corpus and their counts."""

import re
from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import dataclass, field
from itertools import filterfalse, repeat
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ntsg.arrays import Ids, Mask, Offsets
from ntsg.backends.interner import Interner
from ntsg.errors import InputError
from ntsg.lazy import cached_property
from ntsg.text.constants import MAX_PHRASE_WORDS, WORDS_THAT_SHOW_THE_SCRIPT
from ntsg.text.phrase_matching import PhraseMatcher
from ntsg.text.phrase_spelling import gaps_in
from ntsg.text.segmentation import UNSPACED_LETTERS

Distinct = TypeVar("Distinct", bound=Sized)

# UTF-8 never holds this byte, so it can end any word, even one with spaces or NULs in it.
_END = b"\xff"


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Words by id. They are decoded on first use, so that loading is instant."""

    spellings: NDArray[np.uint8]  # UTF-8, with `_END` after each word
    counts: Offsets  # a word's count includes its uses within phrases
    # A row for each phrase: its id, then its words', then -1. It is spelt with spaces,
    # and with any punctuation that the user listed it with.
    phrases: Ids = field(default_factory=lambda: np.empty((0, 1 + MAX_PHRASE_WORDS), np.int32))
    # The part of each count that is a guess, for vectors that came without counts; or nothing.
    assumed: Offsets = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def from_words(cls, words: Iterable[str], counts: ArrayLike) -> Self:
        """Keep the words in the order given."""
        words, counts = list(words), np.asarray(counts, np.int64)
        if counts.shape != (len(words),):
            raise InputError(f"got {len(words):,} words but {counts.size:,} counts")
        text = "\n".join([*words, ""]).encode("utf-8", "surrogatepass")
        if text.count(b"\n") == len(words):  # several times as fast as a word at a time
            text = text.replace(b"\n", _END)
        else:
            text = b"".join([word.encode("utf-8", "surrogatepass") + _END for word in words])
        vocabulary = cls(np.frombuffer(text, np.uint8), counts)
        vars(vocabulary)["words"] = words
        return vocabulary

    @classmethod
    def by_frequency(cls, words: Sequence[str], counts: Offsets) -> tuple[Self, Ids]:
        """The words with the most frequent first, and the id that each has got."""
        table = Interner()
        return cls.of_keys(table, table.add(list(words)).astype(np.int64), counts)

    @classmethod
    def of_keys(cls, table: Interner, keys: Offsets, counts: Offsets) -> tuple[Self, Ids]:
        """`by_frequency`, for some of a table's keys."""
        # The order that they came in may depend on threads' timing, so spelling settles ties.
        order, ids = table.order(keys), np.empty(len(keys), np.int32)
        order = order[np.argsort(-counts[order], kind="stable")]
        ids[order] = np.arange(len(keys))
        words = np.array(table.keys(keys), object)  # a large table is quickest read in its order
        return cls.from_words(words[order].tolist(), counts[order]), ids

    @cached_property
    def words(self) -> list[str]:
        encoded = self.spellings.tobytes()
        try:
            if b"\n" in encoded:
                words = [word.decode("utf-8", "surrogatepass") for word in encoded.split(_END)]
            else:  # several times as fast
                words = encoded.replace(_END, b"\n").decode("utf-8", "surrogatepass").split("\n")
        except UnicodeDecodeError:
            raise _damaged("a word is not UTF-8") from None
        words.pop()
        if len(words) != len(self):
            raise _damaged(f"it has {len(words):,} words but {len(self):,} counts")
        return words

    @cached_property
    def integers(self) -> list[int]:
        """The words of a corpus of integer ids, which are stored in decimal."""
        try:
            return list(map(int, self.words))
        except ValueError:
            raise _damaged("an id is not an integer") from None

    @cached_property
    def index(self) -> dict[str, int]:
        return self._without_repeats(dict(zip(self.words, range(len(self)), strict=True)))

    @cached_property
    def table(self) -> Interner:
        """The same as `index`, but runs of text can be looked up without becoming strings."""
        table = Interner()
        table.add(self.words)
        return self._without_repeats(table)

    def index_by(self, key: Callable[[str], str], only_beyond_ascii: bool = True) -> dict[str, int]:
        """A map from `key(word)` to the commonest such word's id, for words that `key` changes."""
        indexes = self._indexes
        if key not in indexes:
            words = filterfalse(str.isascii, self.words) if only_beyond_ascii else self.words
            keyed = [(key(word), word) for word in words]
            find = self.table.find
            indexes[key] = {new: find(word) for new, word in keyed[::-1] if new != word}
        return indexes[key]

    @cached_property
    def _indexes(self) -> dict[Callable[[str], str], dict[str, int]]:
        return {}

    @cached_property
    def numerals(self) -> Mask:
        """Whether each word begins with a digit, such as 160, 3rd and 1990s."""
        ends = np.flatnonzero(self.spellings == _END[0])
        initials = self.spellings[np.append(0, ends[:-1] + 1)]
        return (ord("0") <= initials) & (initials <= ord("9"))

    @cached_property
    def has_unspaced_script(self) -> bool:
        """Whether Chinese, Thai or their like is a language of the corpus, and not just quoted."""
        commonest = "".join(self.words[:WORDS_THAT_SHOW_THE_SCRIPT])
        return not commonest.isascii() and bool(re.search(f"[{UNSPACED_LETTERS}]", commonest))

    @cached_property
    def matcher(self) -> PhraseMatcher | None:
        if not len(self.phrases):
            return None
        gaps = {id_: gaps_in(self.words[id_], words) for words, id_ in self._punctuated.items()}
        return PhraseMatcher(self.phrases, len(self), gaps)

    @cached_property
    def _punctuated(self) -> dict[tuple[str, ...], int]:
        """The ids of the phrases that have punctuation within them, by their words."""
        found = {}
        for id_, *row in self.phrases.tolist():
            words = tuple([self.words[word] for word in row if word >= 0])
            if " ".join(words) != self.words[id_]:
                found[words] = id_
        return found

    @cached_property
    def memberships(self) -> tuple[Ids, Ids]:
        """Each word of each phrase, and that phrase."""
        rows, places = np.nonzero(self.phrases[:, 1:] >= 0)
        return self.phrases[rows, places + 1], self.phrases[rows, 0]

    @cached_property
    def free_counts(self) -> Offsets:
        """How often each word occurs outside any phrase, counted as at least once."""
        (words, phrases), counts = self.memberships, self.counts.copy()
        np.subtract.at(counts, words, self.counts[phrases])
        return np.maximum(counts, 1)

    @cached_property
    def seen(self) -> Offsets:
        """How often each word has in fact been read."""
        return self.counts - self.assumed if len(self.assumed) else self.counts

    def find_phrase(self, words: Sequence[str]) -> int:
        """The id of the phrase with these words, or -1."""
        spelling = " ".join(words)
        if " " not in spelling or not len(self.phrases):
            return -1
        return self._punctuated.get(tuple(words), self.table.find(spelling))

    def ids(self, words: Iterable[str]) -> list[int]:
        """The id of each word, or -1 for an unknown one."""
        return list(map(self.index.get, words, repeat(-1)))

    def __len__(self) -> int:
        return len(self.counts)

    def _without_repeats(self, distinct: Distinct) -> Distinct:
        if len(distinct) != len(self):
            raise _damaged("it lists a word twice")
        return distinct


def _damaged(symptom: str) -> InputError:
    return InputError(f"the model's vocabulary is damaged: {symptom}; copy or train it again")
