"""Queries that are made of several terms, each a word, an integer id or a vector."""

from collections.abc import Iterable, Sequence
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ntsg.arrays import Floats, Ids, offsets_of, ragged_indices, unit
from ntsg.backends import Backend
from ntsg.errors import InputError
from ntsg.queries.arguments import several
from ntsg.queries.lookup import Lookup, Term
from ntsg.sources.id_sequences import PADDING, is_id
from ntsg.sources.records import is_missing

Terms = Term | Sequence[Term] | Sequence[float]


class Baskets(NamedTuple):
    vectors: Floats  # a row for each basket
    members: Ids  # a row for each, with the ids of its words, padded with -1
    empty: list[int]  # the baskets that had nothing known. Their rows mean nothing.


def terms_of(given: Any, has_ids: bool) -> list[Term]:
    """The terms in one term, or in a list of them.

    A list of numbers is a vector, except that to a model of ids a list of integers is a basket.
    """
    if isinstance(given, str) or (has_ids and is_id(given)):
        return [given]
    if given is None or (isinstance(given, tuple) and not given):  # the defaults, made quick
        return []
    if isinstance(given, np.ndarray) and given.ndim == 1 and given.dtype.kind == "f":
        return [given.astype(np.float64)] if len(given) else []
    terms = list(given.compressed() if np.ma.isMaskedArray(given) else several("words", given))
    if has_ids and all(map(is_id, terms)):
        return [term for term in terms if term != PADDING]
    if terms and all(isinstance(term, Real) for term in terms):
        return [np.array(terms, np.float64)]
    return terms


def listed_baskets(lookup: Lookup, queries: Sequence[Any], skip_unknown: bool) -> list[list[Term]]:
    """Each query's terms. With `skip_unknown`, only the known ones, which may be none."""
    has_ids = lookup.parts.settings.ids
    baskets = [
        terms_of(query, has_ids) if isinstance(query, Iterable) else [query] for query in queries
    ]
    if not skip_unknown:
        if not all(baskets):
            raise InputError("a query is empty; give it a word, or pass skip_unknown=True")
        return baskets

    def is_known(term: Any) -> bool:
        return isinstance(term, np.ndarray) or (not is_missing(term) and lookup.knows(term))

    return [list(filter(is_known, basket)) for basket in baskets]


def summed_directions(lookup: Lookup, backend: Backend, baskets: list[list[Term]]) -> Baskets:
    """The sum of each basket's unit vectors."""
    _, rows = lookup.terms(list(chain.from_iterable(baskets)), backend)
    return summed(lookup, baskets, unit(rows))


def summed(lookup: Lookup, baskets: list[list[Term]], rows: Floats) -> Baskets:
    """`rows` has a row for each term of each basket."""
    sizes = np.array([len(basket) for basket in baskets])
    vectors = np.ones((len(baskets), rows.shape[1]), np.float32)
    vectors[sizes > 0] = np.add.reduceat(rows, offsets_of(sizes)[:-1][sizes > 0])
    members = np.full((len(baskets), sizes.max()), -1, np.int32)
    members[ragged_indices(sizes)] = [
        -1 if isinstance(term, np.ndarray) else lookup.find(term)
        for term in chain.from_iterable(baskets)
    ]
    return Baskets(vectors, members, np.flatnonzero(sizes == 0).tolist())
