"""The method of ntsg/senses/batch.py for one word, in plain loops and with SciPy's linkage."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from ntsg.backends.jobs import CENTRE_STEPS, CONTEXT_STEPS
from ntsg.context.constants import BAG_DIM
from ntsg.senses import constants
from ntsg.settings.constants import CURRENT


def unit(vector):
    return vector / (np.linalg.norm(vector) + 1e-12)


def nearest(points, mean, centres):
    """The directions are rounded, and so are their products with the mean."""
    directions = np.rint([CENTRE_STEPS * unit(centre) for centre in centres]).T
    return np.argmax(points @ directions - np.rint(mean @ directions), axis=1)


def kmeans_round(points, mean, centres):
    """The points of each cluster, less the mean."""
    labels = nearest(points, mean, centres)
    return [points[labels == label] - mean for label in range(len(centres))]


def greedy_cover(candidates, count):
    """The sums of those candidate clusters that, one after another, cover the others best."""
    sums = [points.sum(axis=0) for points in candidates]

    def coverage(i, j):
        size = max(len(candidates[j]), 1)
        return max(unit(sums[i]) @ sums[j] / size, 0) ** 2 * size**0.5

    table = np.array([[coverage(i, j) for j in range(len(sums))] for i in range(len(sums))])
    covered, chosen = np.zeros(len(sums)), []
    for _ in range(count):
        best = np.argmax([np.maximum(row - covered, 0).sum() for row in table])
        covered = np.maximum(covered, table[best])
        chosen.append(sums[best])
    return chosen


def cluster(contexts, cases, documents):
    """The uses of each cluster."""
    points = np.rint(CONTEXT_STEPS * np.c_[contexts[:, :-1], constants.CAPITAL_WEIGHT * cases])
    mean = points.mean(axis=0)
    count = min(len(points) // constants.USES_PER_CLUSTER, constants.MAX_CLUSTERS)
    tried = constants.CANDIDATES_PER_CLUSTER * count
    seeds = [points[i * len(points) // tried] - mean for i in range(tried)]
    centres = greedy_cover(kmeans_round(points, mean, seeds), count)
    centres = [own.sum(axis=0) for own in kmeans_round(points, mean, centres)]

    labels = nearest(points, mean, centres)
    kept = [
        centre
        for label, centre in enumerate(centres)
        if len(set(documents[labels == label])) >= constants.MIN_DOCUMENTS
    ]
    labels = nearest(points, mean, kept or centres[:1])
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def find_senses(contexts, cases, documents):
    """The uses of each prototype, and those of each sense at each granularity."""
    clusters = cluster(contexts, cases, documents)
    if len(clusters) == 1:
        return dict.fromkeys(["prototypes", "coarse", "normal", "fine"], clusters)
    directions = np.array([unit(contexts[uses, :-1].sum(axis=0)) for uses in clusters])
    bag_length = np.linalg.norm(contexts[:, :BAG_DIM].mean(axis=0))
    specificity = min(bag_length / constants.FUNCTION_WORD_BAG_LENGTH, 1)
    distances = (1 - directions @ directions.T) * specificity
    # A cluster stands in the tree once for each of its uses, which weights it by its size.
    leaves = np.repeat(np.arange(len(clusters)), list(map(len, clusters)))
    tree = hierarchy.average(squareform(distances[leaves][:, leaves].clip(min=0), checks=False))

    def branches(similarity):
        labels = hierarchy.fcluster(tree, 1 - similarity, "distance")
        labels = labels[np.unique(leaves, return_index=True)[1]]
        return [[clusters[i] for i in np.flatnonzero(labels == label)] for label in set(labels)]

    def has_capital(uses):
        (branch,) = [own for own in branches(CURRENT.normal) if any(uses is each for each in own)]
        return (cases[uses].sum() or cases[np.concatenate(branch)].sum()) > 0

    def is_name(uses):
        capitals, known = np.sum(cases[uses] > 0), np.count_nonzero(cases[uses])
        return (capitals + 0.5) / (known + 1) > CURRENT.name_share

    def cut(similarity, splits_by_case):
        groups = []
        for branch in branches(similarity):
            capital = [uses for uses in branch if has_capital(uses)]
            common = [uses for uses in branch if not has_capital(uses)]
            parts = [capital, common] if splits_by_case(np.concatenate(branch)) else [branch]
            groups += [np.concatenate(part) for part in parts if part]
        return groups

    return {
        "prototypes": cut(constants.SAME_PROTOTYPE, lambda uses: True),
        "coarse": cut(CURRENT.coarse, lambda uses: False),
        "normal": cut(CURRENT.normal, is_name),
        "fine": cut(CURRENT.fine, lambda uses: True),
    }
