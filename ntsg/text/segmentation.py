"""Finding the words of Chinese, Japanese, Thai, Lao, Khmer and Burmese, which have no spaces.

ICU finds them with its dictionaries. A separator is put between each two, and the interner then
reads the text as it does any other. ICU is given only the stretches in those scripts, so a text
without any never imports it, and other words keep the rule that they have everywhere.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from ntsg.arrays import Offsets
from ntsg.backends.interner import find_leads, joined
from ntsg.errors import needing_extra
from ntsg.text.characters import continuation_bytes

# The letters of those scripts, without their digits and punctuation, as ranges of code points.
_CJK_RANGES = [
    *((0x3005, 0x3007), (0x3021, 0x3029), (0x303B, 0x303B)),  # such as 々 and 〇
    *((0x3041, 0x309F), (0x30A1, 0x30FA), (0x30FC, 0x30FF), (0x31F0, 0x31FF)),  # kana
    (0xFF66, 0xFF9F),  # kana of half width
    *((0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF)),  # ideographs
]
_SOUTHEAST_ASIAN_RANGES = [
    *((0x0E01, 0x0E3A), (0x0E40, 0x0E4E)),  # Thai
    *((0x0E81, 0x0ECE), (0x0EDC, 0x0EDF)),  # Lao
    *((0x1000, 0x103F), (0x1050, 0x108F), (0x109A, 0x109D)),  # Burmese
    *((0x1780, 0x17D3), (0x17D7, 0x17D7), (0x17DC, 0x17DD)),  # Khmer
]
CJK_LETTERS, SOUTHEAST_ASIAN_LETTERS = (
    "".join(f"{chr(first)}-{chr(last)}" for first, last in ranges)
    for ranges in (_CJK_RANGES, _SOUTHEAST_ASIAN_RANGES)
)
UNSPACED_LETTERS = CJK_LETTERS + SOUTHEAST_ASIAN_LETTERS
# Accents, joiners and variation selectors, which belong to the letter before them.
_EXTENDERS = "\xad\u0300-\u036f\u200c\u200d\u2060\ufe00-\ufe0f\U000e0100-\U000e01ef"
_STRETCH = f"([{UNSPACED_LETTERS}][{UNSPACED_LETTERS}{_EXTENDERS}]*)"

# Both end a word and are no punctuation, so the second can replace any of the first in a text.
_SEPARATOR, _OTHER_CONTROL = "\0", "\1"
_MAX_GAP_WITHIN_REGION = 256  # bytes; it is quicker to skip a longer one than to search it


def has_icu() -> bool:
    return find_spec("icu4py") is not None


def word_breaker() -> Any:
    with needing_extra("segmentation", "text in Chinese, Japanese, Thai, Lao, Khmer or Burmese"):
        import icu4py.breakers
    return icu4py.breakers.WordBreaker


def with_separators(lines: bytes) -> bytes | None:
    """The UTF-8 with a separator around each word in those scripts, or None if it has none."""
    if not (regions := list(_regions(lines))):
        return None
    # In each of these lists, the items at odd places are the stretches.
    pieces = [re.split(_STRETCH, lines[a:b].decode(errors="surrogatepass")) for a, b in regions]
    stretches = [stretch for region in pieces for stretch in region[1::2]]
    if not stretches:
        return None
    # One call serves all of them, since ICU is slow to start. It returns each line feed as a word.
    words = word_breaker()("\n".join(stretches), "")
    separated = iter(_SEPARATOR.join(["", *words, ""]).split("\n"))

    lines = lines.replace(_SEPARATOR.encode(), _OTHER_CONTROL.encode())
    parts: list[bytes | memoryview] = []
    view, copied_to = memoryview(lines), 0
    for (begin, end), region in zip(regions, pieces, strict=True):
        region[::2] = [other.replace(_SEPARATOR, _OTHER_CONTROL) for other in region[::2]]
        region[1::2] = [next(separated) for _ in region[1::2]]
        parts += view[copied_to:begin], "".join(region).encode(errors="surrogatepass")
        copied_to = end
    return joined([*parts, view[copied_to:]])


def spans_without_separators(separated: bytes, starts: Offsets, spans: Offsets) -> Offsets:
    """Spans within the lines that `with_separators` gave, as spans within the lines that it took.

    `starts` has the place of each line's first span.
    """
    data = np.frombuffer(separated, np.uint8)
    continuing = continuation_bytes(data)
    controls = np.flatnonzero(data <= ord("\n"))
    characters, codes = controls - continuing.searchsorted(controls), data[controls]
    separators = characters[codes == ord(_SEPARATOR)]
    line_starts = np.append(0, characters[codes == ord("\n")] + 1)
    # Counted from the start of the whole text, the spans' ends never fall. So the number of
    # separators before them changes only where a separator is passed.
    by_line = 2 * np.diff(starts, append=len(spans))
    ends = line_starts.repeat(by_line)
    ends += spans.reshape(-1)
    passed = np.diff(ends.searchsorted(separators, "right"), prepend=0, append=len(ends))
    ends -= np.arange(len(passed)).repeat(passed)
    ends -= (line_starts - separators.searchsorted(line_starts)).repeat(by_line)
    return ends.reshape(-1, 2)


def _regions(lines: bytes) -> Iterator[tuple[int, int]]:
    """Ranges of bytes outside which there is no stretch. A regular expression over the whole of an
    English text would take longer than all the rest of reading it."""
    found = find_leads(lines, _first_two_bytes())
    if not len(found):
        return
    breaks = np.flatnonzero(np.diff(found) > _MAX_GAP_WITHIN_REGION)
    end = 0
    for first, last in np.c_[found[np.r_[0, breaks + 1]], found[np.r_[breaks, -1]]].tolist():
        if last >= end:  # a region goes on to the next ASCII, to take in any extenders
            ascii_ = re.compile(rb"[\0-\x7f]").search(lines, last)
            begin, end = max(first, end), ascii_.start() if ascii_ else len(lines)
            yield begin, end


@cache
def _first_two_bytes() -> bytes:
    """Whether a character that begins with these two bytes may be one of the letters."""
    table = np.zeros((256, 256), bool)
    for first, last in _CJK_RANGES + _SOUTHEAST_ASIAN_RANGES:
        for point in (*range(first, last, 64), last):
            table[tuple(chr(point).encode()[:2])] = True
    return table.tobytes()
