"""A count that is negative or fractional is refused, and never used as a slice."""

import pytest

import ntsg
from ntsg.analysis.review import review
from ntsg.report.changes import report_changes
from ntsg.report.passages import survey

pytestmark = pytest.mark.parametrize("count", [-1, 2.5, True])


def refusal_of(name):
    return pytest.raises(ValueError, match=f"{name} must be a whole number")


@pytest.mark.parametrize("name", ["passages", "shown", "to_check"])
def test_a_review(model, texts, name, count):
    with refusal_of(name):
        review(model, {"bank": {"money": [0]}}, texts[:50], **{name: count})


def test_a_survey_and_collocates(model, texts, count):
    with refusal_of("passages"):
        survey(model, ["bank"], texts[:50], passages=count)
    with refusal_of("topn"):
        ntsg.concordance(model, texts[:50], "bank").collocates(count)


@pytest.mark.parametrize("name", ["top", "passages"])
def test_a_report_of_changes(model, texts, name, count):
    found = ntsg.compare(
        model, {"a": texts[:50], "b": texts[50:100]}, None, ["bank"], progress=False
    )
    with refusal_of(name):
        report_changes(found, None, **{name: count})
    with refusal_of("passages"):
        found.explain("bank", count)
