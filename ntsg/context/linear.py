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


def principal_components(covariance: np.ndarray, count: int) -> np.ndarray:
    """The projection onto the first `count` principal axes, scaled to a total variance of one."""
    variances, axes = principal_axes(covariance, count)
    return axes / np.sqrt(variances.sum() + 1e-12)


def whitening(covariance: np.ndarray, count: int | None = None) -> np.ndarray:
    """The same, onto all axes by default, but with each rescaled to nearly the same variance."""
    variances, axes = principal_axes(covariance, count or len(covariance))
    scales = (variances + WHITENING_FLOOR * variances.mean() + 1e-12) ** -0.5
    return axes * scales / np.sqrt(variances @ scales**2 + 1e-12)
