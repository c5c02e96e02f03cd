"""How far apart two sides' mean vectors are, with an interval and a p-value.

With m1 and m2 for the sides' weighted means, the score is

    |m1 - m2|^2 / (|m1|^2 + |m2|^2 + softening)

For means of equal length and no softening, that is their cosine distance. Noise makes every squared
length too large, so the variance of the means is estimated from the documents and subtracted.

The document is the unit of evidence throughout, since its passages are not independent.
tests/analysis/change_reference.py has the same statistics as plain loops and real resampling.
"""

from typing import NamedTuple

import numpy as np

from ntsg.analysis.change.constants import MAX_CLUSTERS, MIN_DEGREES_OF_FREEDOM, MIN_DOCUMENTS
from ntsg.analysis.shares import quantile
from ntsg.arrays import Floats, Mask, offsets_of
from ntsg.backends import Backend, consecutive_bags

# Added to a variance, so that equal vectors do not differ significantly by their rounding errors.
ROUNDING_VARIANCE = 1e-12
_FEW_KEYS = 8  # up to which a matrix product sums rows sooner than the kernel does


class Documents(NamedTuple):
    """The documents that have a word, or a topic."""

    vectors: Floats  # a row for each
    weights: np.ndarray
    groups: np.ndarray
    strata: np.ndarray  # numbered from 0

    def take(self, kept: Mask) -> "Documents":
        return self if kept.all() else Documents._make(column[kept] for column in self)


class Distance(NamedTuple):
    score: float
    low: float
    high: float
    p: float
    documents: int


def sums_by(backend: Backend, keys: np.ndarray, rows: Floats, weights: np.ndarray) -> Floats:
    """For each key from 0 to the largest, the weighted sum of its rows."""
    if (count := keys.max() + 1) <= _FEW_KEYS:
        return ((keys == np.arange(count)[:, None]) * weights).astype(np.float32) @ rows
    order = np.argsort(keys, kind="stable").astype(np.int32)
    bags = consecutive_bags(offsets_of(np.bincount(keys)))
    return backend.pool(rows, order, bags, weights[order].astype(np.float32))


def deviations(backend: Backend, keys: np.ndarray, rows: Floats, weights: np.ndarray) -> Floats:
    """Each row less the weighted mean of the rows with its key."""
    if not keys.any():
        return rows - (weights / weights.sum()).astype(np.float32) @ rows
    return rows - sums_by(backend, keys, rows, weights / np.bincount(keys, weights)[keys])[keys]


def measure_distance(
    backend: Backend, documents: Documents, is_second: Mask, softening: float
) -> Distance | None:
    """The distance between two sides, or None if either has too few documents."""
    coefficients, shares = _coefficients(documents, is_second)
    is_compared = coefficients > 0
    vectors, _, _, strata = documents.take(is_compared)
    coefficients, shares, sides = (
        coefficients[is_compared],
        shares[is_compared],
        is_second[is_compared],
    )
    if np.bincount(sides, minlength=2).min() < MIN_DOCUMENTS:
        return None

    # A cell is one side of one stratum. A document that is alone in its cell can only be held
    # against the other side, which errs toward no change.
    cells, ones = 2 * strata + sides, np.ones(len(strata))
    cell_sizes, stratum_sizes = np.bincount(cells)[cells], np.bincount(strata)[strata]
    pooled_residuals = deviations(backend, strata, vectors, ones)
    residuals, is_alone = deviations(backend, cells, vectors, ones), cell_sizes == 1
    residuals[is_alone] = pooled_residuals[is_alone]
    sizes = np.where(is_alone, stratum_sizes, cell_sizes)

    first, second = sums_by(backend, sides, vectors, coefficients).astype(np.float64)
    difference, midpoint = second - first, (first + second) / 2
    noise = coefficients**2 @ _document_variances(residuals, cells, cell_sizes, sizes)
    squared_distance = difference @ difference - noise
    # This is |m1|^2 + |m2|^2, written as two parts that cannot be negative.
    scale = max(squared_distance, 0) / 2 + 2 * max(midpoint @ midpoint - noise / 4, 0) + softening
    score = squared_distance / scale

    # As in the jackknife, a document's part is enlarged by its share of its cell.
    factors = np.where(sides, coefficients, -coefficients) / np.where(is_alone, 1, 1 - shares)
    factors *= np.sqrt(stratum_sizes / (stratum_sizes - 1))
    null_variance, skewness = _wild_bootstrap_moments(backend, pooled_residuals, factors)
    p = _pearson_tail(squared_distance / null_variance**0.5, skewness)

    # By the delta method, a real change adds a variance that is about proportional to its score.
    gradients = 2 * np.array([-difference - score * first, difference - score * second]) / scale
    influences = (residuals @ gradients.T.astype(np.float32))[np.arange(len(sides)), 1 * sides]
    variances = (coefficients * influences) ** 2 * sizes / (sizes - 1) + 1e-30
    slope = variances.sum() * scale / (difference @ difference + ROUNDING_VARIANCE)
    freedom = variances.sum() ** 2 / (variances @ variances)  # Welch and Satterthwaite's
    low, high = _score_interval(score, null_variance / scale**2, slope, freedom)
    return Distance(float(score), low, high, p, len(sides))


def _coefficients(documents: Documents, is_second: Mask) -> tuple[np.ndarray, np.ndarray]:
    """Each document's weight in its side's mean, and its share of its cell.

    Both sides mix the strata in the same proportions, which are Mantel and Haenszel's. So a stratum
    that has only one side counts for nothing.
    """
    _, weights, _, strata = documents
    cells = 2 * strata + is_second
    totals = np.bincount(cells, weights, 2 * strata.max(initial=0) + 2)
    first, second = totals[::2], totals[1::2]
    mixture = first * second / np.maximum(first + second, 1e-30)
    shares = weights / totals[cells]
    return shares * mixture[strata] / max(mixture.sum(), 1e-30), shares


def _document_variances(
    residuals: Floats, cells: np.ndarray, cell_sizes: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """An unbiased estimate of each document's own variance (Hartley, Rao and Kiefer, 1969).

    A book's mean varies less than a line's, so one variance cannot serve for all. A cell of one or
    two documents allows only the usual estimate.
    """
    squares = np.vecdot(residuals, residuals).astype(np.float64)
    usual = squares * sizes / (sizes - 1)
    cell_variances = np.bincount(cells, usual)[cells] / cell_sizes
    own = (sizes * squares - cell_variances) / np.maximum(sizes - 2, 1)
    return np.where(cell_sizes > 2, own, usual)


def _wild_bootstrap_moments(
    backend: Backend, residuals: Floats, factors: np.ndarray
) -> tuple[float, float]:
    """The variance and skewness of the squared distance if there were no change.

    The wild cluster bootstrap flips the sign of each document's residual at random. The statistic
    is then a quadratic form in those signs, whose moments need no simulation.
    """
    if len(factors) > MAX_CLUSTERS:
        clusters = sums_by(backend, np.arange(len(factors)) % MAX_CLUSTERS, residuals, factors)
    else:
        clusters = residuals * factors[:, None].astype(np.float32)
    products = clusters @ clusters.T
    np.fill_diagonal(products, 0)
    variance = 2 * float(np.vdot(products, products)) + ROUNDING_VARIANCE
    products /= variance**0.5
    return variance, 8 * float(np.vdot(products @ products, products))


def _pearson_tail(z: float, skewness: float) -> float:
    """Pr(Z >= z) in Pearson's type III distribution with mean 0, variance 1 and this skewness."""
    from scipy.special import gammaincc

    shape = 4 / max(skewness, 0.01) ** 2
    return float(gammaincc(shape, max(shape + z * shape**0.5, 0)))


def _score_interval(
    score: float, null_variance: float, slope: float, freedom: float
) -> tuple[float, float]:
    """The true scores that the observed one is close enough to, as in Wilson's interval.

    At a true score t, the estimate's variance is null_variance + slope * max(t, 0).
    """
    reach = float(quantile(max(freedom, MIN_DEGREES_OF_FREEDOM)))
    observed, shift = max(score, 0), reach**2 * slope / 2
    radius = (shift**2 + 2 * shift * observed + reach**2 * null_variance) ** 0.5
    low = observed + shift - radius
    return float(low if low > 0 else score - reach * null_variance**0.5), float(
        observed + shift + radius
    )
