"""The kernels behind queries, `infer`, `pool` and `scan`, against NumPy."""

import numpy as np
import pytest

from ntsg.arrays import offsets_of, padded
from ntsg.backends import consecutive_bags
from ntsg.backends.jobs import MAX_SEGMENT, MAX_TOPICS, Searches, WordTables


def mixture_by_em(rows, alpha, iterations):
    topics = rows.shape[1]
    mixture = np.full(topics, 1 / topics)
    for _ in range(iterations):
        joint = rows * mixture
        expected = (joint / joint.sum(axis=1, keepdims=True)).sum(axis=0)
        mixture = (expected + alpha) / (len(rows) + topics * alpha)
    return mixture


@pytest.mark.parametrize("iterations", [0, 1, 8])
@pytest.mark.parametrize("topics", [1, 3, 16, 17, 100, MAX_TOPICS])
def test_infer(backend, topics, iterations):
    random, words, alpha = np.random.default_rng(topics), 30, 0.2
    table = np.zeros((words, padded(topics)), np.float32)
    table[:, :topics] = random.dirichlet(np.full(words, 0.5), topics).T
    topical = (np.arange(words) >= 4).astype(np.uint8)
    longest = MAX_SEGMENT if topics < MAX_TOPICS else 20
    starts = offsets_of([3, 0, 1, 2, 5, 6, 7, 12, 13, longest, 2])[1:]
    tokens = random.integers(-1, words, size=starts[-1], dtype=np.int32)
    tokens[-2:] = -1, 0  # a text with no topical word
    tokens[starts[-3] : starts[-2]] = tokens[starts[-3] : starts[-2]].clip(min=4)
    tags = np.full(len(tokens), 9999, np.uint16)

    mixtures = backend.infer(tokens, starts, table, topical, topics, alpha, iterations, tags)
    untagged = backend.infer(tokens, starts, table, topical, topics, alpha, iterations)
    assert np.array_equal(mixtures, untagged)
    assert (tags[: starts[0]] == 9999).all()
    for mixture, begin, end in zip(mixtures, starts[:-1], starts[1:], strict=True):
        text, text_tags = tokens[begin:end], tags[begin:end]
        rows = table[text[text >= 4], :topics].astype(np.float64)
        np.testing.assert_allclose(mixture, mixture_by_em(rows, alpha, iterations), rtol=2e-4)
        assert (text_tags[text < 4] == topics).all()
        weights = rows * mixture  # of topics within a thousandth, any may be chosen
        chosen = weights[np.arange(len(rows)), text_tags[text >= 4]]
        np.testing.assert_allclose(chosen, weights.max(axis=1), rtol=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.int8])
@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("stride", [16, 32, 48, 64, 80, 112, 400])
def test_pool(backend, stride, weighted, scaled, dtype):
    random, rows = np.random.default_rng(stride), 25
    table = random.uniform(-9, 9, (rows, stride)).astype(dtype)
    ids = random.integers(-2, rows + 2, size=300, dtype=np.int32)
    weights, scales = (random.integers(-2, 3, n).astype(np.float32) / 3 for n in (310, rows))
    bags = np.array(
        [[0, 0, 0], [0, 300, 10], [5, 6, 309], [7, 71, 0], [7, 72, 3], [300, 300, 310], [9, 4, 5]]
    )
    options = ({"weights": weights} if weighted else {}) | ({"scales": scales} if scaled else {})

    rows_meant = table * (scales[:, None] if scaled else 1)
    if scaled and dtype == np.int8:
        options["finer"] = random.integers(-128, 128, table.shape, np.int8)
        rows_meant += options["finer"] / 256 * scales[:, None]

    expected = np.zeros((len(bags), stride))
    for total, (begin, end, first) in zip(expected, bags, strict=True):
        for place, row in enumerate(ids[begin:end], first):
            if 0 <= row < rows:
                total += rows_meant[row] * (weights[place] if weighted else 1)
    np.testing.assert_allclose(backend.pool(table, ids, bags, **options), expected, atol=1e-3)


def test_pool_of_nothing(backend):
    table, ids = np.ones((0, 16), np.float32), np.array([0, -1], np.int32)
    assert backend.pool(table, ids, consecutive_bags(np.array([0]))).shape == (0, 16)
    assert not backend.pool(table, ids, consecutive_bags(np.array([0, 2]))).any()


@pytest.mark.parametrize("rows", [0, 1, 7, 8, 9, 100])
@pytest.mark.parametrize("stride", [16, 112, 4096])
def test_scan(backend, rows, stride):
    random = np.random.default_rng(rows)
    codes = random.integers(-128, 128, (rows, stride), np.int8)
    ranges = np.vstack([[0, rows], np.sort(random.integers(rows + 1, size=(9, 2)))])
    queries = random.standard_normal((len(ranges), stride), np.float32)
    expected = [codes[slice(*r)] @ q.astype(float) for r, q in zip(ranges, queries, strict=True)]
    rounding = 4 * 74 * stride / 32000  # each entry's error is independent, and a code is about 74
    found = backend.scan(codes, ranges, queries)
    np.testing.assert_allclose(found, np.hstack(expected), atol=rounding)


@pytest.mark.parametrize(
    ("shape", "dtype", "length", "bounds"),
    [
        ((3, 16), "u1", 16, (0, 3)),
        ((3, 8), "i1", 8, (0, 3)),
        ((3, 32), "i1", 16, (0, 3)),
        ((3, 16), "i1", 16, (0, 4)),
        ((3, 16), "i1", 16, (-1, 3)),
        ((3, 16), "i1", 16, (2, 1)),
    ],
)
def test_scan_refuses_bad_arguments(backend, shape, dtype, length, bounds):
    with pytest.raises(ValueError, match="bad argument"):
        backend.scan(np.zeros(shape, dtype), np.array([bounds]), np.zeros((1, length), np.float32))


WORDS = WordTables(*np.ones((2, 3, 16), np.int8), np.ones(3, np.float32), np.empty((0, 16), "f4"))
SEARCHES = Searches(
    np.ones((1, 16), np.float32),
    np.array([3]),
    np.zeros((1, 1), np.int32),
    np.ones(1, bool),
    np.zeros(3, bool),
)


@pytest.mark.parametrize(
    "wrong",
    [
        {"low": WORDS.low[:2]},
        {"scales": WORDS.scales[:2]},
        {"unrounded": np.ones((2, 16), np.float32)},
        {"queries": np.ones((1, 32), np.float32)},
        {"limits": np.array([4])},
        {"limits": np.array([-1])},
        {"excluded": SEARCHES.excluded[:0]},
        {"barring": SEARCHES.barring[:0]},
        {"barred": SEARCHES.barred[:2]},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
def test_nearest_refuses_bad_arguments(backend, wrong):
    assert backend.nearest(WORDS, SEARCHES, 3)["word"].tolist() == [[1, 2, -1]]
    given = (
        part._make(map((part._asdict() | wrong).get, part._fields)) for part in (WORDS, SEARCHES)
    )
    with pytest.raises(ValueError, match="bad argument"):
        backend.nearest(*given, 3)
