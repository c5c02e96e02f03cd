"""How often each group of documents has a word and its senses, with intervals.

Uses within a document are not independent. So each interval is that of as many independent uses as
would vary as much as the documents do.
"""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Offsets
from ntsg.corpus.index import Archive

CONFIDENCE = 0.95
ROUNDS = 30  # of EM
PRIOR_USES = 0.5  # the training text's shares count as so many uses in each group
PRIOR_DOCUMENTS = 3  # and the whole corpus's spread between documents as so many of them

Interval = tuple[float, float]


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Group(NamedTuple):
    """A word in one group of documents. Intervals are of 95%."""

    label: str
    counts: list[int]  # one for each sense
    unmatched: int = 0  # occurrences that are "none of these"
    words: int = 0  # the group's size, in tokens
    documents: int = 0
    rate_interval: Interval = (0.0, 0.0)
    share_intervals: list[Interval] = []  # noqa: RUF012 - of each sense, then of "none of these"

    @property
    def occurrences(self) -> int:
        return sum(self.counts) + self.unmatched

    @property
    def rate(self) -> float:
        """Occurrences in a million words."""
        return 1e6 * self.occurrences / max(self.words, 1)

    @property
    def unmatched_share(self) -> float:
        return self.unmatched / max(self.occurrences, 1)

    @property
    def shares(self) -> list[float]:
        return [count / max(self.occurrences, 1) for count in self.counts]

    @property
    def estimates(self) -> list[Estimate]:
        """The share of each sense, and then of "none of these"."""
        shares = [*self.shares, self.unmatched_share]
        return [
            Estimate(s, *bounds) for s, bounds in zip(shares, self.share_intervals, strict=True)
        ]


def adjusted(probabilities: Floats, priors: Floats, groups: np.ndarray) -> Floats:
    """The uses' probabilities under their own group's shares, in place of the training text's.

    The shares are the likeliest, by EM (Saerens, Latinne and Decaestecker, 2002). A use whose
    likeliest is "none of these", the last column, is wholly that, and the others not at all.
    """
    fits = probabilities.argmax(axis=1) < len(priors)
    likelihoods, groups = (probabilities[fits, :-1] / priors).T.copy(), groups[fits]
    posteriors, count = likelihoods * priors[:, None], groups.max(initial=0) + 1
    for _ in range(ROUNDS if len(priors) > 1 else 0):
        posteriors /= posteriors.sum(axis=0)
        totals = [np.bincount(groups, row, count) for row in posteriors]
        shares = (totals + PRIOR_USES * priors[:, None] / priors.sum()).astype(np.float32)
        posteriors = likelihoods * shares.take(groups, axis=1)
    found = np.zeros_like(probabilities)
    found[fits, :-1], found[~fits, -1] = (posteriors / posteriors.sum(axis=0)).T, 1
    return found


def tally(
    archive: Archive, groups: np.ndarray, labels: list[str], documents: Offsets, posteriors: Floats
) -> list[Group]:
    """`groups` has each document's place in `labels`; `documents`, rising, has each use's."""
    count, sizes = len(labels), archive.sizes.astype(np.float64)
    words, members = np.bincount(groups, sizes, count), np.bincount(groups, minlength=count)
    having, firsts, uses = np.unique(documents, return_index=True, return_counts=True)
    own = groups[having]

    def total(values: np.ndarray) -> np.ndarray:
        return np.stack([np.bincount(own, column, count) for column in values.T], axis=1)

    by_document = np.add.reduceat(posteriors, firsts, dtype=np.float64) if len(uses) else posteriors
    occurrences, sources = np.bincount(own, uses, count), np.bincount(own, minlength=count)
    expected = total(by_document)
    shares = expected / np.maximum(occurrences, 1)[:, None]

    rates = occurrences / np.maximum(words, 1)
    squares = rates**2 * np.bincount(groups, sizes**2, count)  # of the documents' residuals
    squares += np.bincount(own, uses * (uses - 2 * rates[own] * sizes[having]), count)
    rate_bounds = _poisson(occurrences, _dispersion(squares, occurrences, sources, members))

    # A share is less sure than a count of sure uses would be, by as much as the uses are unsure.
    seen = total((by_document - uses[:, None] * shares[own]) ** 2)
    binomial = occurrences[:, None] * shares * (1 - shares)
    clarity = ((posteriors - shares[groups[documents]]) ** 2).sum(axis=0) + 1
    gain = (binomial.sum(axis=0) + 1) / clarity
    dispersions = [
        _dispersion(g**2 * column, spread, sources, sources)
        for g, column, spread in zip(gain, seen.T, binomial.T, strict=True)
    ]
    counts = _rounded(expected, occurrences)
    bounds = _wilson(counts, occurrences[:, None], np.stack(dispersions, axis=1), sources[:, None])
    return [
        Group(
            label,
            row[:-1],
            row[-1],
            int(size),
            int(number),
            (low, high),
            list(map(tuple, intervals)),
        )
        for label, row, size, number, (low, high), intervals in zip(
            labels,
            counts.tolist(),
            words,
            members,
            (1e6 * rate_bounds / np.maximum(words, 1)[:, None]).tolist(),
            bounds.tolist(),
            strict=True,
        )
    ]


def quantile(freedom: np.ndarray | float) -> np.ndarray:
    """How many standard errors an interval reaches on each side."""
    from scipy.special import stdtrit

    return stdtrit(freedom, (1 + CONFIDENCE) / 2)


def _dispersion(
    seen: np.ndarray, independent: np.ndarray, sources: np.ndarray, members: np.ndarray
) -> np.ndarray:
    """Each group's variance over that of independent uses. A small one leans on all the groups'."""
    seen, independent = seen * members / np.maximum(members - 1, 1), independent * (members > 1)
    usual = (seen.sum() + 1) / (independent.sum() + 1)
    typical = (independent.sum() + 1) / (sources.sum() + 1)
    prior = PRIOR_DOCUMENTS * np.maximum(typical, 1)
    return np.maximum((seen + prior * usual) / (independent + prior), 1)


def _poisson(counts: np.ndarray, dispersion: np.ndarray) -> np.ndarray:
    from scipy.special import gammaincinv

    tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
    bounds = gammaincinv((counts / dispersion)[:, None] + 0.5, tails) * dispersion[:, None]
    return np.c_[np.minimum(bounds[:, 0], counts), bounds[:, 1]]


def _wilson(
    counts: np.ndarray, totals: np.ndarray, dispersion: np.ndarray, sources: np.ndarray
) -> np.ndarray:
    shares = counts / np.maximum(totals, 1)
    pull = quantile(sources + 2 * PRIOR_DOCUMENTS) ** 2 * dispersion / np.maximum(totals, 1e-9)
    centre = (shares + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * shares * (1 - shares) + pull**2 / 4) / (1 + pull)
    return np.stack(
        [np.minimum(centre - reach, shares), np.maximum(centre + reach, shares)], axis=-1
    ).clip(0, 1)


def _rounded(expected: np.ndarray, totals: np.ndarray) -> Offsets:
    """Whole numbers with the same sums: the largest remainders go up."""
    counts = np.floor(expected).astype(np.int64)
    ranks = (counts - expected).argsort(axis=1, kind="stable").argsort(axis=1)
    return counts + (ranks < (totals - counts.sum(axis=1))[:, None])
