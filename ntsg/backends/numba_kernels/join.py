"""From each word's clusters to its prototypes and senses. csrc/join.h explains the keys."""

import numpy as np

from ntsg.arrays import Floats, Offsets
from ntsg.backends.calls import JoinCall
from ntsg.backends.jobs import JoinRules
from ntsg.backends.numba_kernels.jit import inline, kernel
from ntsg.backends.numba_kernels.rows import dot, length_of

COARSE, NORMAL, FINE, PROTOTYPE, CUTS = range(5)
SIZE, WEIGHT, CAPITALS, LOWER_CASE, TALLIES = range(5)  # what is added up over a group's uses


@kernel
def join(call: JoinCall) -> None:
    clusters, found, row = call.clusters, call.found, 0
    for word in range(len(call.starts) - 1):
        sums = clusters.sums[clusters.starts[word] : clusters.starts[word + 1]]
        count, begin, end = len(sums), call.starts[word], call.starts[word + 1]
        tallies = np.zeros((count, TALLIES), np.float32)
        topics, total = np.zeros((count, call.topic_count + 1), np.float32), 0.0
        for use in range(begin, end):
            label = clusters.labels[use] if 0 <= clusters.labels[use] < count else count - 1
            tallies[label, SIZE] += 1
            tallies[label, WEIGHT] += call.weights[use]
            tallies[label, CAPITALS] += call.cases[use] > 0
            tallies[label, LOWER_CASE] += call.cases[use] < 0
            topics[label, call.tags[use]] += call.weights[use]
            total += call.weights[use]

        keys = _branches(_similarities(sums, end - begin, call.rules), tallies, call.rules)
        branches = _totals(tallies, keys)[NORMAL]
        for c, own in enumerate(tallies):
            branch = branches[keys[NORMAL, c]]
            judge = branch if own[CAPITALS] == own[LOWER_CASE] else own
            if judge[CAPITALS] > judge[LOWER_CASE]:
                keys[NORMAL, c] += _capital_share(branch) > call.rules.name_share
                keys[FINE, c] += 1
                keys[PROTOTYPE, c] += 1
        groups, is_done = _totals(tallies, keys), np.zeros(2 * count, np.bool_)

        for c, key in enumerate(keys[PROTOTYPE]):
            if is_done[key] or not tallies[c, SIZE]:
                continue
            uses, shares = groups[PROTOTYPE, key], np.zeros(call.topic_count, np.float32)
            for member in range(c, count):
                if keys[PROTOTYPE, member] == key and tallies[member, SIZE]:
                    for d in range(sums.shape[1]):
                        found.means[row, d] += sums[member, d] / uses[SIZE]
                    for topic in range(len(shares)):
                        shares[topic] += topics[member, topic]
            for place in range(min(found.topics.shape[1], np.count_nonzero(shares))):
                found.topics[row, place] = best = shares.argmax()
                found.topic_shares[row, place], shares[best] = shares[best] / uses[WEIGHT], 0
            for cut in range(PROTOTYPE):
                weights, own_key = groups[cut, :, WEIGHT], keys[cut, c]
                for other, weight in enumerate(weights):
                    found.cuts[row, cut] += (weight, -other) > (weights[own_key], -own_key)
            found.shares[row] = uses[WEIGHT] / total
            found.capital_shares[row] = _capital_share(uses)
            found.counts[word] += 1
            is_done[key], row = True, row + 1


@inline
def _capital_share(uses: Floats) -> float:
    return (uses[CAPITALS] + 0.5) / (uses[CAPITALS] + uses[LOWER_CASE] + 1)


@kernel
def _totals(tallies: Floats, keys: Offsets) -> Floats:
    """(cuts, keys, tallies)"""
    groups = np.zeros((CUTS, 2 * len(tallies), TALLIES), np.float32)
    for (cut, c), key in np.ndenumerate(keys):
        for kind in range(TALLIES):
            groups[cut, key, kind] += tallies[c, kind]
    return groups


@inline
def _similarities(sums: Floats, uses: int, rules: JoinRules) -> np.ndarray:
    bag, similarity = np.zeros(rules.bag_size, np.float32), np.empty((len(sums), len(sums)))
    for own in sums:
        for d in range(len(bag)):
            bag[d] += own[d]
    specificity = min(length_of(bag) / uses / rules.function_word_bag_length, 1)
    for i, own in enumerate(sums):
        for j, other in enumerate(sums):
            cosine = dot(own, other) / (length_of(own) * length_of(other))
            similarity[i, j] = 1 - (1 - cosine) * specificity
    return similarity


@inline
def _branches(similarity: np.ndarray, tallies: Floats, rules: JoinRules) -> Offsets:
    """(cuts, clusters): each cluster's key, by average linkage."""
    sizes, keys = tallies[:, SIZE].copy(), np.empty((CUTS, len(tallies)), np.int64)
    for cut, c in np.ndindex(keys.shape):
        keys[cut, c] = 2 * c
    for _ in range(np.count_nonzero(sizes) - 1):
        first, second, best = 0, 0, -np.inf
        for i in range(len(sizes)):
            for j in range(i + 1, len(sizes)):
                if sizes[i] and sizes[j] and similarity[i, j] > best:
                    first, second, best = i, j, similarity[i, j]
        for (cut, c), key in np.ndenumerate(keys):
            if key == 2 * second and best >= rules.thresholds[cut]:
                keys[cut, c] = 2 * first
        share = sizes[second] / (sizes[first] + sizes[second])
        for c in range(len(sizes)):
            similarity[first, c] += share * (similarity[second, c] - similarity[first, c])
            similarity[c, first] = similarity[first, c]
        sizes[first], sizes[second] = sizes[first] + sizes[second], 0
    return keys
