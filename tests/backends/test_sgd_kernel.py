"""Every back end's SGD against the oracle, on the same random stream."""

from functools import cache
from itertools import count

import numpy as np
import oracle
import pytest
from sgd_cases import CBOW, MODELS, NTSG, PAPER, SKIPGRAM, TREE, TWE, run_kernel

from ntsg.arrays import offsets_of
from ntsg.backends import jobs
from ntsg.backends.jobs import Loss

# Of a change's norm. The kernels step a window's rows in turn and the oracle steps them at once,
# which differs at second order in the rate.
TOLERANCE = 3e-3
CLEARANCE = 5e-4  # nearer to the margin's kink than this, that difference could cross it

FAMILIES = {
    "skipgram": SKIPGRAM,
    "cbow": CBOW.but(subwords=3),
    "tree": TREE,
    "twe": TWE,
    "ntsg": NTSG,
    "paper": PAPER.but(slices=2),
}
SMOOTH = PAPER.but(loss=Loss.LOGISTIC)
WIDEST = {"window": jobs.MAX_WINDOW, "segments": (270,), "kept": 1, "dim": 7, "rate": 1e-5}
MAX_NEGATIVES = {"negative": jobs.MAX_OUTPUTS - 1, "words": 500, "segments": (12,), "rate": 3e-5}

CASES = dict(MODELS)
for name, case in FAMILIES.items():
    CASES |= {f"{name}-dim-{dim}": case.but(dim=dim) for dim in (1, 7, 16, 17, 100)}
    CASES |= {f"{name}-window-{window}": case.but(window=window) for window in (1, 2, 5)}
    CASES[f"{name}-window-20"] = case.but(window=20, rate=case.rate / 4)
    CASES |= {f"{name}-hot-{hot}": case.but(hot=hot) for hot in (1, 5, 1000)}
    CASES |= {f"{name}-words-{n}": case.but(words=n, rate=5e-5) for n in (1, 2)}
    CASES |= {f"{name}-groups-of-{n}": case.but(group_size=n, window=5, l2=0.1) for n in (1, 4)}
    CASES[f"{name}-whole-windows"] = case.but(shrink_windows=False)
for name in ("skipgram", "twe", "ntsg", "paper"):
    case = FAMILIES[name].but(words=40, segments=(16,))
    CASES |= {f"{name}-negative-{n}": case.but(negative=n) for n in range(1, 14)}
    CASES[f"{name}-most-negatives"] = case.but(**MAX_NEGATIVES)
for slices in range(1, jobs.MAX_SLICES + 1):
    CASES[f"paper-slices-{slices}"] = PAPER.but(slices=slices, negative=7)
    CASES[f"ntsg-slices-{slices}"] = NTSG.but(slices=slices)
CASES |= {
    "skipgram-widest": SKIPGRAM.but(**WIDEST, words=200),
    "cbow-widest": CBOW.but(**WIDEST, words=200, subwords=3),
    "twe-widest": TWE.but(**WIDEST, words=200, topics=300),
    "ntsg-widest": SMOOTH.but(**WIDEST, words=200, topics=jobs.MAX_TOPICS + 1, negative=1),
    "largest-block": SMOOTH.but(**MAX_NEGATIVES, slices=jobs.MAX_SLICES, dim=7),
    "longest-segment": NTSG.but(segments=(jobs.MAX_SEGMENT,), kept=1, words=100, topic_share=0.1),
    "most-subwords": SKIPGRAM.but(subwords=jobs.MAX_SUBWORDS),
    "strong-subsampling": NTSG.but(kept=0, segments=(3,) * 20),
}


@cache
def solved(case):
    """A problem that stays clear of the margin's kink, and the oracle's result for it."""
    for seed in count():
        problem = case.problem(seed)
        expected, clearance = oracle.sgd(problem.job, problem.tables, problem.windows(), case.rate)
        if clearance > CLEARANCE:
            return problem, expected


def parts(job, tables):
    """Each kind of parameter by itself, so that a small one cannot hide behind a large one."""
    outputs = oracle.output_parts(job, tables.outputs, tables.inputs.shape[1])
    return tables._asdict() | dict(zip(("V word", "V topic", "biases"), outputs, strict=True))


def assert_same_change(problem, actual, expected):
    # A row is rounded at each step, and a wider window steps it more often.
    precision = 5e-7 * (1 + problem.job.window) ** 0.5
    before, actual, expected = (parts(problem.job, t) for t in (problem.tables, actual, expected))
    for name, first in before.items():
        error, change = actual[name] - expected[name], expected[name] - first
        rounding = precision * np.linalg.norm(first[change != 0])
        assert np.linalg.norm(error) <= TOLERANCE * np.linalg.norm(change) + rounding, name
        assert not actual[name][first == 0].any(), f"the padding of {name}"


@pytest.mark.parametrize("name", CASES)
def test_kernel_takes_the_oracles_steps(backend, name):
    case = CASES[name]
    problem, expected = solved(case)
    assert_same_change(problem, run_kernel(backend, problem, case.rate, case.hot)[0], expected)


@pytest.mark.parametrize("group_size", [1, 3, 1000])
@pytest.mark.parametrize("case", [SKIPGRAM.but(negative=1), TREE.but(words=6)])
def test_large_steps_are_taken_in_groups_and_in_order(backend, case, group_size):
    """These cases have one tile of outputs, and no output twice in a window."""
    problem = case.but(rate=0.1, window=8, group_size=group_size).problem()
    expected = oracle.skipgram_in_order(problem.job, problem.tables, problem.windows(), 0.1)
    assert_same_change(problem, run_kernel(backend, problem, 0.1)[0], expected)


@pytest.mark.parametrize("group_size", [3, 1000])
def test_large_steps_with_subwords_take_a_group_at_once(backend, group_size):
    """No word comes twice, and each has one row, so it is exact to write a mean back late."""
    case = SKIPGRAM.but(negative=1, words=30, subwords=1, rate=0.1, window=8, group_size=group_size)
    problem, rows = case.problem(), np.arange(30, dtype=np.int32)
    job = problem.job._replace(tokens=rows, subword_starts=offsets_of([1] * 30), subwords=rows)
    problem = problem._replace(job=job)
    expected, _ = oracle.sgd(job, problem.tables, problem.windows(), 0.1)
    assert_same_change(problem, run_kernel(backend, problem, 0.1)[0], expected)


@pytest.mark.parametrize("case", [SKIPGRAM, CBOW, TREE])
def test_exact_loss_covers_every_window(backend, case):
    problem = case.but(rate=1e-7, group_size=2).problem()
    problem = problem._replace(job=problem.job._replace(exact_loss=True))
    tables, windows = oracle.in_float64(problem.tables), list(problem.windows())
    _, loss = run_kernel(backend, problem, 1e-7)
    assert loss.terms == sum(len(window.mix) for window in windows)
    expected = sum(oracle.evaluate(problem.job, tables, window).loss for window in windows)
    assert loss.total == pytest.approx(expected, rel=1e-4)


def test_longest_paths(backend):
    problem, random = TREE.but(words=100).problem(), np.random.default_rng(0)
    starts = offsets_of([jobs.MAX_OUTPUTS] * 100)
    paths = random.integers(200, size=starts[-1], dtype=np.int32)
    problem = problem._replace(job=problem.job._replace(path_starts=starts, paths=paths))
    expected, _ = oracle.sgd(problem.job, problem.tables, problem.windows(), 5e-5)
    assert_same_change(problem, run_kernel(backend, problem, 5e-5)[0], expected)


@pytest.mark.parametrize("name", [name for name in MODELS if not name.startswith("twe")])
def test_reported_loss_is_the_first_windows(backend, name):
    problem = MODELS[name].but(l2=0).problem()
    window = next(problem.windows())
    expected = oracle.evaluate(problem.job, oracle.in_float64(problem.tables), window).loss
    _, loss = run_kernel(backend, problem, 1e-3)
    assert loss.terms == len(window.mix)
    assert loss.total == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_same_seed_gives_the_same_bits(backend, name):
    problem = MODELS[name].problem()
    first, second = (run_kernel(backend, problem, 0.05)[0] for _ in range(2))
    assert all(map(np.array_equal, first, second))


@pytest.mark.parametrize("segments", [(), (0,), (1, 1, 0)])
def test_segments_without_a_pair_change_nothing(backend, segments):
    problem = PAPER.but(segments=segments).problem()
    tables, loss = run_kernel(backend, problem, 0.05)
    assert all(map(np.array_equal, tables, problem.tables))
    assert loss.mean is None


@pytest.mark.parametrize("case", [SKIPGRAM, PAPER, SMOOTH.but(slices=3)])
def test_saturated_scores_stay_finite(backend, case):
    problem = case.problem()
    problem.tables.inputs[:] *= 1000
    tables, loss = run_kernel(backend, problem, 1e-6)
    assert np.isfinite(loss.total) and all(np.isfinite(table).all() for table in tables)
