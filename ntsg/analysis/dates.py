"""The month, year or decade of a date, however it is written.

A general date parser would guess the century of 03/04/21, and the month of 03/04/1921. A wrong
guess is worse than a gap in the counts.
"""

import re
from calendar import monthrange
from itertools import chain

YEARS_IN = {"year": 1, "decade": 10}
PERIODS = ("month", *YEARS_IN)

Day = tuple[int, int, int]  # year, month and day; every month ends on its 31st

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
_FULL_DATE = re.compile(
    r"""(?<!\d) [12]\d{3} (?P<sign>[-/._]|(?=\d{4})) (?P<month>\d\d?) (?P=sign) (?P<day>\d\d?)
    (?:\d{6})? (?:/(?P<until>\d\d)-\d\d)? (?!\d)""",
    re.VERBOSE,
)
_WORD = re.compile(r"[^\W\d_]+")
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
_WORDS_IN_DATES = ("s", "t", "z", "st", "nd", "rd", "th", "er", "de", "of", "年", "月", "日")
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


def span_of(date: str) -> tuple[Day, Day] | None:
    """The first and the last day that a date may mean; None if it has no year."""
    if not (years := _years(date)):
        return None
    first, last, date = min(years), max(years), _TIME.sub(" ", date)
    if first < last or not (months := _months(date)):
        return (first, 1, 1), (last, 12, 31)
    day = _day(date, min(months)) if len(months) == 1 else None
    is_last = day is not None and day >= monthrange(last, max(months))[1]
    return (first, min(months), day or 1), (last, max(months), 31 if is_last else day or 31)


def is_only_a_date(text: str) -> bool:
    """Whether the text is a date, and not something else that has one, such as "East / 1950s"."""
    words = set(_WORD.findall(_TIME.sub(" ", text).lower()))
    return bool(_years(text)) and words <= {*_MONTH_OF, *_WORDS_IN_DATES}


def _months(date: str) -> set[int]:
    """Each month that the text may name."""
    named = {_MONTH_OF[word] for word in _WORD.findall(date.lower()) if word in _MONTH_OF}
    if len(_years(date)) == 1 and (found := _FULL_DATE.search(date)):
        # A name elsewhere in a path is no month, but 1999-03-04/07-09 has a second one.
        numbers = [found["month"], found["until"]]
    elif named:
        numbers = [found["month"] for found in _FULL_DATE.finditer(date)]
    else:
        numbers = list(chain(*(_YEAR_FIRST.findall(date) or _YEAR_LAST.findall(date))))
        return {int(number) for number in numbers if number} & set(range(1, 13))
    numbered = {int(number) for number in numbers if number} & set(range(1, 13))
    return numbered | named if len(_years(date)) > 1 or not numbers else numbered


def _day(date: str, month: int) -> int | None:
    """The day of a date that lies in this one month, if it names exactly one."""
    if len(found := list(_FULL_DATE.finditer(date))) == 1 and not found[0]["until"]:
        return int(found[0]["day"])
    numbers = [int(number) for number in re.findall(r"(?<!\d)\d\d?(?!\d)", date)]
    if month in numbers and not set(_WORD.findall(date.lower())) & set(_MONTH_OF):
        numbers.remove(month)
    return numbers[0] if len(numbers) == 1 else None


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
