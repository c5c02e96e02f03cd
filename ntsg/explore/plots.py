"""A report's chart, laid out for a page on which each of its points is a link.

Matplotlib takes longer to draw a chart than a whole page may take, so the page draws the same
`Chart` as plain SVG. Matplotlib draws the file that a reader saves.
"""

from collections.abc import Sequence
from io import BytesIO
from threading import Lock
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from ntsg.analysis.shares import Group
from ntsg.io.marks import MAKER
from ntsg.queries.senses import Sense
from ntsg.report.charts import Chart, Panel, rate_panel, share_panel
from ntsg.report.figures import drawing

WIDTH, TIME_HEIGHT, ROW_HEIGHT = 300, 130, 18  # of a panel, in the units of its SVG
_MARGIN, _AXIS_WIDTH, _LABEL_WIDTH, _AXIS_HEIGHT = 12, 40, 105, 20
_drawing_lock = Lock()  # matplotlib's settings are global


class PlotPoint(NamedTuple):
    group: int  # its place among the chart's groups
    along: float  # the axis of the groups
    low: float  # these three are on the axis of the values
    middle: float
    high: float


class Plot(NamedTuple):
    """A panel in the coordinates of its SVG."""

    width: float
    height: float
    start: float  # the ends of the axis of the groups
    end: float
    step: float  # the room that one group has on it
    runs: list[list[PlotPoint]]  # a period that has no value ends a run, and so breaks the line
    value_ticks: list[tuple[float, str]]
    time_ticks: list[tuple[float, str]]


def chart_of(title: str, senses: Sequence[Sense], groups: Sequence[Group]) -> Chart:
    """A panel for the rate and then, if there are several senses, one for each."""
    panels = [rate_panel("uses in a million words", groups)]
    for place, sense in enumerate(senses if len(senses) > 1 else []):
        heading = f"{sense.title}: {', '.join(sense.neighbors[:3])}"
        panels.append(share_panel(heading, groups, place))
    labels, sizes = [group.label for group in groups], [group.occurrences for group in groups]
    return Chart.of(title, labels, sizes, panels)


def plot_of(chart: Chart, panel: Panel) -> Plot:
    estimates = [panel.estimates[group] for group in chart.shown]
    highest = max((each.high for each in estimates if each), default=0) or 1
    ticks = MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]).tick_values(0, highest)
    if chart.times:
        height, times = TIME_HEIGHT, np.array(chart.times)
        along_ends = _AXIS_WIDTH, WIDTH - _MARGIN
        value_ends = height - _AXIS_HEIGHT, _MARGIN
    else:
        height, times = ROW_HEIGHT * len(estimates) + _AXIS_HEIGHT, np.arange(len(estimates))
        along_ends = 0, height - _AXIS_HEIGHT
        value_ends = _LABEL_WIDTH, WIDTH - 2 * _MARGIN
    interval = (np.median(np.diff(times)) if len(times) > 1 else 0) or 1
    first, last = times[0] - interval / 2, times[-1] + interval / 2

    def along(time: float) -> float:
        return float(np.interp(time, (first, last), along_ends))

    def across(value: float) -> float:
        return float(np.interp(value, (0, ticks[-1]), value_ends))

    runs: list[list[PlotPoint]] = []
    previous = -np.inf
    for group, time, estimate in zip(chart.shown, times, estimates, strict=True):
        if estimate:
            if time - previous > 1.5 * interval:
                runs.append([])
            value, low, high = map(across, estimate)
            runs[-1].append(PlotPoint(group, along(time), low, value, high))
            previous = time
    years = MaxNLocator(5, steps=[1, 2, 5, 10], integer=True).tick_values(first, last)
    return Plot(
        WIDTH,
        height,
        *along_ends,
        along(first + interval) - along(first),
        runs,
        [(across(t), f"{100 * t:g}%" if panel.is_share else f"{t:,g}") for t in ticks],
        [(along(year), f"{year:g}") for year in years if chart.times and first <= year <= last],
    )


def svg_file(chart: Chart) -> bytes:
    """The chart as a report draws it."""
    with _drawing_lock, drawing(chart.text):
        chart.draw().savefig(file := BytesIO(), format="svg", metadata={"Creator": MAKER})
    return file.getvalue()
