"""A token's marks: a byte with the `Mark` before it in the low half, and after it in the high.

The low half also says whether the token began with a capital: see `Capital` in backends/runs.py.
"""

from collections.abc import Sequence

import numpy as np

from ntsg.arrays import Ids, Marks, Mask, Offsets
from ntsg.backends.interner import Interner
from ntsg.backends.runs import PUNCTUATION, Mark
from ntsg.text.characters import unicode_pattern, white_space_table

PLAIN_GAP = 0  # only space or a hyphen lies between two tokens
END_OF_DOCUMENT = 0xFF
_HYPHEN_GAP = Mark.DASH | Mark.DASH << 4

# The punctuation of a sentence, as opposed to that of a name such as .NET, #1 or $AAPL.
OPENERS, CLOSERS = "([{\"'`“‘„‚«‹¿¡", ")]}\"'”’“‘»›.,:;!?…。、，।"
_ONLY_PUNCTUATION = r"[\p{P}\p{Sc}\p{Sk}\p{Sm}]+|-[LR][CRS]B-"  # the latter are Penn's brackets


def mark_before(marks: Marks) -> Marks:
    return PUNCTUATION.take(code_before(marks))


def code_before(marks: Marks) -> Marks:
    """The `Mark` before each token, or the `Capital` that takes its place."""
    return marks & np.uint8(0x0F)


def mark_after(marks: Marks) -> Marks:
    return marks >> np.uint8(4)


def pack_marks(before: Marks | int, after: Marks | int) -> Marks:
    return np.asarray(before | after << 4, np.uint8)


def marks_of_tokens(table: Interner, ids: Ids) -> Marks:
    """The marks of tokens that came ready made, which record only capitals."""
    return table.token_marks(ids, white_space_table())


def gap_codes(marks: Marks, starts: Offsets) -> Marks:
    """What lies between each token and the next: `PLAIN_GAP`, `END_OF_DOCUMENT`, or else the first
    and the last mark there, packed. `starts` has the place of each document's first token."""
    codes = np.full(len(marks), END_OF_DOCUMENT, np.uint8)
    codes[:-1] = pack_marks(mark_after(marks[:-1]), mark_before(marks[1:]))
    codes[codes == _HYPHEN_GAP] = PLAIN_GAP
    codes[starts[starts > 0] - 1] = END_OF_DOCUMENT
    return codes


def punctuated_ends(tokens: Sequence[str]) -> tuple[Mask, Mask]:
    """Whether each token begins with punctuation, and whether it ends with it.

    In text that is already tokenized, a token may be punctuation, or have it attached: "yes,".
    """
    is_punctuation = unicode_pattern(_ONLY_PUNCTUATION).fullmatch
    alone = np.array([not t.isalnum() and is_punctuation(t) is not None for t in tokens], bool)
    openers, closers = tuple(OPENERS), tuple(CLOSERS)
    begins = np.array([token.startswith(openers) for token in tokens], bool)
    ends = np.array([token.endswith(closers) for token in tokens], bool)
    return alone | begins, alone | ends
