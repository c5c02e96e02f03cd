"""Estimates by group, with their intervals: as bands over time, or else as a row for each group."""

from collections.abc import Sequence
from textwrap import fill
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ntsg.analysis.dates import time_of
from ntsg.analysis.groups import is_lacking
from ntsg.analysis.shares import Estimate, Group
from ntsg.analysis.tables import legible
from ntsg.queries.senses import Sense
from ntsg.report.style import INK, QUIET, RULE, color, shortened

MAX_ROWS, MAX_PANELS, COLUMNS = 30, 6, 3
WIDTH, NARROW_WIDTH = 9.4, 3.8  # inches; the second is for a phone
TITLE_CHARACTERS_PER_INCH, PANEL_CHARACTERS_PER_INCH = 10.5, 13


class Panel(NamedTuple):
    title: str
    estimates: Sequence[Estimate | None]  # one for each group
    color: str = INK
    is_share: bool = False
    limits: tuple[float | None, float | None] = (0, None)


class Chart(NamedTuple):
    title: str
    labels: list[str]
    panels: list[Panel]
    shown: list[int]  # the groups that are drawn
    times: list[float] | None  # their dates, or None if the chart has no time axis

    @classmethod
    def of(cls, title: str, labels: list[str], sizes: list[int], panels: list[Panel]) -> "Chart":
        """Dates get a true time axis. Of other groups, the largest by `sizes` are drawn."""
        known = [place for place, label in enumerate(labels) if not is_lacking(label)]
        times = [time for place in known if (time := time_of(labels[place])) is not None]
        if len(times) == len(known) > 2 and times == sorted(times):
            return cls(title, labels, panels, known, times)
        largest = sorted(range(len(labels)), key=lambda place: -sizes[place])[:MAX_ROWS]
        return cls(title, labels, panels, sorted(largest), None)

    @property
    def text(self) -> str:
        return "".join([self.title, *self.labels, *(panel.title for panel in self.panels)])

    def draw(self) -> Figure:
        figure = Figure(dpi=150)
        figure.text(0, 0, "", size=11, weight="bold", color=INK, va="top")
        for panel in self.panels:
            axes = figure.add_subplot()
            axes.spines[["top", "right", "left"]].set_visible(False)
            axes.spines["bottom"].set_color(RULE)
            axes.tick_params(length=0, labelsize=8, labelcolor=QUIET)
            missing = (np.nan,) * 3
            values = np.array([panel.estimates[place] or missing for place in self.shown], float).T
            if self.times:
                _bands(axes, np.array(self.times, float), values, panel)
            else:
                _rows(axes, values, panel)
            scale = axes.yaxis if self.times else axes.xaxis
            scale.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
            scale.grid(color=RULE, linewidth=0.6)
            if panel.is_share:
                scale.set_major_formatter(PercentFormatter(1))
        return self.arrange(figure)

    def arrange(self, figure: Figure, narrow: bool = False) -> Figure:
        """Lay out what `draw` has made, which takes far less time than making it again."""
        width = NARROW_WIDTH if narrow else WIDTH
        columns = 1 if narrow else 2 if len(self.panels) == 4 else min(len(self.panels), COLUMNS)
        rows = -(-len(self.panels) // columns)
        names = [shortened(self.labels[place], 16 if narrow else 26) for place in self.shown]

        # These are in inches.
        left = 0.5 if self.times else 0.3 + 0.07 * max(map(len, names))
        panel_height = (1.1 if narrow else 1.5) if self.times else 0.1 + 0.2 * len(names)
        title = _wrapped(self.title, width * TITLE_CHARACTERS_PER_INCH, lines=3)
        heading, gap = 0.2 * (title.count("\n") + 1), 0.75
        height = heading + 0.1 + rows * (panel_height + gap)

        figure.set_size_inches(width, height)
        figure.texts[0].set(text=title, position=(0.005, 1 - 0.05 / height))
        grid = figure.add_gridspec(
            rows,
            columns,
            left=left / width,
            right=1 - 0.2 / width,
            top=1 - (heading + 0.55) / height,
            bottom=0.3 / height,
            hspace=gap / panel_height,
            wspace=0.22 if self.times else 0.14,
        )
        room = ((width - left) / columns - 0.2) * PANEL_CHARACTERS_PER_INCH
        for number, (panel, axes) in enumerate(zip(self.panels, figure.axes, strict=True)):
            axes.set_subplotspec(grid[divmod(number, columns)])
            axes.set_title(
                _wrapped(panel.title, room, lines=2), loc="left", size=9, color=panel.color, y=1
            )
            if not self.times:
                own_names = names if number % columns == 0 else []
                axes.set_yticks(range(len(own_names)), own_names)
        return figure


def rate_panel(title: str, groups: Sequence[Group]) -> Panel:
    return Panel(title, [Estimate(group.rate, *group.rate_interval) for group in groups], QUIET)


def share_panel(title: str, groups: Sequence[Group], sense: int) -> Panel:
    shares = [group.estimates[sense] if group.occurrences else None for group in groups]
    return Panel(title, shares, color(sense), is_share=True, limits=(0, 1))


def word_chart(
    word: str, senses: Sequence[Sense], groups: Sequence[Group], first: Sequence[Panel] = ()
) -> Chart:
    """A chart of a word's rate, and of the estimated shares of the senses that vary most."""
    panels = [*first, rate_panel("Its uses in a million words", groups)]
    sizes = [group.occurrences for group in groups]
    if len(senses) > 1 and any(sizes):
        shares = np.array([group.shares for group in groups])
        spread = sizes @ (shares - np.average(shares, axis=0, weights=sizes)) ** 2
        for place in np.sort(np.argsort(-spread, kind="stable")[: MAX_PANELS - len(panels)]):
            title = f"The estimated share of {senses[place].title}"
            if neighbors := senses[place].neighbors[:3]:
                title += f" ({', '.join(neighbors)})"
            panels.append(share_panel(title, groups, place))
    title = f"How “{word}” is used in each group."
    if in_phrases := sum(group.in_phrases for group in groups):
        title += f" Of its {sum(sizes):,} uses, {in_phrases:,} are within phrases."
    return Chart.of(title, [group.label for group in groups], sizes, panels)


def _wrapped(text: str, characters: float, lines: int) -> str:
    return fill(legible(text), int(characters), max_lines=lines, placeholder="…")


def _bands(axes: Axes, times: np.ndarray, values: np.ndarray, panel: Panel) -> None:
    # A period that has no group breaks the line.
    steps = np.diff(times)
    gaps = np.flatnonzero(steps > 1.5 * np.median(steps)) + 1
    times, (middle, low, high) = (
        np.insert(times, gaps, np.nan),
        np.insert(values, gaps, np.nan, axis=1),
    )
    axes.fill_between(times, low, high, color=panel.color, alpha=0.18, linewidth=0)
    known = np.pad(np.isfinite(middle), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    axes.vlines(times[alone], low[alone], high[alone], color=panel.color, alpha=0.25, linewidth=2)
    marked = alone | (len(times) < 16)
    axes.plot(
        times,
        middle,
        color=panel.color,
        linewidth=1.3,
        marker="o",
        markersize=2.5,
        markevery=list(marked),
    )
    axes.set_ylim(*panel.limits)
    margin = (np.nanmax(times) - np.nanmin(times)) / 50
    axes.set_xlim(np.nanmin(times) - margin, np.nanmax(times) + margin)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    axes.xaxis.set_major_formatter("{x:g}")


def _rows(axes: Axes, values: np.ndarray, panel: Panel) -> None:
    (middle, low, high), places = values, np.arange(values.shape[1])
    axes.hlines(places, low, high, color=panel.color, alpha=0.3, linewidth=5)
    axes.plot(middle, places, "o", color=panel.color, markersize=4, clip_on=False)
    axes.set(xlim=panel.limits, ylim=(len(places) - 0.5, -0.5))
