"""What the pictures, the page and the tables share: colours, and how text and shares are shown."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from ntsg.analysis.change.comparison import Change
from ntsg.analysis.collocates import Collocate
from ntsg.analysis.shares import Estimate, Group
from ntsg.analysis.tables import legible
from ntsg.sources.records import is_missing

# Each is dark enough to be read as text on white, and to carry white text.
PALETTE = (
    "#1f62b5",
    "#c4500a",
    "#147d52",
    "#a3349b",
    "#8a6d00",
    "#0a7c91",
    "#c22749",
    "#5b47c2",
    "#5a7516",
    "#5d6672",
)

INK, QUIET, RULE = "#1c2128", "#5d6672", "#d8dde3"


def color(number: int) -> str:
    return PALETTE[number % len(PALETTE)]


def shortened(text: str, max_length: int) -> str:
    return legible(text if len(text) <= max_length else text[: max_length - 1] + "…")


def slug(word: str) -> str:
    """The word as part of a file's name."""
    return re.sub(r"\W+", "-", word[:40]).strip("-")


def percent(share: float) -> str:
    """A share as a percentage, which is never rounded to 0% or 100%."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def share_range(bounds: tuple[float, float]) -> str:
    return f"{100 * bounds[0]:.0f}–{100 * bounds[1]:.0f}%"


def rounded(rate: float) -> str:
    return f"{rate:,.0f}" if rate >= 10 else f"{rate:.2g}"


def rate_range(bounds: tuple[float, float]) -> str:
    return "–".join(map(rounded, bounds))


def share_with_interval(share: Estimate) -> str:
    return f"{percent(share.value)} ({share_range((share.low, share.high))})"


def rate_with_interval(group: Group) -> str:
    return f"{rounded(group.rate)} ({rate_range(group.rate_interval)})"


def turning_point(change: Change) -> str:
    """The date of a significant change, with its interval if that is wider than one group."""
    if not change.significant:
        return ""
    if change.when is None:
        return "gradual"
    is_exact = change.when_low == change.when_high
    return change.when if is_exact else f"{change.when} ({change.when_low} to {change.when_high})"


def collocate_list(collocates: Iterable[Collocate]) -> str:
    return ", ".join(f"{collocate.phrase} ({collocate.count:,})" for collocate in collocates)


def cited(fields: Mapping[str, Any]) -> str:
    """The first few of these fields, each cut short, since a record may hold anything."""
    known = ((name, value) for name, value in fields.items() if not is_missing(value))
    return ", ".join(f"{name}: {shortened(str(value), 60)}" for name, value in islice(known, 6))
