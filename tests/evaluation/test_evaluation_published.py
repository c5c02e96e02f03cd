"""The readers on the real sets, which NTSG_DATA names."""

import os
from pathlib import Path

import pytest

from ntsg import evaluation

pytestmark = pytest.mark.skipif("NTSG_DATA" not in os.environ, reason="NTSG_DATA is not set")
DATA = Path(os.environ.get("NTSG_DATA", ""))


@pytest.mark.parametrize(
    ("file", "size", "first_rating"),
    [
        ("men.txt", 3000, 50),
        ("SimLex-999.txt", 999, 1.58),
        ("wordsim353.tab", 353, 6.77),
        ("rare-words.txt", 2034, 5.88),
    ],
)
def test_pairs(file, size, first_rating):
    ratings = evaluation.read_pairs(DATA / "similarity" / file).ratings
    assert (len(ratings), ratings[0]) == (size, first_rating)


def test_scws():
    assert evaluation.read_scws(DATA / "scws").ids.tolist() == list(range(1, 2004))


def test_wic():
    wic = evaluation.read_wic(DATA / "wic")
    assert (len(wic.train.same), len(wic.held_out["dev"].same)) == (5428, 638)


def test_semeval():
    targets = evaluation.read_semeval(DATA / "semeval2013-wsi")
    assert (len(targets), sum(len(target.gold) for target in targets.values())) == (50, 4664)


def test_newsgroups():
    news = evaluation.read_classification(DATA / "20news-bydate.tar.gz", encoding="latin-1")
    assert (len(news.classes), len(news.train.texts), len(news.test.texts)) == (20, 11314, 7532)
