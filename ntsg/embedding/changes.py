"""The ranks' changes to some rows: how they travel, and how they are combined into one.

A rank's SGD takes a row some of the way to where its text would have it. Where that is a small
part of the way, each rank has learnt something that the others lack, and the changes should be
summed. Where each rank has gone all the way, their sum would overshoot and their mean is right.

The size of a change shows which is the case. Around an optimum, SGD wanders with a variance of
about half its rate in every direction, whatever the curvature there. So a change whose square is
near the rate has converged, and a much smaller one has not. A few directions, such as the offset
that all rows share, converge long before the others, and so each of those is judged by itself.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Floats
from ntsg.embedding.constants import CONVERGENCE_PER_SQUARE, STIFF_DIRECTIONS

LARGEST_CODE = 7  # with its sign, half a byte
ROWS_FOR_DIRECTIONS = 1024


class Changes(NamedTuple):
    """Rows rounded to four bits an entry. That adds far less noise than SGD's own."""

    pairs: NDArray[np.uint8]  # each byte has an entry of the first half, and one of the second
    steps: Floats  # (rows,): what one unit of a row's codes is worth

    @classmethod
    def of(cls, rows: Floats) -> Self:
        """The rows are overwritten. They must have an even number of columns."""
        steps = np.abs(rows).max(axis=1, initial=1e-12) / np.float32(LARGEST_CODE)
        rows *= 1 / steps[:, None]
        rows += np.float32(LARGEST_CODE + 0.5)
        first, second = rows.astype(np.uint8).reshape(2, -1)
        return cls(first * np.uint8(16) + second, steps)

    def rows(self, out: Floats | None = None) -> Floats:
        codes = np.concatenate([self.pairs // np.uint8(16), self.pairs & np.uint8(15)])
        codes = codes.view(np.int8) - np.int8(LARGEST_CODE)
        return np.multiply(codes.reshape(len(self.steps), -1), self.steps[:, None], out=out)


class Combiner:
    """Combines the changes to one table's rows, and follows the directions in which they vary."""

    def __init__(self, columns: int) -> None:
        self._directions = np.eye(columns, min(STIFF_DIRECTIONS, columns // 2), dtype=np.float32)

    def combine(self, by_rank: Floats, rates: Floats) -> Floats:
        """From (ranks, rows, columns) to (rows, columns). `rates` has each row's learning rate
        while it changed, in the square of the changes' unit."""
        ranks, rows, columns = by_rank.shape
        all_rows = by_rank.reshape(-1, columns)
        directions = self._improved_directions(
            all_rows[:: len(all_rows) // ROWS_FOR_DIRECTIONS + 1]
        )
        along = (directions.T @ all_rows.T).reshape(-1, ranks, rows)
        squares = along * along
        # What is left is spread over the other directions, which are judged as one.
        left = np.vecdot(by_rank, by_rank) - squares.sum(axis=0)
        squares = np.concatenate([squares, left[None] / (columns - len(along))])
        progress = (squares * (CONVERGENCE_PER_SQUARE / rates)).clip(1e-4, 1)
        # Had the ranks trained in turn, each would have covered its share of the way that was left.
        weights = (1 - np.prod(1 - progress, axis=1)) / progress.sum(axis=1)
        total = by_rank.sum(axis=0)
        total *= weights[-1, :, None]
        total += (along.sum(axis=1) * (weights[:-1] - weights[-1])).T @ directions.T
        return total

    def _improved_directions(self, sample: Floats) -> Floats:
        """One step of subspace iteration toward the sample's principal axes."""
        directions = self._directions
        self._directions = directions = np.linalg.qr(sample.T @ (sample @ directions))[0]
        return directions
