"""Corpora past 2^32 tokens and tables past 2^31 elements give the results of small ones.

The arrays are sparse files. SGD is called without its checks, which read every token.
"""

import sys

import numpy as np
import pytest
from sgd_cases import NTSG, copy_of, run_kernel

from ntsg.backends.calls import SgdCall
from ntsg.backends.checked import ALL_ONES
from ntsg.topics.counts import KEEP_ALL

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="files are not sparse by default")

FAR_TOKEN = 2**32 + 5
STRIDE = 4096
FAR_ROW = 2**32 // STRIDE + 5


@pytest.fixture
def far(tmp_path):
    """Put an array after `gap` rows of zeros that take no room."""
    paths = []

    def place(array, gap):
        paths.append(tmp_path / f"{len(paths)}.bin")
        mapped = np.memmap(paths[-1], array.dtype, "w+", shape=(gap + len(array), *array.shape[1:]))
        mapped[gap:] = array
        return mapped

    yield place
    for path in paths:
        path.unlink()


@pytest.fixture
def text():
    random = np.random.default_rng(0)
    tokens, tags = random.integers(6, size=40, dtype="i4"), random.integers(5, size=40, dtype="u2")
    return tokens, tags, np.array([0, 15, 40])


def test_sgd(backend, far):
    problem = NTSG.but(dim=STRIDE, kept=1, negative=0, topic_share=0.5).problem()
    job, tables, ranges, seed = problem
    expected, _ = run_kernel(backend, problem, 0.01)

    job = job._replace(
        tokens=far(job.tokens + FAR_ROW, FAR_TOKEN),
        tags=far(job.tags, FAR_TOKEN),
        keep=far(job.keep, FAR_ROW),
        noise=far(job.noise, FAR_ROW),
    )
    shared = tables._replace(
        inputs=far(tables.inputs, FAR_ROW), outputs=far(tables.outputs, FAR_ROW)
    )
    own = copy_of(tables._replace(inputs=tables.inputs[:0], outputs=tables.outputs[:0]))
    stream, loss = np.array([seed], np.uint64), np.zeros(2)
    size = shared.inputs.itemsize
    backend.run_unchecked(SgdCall(job, shared, own, size, ranges + FAR_TOKEN, 0.01, stream, loss))
    actual = own._replace(inputs=shared.inputs[FAR_ROW:], outputs=shared.outputs[FAR_ROW:])
    assert all(map(np.array_equal, actual, expected))


def test_counting_and_gibbs(backend, far, text):
    tokens, tags, starts = text
    counts = np.zeros((6, STRIDE), np.uint16)
    far_tags, far_counts = far(tags, FAR_TOKEN), far(counts, FAR_ROW)
    far_tokens, far_span = far(tokens + FAR_ROW, FAR_TOKEN), slice(FAR_TOKEN, len(far_tags))
    backend.count_topics(far_tokens, far_tags, far_span, KEEP_ALL, 5, far_counts)
    np.add.at(counts, (tokens, tags), 1)
    # Totals past 2^32 too. Beside them the prior's share, which counts the rows, is as nothing.
    totals = counts.sum(axis=0, dtype=np.int64)[:5] + 2**40
    far_totals, far_text = totals.copy(), (far_tokens, far_tags, starts + FAR_TOKEN)
    backend.gibbs(*far_text, KEEP_ALL, far_counts, counts[:0], far_totals, 1, 2**-7, 0)
    backend.gibbs(*text, KEEP_ALL, counts, counts[:0], totals, 1, 2**-7, 0)
    assert np.array_equal(far_tags[FAR_TOKEN:], tags)
    assert np.array_equal(far_counts[FAR_ROW:], counts)
    assert np.array_equal(far_totals, np.bincount(tags, minlength=5) + 2**40)


def test_infer(backend, far, text):
    tokens, tags, starts = text
    table, topical = np.random.default_rng(0).random((6, STRIDE), np.float32), np.ones(6, np.uint8)
    far_text, far_tags = (
        (far(tokens + FAR_ROW, FAR_TOKEN), starts + FAR_TOKEN),
        far(tags, FAR_TOKEN),
    )
    actual = backend.infer(
        *far_text, far(table, FAR_ROW), far(topical, FAR_ROW), 5, 0.1, 3, far_tags
    )
    assert np.array_equal(actual, backend.infer(tokens, starts, table, topical, 5, 0.1, 3, tags))
    assert np.array_equal(far_tags[FAR_TOKEN:], tags)


@pytest.mark.parametrize("weighted", [False, True])
def test_pool(backend, far, text, weighted):
    ids, random, bags = text[0], np.random.default_rng(0), np.array([[3, 40, 1]])
    table, weights = random.random((6, STRIDE), np.float32), random.random(40, np.float32)
    weights, far_weights = (weights, far(weights, FAR_TOKEN)) if weighted else (ALL_ONES, ALL_ONES)
    far_table, far_ids = far(table, FAR_ROW), far(ids + FAR_ROW, FAR_TOKEN)
    actual = backend.pool(far_table, far_ids, bags + FAR_TOKEN, far_weights)
    assert np.array_equal(actual, backend.pool(table, ids, bags, weights))
