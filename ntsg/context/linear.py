"""Ridge regression, principal components and whitening, each from a matrix of second moments."""

import numpy as np

from ntsg.arrays import padded
from ntsg.context.constants import WHITENING_FLOOR


def ridge(xx: np.ndarray, xy: np.ndarray, strength: float) -> np.ndarray:
    """The weights that predict Y from X, given X'X and X'Y.

    The penalty is `strength` times the mean of X'X's diagonal, so it is free of X's scale.
    """
    penalty = strength * xx.diagonal().mean() + 1e-9
    return np.linalg.solve(xx + np.eye(len(xx)) * penalty, xy)


def principal_axes(scatter: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` greatest variances, and their axes as columns.

    Both are padded with zeros to a width that the kernels take.
    """
    variances, axes = np.linalg.eigh(scatter)
    count = min(count, len(axes))
    variances, axes = variances[::-1][:count].clip(min=0), axes[:, ::-1][:, :count]
    padding = 0, padded(count) - count
    return np.pad(variances, padding), np.pad(axes, ((0, 0), padding))


def whitening(covariance: np.ndarray, power: float, count: int | None = None) -> np.ndarray:
    """A matrix that projects onto the first `count` principal axes, or onto all, and rescales them.

    A `power` of 0 keeps the ratios of their variances, and 1 nearly equalizes them. Either way, the
    variances then add up to one.
    """
    variances, axes = principal_axes(covariance, count or len(covariance))
    scales = (variances + WHITENING_FLOOR * variances.mean() + 1e-12) ** (-power / 2)
    return axes * scales / np.sqrt(variances @ scales**2 + 1e-12)
