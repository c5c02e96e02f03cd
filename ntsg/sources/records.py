"""A record: a text and other fields, which are found by name."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ntsg.errors import InputError

TEXT_FIELD = "text"  # unless the user names another

Row = tuple[dict[str, Any], int]  # a record's values, and its line or number


class NoFieldError(InputError):
    def __init__(self, place: str, wanted: str, names: Collection[Any]) -> None:
        found = ", ".join(repr(str(name)[:30]) for name in islice(names, 12)) or "none"
        super().__init__(
            f"{place}: no field {wanted!r} (found: {found}); "
            "name the one that holds the text with text_field= (--text-field)"
        )

    def __reduce__(self) -> tuple:
        """Pickle as the base class, whose constructor takes the finished message."""
        return InputError, self.args


class Fields(Mapping[str, Any]):
    """A record's values, found by name whatever its case and the spaces around it."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values

    def __getitem__(self, name: str) -> Any:
        return self._values[match_name(name, self._values) or name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)


NO_FIELDS = Fields({})  # of a text that is no record


class Document(NamedTuple):
    text: str | list[str]
    fields: Mapping[str, Any]  # the rest of its record, and its file's metadata
    file: str  # relative to the corpus
    line: int  # on which it begins, or its number among the file's records; 0 if it has neither
    spans_lines: bool = False  # whether its line feeds are those of the file
    lemmas: Sequence[str] | None = None  # from an annotated file: one for each of text.split(" ")

    @property
    def is_blank(self) -> bool:
        return not self.text or (isinstance(self.text, str) and self.text.isspace())

    @property
    def origin(self) -> str:
        return self.origin_after(0)

    def origin_after(self, line_feeds: int) -> str:
        """The file and line of the place that follows so many of the text's line feeds."""
        return origin_of(self.file, self.line + line_feeds * self.spans_lines)


def origin_of(file: str, line: int) -> str:
    """How a place is cited. A line of 0 means that the format has no lines."""
    return f"{file}:{line}" if line else file


def document_of(
    text: str | list[str], fields: Mapping[str, Any], line: int = 0, spans_lines: bool = False
) -> Document:
    """A document as a reader gives it, which has yet to get its file's name and fields."""
    filled = {name: value for name, value in fields.items() if value}
    return Document(text, Fields(filled) if filled else NO_FIELDS, "", line, spans_lines)


def is_missing(value: object) -> bool:
    """Whether a value is None, NaN, or pandas' NA or NaT."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def folded_name(name: object) -> str:
    """A field's name without its case and the spaces around it, which never matter."""
    return str(name).strip().casefold()


def match_name(wanted: str, names: Collection[Any]) -> str | None:
    """The name among `names` that is `wanted`, exactly if possible and otherwise once folded."""
    if wanted in names:
        return wanted
    wanted = folded_name(wanted)
    return next((name for name in names if folded_name(name) == wanted), None)


def text_column(names: Collection[Any], text_field: str | None, place: str) -> str:
    if (key := match_name(text_field or TEXT_FIELD, names)) is None:
        raise NoFieldError(place, text_field or TEXT_FIELD, names)
    return key


def split_record(
    values: dict[str, Any], text_field: str | None, place: str
) -> tuple[str | list[str], Fields]:
    """Take the text out of a record's values."""
    text = values.pop(key := text_column(values, text_field, place))
    if isinstance(text, str):
        return text, Fields(values)
    if is_missing(text):
        return "", Fields(values)
    if isinstance(text, list | tuple | np.ndarray) and all(isinstance(t, str) for t in text):
        return list(text), Fields(values)
    raise InputError(
        f"{place}: {key!r} is neither a string nor a list of strings; "
        "mend the record, or choose another field with text_field= (--text-field)"
    )
