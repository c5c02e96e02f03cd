"""Fields for whole files: from a pattern over the path, and from a table joined by file name."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ntsg.errors import InputError
from ntsg.settings import Reading
from ntsg.sources.formats import COMPRESSION_SUFFIXES, FORMATS, format_of
from ntsg.sources.records import Row, is_missing
from ntsg.sources.streams import Stream

# Any suffix, or the end of a name that has none.
_ANY_SUFFIX = r"(?:\.[^./]+|(?<!\.\w)(?<!\.\w\w)(?<!\.\w{3})(?<!\.\w{4}))"
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"

Join = dict[str, list[int]]  # for each path that a column names, the rows that name it


class PathPattern:
    """A pattern such as "{country}_{year:d}.txt", which is matched against the end of a path."""

    def __init__(self, pattern: str) -> None:
        pieces = re.split(r"(\{[^{}]*\}|\*)", pattern)  # literal text and placeholders, in turn
        self._names = [piece.strip("{}").removesuffix(":d") for piece in pieces[1::2]]
        if not set(self._names) - {"", "*"} or re.search("[{}]", "".join(pieces[::2])):
            raise InputError(
                f"fields= (--fields) must name fields in braces, as '{{country}}_{{year}}.txt' "
                f"does, not {pattern!r}"
            )
        # A path fits in one way only if greedy and lazy matching agree.
        self._greedy, self._lazy = _as_regex(pieces, "+"), _as_regex(pieces, "+?")

    def fields_of(self, path: str) -> dict[str, Any] | None:
        greedy, lazy = self._match(self._greedy, path), self._match(self._lazy, path)
        if greedy != lazy:
            raise InputError(
                f"{path} fits fields= (--fields) in two ways, {greedy} and {lazy}; "
                "mark the fields that are numbers, as in {year:d}"
            )
        return greedy

    def _match(self, regex: re.Pattern, path: str) -> dict[str, Any] | None:
        if not (found := regex.search(path)):
            return None
        pairs = zip(self._names, found.groups(), strict=True)
        return {name: value for name, value in pairs if name not in ("", "*")}


def partition_fields(name: str) -> dict[str, Any]:
    """The fields that Spark, Arrow and the like keep in the names of folders: "year=1990/"."""
    found = re.findall(r"(?:^|(?<=/))([^/=]+)=([^/]*)/", name) if "=" in name else ()
    return {unquote(key): None if value == _HIVE_NULL else unquote(value) for key, value in found}


def _as_regex(pieces: list[str], repetition: str) -> re.Pattern:
    body = ""
    for place, piece in enumerate(pieces):
        if place % 2 == 0:
            body += re.escape(piece)
        elif piece == "*":
            body += "([^/]*)"
        elif ":d}" in piece:
            body += r"(\d+)"
        else:
            body += f"([^/]{repetition})"
    # A pattern need not spell out the suffix, nor that of a compression.
    suffix = "" if re.search(r"\.[^/]*$", "".join(pieces[-3:])) else _ANY_SUFFIX
    compression = "|".join(map(re.escape, COMPRESSION_SUFFIXES))
    return re.compile(rf"(?i)(?:^|/){body}{suffix}(?:{compression})?$")


class MetadataTable:
    """A table with a row for each file, whose key is the column that names the most files.

    If no column names a file, it is joined on the columns that are also a document's fields.
    """

    def __init__(self, path: Path, encoding: str) -> None:
        self._label = str(path)
        with path.open("rb") as raw, Stream(raw, self._label).decompressed() as stream:
            name = format_of(stream, path.name, Reading(encoding), in_folder=False)
            format = FORMATS.get(name)
            format = format if format and format.is_table else FORMATS["csv"]
            self._rows: list[Row] = list(format.read(stream, encoding, None))
        self._join: Join = {}
        self._columns = list(dict.fromkeys(name for values, _ in self._rows for name in values))
        self._rows_by_key: dict[tuple[str, ...], dict[tuple[str, ...], dict[str, Any]]] = {}
        self.has_matched = False

    def choose_key(self, paths: list[str], announce: bool) -> None:
        """Join the table to the paths of all the corpus's files."""
        joins = self._joins(paths)
        if not joins:
            return
        self.has_matched = True
        most = max(map(len, joins.values()))
        best = [column for column, join in joins.items() if len(join) == most]
        key, self._join = best[0], joins[best[0]]
        if any(joins[column] != self._join for column in best):
            raise InputError(
                f"the columns {' and '.join(map(repr, best))} of {self._label} (--metadata) each "
                f"name {most:,} of the {len(paths):,} files, but in different rows; "
                "keep only the one that holds the files' names"
            )
        for path, rows in self._join.items():
            if len(rows) > 1:
                raise InputError(
                    f"{self._label}:{self._rows[rows[1]][1]}: a second row for "
                    f"{path.rpartition('/')[2]!r} in the column {key!r}; keep one"
                )
        if announce:
            logging.getLogger("ntsg").warning(
                "%s is joined on its column %r, which names %d of the %d files",
                *(self._label, key, most, len(paths)),
            )

    def fields_of(self, path: str) -> dict[str, Any]:
        return self._rows[self._join[path][0]][0] if path in self._join else {}

    def joined(self, fields: Mapping[str, Any]) -> Mapping[str, Any]:
        """These fields and those of the row that agrees with them, unless files are the key."""
        key = tuple(column for column in self._columns if column in fields)
        if self._join or not key:
            return fields
        if key not in self._rows_by_key:
            self._rows_by_key[key] = self._rows_by(key)
        if (row := self._rows_by_key[key].get(_key_values(fields, key))) is None:
            return fields
        self.has_matched = True
        return {**row, **fields}

    def _rows_by(self, key: tuple[str, ...]) -> dict[tuple[str, ...], dict[str, Any]]:
        rows: dict[tuple[str, ...], dict[str, Any]] = {}
        for values, line in self._rows:
            if all(own := _key_values(values, key)) and rows.setdefault(own, values) != values:
                raise InputError(
                    f"{self._label}:{line}: a second row for {', '.join(own)!r} in "
                    f"{' and '.join(map(repr, key))}; keep one"
                )
        return rows

    def _joins(self, paths: list[str]) -> dict[str, Join]:
        """The join on each column that names any of the paths."""
        rows_with: defaultdict[str, dict[str, list[int]]] = defaultdict(dict)  # by value and column
        for row, (values, _) in enumerate(self._rows):
            for column, value in values.items():
                if not is_missing(value) and (name := _comparable(str(value))):
                    rows_with[name].setdefault(column, []).append(row)
        joins: defaultdict[str, Join] = defaultdict(dict)
        for path in paths:
            for name in _names_for(path):
                for column, rows in rows_with.get(name, {}).items():
                    joins[column].setdefault(path, rows)
        return joins


def _key_values(fields: Mapping[str, Any], key: tuple[str, ...]) -> tuple[str, ...]:
    values = (fields.get(column) for column in key)
    return tuple("" if is_missing(value) else _comparable(str(value)) for value in values)


def _comparable(name: str) -> str:
    """macOS may store the é of a file's name as e and an accent, and Windows writes backslashes."""
    name = name.strip().replace("\\", "/").removeprefix("./")
    return unicodedata.normalize("NFC", name.lower())


def _names_for(path: str) -> list[str]:
    """What a table may call a file, the most exact first: "d/a.txt", "a.txt", "d/a", "a"."""
    parts = _comparable(path).split("/")
    folders = ["".join(f"{part}/" for part in parts[first:-1]) for first in range(len(parts))]
    # Up to two suffixes may be left out, as of "a.txt.gz".
    names = [parts[-1].rsplit(".", suffixes)[0] for suffixes in range(3)]
    return [folder + name for name in names for folder in folders]
