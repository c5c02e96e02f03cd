"""A token's marks: a byte with the `Mark` before it in the low half, and after it in the high."""

import numpy as np

from ntsg.arrays import Marks, Mask, Offsets
from ntsg.backends.runs import Mark


def mark_before(marks: Marks) -> Marks:
    return marks & np.uint8(0x0F)


def mark_after(marks: Marks) -> Marks:
    return marks >> np.uint8(4)


def pack_marks(before: Marks | int, after: Marks | int) -> Marks:
    return np.asarray(before | after << 4, np.uint8)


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
