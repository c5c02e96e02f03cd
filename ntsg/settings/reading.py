"""The settings that say how files are read. Training and every query of a corpus take them."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ntsg.errors import InputError
from ntsg.settings.declaration import Declared, Trait, setting

# Two ways to read plain text, and then the keys of the table of readers in sources/formats.py.
FORMATS = (
    *("lines", "text"),
    *("jsonl", "json", "csv", "tsv", "parquet", "excel", "html", "xml", "xml-text"),
    *("tei", "alto", "page", "folia", "mediawiki", "wikiextractor", "gutenberg", "conllu"),
    *("vertical", "subtitles", "warc", "mbox", "eml", "docx", "pdf"),
)

_FILES, _FILES_NOT_STORED = Trait.FILES, Trait.FILES | Trait.NOT_STORED


def _patterns(name: str, value: Any) -> tuple[str, ...]:
    is_several = isinstance(value, Iterable) and not isinstance(value, str)
    patterns = tuple(value) if is_several else (value,)
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise InputError(f"{name} must be a pattern such as '*.txt', or a list, not {value!r}")
    return patterns


def _encoding(name: str, value: Any) -> str:
    try:
        "".encode(value)  # unlike `codecs.lookup`, this refuses the likes of base64
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"unknown encoding {value!r}; "
            "give encoding= (--encoding) a name such as utf-8, cp1252 or latin-1"
        ) from None
    return value


@dataclass(frozen=True)
class Reading(Declared):
    """The settings of `train` that say how files are read. Its help describes each.

    Example:
        >>> Reading(text_field="body", exclude="*.json", fields="{country}_{year}.txt")
    """

    # fmt: off
    encoding: str = setting(
        "utf-8", str, "Encoding of the files that are not in UTF-8.", _FILES, convert=_encoding)
    text_field: str | None = setting(
        None, str, "The field that holds a record's text, if it is not `text`.", _FILES)
    shards: bool = setting(
        False, bool, "Read each line of a folder's text files as a document.", _FILES)
    format: str | None = setting(
        None, str, "Read files in this format, whatever their names.",
        _FILES_NOT_STORED, choices=FORMATS)
    include: str | Iterable[str] | None = setting(
        None, object, "In folders and archives, read only the files that match, as in `*.txt`.",
        _FILES_NOT_STORED, convert=_patterns)
    exclude: str | Iterable[str] | None = setting(
        None, object, "Skip the files that match this pattern.", _FILES_NOT_STORED,
        convert=_patterns)
    metadata: str | os.PathLike | None = setting(
        None, os.PathLike, "A table with a row of fields for each file, joined by file name.",
        _FILES_NOT_STORED)
    fields: str | None = setting(
        None, str, "Take fields from each file's path, as in '{country}_{year}.txt'.",
        _FILES_NOT_STORED)
    # fmt: on

    @staticmethod
    def of(settings: "Reading") -> "Reading":
        """Only these settings, out of all those of a run."""
        return Reading(**{name: getattr(settings, name) for name in FILE_SETTINGS})


DEFAULT_READING = Reading()
FILE_SETTINGS = Reading.names(Trait.FILES)
