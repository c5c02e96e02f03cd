"""The sums, dot products and squares of residuals, against NumPy."""

import numpy as np
import pytest

from ntsg.backends.jobs import Residuals

ROWS, KEYS = np.ones((3, 16), np.float32), np.arange(3)


@pytest.mark.parametrize("count", [0, 1, 100])
@pytest.mark.parametrize("stride", [16, 48, 288])
def test_the_kernels_agree_with_residuals_that_are_written_out(backend, count, stride):
    random = np.random.default_rng(count)
    rows, means, directions = (random.random((n, stride), np.float32) for n in (count, 5, 9))
    groups, keys = random.integers(5, size=count), random.integers(9, size=count)
    weights = random.standard_normal(count)
    residuals, written = Residuals(rows, means, groups), rows - means[groups]
    sums = np.zeros((keys.max(initial=-1) + 1, stride))
    np.add.at(sums, keys, weights[:, None] * written)

    np.testing.assert_allclose(backend.residual_sums(residuals, keys, weights), sums, atol=1e-4)
    dots = backend.residual_dots(residuals, directions, keys)
    np.testing.assert_allclose(dots, np.vecdot(written, directions[keys]), atol=1e-4)
    squares = backend.residual_squares(residuals)
    np.testing.assert_allclose(squares, np.vecdot(written, written), rtol=1e-5)


@pytest.mark.parametrize(
    ("residuals", "keys"),
    [
        (Residuals(ROWS, ROWS[:2], KEYS), KEYS),
        (Residuals(ROWS, ROWS, KEYS[:2]), KEYS),
        (Residuals(ROWS, ROWS, KEYS - 1), KEYS),
        (Residuals(ROWS, np.ones((3, 32), np.float32), KEYS), KEYS),
        (Residuals(ROWS.astype(float), ROWS, KEYS), KEYS),
        (Residuals(ROWS, ROWS, KEYS), KEYS - 1),
        (Residuals(ROWS, ROWS, KEYS), KEYS[:2]),
    ],
)
def test_bad_arguments_are_refused(backend, residuals, keys):
    with pytest.raises(ValueError, match="bad argument"):
        backend.residual_sums(residuals, keys, np.ones(3))
    with pytest.raises(ValueError, match="bad argument"):
        backend.residual_dots(residuals, ROWS, keys)


def test_a_missing_direction_or_weight_is_refused(backend):
    with pytest.raises(ValueError, match="keys out of range"):
        backend.residual_dots(Residuals(ROWS, ROWS, KEYS), ROWS[:2], KEYS)
    with pytest.raises(ValueError, match="weights must be"):
        backend.residual_sums(Residuals(ROWS, ROWS, KEYS), KEYS, np.ones(2))
