"""The year or decade of a date, however it is written.

Only the year is needed, so the order of day and month never matters. A general date parser would
guess the century of 03/04/21, and a wrong guess is worse than a gap in the counts.
"""

import re

YEARS_IN = {"year": 1, "decade": 10}

# Clock times go first, since a zone (+1000) or a fraction of a second can look like a year.
_TIME = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[+-]\d\d:?\d\d)?|(?<=\d)T\d{4,6}([+-]\d{4})?")
_YEAR = re.compile(
    r"""(?<!\d) (?P<year>[12]\d{3})
    (?: (?:0[1-9]|1[0-2]) [0-3]\d (?:\d{6})?           # 19210304, 19210304153000
      | (?P<plural>'?s\b)                              # 1920s
      | [-–/] (?P<until>1[3-9]|[2-9]\d) (?![-–/.\d])   # 1914-18, where 18 can be no month
    )? (?!\d)""",
    re.VERBOSE,
)


def period_of(date: str, period: str) -> str | None:
    """The year ("1921") or decade ("1920s") of a date, or None unless it lies in exactly one."""
    length = YEARS_IN[period]
    starts = {year // length * length for year in _years(date)}
    if len(starts) != 1:
        return None
    return str(starts.pop()) + ("s" if length > 1 else "")


def first_year(label: str) -> int:
    """Where the period that `period_of` named begins."""
    return int(label.removesuffix("s"))


def _years(date: str) -> list[int]:
    """Each year that the text names, with both ends of a range."""
    years = []
    for match in _YEAR.finditer(_TIME.sub(" ", date)):
        year = int(match["year"])
        years.append(year)
        if match["plural"]:
            years.append(year + 9)
        if match["until"]:
            years.append(year + (int(match["until"]) - year) % 100)
    return years
