"""Whether a word's rate differs between the groups: the words that arrive or fade.

The score is the binary logarithm of the ratio of the two sides' rates (Hardie's Log Ratio). With
strata, each side's uses are held against those that its strata lead one to expect.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ntsg.analysis.change.constants import MIN_DOCUMENTS, TURNING_POINT_PENALTY
from ntsg.analysis.change.design import Design
from ntsg.analysis.change.distance import Distance
from ntsg.analysis.change.splits import Finding, likelihood_bounds
from ntsg.analysis.change.usage import Occurrences
from ntsg.analysis.constants import CONFIDENCE
from ntsg.arrays import blocks

_TAILS = np.array([1 - CONFIDENCE, 1 + CONFIDENCE]) / 2
_SPLITS_AT_ONCE = 1 << 16


class RateFinding(NamedTuple):
    finding: Finding
    is_rise: bool


class Frequencies:
    """Compares the rates of any word in the documents of a design."""

    def __init__(self, design: Design) -> None:
        self._design, count = design, len(design.labels)
        groups, sizes = design.selection.groups, design.selection.sizes.astype(np.float64)
        # A cell is one group in one stratum.
        cells, cell = np.unique(
            design.strata.astype(np.int64) * count + groups, return_inverse=True
        )
        self._cell_strata, self._cell_groups = np.divmod(cells, count)
        self._stratum_tokens = np.maximum(np.bincount(design.strata, sizes), 1)
        self._cell_shares = np.bincount(cell, sizes) / self._stratum_tokens[self._cell_strata]

        tokens = self._by_side(np.bincount(groups, sizes, count))
        # Kish's effective number: a side that is mostly one book has little more than one document.
        squares = self._by_side(np.bincount(groups, sizes**2, count))
        self._effective_documents = np.maximum(tokens**2 / np.maximum(squares, 1), 1)
        documents = self._by_side(np.bincount(groups, minlength=count))
        self._is_possible = documents.min(axis=0) >= MIN_DOCUMENTS

    def compare(
        self, samples: list[Occurrences], repetitions: np.ndarray
    ) -> dict[int, RateFinding]:
        """The words that can be compared, by their numbers among `samples`. Each distinct use of a
        word stands so many times in the corpus, on average, as `repetitions` says."""
        wanted = np.flatnonzero([len(sample.documents) >= MIN_DOCUMENTS for sample in samples])
        size = max(_SPLITS_AT_ONCE // len(self._design.labels), 1)
        findings = {}
        for block in blocks(len(wanted), size):
            numbers = wanted[block].tolist()
            for row, found in self._findings([samples[n] for n in numbers], repetitions[numbers]):
                findings[numbers[row]] = found
        return findings

    def _findings(
        self, samples: list[Occurrences], repetitions: np.ndarray
    ) -> Iterator[tuple[int, RateFinding]]:
        from scipy.special import betainc, betaincinv, xlogy

        group_observed, group_expected = self._uses_by_group(samples)
        observed, expected = self._by_side(group_observed), self._by_side(group_expected)
        total = group_observed.sum(axis=1)
        is_possible = self._is_possible & (expected.min(axis=0) > 1e-9 * total[:, None])
        deviances = 2 * xlogy(observed, observed / np.maximum(expected, 1e-30)).sum(axis=0)
        deviances[~is_possible] = -np.inf

        # From here on there are only the words that have a split, each at its likeliest.
        rows = np.flatnonzero(is_possible.any(axis=1))
        total, tried, pivots = total[rows], is_possible[rows].sum(axis=1), deviances[rows].argmax(1)
        observed, expected = observed[:, rows, pivots], expected[:, rows, pivots]
        gains = (observed[1] - expected[1]) ** 2 * total / expected.prod(axis=0)
        gains -= self._trend_chi_squares(group_observed[rows], group_expected[rows])

        # Uses come in bursts, so they are worth fewer independent ones, by this design effect.
        squares = np.array([sample.counts @ sample.counts for sample in samples])
        effects = np.maximum(
            (repetitions * squares)[rows] / total,
            (expected / self._effective_documents[:, pivots]).max(axis=0),
        )

        # Given the total, a side's uses are binomial. The interval is Jeffreys'.
        is_rise = observed[1] > expected[1]
        few, many = np.where(is_rise, observed, observed[::-1])
        few_expected, many_expected = np.where(is_rise, expected, expected[::-1])
        tail = betainc(many / effects, few / effects + 1, many_expected / total)
        shares = betaincinv(few / effects + 0.5, many / effects + 0.5, _TAILS[:, None])
        odds = np.array([(many + 0.5) / (few + 0.5), *(1 / shares - 1)])
        score, high, low = np.log2(odds * few_expected / many_expected)
        p = np.minimum(2 * tried * tail, 1)
        figures = np.column_stack([score, np.minimum(low, score), np.maximum(high, score), p])

        groups = np.arange(len(self._design.labels))
        for i, (row, pivot) in enumerate(zip(rows.tolist(), pivots.tolist(), strict=True)):
            bounds: tuple[int, int] | None = None
            if not self._design.ordered or tried[i] == 1:
                bounds = pivot, pivot
            elif gains[i] > TURNING_POINT_PENALTY * effects[i]:
                bounds = likelihood_bounds(deviances[row] / effects[i], groups)
            distance = Distance._make([*figures[i].tolist(), len(samples[row].documents)])
            yield row, RateFinding(Finding(distance, pivot, bounds), bool(is_rise[i]))

    def _uses_by_group(self, samples: list[Occurrences]) -> tuple[np.ndarray, np.ndarray]:
        """(words, groups): the uses that are observed, and those that are expected."""
        design, count = self._design, len(self._design.labels)
        observed, expected = np.empty((2, len(samples), count))
        for row, (documents, counts, _, _) in enumerate(samples):
            by_stratum = np.bincount(design.strata[documents], counts, len(self._stratum_tokens))
            by_cell = self._cell_shares * by_stratum[self._cell_strata]
            expected[row] = np.bincount(self._cell_groups, by_cell, count)
            observed[row] = np.bincount(design.selection.groups[documents], counts, count)
        return observed, expected

    def _by_side(self, by_group: np.ndarray) -> np.ndarray:
        """(2, ..., splits): the sum on each side."""
        second = self._design.second_sides(by_group)
        return np.array([by_group.sum(axis=-1, keepdims=True) - second, second])

    def _trend_chi_squares(self, observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """Cochran and Armitage's, for a rate that rises or falls along a straight line."""
        mean_times = np.vecdot(expected, self._design.times) / expected.sum(axis=1)
        times = self._design.times - mean_times[:, None]
        return np.vecdot(observed, times) ** 2 / np.maximum(np.vecdot(expected, times**2), 1e-30)
