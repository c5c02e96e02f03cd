"""The change of one word, written as plain loops, to hold the fast version to.

It takes every use, so it agrees with `compare` for words that are too rare to be sampled.
"""

from collections import Counter, defaultdict
from itertools import permutations

import numpy as np

from ntsg.analysis.change.constants import MAX_WORDING_SHARE, MIN_DOCUMENTS, PASSAGE_TOKENS


def document_means(model, index, word, centre):
    """For each document that has the word, its weighted mean vector and its weight."""
    uses, space = [], model.parts.space
    for place in index.places_of(model.parts.vocabulary.index[word])[:, None]:
        target = index.targets(place, space.constants.bag_reach)
        vector = np.append(
            space.encode(model.backend, target), space.collocates(model.backend, target)
        )
        passage = int(target.at[0] - target.begin[0]) // PASSAGE_TOKENS
        wording = tuple(target.around(target.ids, np.array([-1, 1]), -2)[0])
        uses.append((int(index.documents_at(place)[0]), passage, wording, vector - centre))
    in_passage, with_wording = Counter(use[:2] for use in uses), Counter(use[2] for use in uses)
    sums, weights = defaultdict(float), defaultdict(float)
    for document, passage, wording, vector in uses:
        limit = max(MAX_WORDING_SHARE * len(uses), 1)
        weight = min(limit / with_wording[wording], 1) / in_passage[document, passage]
        sums[document] += weight * vector.astype(float)
        weights[document] += weight
    return {document: (sums[document] / weight, weight) for document, weight in weights.items()}


def mean_and_variance(vectors, weights):
    """A weighted mean, and an unbiased estimate of its variance.

    For three independent documents, (x - y) . (x - z) has the variance of x as its expectation.
    """
    shares, variance = weights / weights.sum(), 0
    for number, (x, share) in enumerate(zip(vectors, shares, strict=True)):
        differences = x - np.delete(vectors, number, axis=0)
        variance += share**2 * np.mean([a @ b for a, b in permutations(differences, 2)])
    return shares @ vectors, variance


def score(vectors, weights, is_second, softening, strata=None):
    strata = np.zeros(len(weights), int) if strata is None else strata
    mixture, means, noise = [], [], []
    for stratum in np.unique(strata):
        cells = [(strata == stratum) & (is_second == side) for side in (False, True)]
        totals = [weights[cell].sum() for cell in cells]
        first, second = (mean_and_variance(vectors[cell], weights[cell]) for cell in cells)
        mixture.append(totals[0] * totals[1] / sum(totals))
        means.append([first[0], second[0]])
        noise.append(first[1] + second[1])
    mixture = np.array(mixture) / sum(mixture)
    (m1, m2), noise = np.tensordot(mixture, means, 1), mixture**2 @ noise
    squared_distance = (m1 - m2) @ (m1 - m2) - noise
    squared_sum = (m1 + m2) @ (m1 + m2) - noise
    return squared_distance / ((max(squared_distance, 0) + max(squared_sum, 0)) / 2 + softening)


def best_split(vectors, weights, groups):
    """The first group after the cut that explains most of the sum of squares, beyond noise."""
    residuals = (vectors - np.average(vectors, axis=0, weights=weights)) * weights[:, None]

    def explained(pivot):
        later = groups >= pivot
        if min(later.sum(), (~later).sum()) < MIN_DOCUMENTS:
            return -np.inf
        contrast = later - np.average(later, weights=weights)
        products = np.outer(contrast, contrast) * (residuals @ residuals.T)
        return (products.sum() - products.trace()) / (weights @ contrast**2)

    return max(np.unique(groups), key=explained)


def wild_bootstrap_p(vectors, weights, is_second, random, rounds):
    """The share of random sign flips that give at least the observed statistic."""
    coefficients = (
        np.where(is_second, 1, -1) * weights / np.bincount(is_second, weights)[1 * is_second]
    )
    parts = coefficients[:, None] * (vectors - vectors.mean(axis=0))
    flipped = random.choice([-1, 1], (rounds, len(parts))) @ parts
    return np.mean((flipped**2).sum(axis=1) >= (parts.sum(axis=0) ** 2).sum())
