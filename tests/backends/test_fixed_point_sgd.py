"""The C kernels' SGD on tables in fixed point, against the same oracle as on floats."""

import numpy as np
import oracle
import pytest
from sgd_cases import CBOW, MODELS, NTSG, PAPER, SKIPGRAM, TREE, TWE, run_kernel

from ntsg.backends import available_backends, get_backend, jobs
from ntsg.backends.jobs import Loss

LAST_BIT = 1 / jobs.FIXED_ONE
# Steps must be much longer than the last bit to be seen, so the rate is higher than for floats. The
# order of a window's steps, which the oracle takes at once, then explains this share of a change.
RATE, TOLERANCE = 4e-3, 0.04
SMOOTH = PAPER.but(loss=Loss.LOGISTIC)  # rounding would put triplets on either side of a margin

CASES = {
    name: case.but(loss=Loss.LOGISTIC) if case.loss == Loss.MARGIN else case
    for name, case in MODELS.items()
    if not case.cbow and not case.subwords
}
for name, case in {"skipgram": SKIPGRAM, "tree": TREE, "twe": TWE, "paper": SMOOTH}.items():
    CASES |= {f"{name}-dim-{dim}": case.but(dim=dim) for dim in (1, 32, 33, 100)}
    CASES |= {f"{name}-window-{n}": case.but(window=n, words=60) for n in (1, 5, 9)}
    CASES |= {f"{name}-groups-of-{n}": case.but(group_size=n, window=5) for n in (1, 3)}
    CASES |= {f"{name}-hot-5": case.but(hot=5), f"{name}-words-2": case.but(words=2, segments=(5,))}
CASES |= {f"negative-{n}": NTSG.but(negative=n, words=60, segments=(16,)) for n in range(1, 14)}
CASES |= {f"slices-{n}": SMOOTH.but(slices=n) for n in range(1, jobs.MAX_SLICES + 1)}


@pytest.fixture(params=[name for name in available_backends() if name != "numba"])
def kernels(request):
    return get_backend(request.param)


def changes(problem, tables):
    """Of each kind of parameter by itself, so that a small one cannot hide behind a large one."""
    before, after = oracle.in_float64(problem.tables), oracle.in_float64(tables)
    inputs, outputs, *others = (new - old for old, new in zip(before, after, strict=True))
    return [inputs, *oracle.output_parts(problem.job, outputs, inputs.shape[1]), *others]


@pytest.mark.parametrize("name", CASES)
def test_kernel_takes_the_oracles_steps(kernels, name):
    case = CASES[name].but(fixed=True, rate=RATE)
    problem = case.problem()
    expected, _ = oracle.sgd(problem.job, problem.tables, problem.windows(), RATE)
    actual, _ = run_kernel(kernels, problem, RATE, case.hot)
    for found, wanted in zip(changes(problem, actual), changes(problem, expected), strict=True):
        # An entry is rounded about twenty times for each slice, by half of a bit at most.
        rounding = LAST_BIT / 2 * np.sqrt(20 * case.slices * np.count_nonzero(wanted))
        assert np.linalg.norm(found - wanted) <= TOLERANCE * np.linalg.norm(wanted) + rounding
        assert not found[wanted == 0].any(), "padding, or a row that was not trained"


@pytest.mark.parametrize("case", [SKIPGRAM, SMOOTH.but(l2=1.0)])
def test_steps_below_the_last_bit_are_right_on_average(kernels, case):
    """At this rate every gradient is also below the last bit of a weight."""
    rate, case = 2e-5, case.but(fixed=True, rate=2e-5, segments=(500,) * 4, kept=1)
    problem = case.problem()
    expected, _ = oracle.sgd(problem.job, problem.tables, problem.windows(), rate)
    actual, _ = run_kernel(kernels, problem, rate)
    for found, wanted in zip(changes(problem, actual), changes(problem, expected), strict=True):
        if wanted.any():
            assert np.vdot(found, wanted) / np.vdot(wanted, wanted) == pytest.approx(1, abs=0.1)


def test_reported_loss_is_the_first_windows(kernels):
    problem = PAPER.but(fixed=True, l2=0, slices=2).problem()
    window = next(problem.windows())
    expected = oracle.evaluate(problem.job, oracle.in_float64(problem.tables), window).loss
    assert run_kernel(kernels, problem, 1e-3)[1].total == pytest.approx(expected, rel=1e-4)


def test_entries_stop_at_their_limit(kernels):
    """With no negatives, every step pushes the first two entries outward."""
    problem, largest = SKIPGRAM.but(fixed=True, negative=0, segments=(9,)).problem(), 2**15 - 1
    problem.tables.inputs[:, :2] = largest - 2, -largest + 2
    problem.tables.outputs[:, :2] = 100, -100
    trained, _ = run_kernel(kernels, problem, 0.01)
    assert trained.inputs[:, 0].min() >= largest - 2 and trained.inputs[:, 1].max() <= 2 - largest
    assert trained.inputs[:, 0].max() == largest


@pytest.mark.parametrize("case", [CBOW, SKIPGRAM.but(subwords=3)])
def test_means_of_rows_need_floats(kernels, case):
    with pytest.raises(ValueError, match="float32"):
        run_kernel(kernels, case.but(fixed=True).problem(), RATE)
