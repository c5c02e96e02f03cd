"""The month, year or decade of a date, however it is written.

A general date parser would guess the century of 03/04/21, and the month of 03/04/1921. A wrong
guess is worse than a gap in the counts.
"""

import re

YEARS_IN = {"year": 1, "decade": 10}
PERIODS = ("month", *YEARS_IN)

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
_YEAR_FIRST = re.compile(r"(?<!\d)[12]\d{3}(?:[-/._ ](\d\d?)(?!\d)|(\d\d)[0-3]\d(?:\d{6})?(?!\d))")
_YEAR_LAST = re.compile(r"(?<![\d/.-])(?:(\d\d?)[-/._] ?)?(\d\d?)[-/._] ?[12]\d{3}(?!\d)")
# In English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = """
    jan january januar janvier janv enero gennaio janeiro januari jänner
    feb february februar février févr febrero febbraio fevereiro februari
    mar march märz mär mars marzo março maart
    apr april avril avr abril aprile
    may mai mayo maggio maio mei
    jun june juni juin junio giugno junho
    jul july juli juillet juil julio luglio julho
    aug august août agosto augustus
    sep sept september septembre septiembre settembre setembro
    oct october oktober okt octobre octubre ottobre outubro
    nov november novembre noviembre novembro
    dec december dezember dez décembre déc diciembre dicembre dezembro
"""
_MONTH_OF = {name: n for n, line in enumerate(_MONTHS.splitlines()) for name in line.split()}
_PERIOD = re.compile(r"([12]\d{3})(?:(s)|-(0[1-9]|1[0-2]))?")


def period_of(date: str, period: str) -> str | None:
    """A date's month ("1921-03"), year or decade ("1920s"); None unless it lies in exactly one."""
    if period == "month":
        year, months = period_of(date, "year"), _months(_TIME.sub(" ", date))
        return f"{year}-{months.pop():02}" if year and len(months) == 1 else None
    length = YEARS_IN[period]
    starts = {year // length * length for year in _years(date)}
    if len(starts) != 1:
        return None
    return str(starts.pop()) + ("s" if length > 1 else "")


def time_of(label: str) -> float | None:
    """The middle of a period that `period_of` named, in years; None for any other label."""
    if not (found := _PERIOD.fullmatch(label)):
        return None
    return int(found[1]) + (5 if found[2] else (int(found[3]) - 0.5) / 12 if found[3] else 0)


def _months(date: str) -> set[int]:
    """Each month that the text may name."""
    if found := _YEAR_FIRST.search(date):
        return {int(found[1] or found[2])} & set(range(1, 13))
    if named := {_MONTH_OF[w] for w in re.findall(r"[^\W\d_]+", date.lower()) if w in _MONTH_OF}:
        return named
    numbers = (number for pair in _YEAR_LAST.findall(date) for number in pair if number)
    return set(map(int, numbers)) & set(range(1, 13))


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
