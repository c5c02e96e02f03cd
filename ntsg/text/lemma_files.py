"""A user's table of lemmas, as a file with a form and its lemma on each line."""

import csv
import re
from pathlib import Path

from ntsg.errors import InputError
from ntsg.settings import Reading
from ntsg.sources import read_documents
from ntsg.sources.delimited import HEADER_SEARCH_ROWS

_DELIMITERS = "\t,; "  # the first of these that the first line has


def read_lemma_file(path: Path, encoding: str) -> list[tuple[str, str]]:
    """The pairs of form and lemma. A header with "form" and "lemma" allows any other layout."""
    if not path.is_file():
        raise InputError(
            "lemmas takes a language's code such as en, 'corpus', a mapping or the path of a "
            f"table, and there is no file {str(path)!r}"
        )
    lines = list(read_documents(path, Reading(encoding, format="lines")))
    first_line = lines[0].text if lines else ""
    delimiter = next((sign for sign in _DELIMITERS if sign in first_line), "\t")
    rows = [(line.origin, _cells(str(line.text), delimiter, line.origin)) for line in lines]

    names = [[cell.lower() for cell in cells] for _, cells in rows[:HEADER_SEARCH_ROWS]]
    header = next((row for row in names if "form" in row and "lemma" in row), None)
    form, lemma = (header.index("form"), header.index("lemma")) if header else (0, 1)
    pairs = []
    for origin, cells in rows[names.index(header) + 1 if header else 0 :]:
        if len(cells) <= max(form, lemma) or any(cells[len(header) if header else 2 :]):
            raise InputError(
                f"{origin} has {len(cells)} columns; write a form and its lemma on each line, or "
                "name the columns 'form' and 'lemma' in a header"
            )
        if cells[form] and cells[lemma]:
            pairs.append((cells[form], cells[lemma]))
    if not pairs:
        raise InputError(f"{path} has no lemmas; write a form and its lemma on each line")
    # Many published lists have the lemma first. There are always more forms than lemmas.
    if not header and len({form for form, _ in pairs}) < len({lemma for _, lemma in pairs}):
        raise InputError(
            f"{path} seems to have each lemma before its form; "
            "name its columns 'lemma' and 'form' in a header"
        )
    return pairs


def _cells(line: str, delimiter: str, origin: str) -> list[str]:
    if delimiter in ",;":
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{origin} is not a row of a table: {error}") from None
    else:
        cells = line.split() if delimiter == " " else line.split("\t")
        # A quotation mark may be a form itself, so only a pair around a cell is taken for quoting.
        cells = [re.sub(r'\A"(.+)"\Z', r"\1", cell) for cell in cells]
    return [cell.strip() for cell in cells]
