"""The geometry of the page's charts, in percent of their width and height."""

from itertools import accumulate
from typing import NamedTuple

from ntsg.analysis.dates import YEARS_IN, first_year
from ntsg.analysis.groups import MISSING, UNCLEAR
from ntsg.analysis.surveys import Group

FEW = 10  # occurrences; the shares of fewer are mostly chance, and are drawn pale
MOST_BARS = 25
_MOST_TICKS = 7  # what a phone has room for
_TICK_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500)  # years


class Segment(NamedTuple):
    sense: int | None  # None is "none of these"
    start: float
    length: float


class Bar(NamedTuple):
    group: Group
    volume: float  # its occurrences, beside the largest group's
    start: float = 0  # on the time axis
    width: float = 0

    @property
    def is_pale(self) -> bool:
        return self.group.occurrences < FEW

    @property
    def segments(self) -> list[Segment]:
        lengths = [100 * share for share in [*self.group.shares, self.group.unmatched_share]]
        parts = zip([*range(len(lengths) - 1), None], accumulate(lengths), lengths, strict=True)
        return [Segment(sense, end - length, length) for sense, end, length in parts if length]


class Chart(NamedTuple):
    bars: list[Bar]
    left_out: list[Group]
    ticks: list[tuple[float, str]]  # only a time axis has them


def chart(groups: list[Group], period: str | None) -> Chart:
    dated = [group for group in groups if group.label not in (MISSING, UNCLEAR)]
    if period and dated:
        return _timeline(dated, groups[len(dated) :], YEARS_IN[period])
    ranked = sorted(groups, key=lambda group: -group.occurrences)
    largest = ranked[:MOST_BARS]
    return Chart(_bars([group for group in groups if group in largest]), ranked[MOST_BARS:], [])


def _bars(groups: list[Group]) -> list[Bar]:
    most = max((group.occurrences for group in groups), default=1)
    return [Bar(group, 100 * group.occurrences / most) for group in groups]


def _timeline(groups: list[Group], undated: list[Group], length: int) -> Chart:
    """Columns on a true time axis, so that periods without the word show as gaps."""
    starts = [first_year(group.label) for group in groups]
    years = range(starts[0], starts[-1] + 1, length)
    slot = 100 / len(years)
    bars = [
        bar._replace(start=(years.index(year) + 0.08) * slot, width=0.84 * slot)
        for bar, year in zip(_bars(groups), starts, strict=True)
    ]
    step = next(s for s in _TICK_STEPS if s * _MOST_TICKS >= len(years) * length)
    ticks = [((i + 0.5) * slot, str(year)) for i, year in enumerate(years) if year % step == 0]
    return Chart(bars, undated, ticks)
