"""A user's table of lemmas, as a file with a form and its lemma on each line."""

import csv
from pathlib import Path

from ntsg.errors import InputError
from ntsg.settings import Reading
from ntsg.sources import read_documents

_DELIMITERS = "\t,; "  # the first of these that the first line has


def read_lemma_file(path: Path, encoding: str) -> list[tuple[str, str]]:
    """The pairs of form and lemma. A header with "form" and "lemma" allows any other layout."""
    if not path.is_file():
        raise InputError(
            "lemmas takes a language's code such as en, 'corpus', a mapping or the path of a "
            f"table, and there is no file {str(path)!r}"
        )
    lines = list(read_documents(path, Reading(encoding, format="lines")))
    if not lines:
        raise InputError(f"{path} has no lemmas; write a form and its lemma on each line")
    delimiter = next((sign for sign in _DELIMITERS if sign in lines[0].text), "\t")
    rows = {line.origin: _cells(str(line.text), delimiter, line.origin) for line in lines}

    header = [cell.lower() for cell in rows[lines[0].origin]]
    has_header = "form" in header and "lemma" in header
    form, lemma = (header.index("form"), header.index("lemma")) if has_header else (0, 1)
    width = len(header) if has_header else 2
    for origin, cells in rows.items():
        if len(cells) != width:
            raise InputError(
                f"{origin} has {len(cells)} columns where {width} are expected; write a form and "
                "its lemma on each line, or name the columns 'form' and 'lemma' in a header"
            )
    pairs = [(cells[form], cells[lemma]) for cells in rows.values()][has_header:]
    # Many published lists have the lemma first. There are always more forms than lemmas.
    if not has_header and len({form for form, _ in pairs}) < len({lemma for _, lemma in pairs}):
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
    return [cell.strip() for cell in cells]
