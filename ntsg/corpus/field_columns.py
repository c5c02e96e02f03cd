"""Which of an index's records have the same value in a field, so that one can stand for them all.

Each field has a column with a number for each record. Records with the same number have the same
value, so grouping them needs the text of only one record for each distinct value.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from ntsg.arrays import Offsets
from ntsg.corpus.scratch import ScratchFile
from ntsg.sources.index_file import Record, to_json
from ntsg.sources.records import folded_name

# These limits bound the memory. A record beyond them is grouped on its own, which is only slower.
MAX_FIELDS, MAX_VALUE_LENGTH = 32, 200
ABSENT = 0  # the number for a record that lacks the field
UNLIKE_ANY = 0xFFFF  # the number for a record that no other record may stand for


class _Column:
    def __init__(self, stack: ExitStack, earlier_records: int) -> None:
        self.file = stack.enter_context(ScratchFile(np.uint16))
        self.file.append_zeros(earlier_records)
        self._numbers: dict[Hashable, int] = {}

    def number_of(self, value: Any) -> int:
        # The key is the value's text, because Python takes 1 and True for equal and two NaNs for
        # unequal. The tuple keeps the number 1 apart from the string "1".
        kind = type(value)
        text = value if kind is str else repr(value) if kind in (int, float) else to_json(value)
        key = text if kind is str else (text,)
        if number := self._numbers.get(key):
            return number
        number = len(self._numbers) + 1
        if number >= UNLIKE_ANY or len(text) > MAX_VALUE_LENGTH:
            return UNLIKE_ANY
        self._numbers[key] = number
        return number


class ColumnWriter:
    """Numbers the values of records as they come. The first column is that of their files."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._files = stack, _Column(stack, 0)
        self._fields: dict[str, _Column] = {}

    @property
    def names(self) -> list[str]:
        return list(self._fields)

    def append(self, records: Sequence[Record]) -> None:
        numbers = {column: np.zeros(len(records), np.uint16) for column in self._fields.values()}
        fields: list[Mapping[str, Any]] = [record.fields or {} for record in records]
        for name in dict.fromkeys(name for own in fields for name in own):
            if (column := self._column_for(name)) is None:
                continue
            found = np.array([column.number_of(f[name]) if name in f else ABSENT for f in fields])
            earlier = numbers.get(column, ABSENT)
            # Which of a record's "Year" and "year" counts depends on how the query spells it.
            has_both = (earlier != ABSENT) & (found != ABSENT)
            numbers[column] = np.where(has_both, UNLIKE_ANY, np.maximum(earlier, found))
        for column, own in numbers.items():
            column.file.append(own)
        self._files.file.append(np.array([self._files.number_of(r.file) for r in records]))

    def finish(self) -> np.ndarray:
        """The numbers, with a row for each of the columns and an entry for each record."""
        columns = [self._files, *self._fields.values()]
        with ScratchFile(np.uint16) as whole:
            for column in columns:
                whole.append(column.file.mapped())
            return whole.mapped().reshape(len(columns), self._files.file.length)

    def _column_for(self, field: str) -> _Column | None:
        name = folded_name(field)
        if name not in self._fields and len(self._fields) < MAX_FIELDS:
            self._fields[name] = _Column(self._stack, self._files.file.length)
        return self._fields.get(name)


def rows_for(fields: Iterable[str], names: list[str]) -> list[int] | None:
    """The rows of `ColumnWriter.finish` that tell these fields' values apart, given the columns'
    names. It is None if one of the fields may have come too late to get a column."""
    wanted = set(map(folded_name, fields))
    if len(names) == MAX_FIELDS and not wanted <= set(names):
        return None
    rows = [row for row, name in enumerate(names, 1) if name in wanted]
    return [0, *rows] if wanted & {"file", "folder"} else rows


def first_alike(columns: Sequence[np.ndarray], records: int) -> Offsets:
    """For each record, the first that has the same numbers in all these columns."""
    own = np.arange(records)
    combinations, count = np.zeros(records, np.int64), 1
    for column in columns:
        width = int(column.max(initial=0)) + 1
        combinations, count = combinations * width + column, count * width
        if count > records:  # number only the combinations that occur
            distinct, combinations = np.unique(combinations, return_inverse=True)
            count = len(distinct)
    firsts = np.full(count, records)
    np.minimum.at(firsts, combinations, own)
    found = firsts[combinations]
    for column in columns:
        np.copyto(found, own, where=column == UNLIKE_ANY)
    return found
