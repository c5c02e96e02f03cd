"""Where to divide the groups into two sides: a turning point, or the group that stands out."""

from typing import NamedTuple

import numpy as np

from ntsg.analysis.change.constants import MIN_DOCUMENTS, TURNING_POINT_PENALTY
from ntsg.analysis.change.design import Design
from ntsg.analysis.change.distance import (
    ROUNDING_VARIANCE,
    Distance,
    Documents,
    deviations,
    measure_distances,
)
from ntsg.analysis.constants import CONFIDENCE
from ntsg.arrays import run_argmax, run_starts
from ntsg.backends import Backend
from ntsg.lazy import cached_property

# A change point's likelihood ratio is not chi-squared. This is its critical value, 7.35 for 95%
# (Siegmund, 1988; Hansen, 2000).
CRITICAL_RATIO = -2 * np.log(1 - CONFIDENCE**0.5)


class Finding(NamedTuple):
    """A measured difference between the two sides of a split."""

    distance: Distance  # whose p-value allows for all the splits that were tried
    pivot: int
    # The earliest and the latest group with which the second side may begin. It is None if the
    # change is gradual, or if no split stands out.
    bounds: tuple[int, int] | None


def find_changes(
    backend: Backend, design: Design, documents: Documents, softening: float
) -> dict[int, Finding]:
    """For each word that can be compared, the distance at the split that explains most by least
    squares, if that split is significant. Otherwise it is at the most even split, because the best
    of many would be too large by chance.
    """
    documents = documents.take(np.bincount(documents.words)[documents.words] >= 2 * MIN_DOCUMENTS)
    if not len(documents.words):
        return {}
    numbers, words = np.unique(documents.words, return_inverse=True)
    documents = documents._replace(words=words)
    splits = _Splits(backend, design, documents)

    def measure_at(pivots: np.ndarray, is_wanted: np.ndarray) -> dict[int, Distance]:
        own = documents.take(is_wanted[words])
        is_second = design.is_second(own.groups, pivots[own.words])
        # Bonferroni's rule allows for the splits that were tried.
        return {
            word: found._replace(p=min(found.p * int(splits.tried[word]), 1.0))
            for word, found in measure_distances(backend, own, is_second, softening).items()
        }

    best, evenest = splits.pivots[splits.best], splits.pivots[splits.evenest]
    distances, findings = measure_at(best, splits.tried > 0), {}
    is_unsettled = splits.tried > 0
    for word, found in distances.items():
        if splits.has_two_groups[word] or found.p <= 1 - CONFIDENCE:
            findings[word] = Finding(found, int(best[word]), splits.bounds(word))
            is_unsettled[word] = False
    for word, found in measure_at(evenest, is_unsettled & (evenest != best)).items():
        # A change near either end of the period hardly shows at the even split. The upper bound
        # must not rule out one that the best split makes plausible.
        distances[word] = found._replace(high=max(found.high, distances.get(word, found).high))
    for word in distances.keys() - findings.keys():
        findings[word] = Finding(distances[word], int(evenest[word]), None)
    return {int(numbers[word]): found for word, found in findings.items()}


def likelihood_bounds(ratios: np.ndarray, groups: np.ndarray) -> tuple[int, int]:
    """The interval of a turning point, from the chi-square of the split before each of `groups`.

    The turn may also lie in any group that they skip.
    """
    plausible = np.flatnonzero(ratios >= ratios.max() - CRITICAL_RATIO)
    return int(groups[plausible[0] - 1]) + 1, int(groups[plausible[-1]])


class _Splits:
    """The sum of squares that each split explains within the strata, less what noise explains.

    A word has one split for each group in which it occurs, with that group as the pivot. The splits
    of all the words stand end to end, and `best` and `evenest` name one of them for each word.
    """

    def __init__(self, backend: Backend, design: Design, documents: Documents) -> None:
        self._backend, self._design, self._documents = backend, design, documents
        vectors, weights, groups, strata, words = documents
        keys, self._splits = np.unique(words * len(design.labels) + groups, return_inverse=True)
        self._owners, self.pivots = np.divmod(keys, len(design.labels))
        self._starts = np.append(run_starts(self._owners), len(keys))
        self._residuals = deviations(backend, strata, vectors, weights)
        self._squares = weights**2 * backend.residual_squares(self._residuals)
        sums = backend.residual_sums(self._residuals, self._splits, weights)
        self._side_sums = self._second_sides(sums, self._owners)

        first_count, second_count, balance, noise = self._sum_over_strata().T
        is_possible = np.minimum(first_count, second_count) >= MIN_DOCUMENTS
        # The two splits of two groups have the same sides.
        self.has_two_groups = np.diff(self._starts) == 2
        is_possible[self._starts[:-1][self.has_two_groups]] = False
        self.tried = np.bincount(self._owners, is_possible)
        self._signal = np.vecdot(self._side_sums, self._side_sums) - noise
        self._explained = np.full(len(keys), -np.inf)
        np.divide(self._signal, balance, out=self._explained, where=is_possible)
        self.best = run_argmax(self._explained, self._owners)
        # Single precision hides the rounding errors that would otherwise decide a tie.
        evenness = np.where(is_possible, balance, 0).astype(np.float32)
        self.evenest = run_argmax(evenness, self._owners)

    def bounds(self, word: int) -> tuple[int, int] | None:
        """The interval of the best split; or None if a straight line fits about as well."""
        own, best = slice(*self._starts[word : word + 2]), self.best[word]
        pivot = int(self.pivots[best])
        if self.has_two_groups[word]:
            return int(self.pivots[own.start]) + 1, pivot
        if not self._design.ordered:
            return pivot, pivot
        variance = self._variances_along_change[word]
        gain = self._explained[best] - self._explained_by_trend[word]
        if self._signal[best] <= 0 or gain <= TURNING_POINT_PENALTY * variance:
            return None
        return likelihood_bounds(self._explained[own] / variance, self.pivots[own])

    def _second_sides(self, rows: np.ndarray, runs: np.ndarray) -> np.ndarray:
        """Like `Design.second_sides`, but in place, and apart for each run of equal `runs`."""
        if self._design.is_sequence:
            bounds = np.append(run_starts(runs), len(runs))
            ends, lengths = bounds[1:], np.diff(bounds)
            for step in range(1, lengths.max()):
                later = ends[lengths > step] - step
                rows[later - 1] += rows[later]
        return rows

    def _sum_over_strata(self) -> np.ndarray:
        """A row for each split, from the strata that have both its sides: the documents on the
        first side and on the second, how even their weights are, and what noise explains."""
        _, weights, _, strata, _ = self._documents
        # A cell is one group of one stratum.
        keys, cells = np.unique(strata * len(self.pivots) + self._splits, return_inverse=True)
        cell_strata, cell_splits = np.divmod(keys, len(self.pivots))
        columns = np.ones(len(cells)), weights, self._squares
        by_cell = np.column_stack([np.bincount(cells, column) for column in columns])
        totals = np.column_stack([np.bincount(strata, column) for column in columns])[cell_strata]
        second = self._second_sides(by_cell, cell_strata)
        first_count, first_weight, first_squares = (totals - second).T
        second_count, second_weight, second_squares = second.T
        share = second_weight / (first_weight + second_weight)
        noise = first_squares * share**2 + second_squares * (1 - share) ** 2
        terms = np.column_stack([first_count, second_count, first_weight * share, noise])
        terms[first_count == 0] = 0
        if self._design.is_sequence:
            # A stratum's terms hold for the groups that it skips too. So each cell contributes its
            # difference from the stratum's next cell, and those are added up along the groups.
            terms[:-1] -= terms[1:] * (cell_strata[:-1] == cell_strata[1:])[:, None]
        by_split = np.column_stack([np.bincount(cell_splits, column) for column in terms.T])
        return self._second_sides(by_split, self._owners)

    @cached_property
    def _explained_by_trend(self) -> np.ndarray:
        _, weights, groups, strata, words = self._documents
        times = self._design.times[groups]
        times -= np.bincount(strata, weights * times)[strata] / np.bincount(strata, weights)[strata]
        slopes = self._backend.residual_sums(self._residuals, words, weights * times)
        signal = np.vecdot(slopes, slopes) - np.bincount(words, times**2 * self._squares)
        return signal / np.maximum(np.bincount(words, weights * times**2), 1e-30)

    @cached_property
    def _variances_along_change(self) -> np.ndarray:
        """Each word's variance for a unit of weight, in the direction of its change, on the side
        that varies more. It turns sums of squares into chi-squares."""
        _, weights, _, _, words = self._documents
        sides = 2 * words + (self._splits >= self.best[words])
        places = self._backend.residual_dots(self._residuals, self._side_sums, self.best[words])
        shares = weights / np.bincount(sides, weights)[sides]
        places = places - np.bincount(sides, shares * places)[sides]
        variances = np.bincount(sides, shares * weights * places**2, 2 * len(self.best))
        squared_lengths = np.maximum(self._signal[self.best], 1e-30)
        return variances.reshape(-1, 2).max(axis=1) / squared_lengths + ROUNDING_VARIANCE
