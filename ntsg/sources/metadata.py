"""Fields for whole files: from a pattern over the path, and from a table joined by file name."""

import re
from collections.abc import Iterable
from typing import Any

from ntsg.errors import InputError
from ntsg.sources.formats import COMPRESSED
from ntsg.sources.records import Row

_NAMES_A_FILE = re.compile(r"(?i)file|path|name|^doc|^id$")


class PathPattern:
    """Such as "{country}_{year:d}.txt", which is matched against the end of a path."""

    def __init__(self, pattern: str) -> None:
        self.failure = f"no file's path ends as fields= (--fields) {pattern!r} says"
        pieces = re.split(r"(\{[^{}]*\}|\*)", pattern)
        self._names = [piece.strip("{}").removesuffix(":d") for piece in pieces[1::2]]
        if not set(self._names) - {"", "*"} or re.search("[{}]", "".join(pieces[::2])):
            raise InputError(
                f"fields= (--fields) must name fields in braces, as '{{country}}_{{year}}.txt' "
                f"does, not {pattern!r}"
            )
        self._readings = [_compiled(pieces, repeat) for repeat in ("+", "+?")]

    def fields_of(self, path: str) -> dict[str, Any] | None:
        longest, shortest = (self._named(reading.search(path)) for reading in self._readings)
        if longest != shortest:
            raise InputError(
                f"{path} fits fields= (--fields) in two ways, {longest} and {shortest}; "
                "mark the fields that are numbers, as in {year:d}"
            )
        return longest

    def _named(self, found: re.Match | None) -> dict[str, Any] | None:
        if not found:
            return None
        pairs = zip(self._names, found.groups(), strict=True)
        return {name: value for name, value in pairs if name not in ("", "*")}


def _compiled(pieces: list[str], repeat: str) -> re.Pattern:
    def translated(place: int, piece: str) -> str:
        if place % 2 == 0:
            return re.escape(piece)
        return "([^/]*)" if piece == "*" else r"(\d+)" if ":d}" in piece else f"([^/]{repeat})"

    body = "".join(translated(*pair) for pair in enumerate(pieces))
    # A pattern need not spell out the suffix, nor that of a compression.
    has_suffix = re.search(r"\.[^/]*$", "".join(pieces[-3:]))
    suffix = "" if has_suffix else r"(?:\.[^./]+|(?<!\.\w)(?<!\.\w\w)(?<!\.\w{3})(?<!\.\w{4}))"
    return re.compile(rf"(?i)(?:^|/){body}{suffix}(?:{'|'.join(map(re.escape, COMPRESSED))})?$")


class MetadataTable:
    """Its key is the column that has the files' names, with or without folders and suffixes."""

    def __init__(self, rows: Iterable[Row], label: str) -> None:
        self.failure = f"no column of {label} (--metadata) has the name of any file"
        self._label = label
        columns: dict[str, dict[str, list[Row]]] = {}
        for row in rows:
            for name, value in row[0].items():
                key = str(value).strip().replace("\\", "/").removeprefix("./").lower()
                columns.setdefault(name, {}).setdefault(key, []).append(row)
        self._columns = [columns[name] for name in sorted(columns, key=_unlike_a_key)]

    def fields_of(self, path: str) -> dict[str, Any] | None:
        parts = path.lower().split("/")
        tails = ["/".join(parts[first:]) for first in range(len(parts))]
        stems = [re.sub(rf"(?:\.[^./]*){{{n}}}$", "", tail) for n in (1, 2) for tail in tails]
        for key in tails + stems:
            for column in self._columns:
                if rows := column.get(key):
                    self._columns = [column]  # so that no other matches by chance
                    if len(rows) > 1:
                        raise InputError(
                            f"{self._label}:{rows[1][1]}: a second row for {key!r}; keep one"
                        )
                    return rows[0][0]
        return None


def _unlike_a_key(name: str) -> bool:
    return not _NAMES_A_FILE.search(name)
