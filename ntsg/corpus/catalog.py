"""Where each of a corpus's documents came from, and its fields. They are kept on disk."""

import pickle
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, Self

import numpy as np

from ntsg.arrays import Offsets
from ntsg.corpus.records import NO_FIELDS, Document
from ntsg.corpus.scratch import ScratchFile

# A stretch of documents on consecutive lines: the number of the first, and then the file, line,
# fields and `spans_lines` of that one. A file of plain text is a single entry.
Entry = tuple[int, str, int, Mapping[str, Any] | None, bool]

_PAGE = 256  # entries


class Catalog(Sequence[Document]):
    """A `Document` for each of a corpus's, in their order, with its text left empty."""

    def __init__(
        self, pages: np.ndarray, bounds: list[int], firsts: list[int], numbers: Offsets
    ) -> None:
        self._pages, self._bounds, self._firsts = pages, bounds, firsts
        self.numbers = numbers  # each one's place in `read_documents(..., keep_blank=True)`
        self._latest: tuple[int, list[Entry]] = (-1, [])

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        number = int(self.numbers[index])
        entries = self._page(bisect_right(self._firsts, number) - 1)
        place = bisect_right(entries, number, key=itemgetter(0)) - 1
        first, file, line, fields, spans_lines = entries[place]
        fields = NO_FIELDS if fields is None else fields
        return Document("", fields, file, line + number - first, spans_lines)

    def __iter__(self) -> Iterator[Document]:
        return map(self.__getitem__, range(len(self)))

    def _page(self, page: int) -> list[Entry]:
        held, entries = self._latest
        if held != page:  # only this process can reach the nameless file, so pickle is safe
            entries = pickle.loads(self._pages[self._bounds[page] : self._bounds[page + 1]].data)
            self._latest = page, entries
        return entries


class CatalogWriter:
    def __init__(self) -> None:
        self._file = ScratchFile(np.uint8)
        self._bounds = [0]
        self._firsts: list[int] = []
        self._entries: list[Entry] = []
        self._count = 0
        self._expected: tuple = ()  # the file and line that would continue the last entry

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.__exit__()

    def add(self, document: Document, count: int = 1) -> None:
        """Note a document, and any that follow it a line each."""
        _, fields, file, line, spans_lines = document
        if fields is not NO_FIELDS or (file, line) != self._expected:
            if len(self._entries) == _PAGE:
                self._end_page()
            kept = None if fields is NO_FIELDS else fields
            self._entries.append((self._count, file, line, kept, spans_lines))
        self._expected = (file, line + count) if fields is NO_FIELDS else ()
        self._count += count

    def finished(self, numbers: Offsets) -> Catalog:
        self._end_page()
        return Catalog(self._file.mapped(), self._bounds, self._firsts, numbers)

    def _end_page(self) -> None:
        self._firsts.append(self._entries[0][0])
        self._file.append(np.frombuffer(pickle.dumps(self._entries), np.uint8))
        self._bounds.append(self._file.length)
        self._entries = []
