"""The linear map from a mean context to the vector of a word that would be used there."""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats

RIDGE = 0.1  # beside the features' mean variance
GREATEST_BALANCE = 2.0  # a tiny vocabulary is fitted exactly, which says nothing


class ContextMap(NamedTuple):
    centre: Floats  # (features,): the mean context
    weights: Floats  # (features, stride)
    # How much of a word the map explains falls as `dim` rises, so thresholds are relative to these.
    support: float  # the usual dot of a word's unit vector with what its contexts predict
    balance: float  # the usual length of that prediction, over the length of the remainder
    variances: Floats  # of a single context's prediction, and of its sides

    @classmethod
    def fit(cls, means: Floats, units: Floats, gaps: Floats) -> "ContextMap":
        """Ridge regression from words' mean contexts to their unit vectors. `gaps` holds, for each
        word, the difference between two of its contexts."""
        centre = means.mean(axis=0)
        means = means - centre
        gram = (means.T @ means).astype(np.float64)
        gram += np.eye(len(gram)) * (RIDGE * gram.diagonal().mean() + 1e-6)
        weights = np.linalg.solve(gram, means.T @ units).astype(np.float32)

        predicted = means @ weights
        lengths = [float(np.linalg.norm(v, axis=1).mean()) for v in (predicted, units - predicted)]
        balance = min(lengths[0] / max(lengths[1], 1e-6), GREATEST_BALANCE)
        support = max(float(np.vecdot(predicted, units).mean()), 1e-6)
        parts = gaps @ weights, gaps[:, units.shape[1] :]
        variances = np.array([np.vecdot(part, part).mean() / 2 for part in parts])
        return cls(centre, weights, support, balance, variances)
