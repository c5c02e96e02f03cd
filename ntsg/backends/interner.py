"""`Interner` numbers and counts distinct strings: in C if it was built, else with a dict."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ntsg.arrays import Ids, Offsets

CODE_POINTS = 0x110000
BEGINS_RUN, CONTINUES_RUN = 1, 2  # the bits of a character's role, as in csrc/interner.h


class DictInterner:
    """Ids are given in order of first appearance. One thread at a time may use a table."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}
        self._keys: list[str] = []
        self._counts: list[int] = []

    def __len__(self) -> int:
        return len(self._keys)

    def split(
        self, text: bytes, roles: bytes, lowercase: bool, locate: bool = False
    ) -> tuple[Ids, Offsets, Offsets]:
        """Count the runs of a UTF-8 text, given each code point's role.

        Returns their ids, the number of runs before each line feed and, with `locate`, their
        spans in characters from the start of the line. `lowercase` applies to A-Z only.
        """
        string = (text.lower() if lowercase else text).decode("utf-8", "surrogatepass")
        points = np.frombuffer(string.encode("utf-32-le", "surrogatepass"), "<u4")
        role = np.frombuffer(roles, np.uint8)[points]
        # A character that can only continue a run is inside one if the character before it is.
        deciding = np.maximum.accumulate(np.where(role == CONTINUES_RUN, 0, np.arange(len(role))))
        inside = role[deciding] & BEGINS_RUN
        spans = np.flatnonzero(np.diff(inside, prepend=0, append=0)).reshape(-1, 2)
        ids = self.add([string[begin:end] for begin, end in zip(*spans.T.tolist(), strict=True)])

        line_feeds = np.flatnonzero(points == ord("\n"))
        line_ends = np.searchsorted(spans[:, 0], line_feeds)
        if not locate:
            return ids, line_ends, spans[:0]
        line_starts = np.append(0, line_feeds + 1)
        return ids, line_ends, spans - line_starts[np.searchsorted(line_feeds, spans[:, :1])]

    def add(self, keys: list[str]) -> Ids:
        """Count each key, and return their ids."""
        for key, count in Counter(keys).items():
            self._intern(key, count)
        return np.fromiter(map(self._ids.__getitem__, keys), np.int32, len(keys))

    def merge(self, other: "DictInterner") -> Ids:
        """Add the keys and counts of another table, and return their ids in this one."""
        return np.fromiter(map(self._intern, other._keys, other._counts), np.int32, len(other))

    def keys(self, ids: Sequence[int] | np.ndarray) -> list[str]:
        return [self._keys[i] for i in ids]

    def counts(self) -> Offsets:
        return np.array(self._counts, np.int64)

    def sizes(self) -> Offsets:
        """The length of each key, in bytes."""
        return np.array([len(key.encode("utf-8", "surrogatepass")) for key in self._keys], np.int64)

    def beyond_ascii(self) -> Offsets:
        """The ids of the keys that hold other characters than ASCII."""
        return np.flatnonzero([not key.isascii() for key in self._keys])

    def _intern(self, key: str, count: int) -> int:
        if key not in self._ids:
            if not isinstance(key, str):
                raise TypeError(f"a key must be a str, not {type(key).__name__}")
            self._ids[key] = len(self._keys)
            self._keys.append(key)
            self._counts.append(0)
        self._counts[self._ids[key]] += count
        return self._ids[key]


try:
    from ntsg.backends._interner import Interner as Interner
except ImportError:
    Interner = DictInterner  # type: ignore[misc]
