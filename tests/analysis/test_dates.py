import pytest

from ntsg.analysis.dates import period_of


@pytest.mark.parametrize(
    "date",
    [
        "1921",
        "1921.0",
        "1921-03",
        "1921-03-04",
        "1921-25-03",
        "19210304",
        "03/04/1921",
        "4.3.1921",
        "4. März 1921",
        "1921年3月4日",
        "1921-03-04T10:30:00.1999+10:00",
        "19210304T1030",
        "Fri, 4 Mar 1921 10:30:00 +1000",
        "times/1921/1921-03-04_p2.txt",
    ],
)
def test_a_year_is_found_in_any_notation(date):
    assert (period_of(date, "year"), period_of(date, "decade")) == ("1921", "1920s")


@pytest.mark.parametrize("date", ["03/04/21", "n.d.", "19??", "1614816000", "1919-1921", "1919-21"])
def test_an_unclear_date_is_never_guessed(date):
    assert period_of(date, "year") is None and period_of(date, "decade") is None


@pytest.mark.parametrize("date", ["1914-1918", "1914–18", "1910s"])
def test_a_range_can_have_a_decade_but_no_year(date):
    assert (period_of(date, "year"), period_of(date, "decade")) == (None, "1910s")


@pytest.mark.parametrize(
    ("date", "month"),
    [
        *((date, "1921-03") for date in ["1921-03-04T10:11", "19210304", "1921/3", "3/1921"]),
        *((date, "1921-03") for date in ["14.3.1921", "3/14/1921", "3/3/1921", "4. März 1921"]),
        ("times/1921-03-04.txt", "1921-03"),
        ("May Day/1921-03-04.txt", "1921-03"),
        ("2001 12 March", "2001-03"),
        ("1999-03-04/1999-03-09", "1999-03"),
        *(
            (date, None)
            for date in ["1999-03-04/1999-07-09", "1999-03/1999-07", "1999-03-04/07-09"]
        ),
        ("1999-03-04 to 9 July 1999", None),
        *((date, None) for date in ["4/3/1921", "1921", "1914-18", "May or June 1921", "3/4/21"]),
    ],
)
def test_a_month_is_never_guessed(date, month):
    assert period_of(date, "month") == month
