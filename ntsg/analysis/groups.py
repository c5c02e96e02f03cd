"""Which group a document belongs to: by a field of its record, by its file or by its folder."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from ntsg.analysis.dates import YEARS_IN, period_of
from ntsg.corpus import Document

MISSING, UNCLEAR = "(missing)", "(unclear date)"
_FIELDS_LISTED = 20


def split_by(by: str) -> tuple[str, str | None]:
    """The field and the period of "date:decade". Other colons belong to the name: "dc:date"."""
    field, _, period = by.rpartition(":")
    return (field, period) if field and period in YEARS_IN else (by, None)


def group_order(label: str) -> tuple[bool, list[str | int]]:
    """A sort key: "page 9" before "page 10", and the groups for lacking values last."""
    pieces = re.split(r"(\d{1,18})", label.casefold())
    return label in (MISSING, UNCLEAR), [int(p) if i % 2 else p for i, p in enumerate(pieces)]


class Grouping:
    def __init__(self, by: str, files: list[Path]) -> None:
        self.field, self.period = split_by(by)
        folders = {file.absolute().parent for file in files}
        self._root = Path(os.path.commonpath(folders)) if folders else Path.cwd()

    def label(self, document: Document) -> str:
        value = self._value(document)
        if not value:
            return MISSING
        return (period_of(value, self.period) or UNCLEAR) if self.period else value

    def checked(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Pass the documents on, and raise at their end if not one of them had a group."""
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
            raise ValueError(
                f"no value of {self.field!r} lies in one {self.period} (the first is "
                f"{example[:40]!r}); write dates with four-digit years, as in 1921-03-04"
            )
        found = ", ".join(repr(name[:30]) for name in fields) or "none"
        raise ValueError(
            f"no record has a value for {self.field!r} (fields: {found}); give by= (--by) a "
            "field, 'file' or 'folder', with :year or :decade after it for dates"
        )

    def _value(self, document: Document) -> str:
        if self.field in document.fields:
            value = document.fields[self.field]
            values = value if isinstance(value, list) else [value]
            return ", ".join(str(value).strip() for value in values if value is not None)
        if self.field not in ("file", "folder"):
            return ""
        # Paths are shown from the folder that all files share.
        file = Path(document.origin.rpartition(":")[0]).absolute()
        path = file if self.field == "file" else file.parent
        is_below = self._root in path.parents
        return path.relative_to(self._root).as_posix() if is_below else path.name
