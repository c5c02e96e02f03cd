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
    measure_distance,
    sums_by,
)
from ntsg.analysis.constants import CONFIDENCE
from ntsg.backends import Backend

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


def find_change(
    backend: Backend, design: Design, documents: Documents, softening: float
) -> Finding | None:
    """The distance at the split that explains most by least squares, if that split is significant.
    Otherwise it is at the most even split, because the best of many would be too large by chance.
    """
    present, groups = np.unique(documents.groups, return_inverse=True)

    def measure_at(split: int, tried: int) -> Distance | None:
        is_second = design.is_second(documents.groups, present[split])
        found = measure_distance(backend, documents, is_second, softening)
        return found and found._replace(p=min(found.p * tried, 1))  # Bonferroni's rule

    if len(present) <= 2:
        found = measure_at(1, 1) if len(present) == 2 else None
        return found and Finding(found, int(present[1]), (int(present[0]) + 1, int(present[1])))

    splits = _Splits(backend, design, documents._replace(groups=groups))
    if not (tried := int(np.count_nonzero(splits.is_possible))):
        return None
    found, pivot = measure_at(splits.best, tried), int(present[splits.best])
    if found and found.p <= 1 - CONFIDENCE:
        return Finding(
            found, pivot, splits.turning_point(present) if design.ordered else (pivot, pivot)
        )
    if splits.evenest != splits.best:
        found = measure_at(splits.evenest, tried)
    return found and Finding(found, int(present[splits.evenest]), None)


def likelihood_bounds(ratios: np.ndarray, groups: np.ndarray) -> tuple[int, int]:
    """The interval of a turning point, from the chi-square of the split before each of `groups`.

    The turn may also lie in any group that they skip.
    """
    plausible = np.flatnonzero(ratios >= ratios.max() - CRITICAL_RATIO)
    return int(groups[plausible[0] - 1]) + 1, int(groups[plausible[-1]])


class _Splits:
    """The sum of squares that each split explains within the strata, less what noise explains.

    The documents' groups are numbered without gaps here, and each is the pivot of one split.
    """

    def __init__(self, backend: Backend, design: Design, documents: Documents) -> None:
        self._design, self._documents = design, documents
        vectors, weights, groups, strata = documents
        self._residuals = deviations(backend, strata, vectors, weights)
        self._squares = weights**2 * np.vecdot(self._residuals, self._residuals)
        self._sums = sums_by(backend, groups, self._residuals, weights)
        self._side_sums = design.second_sides(self._sums)

        # These have a row for each split and a column for each stratum.
        first_count, second_count = self._by_side(np.ones(len(groups)))
        first_weight, second_weight = self._by_side(weights)
        first_squares, second_squares = self._by_side(self._squares)
        share = second_weight / (first_weight + second_weight)
        has_both = (first_count > 0) & (second_count > 0)

        counts = np.vecdot(first_count, has_both), np.vecdot(second_count, has_both)
        self.is_possible = np.minimum(*counts) >= MIN_DOCUMENTS
        balance = np.where(self.is_possible, np.vecdot(first_weight, share), np.nan)
        noise = np.vecdot(first_squares, share**2) + np.vecdot(second_squares, (1 - share) ** 2)
        self._signal = np.vecdot(self._side_sums, self._side_sums) - noise
        self._explained = np.where(self.is_possible, self._signal / balance, -np.inf)
        self.best = int(self._explained.argmax())
        self.evenest = int(np.where(self.is_possible, balance, 0).argmax())

    def turning_point(self, present: np.ndarray) -> tuple[int, int] | None:
        """The interval of the best split, as numbers among all the groups; or None if a straight
        line fits about as well. `present` has the numbers of the groups that have documents."""
        if self._signal[self.best] <= 0:
            return None
        variance = self._variance_along_change()
        gain = self._explained[self.best] - self._explained_by_trend(self._design.times[present])
        if gain <= TURNING_POINT_PENALTY * variance:
            return None
        return likelihood_bounds(self._explained / variance, present)

    def _by_side(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        _, _, groups, strata = self._documents
        width = strata.max() + 1
        table = np.bincount(groups * width + strata, values, len(self._sums) * width)
        table = table.reshape(-1, width)
        second = self._design.second_sides(table)
        return table.sum(axis=0) - second, second

    def _explained_by_trend(self, group_times: np.ndarray) -> float:
        _, weights, groups, strata = self._documents
        times = group_times[groups]
        times -= (np.bincount(strata, weights * times) / np.bincount(strata, weights))[strata]
        slope = (weights * times).astype(np.float32) @ self._residuals
        return (slope @ slope - times**2 @ self._squares) / (weights @ times**2)

    def _variance_along_change(self) -> float:
        """The variance for a unit of weight, in the direction of the change, on the side that
        varies more. It turns sums of squares into chi-squares."""
        _, weights, groups, _ = self._documents
        sides = 1 * (groups >= self.best)
        places = self._residuals @ self._side_sums[self.best] / self._signal[self.best] ** 0.5
        totals = np.bincount(sides, weights)
        places -= (np.bincount(sides, weights * places) / totals)[sides]
        return (np.bincount(sides, (weights * places) ** 2) / totals).max() + ROUNDING_VARIANCE
