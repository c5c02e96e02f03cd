"""Whether a word's rate differs between the groups: the words that arrive or fade.

The score is the binary logarithm of the ratio of the two sides' rates (Hardie's Log Ratio). With
strata, each side's uses are held against those that its strata lead one to expect.
"""

from typing import NamedTuple

import numpy as np

from ntsg.analysis.change.constants import MIN_DOCUMENTS, TURNING_POINT_PENALTY
from ntsg.analysis.change.design import Design
from ntsg.analysis.change.distance import Distance
from ntsg.analysis.change.splits import Finding, likelihood_bounds
from ntsg.analysis.constants import CONFIDENCE
from ntsg.arrays import Offsets

_TAILS = np.array([1 - CONFIDENCE, 1 + CONFIDENCE]) / 2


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

    def compare(self, documents: Offsets, counts: Offsets, repetition: float) -> RateFinding | None:
        """`counts` are a word's uses in these documents. Each distinct use stands `repetition`
        times in the corpus, on average."""
        from scipy.special import betainc, betaincinv, xlogy

        if len(documents) < MIN_DOCUMENTS:
            return None
        design, total = self._design, float(counts.sum())
        by_stratum = np.bincount(design.strata[documents], counts, len(self._stratum_tokens))
        by_cell = self._cell_shares * by_stratum[self._cell_strata]
        group_expected = np.bincount(self._cell_groups, by_cell, len(design.labels))
        group_observed = np.bincount(design.selection.groups[documents], counts, len(design.labels))
        observed, expected = self._by_side(group_observed), self._by_side(group_expected)
        is_possible = self._is_possible & (expected.min(axis=0) > 1e-9 * total)
        if not (tried := np.count_nonzero(is_possible)):
            return None
        deviances = 2 * xlogy(observed, observed / np.maximum(expected, 1e-30)).sum(axis=0)
        deviances[~is_possible] = -np.inf
        pivot = int(deviances.argmax())
        observed, expected = observed[:, pivot], expected[:, pivot]

        # Uses come in bursts, so they are worth fewer independent ones, by this design effect.
        effect = repetition * float(counts @ counts) / total
        effect = max(effect, *(expected / self._effective_documents[:, pivot]))
        bounds: tuple[int, int] | None = (pivot, pivot)
        if design.ordered and tried > 1:
            gain = (observed[1] - expected[1]) ** 2 * total / expected.prod()
            gain -= self._trend_chi_square(group_observed, group_expected)
            bounds = likelihood_bounds(deviances / effect, np.arange(len(deviances)))
            bounds = bounds if gain > TURNING_POINT_PENALTY * effect else None

        # Given the total, a side's uses are binomial. The interval is Jeffreys'.
        more = int(observed[1] > expected[1])
        many, few = observed[more] / effect, observed[1 - more] / effect
        p = min(2 * tried * betainc(many, few + 1, expected[more] / total), 1)
        shares = betaincinv(few + 0.5, many + 0.5, _TAILS)
        odds = np.array([(observed[more] + 0.5) / (observed[1 - more] + 0.5), *(1 / shares - 1)])
        score, high, low = np.log2(odds * expected[1 - more] / expected[more]).tolist()
        distance = Distance(score, min(low, score), max(high, score), float(p), len(documents))
        return RateFinding(Finding(distance, pivot, bounds), bool(more))

    def _by_side(self, by_group: np.ndarray) -> np.ndarray:
        """(2, splits): the sum on each side."""
        second = self._design.second_sides(by_group)
        return np.array([by_group.sum() - second, second])

    def _trend_chi_square(self, observed: np.ndarray, expected: np.ndarray) -> float:
        """Cochran and Armitage's, for a rate that rises or falls along a straight line."""
        times = self._design.times - expected @ self._design.times / expected.sum()
        return (observed @ times) ** 2 / (expected @ times**2)
