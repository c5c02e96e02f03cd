"""How far groups of documents differ in a vector that each document has, and how surely.

The score is the squared distance between the means of two groups. Each square is estimated from
pairs of different documents, so that noise adds nothing to it, however few they are.

Both measures of doubt resample whole documents, in closed form. The error is the jackknife's. The
p-value is that of shuffling the documents among the groups, from the moments of that distribution.

Everything works on many subjects at once, be they words or topics.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Offsets, offsets_of, run_starts
from ntsg.backends import Backend, consecutive_bags
from ntsg.backends.checked import ALL_ONES

MIN_DOCUMENTS = 5  # on each side of a contrast
PATHS = 256  # of chance, for how much the best of many turning points gains by it
ODD = 0.5  # set so that random splits of real text stay within their p-values
TINY = 1e-30
ROUNDING = 1e-12  # a variance, so that identical documents do not differ by their rounding


class Table(NamedTuple):
    """A row for each subject in each document, sorted by subject and then by group."""

    rows: Floats
    subjects: np.ndarray
    groups: np.ndarray

    def take(self, kept: np.ndarray) -> "Table":
        return self if kept.all() else Table(*(column[kept] for column in self))


class Cells:
    """The runs of a table's rows that have one subject and one group."""

    def __init__(self, table: Table, backend: Backend) -> None:
        self._backend, firsts = backend, run_starts(table.subjects, table.groups)
        self.sizes, self.groups = np.diff(firsts, append=len(table.rows)), table.groups[firsts]
        self.firsts = run_starts(table.subjects[firsts])  # each subject's first cell
        self.subjects = table.subjects[firsts[self.firsts]]
        self.counts = np.diff(self.firsts, append=len(firsts))  # each subject's cells
        self.totals = self.total(self.sizes)  # and its rows

    def total(self, values: np.ndarray) -> np.ndarray:
        """From the cells to their subjects."""
        return np.add.reduceat(values, self.firsts)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From the subjects to their cells."""
        return values.repeat(self.counts, axis=0)

    def sums(self, rows: Floats) -> Floats:
        return self._pooled(rows, self.sizes)

    def mix(self, sums: Floats, weights: np.ndarray) -> Floats:
        """For each subject, a weighted sum of its cells' vectors."""
        return self._pooled(sums, self.counts, weights.astype(np.float32))

    def surpluses(self, rows: Floats) -> tuple[Floats, Floats]:
        """Each cell's sum about its subject's mean; and that mean."""
        sums = self.sums(rows)
        means = self.mix(sums, self.spread(1 / self.totals))
        return sums - self.spread(means) * self.sizes[:, None].astype(np.float32), means

    def best(self, values: np.ndarray) -> Offsets:
        """Each subject's cell with the greatest value."""
        return np.lexsort((-values, self.spread(self.firsts)))[self.firsts]

    def _pooled(self, rows: Floats, lengths: Offsets, weights: Floats = ALL_ONES) -> Floats:
        each, bags = np.arange(len(rows), dtype=np.int32), consecutive_bags(offsets_of(lengths))
        return self._backend.pool(rows, each, bags, weights)


# From each subject's mean, with all its groups weighing alike, to a factor for each column.
Scaling = Callable[[Floats], Floats]


class Contrasts(NamedTuple):
    """One of each for every subject that enough documents have."""

    subjects: np.ndarray
    groups: np.ndarray  # the first after its turning point, or else the one that stands out
    scores: np.ndarray
    errors: np.ndarray  # standard errors
    p: np.ndarray
    documents: np.ndarray
    support: np.ndarray  # the documents of one of two equal groups, or twice a far smaller one's

    @classmethod
    def joined(cls, parts: list["Contrasts"]) -> "Contrasts":
        nothing = [np.empty(0, np.int64)] * len(cls._fields)
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))


def contrast(table: Table, scaling: Scaling, ordered: bool, backend: Backend) -> Contrasts:
    """Between each subject's groups or, if they are `ordered`, the sides of its turning point."""
    if not len((table := _comparable(table, ordered, backend)).rows):
        return Contrasts.joined([])
    if ordered:
        pivots, tries, luck = _turning_points(table, scaling, backend)
        later = table.groups >= pivots.repeat(Cells(table, backend).totals)
        table = table._replace(groups=later)
    cells = Cells(table, backend)
    rows = scaled(table.rows, cells, scaling)
    sums, means = cells.surpluses(rows)
    rows -= means.repeat(cells.totals, axis=0)
    statistic, by_chance, variance, skewness = _moments(rows, sums, cells)
    p = _tail(statistic / by_chance**0.5, skewness)
    if ordered:
        statistic, p = statistic - luck * by_chance**0.5, np.minimum(p * tries, 1)
    else:
        others = cells.spread(cells.totals) - cells.sizes
        pivots = cells.groups[cells.best(np.vecdot(sums, sums) / (cells.sizes * others))]
    support = cells.totals - cells.total(cells.sizes**2) / cells.totals
    scores, errors = 2 * statistic / support, 2 * variance**0.5 / support
    return Contrasts(cells.subjects, pivots, scores, errors, p, cells.totals, support)


def scaled(rows: Floats, cells: Cells, scaling: Scaling) -> Floats:
    say = 1 / (cells.sizes + MIN_DOCUMENTS)  # of a document; a handful is not a whole group
    means = cells.mix(cells.sums(rows), say / cells.spread(cells.total(say * cells.sizes)))
    return rows * scaling(means).astype(np.float32).repeat(cells.totals, axis=0)


def _comparable(table: Table, ordered: bool, backend: Backend) -> Table:
    """The subjects that have two sides. Where there is no order, a group needs two documents."""
    if not len(table.rows):
        return table
    cells = Cells(table, backend)
    if ordered:
        return table.take((cells.total(_cuts(cells)[1].astype(int)) > 0).repeat(cells.totals))
    sizes = cells.sizes * (cells.sizes > 1)
    largest = np.maximum.reduceat(sizes, cells.firsts)
    enough = np.minimum(largest, cells.total(sizes) - largest) >= MIN_DOCUMENTS
    return table.take((cells.spread(enough) & (sizes > 0)).repeat(cells.sizes))


def _cuts(cells: Cells) -> tuple[Offsets, np.ndarray]:
    """The subject's rows up to the end of each cell, and whether it could turn there."""
    before, totals = cells.sizes.cumsum(), cells.spread(cells.totals)
    before -= cells.spread(offsets_of(cells.totals)[:-1])
    smaller = np.minimum(before, totals - before)
    evenest = cells.spread(np.maximum.reduceat(smaller, cells.firsts))
    # With fewer, one event would be a turning point. Unequal groups may leave no other choice.
    return before, smaller >= np.minimum(totals**0.5, evenest).clip(MIN_DOCUMENTS)


def _turning_points(table: Table, scaling: Scaling, backend: Backend) -> tuple[np.ndarray, ...]:
    """For each subject, the first group after the cut whose sides differ most surely; how many cuts
    were possible; and what the best of those would score by chance, in standard errors."""
    cells = Cells(table, backend)
    surpluses, means = cells.surpluses(table.rows)
    # A subject's surpluses add up to nothing, so one running sum serves them all.
    running = (surpluses * cells.spread(scaling(means).astype(np.float32))).cumsum(axis=0)
    before, is_possible = _cuts(cells)
    after = np.maximum(cells.spread(cells.totals) - before, 1)
    best = cells.best(np.where(is_possible, np.vecdot(running, running) / (before * after), -1))

    odds, tries = np.log(before / after), cells.total(is_possible.astype(int))
    ends = (
        np.maximum.reduceat(np.where(is_possible, sign * odds, -np.inf), cells.firsts)
        for sign in (1, -1)
    )
    breadths = np.round(2 * sum(ends)) / 2
    return (
        cells.groups[best + 1],
        tries,
        np.array(list(map(_luck, tries.tolist(), breadths.tolist()))),
    )


def _moments(rows: Floats, sums: Floats, cells: Cells) -> tuple[np.ndarray, ...]:
    """The statistic, its variance by chance and as it is, and its skewness by chance.

    It is a sum over pairs of centred rows: their dot times `within` if they share a group, and else
    times -1 / n.
    """
    sizes, n, starts = cells.sizes, cells.totals.astype(np.float64), offsets_of(cells.totals)
    squares, lengths = np.vecdot(rows, rows).astype(np.float64), np.vecdot(sums, sums)
    within = (1 - sizes / cells.spread(n)) / (sizes - 1)
    own_squares = np.add.reduceat(squares, offsets_of(sizes)[:-1])
    statistic = cells.total(within * (lengths - own_squares)) + cells.total(lengths) / n

    second, third = np.array(list(map(_traces, np.split(rows, starts[1:-1])))).T
    first, fourths = cells.total(own_squares), np.add.reduceat(squares**2, starts[:-1])
    pairs = np.maximum(second - fourths * n / (n - 2) + first**2 / ((n - 1) * (n - 2)), 0)
    weights = cells.total(within**2 * sizes * (sizes - 1)) + 1 - cells.total(sizes**2) / n**2
    by_chance = 2 * weights * pairs / (n * (n - 3)) + ROUNDING

    means = (sums / sizes[:, None].astype(np.float32)).repeat(sizes, axis=0)
    influence = np.vecdot(rows, means) - (lengths / sizes**2).repeat(sizes)
    influence *= (sizes / (sizes - 1)).repeat(sizes)
    variance = np.maximum(4 * np.add.reduceat(influence**2, starts[:-1]) - by_chance, by_chance)

    # That of a weighted chi-square, and more where a small group can catch a few odd documents.
    oddness = n * fourths / (first**2 + TINY) / np.minimum.reduceat(sizes, cells.firsts) ** 0.5
    skewness = 8**0.5 * third / (second**1.5 + TINY) + ODD * oddness
    return statistic, by_chance, variance, skewness / (cells.counts - 1) ** 0.5


def _traces(rows: Floats) -> tuple[float, float]:
    """Of the square and the cube of the rows' scatter matrix."""
    scatter = rows.T @ rows if len(rows) > rows.shape[1] else rows @ rows.T
    return float(np.vdot(scatter, scatter)), float(np.vdot(scatter @ scatter.T, scatter))


def _tail(z: np.ndarray, skewness: np.ndarray) -> np.ndarray:
    """Pr(Z >= z) under the gamma distribution with mean 0, variance 1 and this skewness."""
    from scipy.special import gammaincc

    shape = 4 / np.maximum(skewness, 0.01) ** 2
    return gammaincc(shape, np.maximum(shape + z * shape**0.5, 0))


@cache
def _luck(cuts: int, breadth: float) -> float:
    """By chance, the score moves from cut to cut as a random walk over the square of the odds that
    a document lies before it. `breadth` is the range of the log odds."""
    first = 1 / (1 + np.exp(breadth / 2))
    shares = np.linspace(first, 1 - first, cuts)
    odds = shares / (1 - shares)
    steps = np.random.default_rng(0).standard_normal((PATHS, cuts))
    walks = (steps * np.sqrt(np.diff(odds**2, prepend=0))).cumsum(axis=1) / odds
    return float(np.ptp(walks, axis=1).mean() / 2)
