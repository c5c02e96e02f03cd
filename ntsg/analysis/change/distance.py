"""How far apart two sides' mean vectors are, with an interval and a p-value.

With m1 and m2 for the sides' weighted means, the score is

    |m1 - m2|^2 / (|m1|^2 + |m2|^2 + softening)

For means of equal length and no softening, that is their cosine distance. Noise makes every squared
length too large, so the variance of the means is estimated from the documents and subtracted.

The document is the unit of evidence throughout, since its passages are not independent.

Many words are measured at once, only for speed: every sum runs over the documents of one word.
tests/analysis/change_reference.py has the same statistics as plain loops and real resampling.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ntsg.analysis.change.constants import MAX_CLUSTERS, MIN_DEGREES_OF_FREEDOM, MIN_DOCUMENTS
from ntsg.analysis.shares import quantile
from ntsg.arrays import Floats, Mask, offsets_of, ragged_indices
from ntsg.backends import Backend
from ntsg.backends.jobs import Residuals

# Added to a variance, so that equal vectors do not differ significantly by their rounding errors.
ROUNDING_VARIANCE = 1e-12


class Documents(NamedTuple):
    """The documents that have a word, or a topic, for one word after another."""

    vectors: Floats  # a row for each
    weights: np.ndarray
    groups: np.ndarray
    strata: np.ndarray  # numbered from 0, so that no two words have the same one
    words: np.ndarray  # rising numbers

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
    from_zero = Residuals(rows, np.zeros_like(rows[:1]), np.zeros_like(keys))
    return backend.residual_sums(from_zero, keys, weights)


def deviations(backend: Backend, keys: np.ndarray, rows: Floats, weights: np.ndarray) -> Residuals:
    """Each row less the weighted mean of the rows with its key."""
    means = sums_by(backend, keys, rows, weights / np.bincount(keys, weights)[keys])
    return Residuals(rows, means, keys)


def measure_distances(
    backend: Backend, documents: Documents, is_second: Mask, softening: float
) -> dict[int, Distance]:
    """The distance between two sides, for each word that has enough documents on both."""
    coefficients, shares = _coefficients(documents, is_second)
    is_compared = coefficients > 0
    for side in (is_second, ~is_second):
        counts = np.bincount(documents.words, is_compared & side)
        is_compared &= counts[documents.words] >= MIN_DOCUMENTS
    if not is_compared.any():
        return {}
    vectors, _, _, strata, words = documents.take(is_compared)
    coefficients, shares, sides = (each[is_compared] for each in (coefficients, shares, is_second))
    measured, words = np.unique(words, return_inverse=True)

    # A cell is one side of one stratum. A document that is alone in its cell can only be held
    # against the other side, which errs toward no change.
    cells, word_sides, ones = 2 * strata + sides, 2 * words + sides, np.ones(len(strata))
    cell_sizes, stratum_sizes = np.bincount(cells)[cells], np.bincount(strata)[strata]
    pooled_residuals = deviations(backend, strata, vectors, ones)
    residuals, is_alone = deviations(backend, cells, vectors, ones), cell_sizes == 1
    residuals.means[cells[is_alone]] = pooled_residuals.means[strata[is_alone]]
    sizes = np.where(is_alone, stratum_sizes, cell_sizes)

    means = sums_by(backend, word_sides, vectors, coefficients).astype(np.float64)
    first, second = means[::2], means[1::2]
    difference, midpoint = second - first, (first + second) / 2
    own_variances = _document_variances(
        backend.residual_squares(residuals), cells, cell_sizes, sizes
    )
    noise = np.bincount(words, coefficients**2 * own_variances)
    raw_distance = np.vecdot(difference, difference)
    squared_distance, squared_midpoint = raw_distance - noise, np.vecdot(midpoint, midpoint)
    # This is |m1|^2 + |m2|^2, written as two parts that cannot be negative.
    scale = np.maximum(squared_distance, 0) / 2 + 2 * np.maximum(squared_midpoint - noise / 4, 0)
    scale += softening
    score = squared_distance / scale

    # As in the jackknife, a document's part is enlarged by its share of its cell.
    factors = np.where(sides, 1, -1) * coefficients / np.where(is_alone, 1, 1 - shares)
    factors *= np.sqrt(stratum_sizes / (stratum_sizes - 1))
    null_variance, skewness = _wild_bootstrap_moments(backend, words, pooled_residuals, factors)
    p = _pearson_tail(squared_distance / null_variance**0.5, skewness)

    # By the delta method, a real change adds a variance that is about proportional to its score.
    gradients = np.empty(means.shape, np.float32)
    gradients[::2] = -difference - score[:, None] * first
    gradients[1::2] = difference - score[:, None] * second
    influences = backend.residual_dots(residuals, gradients, word_sides) * (2 / scale)[words]
    variances = (coefficients * influences) ** 2 * sizes / (sizes - 1) + 1e-30
    variance = np.bincount(words, variances)
    slope = variance * scale / (raw_distance + ROUNDING_VARIANCE)
    freedom = variance**2 / np.bincount(words, variances**2)  # Welch and Satterthwaite's
    low, high = _score_interval(score, null_variance / scale**2, slope, freedom)
    columns = (column.tolist() for column in (score, low, high, p, np.bincount(words)))
    return dict(zip(measured.tolist(), map(Distance, *columns), strict=True))


def _coefficients(documents: Documents, is_second: Mask) -> tuple[np.ndarray, np.ndarray]:
    """Each document's weight in its side's mean, and its share of its cell.

    Both sides mix the strata in the same proportions, which are Mantel and Haenszel's. So a stratum
    that has only one side counts for nothing.
    """
    _, weights, _, strata, words = documents
    cells = 2 * strata + is_second
    totals = np.bincount(cells, weights, 2 * strata.max(initial=0) + 2)
    first, second = totals[::2], totals[1::2]
    shares = weights / totals[cells]
    parts = shares * (first * second / np.maximum(first + second, 1e-30))[strata]
    # The parts of either side have the same sum.
    return 2 * parts / np.maximum(np.bincount(words, parts), 1e-30)[words], shares


def _document_variances(
    squares: Floats, cells: np.ndarray, cell_sizes: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """An unbiased estimate of each document's own variance (Hartley, Rao and Kiefer, 1969).

    A book's mean varies less than a line's, so one variance cannot serve for all. A cell of one or
    two documents allows only the usual estimate. `squares` has the residuals' squared lengths.
    """
    usual = squares * sizes / (sizes - 1)
    cell_variances = np.bincount(cells, usual)[cells] / cell_sizes
    own = (sizes * squares - cell_variances) / np.maximum(sizes - 2, 1)
    return np.where(cell_sizes > 2, own, usual)


def _wild_bootstrap_moments(
    backend: Backend, words: np.ndarray, residuals: Residuals, factors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The variance and skewness of each word's squared distance if there were no change.

    The wild cluster bootstrap flips the sign of each document's residual at random. The statistic
    is then a quadratic form in those signs, whose moments need no simulation.
    """
    counts = np.bincount(words)
    starts = offsets_of(np.minimum(counts, MAX_CLUSTERS))
    _, ranks = ragged_indices(counts)
    clusters = backend.residual_sums(residuals, starts[words] + ranks % MAX_CLUSTERS, factors)
    variances, skewnesses = np.empty((2, len(counts)))
    for word, (begin, end) in enumerate(pairwise(starts.tolist())):
        products = clusters[begin:end] @ clusters[begin:end].T
        np.fill_diagonal(products, 0)
        variances[word] = variance = 2 * float(np.vdot(products, products)) + ROUNDING_VARIANCE
        products /= variance**0.5
        skewnesses[word] = 8 * np.vdot(products @ products, products)
    return variances, skewnesses


def _pearson_tail(z: np.ndarray, skewness: np.ndarray) -> np.ndarray:
    """Pr(Z >= z) in Pearson's type III distribution with mean 0, variance 1 and this skewness."""
    from scipy.special import gammaincc

    shape = 4 / np.maximum(skewness, 0.01) ** 2
    return gammaincc(shape, np.maximum(shape + z * shape**0.5, 0))


def _score_interval(
    score: np.ndarray, null_variance: np.ndarray, slope: np.ndarray, freedom: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The true scores that the observed one is close enough to, as in Wilson's interval.

    At a true score t, the estimate's variance is null_variance + slope * max(t, 0).
    """
    reach = quantile(np.maximum(freedom, MIN_DEGREES_OF_FREEDOM))
    observed, shift = np.maximum(score, 0), reach**2 * slope / 2
    radius = (shift**2 + 2 * shift * observed + reach**2 * null_variance) ** 0.5
    low = observed + shift - radius
    return np.where(low > 0, low, score - reach * null_variance**0.5), observed + shift + radius
