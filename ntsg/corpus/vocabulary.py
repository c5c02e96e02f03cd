"""The words of a corpus and their counts."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import repeat
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

# UTF-8 never holds this byte, so it can end any word, even one with spaces or NULs in it.
_END = b"\xff"


class Vocabulary:
    """Words by id, most frequent first. They are decoded on first use, so loading is instant."""

    def __init__(self, text: NDArray[np.uint8], counts: NDArray[np.int64]) -> None:
        self._text = text
        self.counts = counts

    @classmethod
    def from_words(cls, words: Iterable[str], counts: ArrayLike) -> Self:
        """Keep the words in the order given."""
        words, counts = list(words), np.asarray(counts, np.int64)
        if counts.shape != (len(words),):
            raise ValueError(f"got {len(words):,} words but {counts.size:,} counts")
        text = _END.join([*[word.encode("utf-8", "surrogatepass") for word in words], b""])
        vocabulary = cls(np.frombuffer(text, np.uint8), counts)
        vocabulary.words = words
        return vocabulary

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Undo `to_arrays`. Damage that only a full read can show is reported by that read."""
        for name, dtype in [("words", np.uint8), ("counts", np.int64)]:
            if name not in arrays or arrays[name].dtype != dtype or arrays[name].ndim != 1:
                raise _damaged(f"{name!r} is not a vector of {dtype.__name__}")
        text, counts = arrays["words"], arrays["counts"]
        if len(text) < len(counts) or text[-1:].tobytes() != (_END if len(counts) else b""):
            raise _damaged("its words are cut short")
        return cls(text, counts)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"words": self._text, "counts": self.counts}

    @cached_property
    def words(self) -> list[str]:
        encoded = self._text.tobytes().split(_END)[:-1]
        if len(encoded) != len(self):
            raise _damaged(f"it has {len(encoded):,} words but {len(self):,} counts")
        try:
            return [word.decode("utf-8", "surrogatepass") for word in encoded]
        except UnicodeDecodeError:
            raise _damaged("a word is not UTF-8") from None

    @cached_property
    def index(self) -> dict[str, int]:
        index = dict(zip(self.words, range(len(self)), strict=True))
        if len(index) != len(self):
            raise _damaged("it lists a word twice")
        return index

    def ids(self, words: Iterable[str]) -> list[int]:
        """The id of each word, or -1 for an unknown one."""
        return list(map(self.index.get, words, repeat(-1)))

    def __len__(self) -> int:
        return len(self.counts)


def _damaged(symptom: str) -> ValueError:
    return ValueError(f"the model's vocabulary is damaged: {symptom}; copy or train it again")
