"""A hyphen at a line's end may be that of a compound. Only the corpus can tell: "well- known" is
two words where it has "well" and "known", and no "wellknown"."""

import re
from typing import NamedTuple, Self

import numpy as np

from ntsg.arrays import Ids, Marks, Offsets
from ntsg.backends.interner import Interner
from ntsg.backends.runs import Mark

_HALVES = r"([^\r]+)[-\u2010][ \t\f]*\r[ \t\f\r]*+([^\r]+)"


class Broken(NamedTuple):
    """The runs that have one hyphen at a line's end."""

    runs: Offsets
    halves: list[str]  # first, second, first, ...

    @classmethod
    def among(cls, table: Interner) -> Self:
        runs = table.holding(b"\r")
        if not len(runs):
            return cls(runs, [])
        found = [re.fullmatch(_HALVES, run) for run in table.keys(runs)]
        halves = [half for match in found if match for half in match.groups()]
        return cls(runs[np.array(list(map(bool, found)), bool)], halves)

    def divide(self, labels: Ids, half_labels: Ids, are_compounds: np.ndarray) -> Ids | None:
        """Give each compound's run the label of its first half, in place. Returns each run's
        second label or -1, unless there is no compound."""
        if not are_compounds.any():
            return None
        seconds, runs = np.full(len(labels), -1, np.int32), self.runs[are_compounds]
        labels[runs], seconds[runs] = half_labels.reshape(-1, 2)[are_compounds].T
        return seconds

    def spans(self, spans: Offsets, ids: Ids, seconds: Ids) -> Offsets:
        """The spans of a text's runs, with each compound's replaced by those of its halves."""
        at = np.flatnonzero(seconds[ids] >= 0)
        lengths = np.array(list(map(len, self.halves))).reshape(-1, 2)
        first, second = lengths[np.searchsorted(self.runs, ids[at])].T
        begins, ends = spans[at].T
        spans[at, 1] = begins + first
        return np.insert(spans, at + 1, np.c_[ends - second, ends], axis=0)


def with_seconds(
    ids: Ids, marks: Marks, bounds: Offsets, seconds: Ids
) -> tuple[Ids, Marks, Offsets]:
    """Tokens with their second halves put in, and their documents' bounds moved to suit."""
    at = np.flatnonzero(seconds >= 0)
    firsts = at + np.arange(len(at))
    marks = np.insert(marks, at + 1, marks[at] & 0xF0 | Mark.DASH)
    marks[firsts] = marks[firsts] & 0x0F | Mark.DASH << 4
    return np.insert(ids, at + 1, seconds[at]), marks, bounds + np.searchsorted(at, bounds)
