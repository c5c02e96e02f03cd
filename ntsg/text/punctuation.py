"""A token's marks: a byte with the `Mark` before it in the low half, and after it in the high.

The low half also says whether the token began with a capital: see `Capital` in backends/runs.py.
"""

import re
import string

import numpy as np

from ntsg.arrays import Ids, Marks, Mask, Offsets
from ntsg.backends.interner import BEYOND_ASCII, Interner
from ntsg.backends.runs import PUNCTUATION, Capital, Mark

# The end of a token after which a capital is to be expected, such as "." or "said:".
_BEFORE_CAPITAL = re.compile(r"""(?:[.!?:;(\[{"'`…“”‘’„«»‹›¿¡—]|-LRB-)\Z""")
_LAST_BYTES_BEFORE_CAPITAL = b""".!?:;([{"'`-""" + "…“”‘’„«»‹›¿¡—".encode()


def mark_before(marks: Marks) -> Marks:
    return PUNCTUATION.take(code_before(marks))


def code_before(marks: Marks) -> Marks:
    """The `Mark` before each token, or the `Capital` that takes its place."""
    return marks & np.uint8(0x0F)


def mark_after(marks: Marks) -> Marks:
    return marks >> np.uint8(4)


def pack_marks(before: Marks | int, after: Marks | int) -> Marks:
    return np.asarray(before | after << 4, np.uint8)


def without_capitals(marks: Marks) -> Marks:
    return mark_before(marks) | marks & np.uint8(0xF0)


def marks_of_tokens(table: Interner, ids: Ids) -> Marks:
    """The marks of the items of token lists, which record only capitals. `ids` are in `table`."""
    suspects = table.holding(string.ascii_uppercase.encode() + BEYOND_ASCII)
    if not len(suspects):
        return np.zeros(len(ids), np.uint8)
    codes = np.zeros(len(table), np.uint8)
    codes[suspects[[token[0].isupper() for token in table.keys(suspects)]]] = Capital.AFTER_NO_MARK
    marks = codes.take(ids)
    explain_capitals(table, ids, marks)
    return marks


def explain_capitals(table: Interner, ids: Ids, marks: Marks) -> None:
    """In text that is already tokenized, change the marks of capitals that follow punctuation."""
    suspects = table.holding(_LAST_BYTES_BEFORE_CAPITAL)
    explains = np.zeros(len(table), bool)
    explains[suspects] = list(map(bool, map(_BEFORE_CAPITAL.search, table.keys(suspects))))
    previous = np.flatnonzero(marks[1:] != 0)
    marks[1 + previous[explains[ids[previous]]]] = Capital.AFTER_PUNCTUATION_TOKEN


def adjoins_next(marks: Marks, starts: Offsets) -> Mask:
    """Whether only space or a hyphen lies between each token and the next one of its document.

    `starts` has the place of each document's first token.
    """
    # The gap between two tokens is seen from both sides, since it may hold several marks.
    first_in_gap, last_in_gap = mark_after(marks[:-1]), mark_before(marks[1:])
    is_space_or_hyphen = (first_in_gap == Mark.NONE.value) | (first_in_gap == Mark.DASH.value)
    adjoins = np.zeros(len(marks), bool)
    adjoins[:-1] = is_space_or_hyphen & (first_in_gap == last_in_gap)
    last_of_documents = starts[starts > 0] - 1
    adjoins[last_of_documents] = False
    return adjoins
