"""`Interner`, which numbers and counts distinct strings, and the other loops that visit every byte
or token of a corpus. They come from C if it was built. The Python versions here do the same."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Ids, Marks, Offsets
from ntsg.backends.runs import (
    CASE_WITHIN_SENTENCE,
    CODE_POINTS,
    Capital,
    Kind,
    Mark,
    find_marks,
    find_runs,
)

BEYOND_ASCII = bytes(range(0x80, 0x100))


class DictInterner:
    """Ids are given in order of first appearance. Threads may share a table only to read it."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}
        self._keys: list[str] = []
        self._counts: list[int] = []

    def __len__(self) -> int:
        return len(self._keys)

    def split(
        self, text: bytes, classes: bytes, lowercase: bool, locate: bool = False
    ) -> tuple[Ids, Marks, Offsets, Offsets]:
        """Count the runs of a UTF-8 text, given each code point's kind and then each one's mark.

        Returns their ids, their marks, the number of runs before each line and, with `locate`,
        their spans in characters from the start of the line. `lowercase` applies to A-Z only, and
        spares I and SS, whose lower case depends on the language, and runs with an apostrophe.
        """
        string = text.decode("utf-8", "surrogatepass")
        points = np.frombuffer(string.encode("utf-32-le", "surrogatepass"), "<u4")
        kinds, punctuation = np.frombuffer(classes, np.uint8).reshape(2, CODE_POINTS)[:, points]
        line_feeds = np.flatnonzero(points == ord("\n"))
        spans, possessives = find_runs(kinds.tobytes())
        marks = find_marks(kinds, punctuation, spans, possessives, line_feeds)

        lowered = string
        if lowercase:
            parts = re.split(b"(I|SS+)", text)
            parts[::2] = map(bytes.lower, parts[::2])
            lowered = b"".join(parts).decode("utf-8", "surrogatepass")
        apostrophes = np.flatnonzero(kinds == ord(Kind.APOSTROPHE))
        keeps_case = np.diff(apostrophes.searchsorted(spans)).ravel().tolist()
        runs = zip(*spans.T.tolist(), keeps_case, strict=True)
        ids = self.add([(string if keeps else lowered)[begin:end] for begin, end, keeps in runs])
        starts = np.append(0, np.searchsorted(spans[:, 0], line_feeds))
        if not locate:
            return ids, marks, starts, spans[:0]
        line_starts = np.append(0, line_feeds + 1)[np.searchsorted(line_feeds, spans[:, :1])]
        return ids, marks, starts, spans - line_starts

    def token_marks(self, ids: Ids, classes: bytes) -> Marks:
        """The marks of tokens that came ready made, which record only their capitals.

        A capital is told apart if the token before it ends in a character that has a mark.
        """
        keys = [key or " " for key in self._keys]
        has_capital = np.array([classes[ord(key[0])] == ord(Kind.CAPITAL) for key in keys], bool)
        ends_in_mark = np.array([classes[CODE_POINTS + ord(key[-1])] for key in keys], bool)
        codes = np.full(len(ids), Capital.AFTER_NO_MARK, np.uint8)
        codes[1:][ends_in_mark[ids[:-1]]] = Capital.AFTER_PUNCTUATION_TOKEN
        return codes * has_capital[ids]

    def add(self, keys: list[str]) -> Ids:
        """Count each key, and return their ids."""
        for key, count in Counter(keys).items():
            self._intern(key, count)
        return np.fromiter(map(self._ids.__getitem__, keys), np.int32, len(keys))

    def find(self, key: str) -> int:
        """A key's id, or -1."""
        return self._ids.get(key, -1)

    def merge(self, other: "DictInterner") -> Ids:
        """Add the keys and counts of another table, and return their ids in this one."""
        return np.fromiter(map(self._intern, other._keys, other._counts), np.int32, len(other))

    def keys(self, ids: Sequence[int] | np.ndarray) -> list[str]:
        return [self._keys[i] for i in ids]

    def order(self, ids: Offsets) -> Offsets:
        """The indices into `ids` that sort them by their keys, as an argsort gives."""
        return np.array(sorted(range(len(ids)), key=self.keys(ids).__getitem__), np.int64)

    def look_up(self, known: "DictInterner", irregular: bytes) -> tuple[Ids, list[int]]:
        """Each key's id in `known`, and which keys are not there or have an irregular byte."""
        labels = np.array(list(map(known.find, self._keys)), np.int32)
        others = labels < 0
        others[self.holding(irregular)] = True
        return labels, np.flatnonzero(others).tolist()

    def counts(self) -> Offsets:
        return np.array(self._counts, np.int64)

    def sizes(self) -> Offsets:
        """The length of each key, in bytes."""
        return np.array([len(key.encode("utf-8", "surrogatepass")) for key in self._keys], np.int64)

    def holding(self, wanted: bytes) -> Offsets:
        """The ids of the keys whose UTF-8 has any of these bytes."""
        keys = (key.encode("utf-8", "surrogatepass") for key in self._keys)
        return np.flatnonzero([key.translate(None, wanted) != key for key in keys])

    def _intern(self, key: str, count: int) -> int:
        if key not in self._ids:
            if not isinstance(key, str):
                raise TypeError(f"a key must be a str, not {type(key).__name__}")
            self._ids[key] = len(self._keys)
            self._keys.append(key)
            self._counts.append(0)
        self._counts[self._ids[key]] += count
        return self._ids[key]


def plain_count_lines(text: bytes | memoryview) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def plain_valid_size(text: bytes) -> int:
    """The size of the longest prefix that consists of whole characters of UTF-8."""
    try:
        text.decode()
    except UnicodeDecodeError as error:
        return error.start
    return len(text)


def plain_find_leads(text: bytes, wanted: bytes) -> Offsets:
    """The places of the bytes from 0xE0 up that are `wanted`, (256, 256), with the next byte."""
    data = np.frombuffer(text, np.uint8)
    leads = np.flatnonzero(data[:-1] >= 0xE0)
    return leads[np.frombuffer(wanted, bool).reshape(256, 256)[data[leads], data[leads + 1]]]


def plain_gather(labels: Ids, ids: Ids) -> Ids:
    return labels.take(ids)


def plain_count_ids(ids: Ids, counts: Offsets) -> None:
    """Add each id's number of uses to `counts`, whose first entry is for the id -1."""
    counts += np.bincount(ids + 1, minlength=len(counts))


def plain_place_positions(ids: Ids, first: int, next_free: Offsets, positions: np.ndarray) -> None:
    """The second half of a counting sort. Each id's position, counted from `first`, goes to the
    next free slot of that id in `positions`. `next_free` begins with the id -1, and is advanced."""
    order, counts = np.argsort(ids, kind="stable"), np.bincount(ids + 1, minlength=len(next_free))
    slots = (next_free - counts.cumsum() + counts).repeat(counts) + np.arange(len(ids))
    positions[slots] = first + order
    next_free += counts


def plain_without_unknown(ids: Ids, marks: Marks, ends: Offsets) -> tuple[Ids, Marks, Offsets]:
    """The tokens that have an id, and where their documents end among them."""
    kept = ids >= 0
    return ids[kept], marks[kept], ends - np.searchsorted(np.flatnonzero(~kept), ends)


def plain_find_cases(
    marks: Marks, at: Offsets, begins: Offsets, ends: Offsets, reach: int
) -> NDArray[np.int8]:
    """What the case of each token at `at` shows, judged by the others within `reach` in its text.

    It is 0 unless the token lies within a sentence. A capital there gives 1, provided that some of
    the others are in lower case, and no fewer than have a capital within a sentence. Lower case
    gives -1, provided that one of the others, or the text's first token, has a capital.
    """
    found = np.zeros(len(at), np.int8)
    within = np.flatnonzero((begins < at) & (at < ends))
    at, begins, ends = at[within], begins[within, None], ends[within, None]
    near = at[:, None] + np.r_[-reach:0, 1 : reach + 1]
    codes = marks.take(near, mode="clip") & 15
    codes[(near < begins) | (near >= ends)] = Mark.OTHER
    cases, own = CASE_WITHIN_SENTENCE[codes], CASE_WITHIN_SENTENCE[marks[at] & 15]
    lower, upper = (cases < 0).sum(axis=1), ((cases > 0) & (near > begins)).sum(axis=1)
    uses_capitals = (np.c_[codes, marks[begins] & 15] >= Capital.AFTER_NO_MARK).any(axis=1)
    found[within] = own * np.where(own > 0, (lower > 0) & (upper <= lower), uses_capitals)
    return found


def plain_joined(parts: Sequence[bytes | memoryview]) -> bytes:
    """The extension copies a long text without the GIL, which `join` keeps if a part is a view."""
    return b"".join(parts)


def plain_locate(starts: Offsets, at: Offsets) -> Offsets:
    """The last of the rising `starts` that each position has reached, or the first if none."""
    return np.maximum(starts.searchsorted(at, "right") - 1, 0)


try:
    from ntsg.backends._interner import Interner as Interner
    from ntsg.backends._interner import count_ids as count_ids
    from ntsg.backends._interner import count_lines as count_lines
    from ntsg.backends._interner import find_cases as find_cases
    from ntsg.backends._interner import find_leads as find_leads
    from ntsg.backends._interner import gather as gather
    from ntsg.backends._interner import joined as joined
    from ntsg.backends._interner import locate as locate
    from ntsg.backends._interner import place_positions as place_positions
    from ntsg.backends._interner import valid_size as valid_size
    from ntsg.backends._interner import without_unknown as without_unknown
except ImportError:
    Interner = DictInterner  # type: ignore[misc]
    count_lines, valid_size = plain_count_lines, plain_valid_size
    gather, without_unknown, joined = plain_gather, plain_without_unknown, plain_joined
    count_ids, place_positions = plain_count_ids, plain_place_positions
    find_cases, find_leads, locate = plain_find_cases, plain_find_leads, plain_locate
