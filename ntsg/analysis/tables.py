"""A table as a CSV file, which a spreadsheet opens as UTF-8 and never takes for formulas."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain

from ntsg.io.replacement import PathLike, replacing

Row = tuple[str | float | None, ...]

# Controls, overrides of the writing direction, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Where the decimal mark is a comma, a spreadsheet also begins a cell after each semicolon.
_BEFORE_FORMULA = re.compile(r'(?:^(?=\s*[=+\-@＝＋－＠])|(?<=;)(?="*[=+\-@＝＋－＠]))')


def legible(text: str) -> str:
    """One line, with a mark for each character that would act instead of showing."""
    return _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Row]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(_cell, row) for row in chain([header], rows))


def _cell(value: str | float | None) -> str | float | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return float(f"{value:.5g}")
    return _BEFORE_FORMULA.sub("'", legible(value)) if isinstance(value, str) else value
