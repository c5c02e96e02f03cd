"""Noticing a text that the corpus holds in two forms, which would double its counts."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import NamedTuple, TypeVar

from ntsg.errors import InputError
from ntsg.runtime.ranks import Ranks

Item = TypeVar("Item")

COMPARED_BYTES = 2000  # of a file's text, without white space
_LEAST_BYTES = 40  # a shorter text may recur by chance, unless the names agree too


class Form(NamedTuple):
    label: str
    stem: str  # the file's name up to its first dot
    suffixes: str  # and the rest of it
    packing: tuple  # its format, compression and archive


class _Beginning(NamedTuple):
    digest: int
    is_telling: bool

    @classmethod
    def of(cls, text: bytes) -> "_Beginning":
        digest = blake2b(text[:COMPARED_BYTES], digest_size=8).digest()
        return cls(int.from_bytes(digest), len(text) >= _LEAST_BYTES)


class Copies:
    """Files of one form may well repeat each other, so they are not compared."""

    def __init__(self) -> None:
        self._files: dict[_Beginning, Form] = {}
        self._first_records: dict[_Beginning, Form] = {}  # a table may gather the other files

    def check(self, form: Form, texts: Iterable[bytes], are_records: bool) -> None:
        """`texts` is read only as far as is needed."""
        beginning = b""
        for text in texts:
            is_first = not beginning
            beginning += text[: 4 * COMPARED_BYTES].translate(None, b" \t\n\r\v\f")
            if are_records and is_first and beginning:
                self._add(_Beginning.of(beginning), form, is_record=True)
            if len(beginning) >= COMPARED_BYTES:
                break
        if beginning:
            self._add(_Beginning.of(beginning), form, is_record=False)

    def check_across(self, ranks: Ranks) -> None:
        """Compare the files of all shares. Each rank takes the beginnings that hash to it."""
        if ranks.size == 1:
            return
        parcels: list[list[tuple[_Beginning, Form, bool]]] = [[] for _ in range(ranks.size)]
        for seen, is_record in ((self._first_records, True), (self._files, False)):
            for beginning, form in seen.items():
                parcels[beginning.digest % ranks.size].append((beginning, form, is_record))
        merged = Copies()
        for parcel in ranks.send(parcels):
            for entry in parcel:
                merged._add(*entry)

    def _add(self, beginning: _Beginning, form: Form, is_record: bool) -> None:
        self._compare(form, beginning, self._files)
        if not is_record:
            self._compare(form, beginning, self._first_records)
        (self._first_records if is_record else self._files).setdefault(beginning, form)

    def _compare(self, form: Form, beginning: _Beginning, seen: dict[_Beginning, Form]) -> None:
        other = seen.get(beginning, form)
        is_namesake = other.stem == form.stem and other.suffixes != form.suffixes
        if is_namesake or (other.packing != form.packing and beginning.is_telling):
            raise InputError(
                f"{other.label} and {form.label} hold the same text, which would count twice; "
                "choose one form with include= or exclude= (--include, --exclude), "
                "as in --include '*.txt'"
            )


def remembering(items: Iterator[Item], taken: list[Item]) -> Iterator[Item]:
    """The items, each also put in `taken`. At most a thousand, since they may all be blank."""
    for _, item in zip(range(1000), items, strict=False):
        taken.append(item)
        yield item
