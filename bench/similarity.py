"""Word similarity by the same code for ntsg and its peers."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.stats import spearmanr

from bench import data
from ntsg.arrays import unit


@cache
def rated_pairs(name: str) -> list[list[str]]:
    rows = data.data_path(data.PAIR_FILES[name]).read_text().lower().splitlines()
    return [row.split()[:3] for row in rows]


def correlation(name: str, vector_of: Callable, knows: Callable) -> float:
    """Spearman's ×100. A pair with an unknown word has the cosine 0."""
    pairs = rated_pairs(name)
    cosines = [
        unit(vector_of(a)) @ unit(vector_of(b)) if knows(a) and knows(b) else 0 for a, b, _ in pairs
    ]
    return 100 * spearmanr(cosines, np.array([rating for *_, rating in pairs], float)).statistic
