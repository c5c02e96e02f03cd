"""Noticing a text that the corpus holds in two forms, which would double its counts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")

COMPARED_BYTES = 2000  # of a file's text, without white space
_LEAST_BYTES = 40  # a shorter text may recur by chance, unless the names agree too


class Form(NamedTuple):
    label: str
    stem: str  # the file's name up to its first dot
    suffixes: str  # and the rest of it
    packing: tuple  # its format, compression and archive


class Copies:
    """Files of one form may well repeat each other, so they are not compared."""

    def __init__(self) -> None:
        self._files: dict[int, Form] = {}  # by a hash of the beginning of the text
        self._first_records: dict[int, Form] = {}  # a table may gather the other files

    def check(self, form: Form, texts: Iterable[bytes], are_records: bool) -> None:
        """`texts` is read only as far as is needed."""
        beginning = b""
        for text in texts:
            is_first = not beginning
            beginning += text[: 4 * COMPARED_BYTES].translate(None, b" \t\n\r\v\f")
            if are_records and is_first and beginning:
                self._compare(form, beginning, self._files)
                self._first_records.setdefault(hash(beginning[:COMPARED_BYTES]), form)
            if len(beginning) >= COMPARED_BYTES:
                break
        if beginning:
            self._compare(form, beginning, self._files)
            self._compare(form, beginning, self._first_records)
            self._files.setdefault(hash(beginning[:COMPARED_BYTES]), form)

    def _compare(self, form: Form, beginning: bytes, seen: dict[int, Form]) -> None:
        other = seen.get(hash(beginning[:COMPARED_BYTES]), form)
        is_namesake = other.stem == form.stem and other.suffixes != form.suffixes
        if is_namesake or (other.packing != form.packing and len(beginning) >= _LEAST_BYTES):
            raise ValueError(
                f"{other.label} and {form.label} hold the same text, which would count twice; "
                "choose one form with include= or exclude= (--include, --exclude), "
                "as in --include '*.txt'"
            )


def remembering(items: Iterator[Item], taken: list[Item]) -> Iterator[Item]:
    """The items, each also put in `taken`. At most a thousand, since they may all be blank."""
    for _, item in zip(range(1000), items, strict=False):
        taken.append(item)
        yield item
