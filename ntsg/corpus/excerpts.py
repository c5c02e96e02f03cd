"""The text of an index, and the stretch of it that a reader is shown around a word."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Offsets
from ntsg.corpus.checksums import CheckedArray

PAGE = 256  # characters, so that an offset within a page fits in a byte
SHOWN_WORDS = 14  # on each side of a word, unless the reader asks for more
# An excerpt has room for this many characters a word, so that a long run of signs cannot flood it.
MAX_CHARACTERS_PER_WORD = 90


class Excerpt(NamedTuple):
    before: str
    word: str  # as it stands in the text
    after: str
    origin: str  # the file and line of the word itself
    document: int  # its number in the index
    is_cut_before: bool  # whether the document has more text on that side
    is_cut_after: bool


@dataclass(frozen=True)
class StoredText:
    """All the documents end to end. Offsets count characters; sources/index_file.py has more."""

    utf8: CheckedArray
    page_bytes: Offsets
    span_offsets: CheckedArray
    span_firsts: Offsets

    def token_starts(self, positions: Offsets) -> Offsets:
        return self._offsets(2 * positions)

    def token_ends(self, positions: Offsets) -> Offsets:
        return self._offsets(2 * positions + 1)

    def stretches(self, begins: Offsets, ends: Offsets) -> list[str]:
        """The text between each pair of offsets. Only the pages that hold it are decoded."""
        first_bytes, end_bytes = self.page_bytes[begins // PAGE], self.page_bytes[-(-ends // PAGE)]
        utf8 = self.utf8.within(first_bytes, end_bytes).data
        rows = np.column_stack([first_bytes, end_bytes, begins % PAGE, ends - begins]).tolist()
        return [
            str(utf8[first:end], "utf-8", "surrogatepass")[skipped : skipped + length]
            for first, end, skipped, length in rows
        ]

    def _offsets(self, numbers: Offsets) -> Offsets:
        pages = self.span_firsts.searchsorted(numbers, "right") - 1
        return pages * PAGE + self.span_offsets.take(numbers)
