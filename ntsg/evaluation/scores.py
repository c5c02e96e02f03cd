"""A result, and its bootstrap interval."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

RESAMPLES = 1000
RESAMPLES_AT_ONCE = 100  # bounds memory on sets of many items

# Maps each column, as an array of (samples, items), to one value a sample.
Statistic = Callable[..., np.ndarray]


@dataclass(frozen=True)
class Score:
    """The result of one measure on one set.

    Attributes:
        set, measure: What was scored, and how.
        value: The measure times 100, as papers print it. A number of senses is not scaled.
        low, high: The 95% bootstrap interval, or None with `intervals=False`.
        coverage: The share of items whose words the model knows, from 0 to 1.
        items: The number of pairs, questions or test texts or, for a mean over words, of words.
    """

    set: str
    measure: str
    value: float
    low: float | None
    high: float | None
    coverage: float
    items: int

    def __str__(self) -> str:
        interval = "" if self.low is None else f" [{self.low:.1f}, {self.high:.1f}]"
        return (
            f"{self.set}, {self.measure}: {self.value:.1f}{interval}"
            f" ({self.coverage:.1%} of {self.items} covered)"
        )


def estimate(
    name: str,
    measure: str,
    statistic: Statistic,
    *columns: np.ndarray,
    known: np.ndarray,
    intervals: bool,
) -> Score:
    """Apply a statistic to columns that hold one entry an item. `known` marks the covered items."""
    value = 100 * float(statistic(*(column[None] for column in columns))[0])
    low, high = _interval(statistic, columns) if intervals else (None, None)
    return Score(name, measure, value, low, high, float(known.mean()), len(known))


def _interval(statistic: Statistic, columns: tuple[np.ndarray, ...]) -> tuple[float, float]:
    # The seed is fixed, so all models meet the same resamples and a score can be reproduced.
    random = np.random.default_rng(0)
    items = len(columns[0])
    values = []
    for _ in range(RESAMPLES // RESAMPLES_AT_ONCE):
        drawn = random.integers(items, size=(RESAMPLES_AT_ONCE, items))
        values.append(statistic(*(column[drawn] for column in columns)))
    low, high = 100 * np.percentile(np.concatenate(values), [2.5, 97.5])
    return float(low), float(high)
