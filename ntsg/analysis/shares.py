"""How often each group of documents has a word and its senses, with confidence intervals.

Uses within a document are not independent, so a corpus is a cluster sample. Each interval is
therefore the usual one for independent uses, after dividing their number by the design effect: the
variance that the documents show, over the variance that independent uses would have (Kish, 1965).
"""

from typing import NamedTuple

import numpy as np

from ntsg.analysis.constants import CONFIDENCE, PRIOR_DOCUMENTS, PRIOR_USES, SHARE_EM_ROUNDS
from ntsg.arrays import Floats, Mask, Offsets

Interval = tuple[float, float]


class Estimate(NamedTuple):
    """An estimated number.

    Attributes:
        value: The estimate.
        low, high: Its 95% interval.
    """

    value: float
    low: float
    high: float


class Group(NamedTuple):
    """A word's uses in one group of documents. All the intervals are of 95%.

    Attributes:
        label: The group's name.
        counts: For each sense, the number of rows that a concordance has for it.
        unmatched: The number of uses that are "none of these".
        words, documents: The group's size, in tokens and in documents.
        rate_interval: The interval of `rate`.
        shares: Each sense's estimated share. It allows for uses that got the wrong sense, so it can
            differ from the sense's count over the total.
        share_intervals: The interval of each share, and last that of "none of these".
        in_phrases: How many of the uses stand within a phrase.
    """

    label: str
    counts: list[int]
    unmatched: int = 0
    words: int = 0
    documents: int = 0
    rate_interval: Interval = (0.0, 0.0)
    share_intervals: list[Interval] = []  # noqa: RUF012
    shares: list[float] = []  # noqa: RUF012
    in_phrases: int = 0

    @property
    def occurrences(self) -> int:
        """The number of the word's uses."""
        return sum(self.counts) + self.unmatched

    @property
    def rate(self) -> float:
        """Occurrences in a million words."""
        return 1e6 * self.occurrences / max(self.words, 1)

    @property
    def unmatched_share(self) -> float:
        """The share of the uses that are "none of these"."""
        return self.unmatched / max(self.occurrences, 1)

    @property
    def estimates(self) -> list[Estimate]:
        """The share of each sense, and then of "none of these"."""
        pairs = zip([*self.shares, self.unmatched_share], self.share_intervals, strict=True)
        return [Estimate(share, *interval) for share, interval in pairs]


def adjusted(probabilities: Floats, priors: Floats, groups: np.ndarray) -> Floats:
    """The uses' probabilities under their own group's shares, in place of the training text's.

    This is the EM for prior shift of Saerens, Latinne and Decaestecker (2002). A use whose
    likeliest label is "none of these", the last column, gets probability 1 there, and the rest 0.
    """
    has_sense = probabilities.argmax(axis=1) < len(priors)
    likelihoods, groups = (probabilities[has_sense, :-1] / priors).T.copy(), groups[has_sense]
    posteriors, group_count = likelihoods * priors[:, None], groups.max(initial=0) + 1
    pseudocounts = PRIOR_USES * priors[:, None] / priors.sum()
    for _ in range(SHARE_EM_ROUNDS if len(priors) > 1 else 0):
        posteriors /= posteriors.sum(axis=0)
        expected_counts = [np.bincount(groups, sense, group_count) for sense in posteriors]
        group_priors = (expected_counts + pseudocounts).astype(np.float32)
        posteriors = likelihoods * group_priors.take(groups, axis=1)
    found = np.zeros_like(probabilities)
    found[has_sense, :-1], found[~has_sense, -1] = (posteriors / posteriors.sum(axis=0)).T, 1
    return found


def summarize_groups(
    labels: list[str],
    groups: np.ndarray,
    sizes: Offsets,
    documents: Offsets,
    senses: Offsets,
    in_phrases: Mask,
    posteriors: Floats,
) -> list[Group]:
    """A word's counts, rate and shares in each group.

    Args:
        labels: The groups' names.
        groups, sizes: Each document's place in `labels`, and its number of tokens.
        documents: Each use's document, in rising order.
        senses: Each use's sense, as a column of `posteriors`.
        in_phrases: Whether each use stands within a phrase.
        posteriors: Each use's probabilities, from `adjusted`.
    """
    sample = _ClusterSample(len(labels), groups, sizes, documents)
    use_groups, columns = groups[documents], posteriors.shape[1]
    cells = np.bincount(use_groups * columns + senses, minlength=len(labels) * columns)
    counts = cells.reshape(len(labels), columns).tolist()
    phrase_counts = np.bincount(use_groups[in_phrases], minlength=len(labels))
    rate_intervals = sample.rate_intervals().tolist()
    shares, share_intervals = sample.shares(posteriors)
    return [
        Group(
            label,
            counts[group][:-1],
            counts[group][-1],
            int(sample.tokens[group]),
            int(sample.documents[group]),
            tuple(rate_intervals[group]),
            list(map(tuple, share_intervals[group].tolist())),
            shares[group, :-1].tolist(),
            int(phrase_counts[group]),
        )
        for group, label in enumerate(labels)
    ]


class _ClusterSample:
    """A word's uses, clustered by document. A source is a document that has at least one."""

    def __init__(self, count: int, groups: np.ndarray, sizes: Offsets, documents: Offsets) -> None:
        self._count, self._groups, self._sizes = count, groups, sizes.astype(np.float64)
        self._sources, self._first_uses, self._source_uses = np.unique(
            documents, return_index=True, return_counts=True
        )
        self._source_groups = groups[self._sources]
        # These have a value for each group.
        self.documents = np.bincount(groups, minlength=count)
        self.tokens = np.bincount(groups, self._sizes, count)
        self.sources = np.bincount(self._source_groups, minlength=count)
        self.uses = self._group_sums(self._source_uses)

    def rate_intervals(self) -> np.ndarray:
        """(groups, 2): the interval of the uses in a million tokens."""
        tokens, uses = np.maximum(self.tokens, 1), self._source_uses
        rates = self.uses / tokens
        # The sum over all documents of (uses - rate * size)^2, expanded so that only the terms
        # with uses need the sources.
        expected = rates[self._source_groups] * self._sizes[self._sources]
        squares = rates**2 * np.bincount(self._groups, self._sizes**2, self._count)
        squares += self._group_sums(uses * (uses - 2 * expected))
        effects = self._design_effects(squares, self.uses, self.documents)
        return 1e6 * _jeffreys_poisson_interval(self.uses, effects) / tokens[:, None]

    def shares(self, posteriors: Floats) -> tuple[np.ndarray, np.ndarray]:
        """The estimated shares, (groups, senses), and their intervals, (groups, senses, 2)."""
        shares, effects = [], []
        for sense in posteriors.T:
            by_source = np.add.reduceat(sense, self._first_uses, dtype=np.float64)
            shares.append(share := self._group_sums(by_source) / np.maximum(self.uses, 1))
            source_shares = share[self._source_groups]
            squares = self._group_sums((by_source - self._source_uses * source_shares) ** 2)
            binomial = self.uses * share * (1 - share)
            # Posteriors vary less than the true labels would, the more so the less sure they are.
            # The estimate's error is larger than theirs by the same ratio.
            posterior_variance = ((sense - source_shares.repeat(self._source_uses)) ** 2).sum()
            inflation = (binomial.sum() + 1) / (posterior_variance + 1)
            effects.append(self._design_effects(inflation**2 * squares, binomial, self.sources))
        # A share is rounded to a whole number of uses, since it cannot be known more finely.
        totals = self.uses[:, None]
        rounded = _largest_remainders(np.stack(shares, 1) * totals, self.uses) / totals.clip(1)
        freedom = self.sources[:, None] + 2 * PRIOR_DOCUMENTS
        return rounded, wilson_interval(rounded, totals / np.stack(effects, 1), freedom)

    def _group_sums(self, by_source: np.ndarray) -> np.ndarray:
        return np.bincount(self._source_groups, by_source, self._count)

    def _design_effects(
        self, squares: np.ndarray, if_independent: np.ndarray, clusters: np.ndarray
    ) -> np.ndarray:
        """Each group's variance over that of independent uses, and at least one.

        `squares` are the sums of the clusters' squared residuals. A group with few clusters is
        shrunk toward the design effect of all the groups together.
        """
        observed = squares * clusters / np.maximum(clusters - 1, 1)
        if_independent = if_independent * (clusters > 1)
        pooled_effect = (observed.sum() + 1) / (if_independent.sum() + 1)
        variance_per_source = (if_independent.sum() + 1) / (self.sources.sum() + 1)
        prior = PRIOR_DOCUMENTS * np.maximum(variance_per_source, 1)
        return np.maximum((observed + prior * pooled_effect) / (if_independent + prior), 1)


def mean_estimates(
    values: np.ndarray, weights: np.ndarray, groups: np.ndarray, group_count: int
) -> list[Estimate | None]:
    """Each group's weighted mean over its documents, with the jackknife's interval. A group needs
    two documents to have one."""
    sizes = np.bincount(groups, minlength=group_count)
    shares = weights / np.bincount(groups, weights)[groups]
    means = np.bincount(groups, shares * values, group_count)
    influences = (values - means[groups]) * shares / np.maximum(1 - shares, 1e-9)
    variances = np.bincount(groups, influences**2, group_count) * (1 - 1 / np.maximum(sizes, 1))
    half_widths = quantile(np.maximum(sizes - 1, 1)) * np.sqrt(variances)
    rows = zip(sizes.tolist(), means.tolist(), half_widths.tolist(), strict=True)
    return [
        Estimate(m, m - half_width, m + half_width) if size > 1 else None
        for size, m, half_width in rows
    ]


def quantile(freedom: np.ndarray | float) -> np.ndarray:
    """How many standard errors an interval reaches on each side, by Student's t."""
    from scipy.special import stdtrit

    return stdtrit(freedom, (1 + CONFIDENCE) / 2)


def _jeffreys_poisson_interval(counts: np.ndarray, design_effects: np.ndarray) -> np.ndarray:
    from scipy.special import gammaincinv

    tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
    effective_counts = (counts / design_effects)[:, None]
    low, high = (gammaincinv(effective_counts + 0.5, tails) * design_effects[:, None]).T
    return np.column_stack([np.minimum(low, counts), high])


def wilson_interval(shares: np.ndarray, sizes: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Wilson's score interval for shares of samples of these effective sizes."""
    weight = quantile(freedom) ** 2 / np.maximum(sizes, 1e-9)
    centre = (shares + weight / 2) / (1 + weight)
    radius = np.sqrt(weight * shares * (1 - shares) + weight**2 / 4) / (1 + weight)
    low, high = np.minimum(centre - radius, shares), np.maximum(centre + radius, shares)
    return np.stack([low, high], axis=-1).clip(0, 1)


def _largest_remainders(expected: np.ndarray, totals: np.ndarray) -> Offsets:
    """Whole numbers whose rows have these totals. The largest remainders are rounded up."""
    counts = np.floor(expected).astype(np.int64)
    ranks = (counts - expected).argsort(axis=1, kind="stable").argsort(axis=1)
    return counts + (ranks < (totals - counts.sum(axis=1))[:, None])
