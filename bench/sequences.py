"""Graphs, baskets and viewing histories as sentences, and the scores of vectors learnt on them."""

import lzma
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from bench.data import data_path
from ntsg.arrays import unit

WALK_LENGTH = 80
SPLITS = 3  # of the nodes into a labelled and a tested half
HELD_OUT_VIEWS = 5  # of each user
TESTED_BASKETS = 5000
TOP = 10


class Sequences(NamedTuple):
    sentences: list[np.ndarray]  # of ids from 0
    size: int  # one more than the highest id
    score: Callable[[np.ndarray], float]  # of a matrix with a row for each id, in percent


def graph(name: str, walks_per_node: int) -> Sequences:
    """Uniform random walks on "cora" or "blogcatalog", scored by micro F1."""
    edges, pairs = (_table(f"sequences/{name}-{part}.tsv.xz") for part in ("edges", "labels"))
    labels = np.zeros(pairs.max(axis=0) + 1, bool)
    labels[tuple(pairs.T)] = True
    return Sequences(list(walks(edges, walks_per_node)), len(labels), partial(micro_f1, labels))


def walks(edges: np.ndarray, per_node: int) -> np.ndarray:
    """A matrix with a walk in each row. The graph is undirected, and every node has an edge."""
    edges, random = np.vstack([edges, edges[:, ::-1]]), np.random.default_rng(0)
    neighbors, degrees = edges[np.argsort(edges[:, 0], kind="stable"), 1], np.bincount(edges[:, 0])
    firsts = np.cumsum(degrees) - degrees
    steps = [np.concatenate([random.permutation(len(degrees)) for _ in range(per_node)])]
    while len(steps) < WALK_LENGTH:
        steps.append(neighbors[firsts[steps[-1]] + random.integers(degrees[steps[-1]])])
    return np.stack(steps, axis=1)


def micro_f1(labels: np.ndarray, vectors: np.ndarray) -> float:
    """As in DeepWalk's paper, a node is given as many labels as it truly has."""
    scores = []
    for split in range(SPLITS):
        known, tested = np.array_split(np.random.default_rng(split).permutation(len(labels)), 2)
        classifier = OneVsRestClassifier(LogisticRegression(max_iter=300, tol=1e-3))
        odds = classifier.fit(vectors[known], labels[known]).decision_function(vectors[tested])
        given = (-odds).argsort(axis=1).argsort(axis=1) < labels[tested].sum(axis=1, keepdims=True)
        scores.append((given & labels[tested]).sum() / given.sum())
    return 100 * float(np.mean(scores))


def movielens(path: Path) -> Sequences:
    """Each user's films in order, from ml-100k.inter. Each of the last is guessed from the one
    before it."""
    users, films, _, times = np.loadtxt(path, np.int64, skiprows=1).T
    order = np.lexsort((times, users))
    histories = np.split(films[order], np.flatnonzero(np.diff(users[order])) + 1)
    pairs = [views[[-k - 1, -k]] for views in histories for k in range(1, HELD_OUT_VIEWS + 1)]
    sentences = [views[:-HELD_OUT_VIEWS] for views in histories]
    return Sequences(sentences, films.max() + 1, partial(hit_rate, np.array(pairs)))


def retail() -> Sequences:
    """In each of the last baskets, which are held out, a random item is guessed from another."""
    with lzma.open(data_path("sequences/retail.txt.xz"), "rt") as lines:
        baskets = [np.array(line.split(), np.int64) for line in lines]
    random = np.random.default_rng(0)
    pairs = [random.permutation(items)[:2] for items in baskets[-TESTED_BASKETS:] if len(items) > 1]
    size = max(map(max, baskets)) + 1
    return Sequences(baskets[:-TESTED_BASKETS], size, partial(hit_rate, np.array(pairs)))


def hit_rate(pairs: np.ndarray, vectors: np.ndarray) -> float:
    """How often a pair's second item is among the ten nearest to its first, by cosine. An item
    without a vector is a miss."""
    units, hits = unit(vectors), 0
    for first, second in (part.T for part in np.array_split(pairs, 20)):
        cosines, rows = units[first] @ units.T, np.arange(len(first))
        cosines[rows, first] = -1
        hits += ((cosines >= cosines[rows, second, None]).sum(axis=1) <= TOP).sum()
    return 100 * hits / len(pairs)


def _table(name: str) -> np.ndarray:
    return np.loadtxt(data_path(name), np.int64, skiprows=1)
