"""Which group a document belongs to: by a field of its record, by its file or by its folder."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from ntsg.analysis.dates import PERIODS, Day, is_only_a_date, period_of, span_of, time_of
from ntsg.errors import InputError
from ntsg.sources import Document
from ntsg.sources.records import is_missing

By = str | Sequence[str] | None

MISSING, UNCLEAR = "(missing)", "(unclear date)"
_FIELDS_LISTED = 20


def keys_of(by: By) -> list[str]:
    return [by] if isinstance(by, str) else list(dict.fromkeys(by or ()))


def split_by(by: str) -> tuple[str, str | None]:
    """The field and the period of "date:decade". Other colons belong to the name: "dc:date"."""
    field, _, period = by.rpartition(":")
    return (field, period) if field and period in PERIODS else (by, None)


def is_lacking(label: str) -> bool:
    """Whether this group is for documents with a missing value or an unclear date."""
    return MISSING in label or UNCLEAR in label


def group_order(label: str) -> tuple[bool, list[str | int]]:
    """A sort key: "page 9" before "page 10", and the groups for lacking values last."""
    pieces = re.split(r"(\d{1,18})", label.casefold())
    return is_lacking(label), [int(p) if i % 2 else p for i, p in enumerate(pieces)]


class Grouping:
    """Groups by one key, or by several crossed: "Post / 1920s"."""

    def __init__(self, by: By, corpus_name: str) -> None:
        self._keys = [_Key(key, corpus_name) for key in keys_of(by)]

    def label(self, document: Document) -> str:
        return " / ".join(key.label(document) for key in self._keys)

    def checked(self, documents: Iterable[Document]) -> Iterable[Document]:
        """Pass the documents on, and raise at their end if some key fitted none of them."""
        for key in self._keys:
            documents = key.checked(documents)
        return documents


class Condition:
    """What `where` asks of a document: for each key a label, a range, or a list of those."""

    def __init__(self, where: Mapping[str, Any], corpus_name: str) -> None:
        if not isinstance(where, Mapping):
            raise InputError(
                f'where must be a dict such as {{"country": "FIN"}}, not {where!r:.60}'
            )
        self.grouping = Grouping(list(where), corpus_name)
        self._wanted = [(_Key(key, corpus_name), labels_of(value)) for key, value in where.items()]

    def holds(self, document: Document) -> bool:
        return all(covering(wanted, key.label(document)) for key, wanted in self._wanted)


def labels_of(given: Any) -> list[str]:
    """One value or several, as a list of labels."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return [str(label) for label in (given if is_several else [given])]


def covering(wanted: Sequence[str], label: str) -> str | None:
    """The one of `wanted` that is this label, or a range such as "1946..1989" that has it."""
    if label in wanted:
        return label
    ranges = [(name, *name.split("..")) for name in wanted if name.count("..") == 1]
    found = [name for name, *ends in ranges if not is_lacking(label) and _is_within(label, *ends)]
    if len(found) > 1:
        raise InputError(f"{label!r} lies in both {found[0]} and {found[1]}; keep the ranges apart")
    return found[0] if found else None


def _is_within(label: str, first: str, last: str) -> bool:
    """Numbers are compared as numbers, dates as dates, and the rest in their natural order.

    Either end may be empty. A range that ends with "1989" includes "1989-12".
    """
    ends = [end for end in (first, last) if end]
    are_dates, are_numbers = all(map(is_only_a_date, ends)), all(map(_is_number, ends))
    # 19210304 is a number, but beside 1921 it is a date.
    is_compact = are_dates and any(
        len(each) > 4 and each.isdigit() and span_of(each) for each in (label, *ends)
    )
    if are_numbers and _is_number(label) and not is_compact:
        return float(first or "-inf") <= float(label) <= float(last or "inf")
    if ends and are_dates:
        return _is_within_dates(label, first, last)
    if ends and are_numbers and not label[:1].isdigit():
        return False
    place = group_order(label)
    return group_order(first) <= place and (not last or place <= group_order(last + "\uffff"))


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text))


def _is_within_dates(label: str, first: str, last: str) -> bool:
    """A value that is no date is outside, and so is a vague one that may lie on either side."""
    begin, end = _end_of_range(first or "1000")[0], _end_of_range(last or "2999")[1]
    if not (span := span_of(label)) or span[1] < begin or span[0] > end:
        return False
    is_inside = begin <= span[0] and span[1] <= end
    if not is_inside and time_of(label) is not None:
        raise InputError(
            f"the range {first}..{last} has only a part of {label!r}; move its end, or use a "
            "shorter period, such as :year or :month"
        )
    return is_inside


def _end_of_range(date: str) -> tuple[Day, Day]:
    span = span_of(date)
    assert span is not None
    (year, month, _), (last_year, last_month, _) = span
    if year == last_year and last_month - month > 0 and len(re.findall(r"\d+", date)) > 2:
        raise InputError(f"{date!r} could be two different days; write it as in 1921-03-04")
    return span


class _Key:
    """One key of `by`, such as "party" or "date:decade"."""

    def __init__(self, by: str, corpus_name: str) -> None:
        self.field, self.period = split_by(by)
        self._corpus_name = corpus_name

    def label(self, document: Document) -> str:
        value = self._value(document)
        if not value:
            return MISSING
        return (period_of(value, self.period) or UNCLEAR) if self.period else value

    def checked(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Pass the documents on, and raise at their end if none of them had a usable value."""
        documents = iter(documents)
        fields: dict[str, None] = {}
        example = ""
        for document in documents:
            yield document
            if self.label(document) not in (MISSING, UNCLEAR):
                yield from documents
                return
            fields |= dict.fromkeys(islice(document.fields, max(_FIELDS_LISTED - len(fields), 0)))
            example = example or self._value(document)
        if example:
            raise InputError(
                f"no value of {self.field!r} lies in one {self.period} (the first is "
                f"{example[:40]!r}); write dates with four-digit years, as in 1921-03-04"
            )
        found = ", ".join(repr(name[:30]) for name in fields) or "none"
        raise InputError(
            f"no record has a value for {self.field!r} (fields: {found}); give by= (--by) a "
            "field, 'file' or 'folder', with :month, :year or :decade after it for dates"
        )

    def _value(self, document: Document) -> str:
        if self.field in document.fields:
            value = document.fields[self.field]
            values = value if isinstance(value, list) else [value]
            # A frame's column of years becomes floats once one is missing.
            values = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
            return ", ".join(str(value).strip() for value in values if not is_missing(value))
        if self.field not in ("file", "folder"):
            return ""
        if self.field == "file":
            return document.file
        folder = PurePosixPath(document.file).parent
        return str(folder) if folder.name else self._corpus_name
